//! Turns what a search has found into a short route that the evaluator has confirmed.

use hil_model::{State, TraceStep, Value};
use hil_solver::{Budget, PartialState, ProposedPath};

use super::Attempt;
use crate::Route;
use crate::reach::graph::Edge;
use crate::reach::member::{Member, hinted_call};
use crate::reach::stepper::Move;
use crate::reach::{QUERY_WORK, Search};

/// Dropping steps from a way takes quadratic time, and longer ways are counting something.
const MAX_SHORTENED: usize = 96;

impl Attempt<'_, '_> {
    /// Replays a proposal in the evaluator.
    pub(super) fn follow(&mut self, path: &ProposedPath) -> Option<Search> {
        let agrees = |state: &State, wanted: &PartialState| {
            state
                .iter()
                .zip(wanted)
                .all(|(it, wanted)| wanted.as_ref().is_none_or(|wanted| wanted == it))
        };
        let state = match self.starts.states.values.iter().find(|start| agrees(start, &path.start))
        {
            Some(start) => start.clone(),
            None => {
                let mut evaluator = self.stepper.instance.evaluator();
                (evaluator.hints, evaluator.breadth) = (path.start_hints.clone(), 1);
                evaluator
                    .initial_states()
                    .ok()?
                    .values
                    .into_iter()
                    .find(|start| agrees(start, &path.start))?
            }
        };
        let from = self.searcher.graph.add_start(self.stepper, &state);
        let edges = self.replay(state, path)?;
        self.arrive(from, edges)
    }

    pub(super) fn replay(&mut self, mut state: State, path: &ProposedPath) -> Option<Vec<Edge>> {
        let mut edges = Vec::new();
        for step in &path.steps {
            let inputs = &self.stepper.instance.model.operations[step.operation].inputs;
            let call = hinted_call(self.stepper, &state, step.operation, inputs, &step.hints)?;
            let edge = self.edge(&state, call, |index, value| {
                step.state[index].as_ref().is_none_or(|wanted| wanted == value)
            })?;
            state = edge.state.clone();
            edges.push(edge);
        }
        Some(edges)
    }

    /// The edge of `call` from `state` whose outcome has the most `wanted` values.
    fn edge(
        &mut self,
        state: &State,
        call: Move,
        wanted: impl Fn(usize, &Value) -> bool,
    ) -> Option<Edge> {
        let mut edges = Vec::new();
        self.stepper.evaluator.load_state(state);
        self.searcher.graph.edges(self.stepper, call, &mut edges);
        edges.into_iter().min_by_key(|edge| misses(&edge.state, &wanted))
    }

    /// Shortens a way that a search has found, and adds it to the graph.
    pub(super) fn arrive(&mut self, from: usize, edges: Vec<Edge>) -> Option<Search> {
        let graph = &mut self.searcher.graph;
        let mut node =
            edges.into_iter().fold(from, |node, edge| graph.add_edge(self.stepper, node, edge));
        let state = graph.sound[node].then(|| graph.state(node).clone())?;
        let member = self.target.member(self.stepper, &state, &mut Budget(QUERY_WORK)).found()?;
        let (start, mut way) = self.searcher.graph.way_to(node);
        if way.len() > MAX_SHORTENED {
            return self.route(node, member).map(Search::Found);
        }
        for dropped in (0..way.len()).rev() {
            let before = dropped
                .checked_sub(1)
                .map_or(self.searcher.graph.state(start), |it| &way[it].1)
                .clone();
            if let Some(rest) = self.redo(before, &way[dropped + 1..], &member.call) {
                way.truncate(dropped);
                way.extend(rest);
            }
        }
        let mut shorter = start;
        for (call, state) in way {
            let before = self.searcher.graph.state(shorter).clone();
            let edge = self.edge(&before, call, |index, value| state[index] == *value)?;
            shorter = self.searcher.graph.add_edge(self.stepper, shorter, edge);
        }
        // The shorter way may rest on a choice that the longer one avoided.
        if self.searcher.graph.cost(shorter) < self.searcher.graph.cost(node)
            && self.searcher.graph.sound[shorter]
        {
            node = shorter;
        }
        self.route(node, member).map(Search::Found)
    }

    /// Makes the calls of `way` from another state, if that still leads to a member.
    fn redo(
        &mut self,
        mut state: State,
        way: &[(Move, State)],
        last: &Move,
    ) -> Option<Vec<(Move, State)>> {
        let mut redone = Vec::new();
        for (call, planned) in way {
            state = self.edge(&state, call.clone(), |index, value| planned[index] == *value)?.state;
            redone.push((call.clone(), state.clone()));
        }
        self.target.confirm(self.stepper, &state, last.clone()).found().map(|_| redone)
    }

    /// Replays the way to `node` on whole states. Nothing enters a suite without passing through here.
    pub(super) fn route(&mut self, node: usize, member: Member) -> Option<Route> {
        let graph = &self.searcher.graph;
        let (root, way) = graph.way_to(node);
        let start = graph.start(root).clone();
        let (mut state, mut preamble) = (start.clone(), Vec::new());
        for (call, planned) in way {
            self.stepper.evaluator.load_state(&state);
            let outcomes = self.stepper.outcomes(&call).values;
            let outcome =
                outcomes.into_iter().find(|outcome| graph.project(&outcome.state) == planned)?;
            state = outcome.state.clone();
            preamble.push(TraceStep {
                operation: call.operation,
                arguments: call.arguments,
                outcome,
            });
        }
        let Member { call, expected } =
            self.target.confirm(self.stepper, &state, member.call).found()?;
        Some(Route { start, preamble, arguments: call.arguments, expected })
    }
}

fn misses(state: &State, wanted: impl Fn(usize, &Value) -> bool) -> usize {
    state.iter().enumerate().filter(|&(index, value)| !wanted(index, value)).count()
}
