//! Turns what a search has found into a route that the evaluator has confirmed.

use std::rc::Rc;

use hil_solver::{Answer, Budget, Goal, ProposedPath, Validity, Wanted};

use super::Attempt;
use crate::reach::Search;
use crate::reach::context::Move;
use crate::reach::graph::Step;
use crate::reach::member::{Member, hinted_call};
use crate::tuning::QUERY_WORK;
use crate::{Expected, Route, is_carried};

impl Attempt<'_, '_> {
    pub(super) fn path_from_start(
        &mut self,
        depth: usize,
        budget: &mut Budget,
    ) -> Answer<ProposedPath> {
        let wanted = Wanted { start: None, goal: self.target.goal, avoided: &[] };
        self.solvers.path(self.graph, wanted, depth, budget)
    }

    pub(super) fn path_from(
        &mut self,
        node: usize,
        goal: &Goal,
        depth: usize,
        budget: &mut Budget,
    ) -> Answer<ProposedPath> {
        let wanted = Wanted { start: Some(&self.graph.state(node)), goal, avoided: &[] };
        self.solvers.path(self.graph, wanted, depth, budget)
    }

    /// The shortest path that unrolling finds with fewer than `steps` before the goal's call.
    pub fn shorter_than(&mut self, steps: usize, budget: &mut Budget) -> Option<Route> {
        let path = (0..steps).find_map(|depth| self.path_from_start(depth, budget).found())?;
        self.follow(&path)?.route()
    }

    pub(super) fn follow(&mut self, path: &ProposedPath) -> Option<Search> {
        let end = self.replay_from_start(path)?;
        self.arrive(end)
    }

    pub(super) fn replay_from_start(&mut self, path: &ProposedPath) -> Option<usize> {
        let start = self.starts.of(self.context.instance, path)?;
        let from = self.graph.add_start(self.context, &start);
        self.replay(from, path)
    }

    /// Makes the proposed steps in the evaluator, and adds them to the graph.
    pub(super) fn replay(&mut self, from: usize, path: &ProposedPath) -> Option<usize> {
        path.steps.iter().try_fold(from, |node, proposed| {
            let (operation, row) = (proposed.operation, self.graph.row(node).clone());
            let inputs = &self.context.instance.model.operations[operation].inputs;
            let state = self.graph.state(node);
            let call = hinted_call(self.context, &state, operation, inputs, &proposed.hints);
            let mut steps = Vec::new();
            if let Some(call) = call {
                steps = self.graph.steps(self.context, &row, &Rc::new(call));
            }
            // Arguments are proposed blindly where they depend on a variable that the solver left out.
            if steps.is_empty() {
                steps = self.graph.steps_of(self.context, &row, operation, &proposed.hints);
            }
            let misses =
                |it: &Step| self.graph.table.misses(&it.row, |at| proposed.state[at].as_ref());
            let step = steps.into_iter().min_by_key(misses)?;
            Some(self.graph.add_step(self.context, node, step))
        })
    }

    /// The route through `node`, if that has a member.
    pub(super) fn arrive(&mut self, node: usize) -> Option<Search> {
        let member = self.member_at(node)?;
        self.finish(node, member)
    }

    pub(super) fn member_at(&mut self, node: usize) -> Option<Member> {
        let budget = &mut Budget(QUERY_WORK);
        self.graph.sound[node]
            .then(|| self.target.member_at(self.context, self.graph, node, budget).found())?
    }

    pub(super) fn finish(&mut self, node: usize, member: Member) -> Option<Search> {
        let (mut node, member) = self.shortcut(node).unwrap_or((node, member));
        if !self.graph.has_cheapest_path_to(node) {
            node = self.drop_steps(node, &member.call);
        }
        self.route(node, member.call).map(Search::Found)
    }

    /// The evaluator's own account of the path to `node` and of `call` there.
    pub(super) fn route(&mut self, node: usize, call: Move) -> Option<Route> {
        let (start, preamble) = self.graph.trace(self.context, node)?;
        let is_for_a_test = !matches!(self.target.goal.call, Validity::Breaking(_));
        if is_for_a_test && !preamble.iter().all(|step| is_carried(self.context.instance, step)) {
            return None;
        }
        let preamble = self.context.stepper.fold(&start, &preamble);
        let state = preamble.last().map_or(&start, |step| &step.outcome.state);
        let Member { call, mut expected } =
            self.target.confirm(self.context, state, call).found()?;
        if let Expected::Outcome(outcome) = &mut expected {
            self.context.share(&mut outcome.state);
        }
        // It took a search to make this call, and later goals may need its effect.
        if self.graph.slice.operations.contains(&call.operation) && !self.graph.is_exhausted() {
            self.graph.repeat(self.context, node, &[Rc::new(call.clone())]);
        }
        Some(Route { start, preamble, arguments: call.arguments, expected })
    }
}
