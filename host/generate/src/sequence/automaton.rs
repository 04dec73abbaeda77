//! The automaton that the classes induce (Dick and Faivre). Its transitions are the paths through
//! the operations, and its states are the sets of transitions that are enabled together.

use std::collections::VecDeque;

use hil_model::{Role, State, TraceStep};
use hil_search::Route;
use hil_search::reach::{Depth, Reach, Search};
use hil_search::tuning::QUERY_WORK;
use hil_solver::Budget;
use hil_suite::Strategy;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sequencer;
use super::trace::Trace;
use crate::partition::read;
use crate::strategy::Subject;
use crate::tuning::MAX_AUTOMATON_STATES;

impl Sequencer<'_, '_> {
    /// For each transition, a call that takes it.
    fn enabled_transitions(&mut self, state: &State) -> Vec<Option<TraceStep>> {
        self.transitions
            .iter()
            .map(|transition| transition.member(&mut self.stepper, state))
            .collect()
    }

    /// Whether an operation has room for one more test by `strategy`.
    fn has_room(
        &mut self,
        added: &mut FxHashMap<usize, usize>,
        operation: usize,
        strategy: Strategy,
    ) -> bool {
        let (count, limit) = (added.entry(operation).or_default(), self.suite.options.max_classes);
        *count += 1;
        if *count > limit {
            self.omit(
                operation,
                format!("`{}` stops at the limit of {limit} tests", strategy.name()),
            );
        }
        *count <= limit
    }

    pub(super) fn add_transitions(&mut self) {
        let wanted = self.transitions_for(Strategy::Transitions);
        let Some(&first) = wanted.first() else { return };
        let (mut states, mut added) = (FxHashSet::default(), FxHashMap::default());
        let mut pending: VecDeque<Trace> = self.traces.iter().cloned().collect();
        let mut visited: FxHashSet<State> = pending.iter().map(|it| it.state().clone()).collect();
        while let Some(trace) = pending.pop_front() {
            let open = self.enabled_transitions(trace.state());
            if !states.insert(open.iter().map(Option::is_some).collect_vec()) {
                continue;
            }
            if states.len() > MAX_AUTOMATON_STATES {
                return self.omit(self.transitions[first].operation, format!("the automaton has more than {MAX_AUTOMATON_STATES} states; the transitions of the rest are left out"));
            }
            for (transition, step) in open
                .into_iter()
                .enumerate()
                .filter_map(|(transition, step)| Some((transition, step?)))
            {
                if wanted.contains(&transition)
                    && self.has_room(&mut added, step.operation, Strategy::Transitions)
                {
                    let aim = format!("a transition from state {} of the automaton", states.len());
                    self.add(self.transitions[transition].class, trace.then(step.clone()), 0, aim);
                }
                if !visited.contains(&step.outcome.state)
                    && let Some(step) =
                        self.stepper.step(trace.state(), step.operation, &step.arguments)
                {
                    visited.insert(step.outcome.state.clone());
                    pending.push_back(Trace {
                        start: trace.start.clone(),
                        steps: [&trace.steps[..], &[step]].concat(),
                    });
                }
            }
        }
    }

    pub(super) fn add_transition_pairs(&mut self, reach: &mut Reach, subjects: &[Subject]) {
        let seconds = self.transitions_for(Strategy::TransitionPairs);
        let variables = |it: &Subject| {
            let (mut touched, writes) = (it.operation.body.reads(), it.operation.body.writes());
            touched.extend(&writes);
            (writes, touched)
        };
        let accesses = subjects.iter().filter(|_| !seconds.is_empty()).map(variables).collect_vec();
        let mut added = FxHashMap::default();
        for (first, &second) in (0..self.transitions.len()).cartesian_product(&seconds) {
            let [before, after] = [first, second].map(|it| self.transitions[it].operation);
            if accesses[before].0.is_disjoint(&accesses[after].1) {
                continue;
            }
            let known =
                self.transitions[first].tests.iter().map(|&it| self.suite.tests[it].route.clone());
            let known = known.sorted_by_key(|it| it.preamble_calls()).collect_vec();
            let route = known
                .iter()
                .find_map(|route| self.directly_after(route, before, second))
                .or_else(|| {
                    let route = self.leading_to(reach, &subjects[before], first, second)?;
                    self.directly_after(&route, before, second)
                });
            if let Some(route) =
                route.filter(|_| self.has_room(&mut added, after, Strategy::TransitionPairs))
            {
                let aim = format!(
                    "directly after a call in {}",
                    self.suite.classes[self.transitions[first].class].id
                );
                self.add(self.transitions[second].class, route, 1, aim);
            }
        }
    }

    fn directly_after(
        &mut self,
        route: &Route,
        operation: usize,
        transition: usize,
    ) -> Option<Route> {
        let body =
            self.transitions[transition].member(&mut self.stepper, &route.outcome()?.state)?;
        Some(Trace::of(route, operation).then(body))
    }

    /// A call that takes the first transition, and leaves the state that the second one needs.
    fn leading_to(
        &mut self,
        reach: &mut Reach,
        subject: &Subject,
        first: usize,
        second: usize,
    ) -> Option<Route> {
        let [first, second] =
            [first, second].map(|it| &self.suite.classes[self.transitions[it].class]);
        let on_state = second.conditions.iter().filter(|it| {
            it.free_symbols().into_iter().all(|it| subject.model[it].role != Role::Parameter)
        });
        let mut goal = first.goal();
        goal.conditions.extend(
            on_state.filter_map(|it| read(&subject.body.outcome, it)).flat_map(|it| it.conjuncts()),
        );
        if reach.is_contradictory(&goal, &mut Budget(QUERY_WORK / 10)) {
            return None;
        }
        match reach.find(&goal, Depth::Shallow) {
            Search::Found(route) => Some(route),
            Search::Unreachable(_) => None,
            Search::Unknown => {
                self.omit(
                    goal.operation,
                    "for some pairs of transitions, the search found neither a test nor a proof"
                        .to_owned(),
                );
                None
            }
        }
    }
}
