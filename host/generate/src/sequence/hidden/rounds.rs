//! Checks a timer or a counter a second time round. A controller that clears it at another time
//! than the model does may have something left over from the first.

use hil_model::{State, TraceStep, Value};
use hil_search::store::PathFinder;
use indexmap::IndexMap;

use super::checker::Checker;
use super::checks::{Account, Case};
use super::novelty::{Novelty, hash};
use crate::sequence::trace::Trace;
use crate::tuning::{NARROW_SEARCH, STARTS_PER_ROUND};

/// How far a value is in its round.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Stage {
    Dead,
    Initial,
    Running,
}

impl Checker<'_, '_, '_> {
    /// After a call that ends a round, or that comes between two, checks each start of the next.
    pub fn check_next_round(&mut self, account: &mut Account, case: &Case, component: usize) {
        let before = self.traces[case.trace].state().clone();
        let [from, to] = [&before, &case.step.outcome.state].map(|it| self.stage(component, it));
        let own = &self.distinguisher.space.components[component];
        // An enumeration has no rounds: each of its values is a state like any other.
        let is_between = (to < from || (to == Stage::Dead && self.may_write(case, component)))
            && !matches!(own.initial, Value::Element(..));
        if is_between
            && account.covered.insert(hash((
                "round",
                component,
                case.class,
                from,
                own.is_midway(&before),
            )))
        {
            let trace = self.traces[case.trace].followed_by(&case.step);
            self.check_starts(
                account,
                &trace,
                component,
                "has nothing left over from its last round",
            );
        }
    }

    /// Checks the component after each kind of call that begins a round after `trace`. Says
    /// whether that has added a test.
    pub fn check_starts(
        &mut self,
        account: &mut Account,
        trace: &Trace,
        component: usize,
        aim: &str,
    ) -> bool {
        if self.distinguisher.is_spent() {
            return false;
        }
        let mut is_checked = false;
        for paths in self.starts(component, trace.state()) {
            // A round may be too short to show the value, as a transfer of one frame is.
            is_checked |= paths.into_iter().any(|steps| {
                let steps = [&trace.steps[..], &steps].concat();
                self.check(account, &Trace { start: trace.start.clone(), steps }, component, aim)
            });
        }
        is_checked
    }

    fn stage(&mut self, component: usize, state: &State) -> Stage {
        let own = &self.distinguisher.space.components[component];
        let stage = if *own.value(state) == own.initial { Stage::Initial } else { Stage::Running };
        if self.is_dead(own.variable, state) { Stage::Dead } else { stage }
    }

    /// For each kind of call on which a round begins, the shortest paths to it from `state`.
    fn starts(&mut self, component: usize, state: &State) -> Vec<Vec<Vec<TraceStep>>> {
        let (mut finder, mut novelty) = (PathFinder::new(state.clone()), Novelty::new(2));
        let (mut starts, stage) = (IndexMap::<u64, Vec<_>>::new(), self.stage(component, state));
        for _ in 0..NARROW_SEARCH {
            let Some(node) = finder.pop().filter(|_| starts.len() < STARTS_PER_ROUND) else {
                break;
            };
            let state = finder.state(node).clone();
            for step in self.distinguisher.space.moves(&state).iter() {
                let after = &step.outcome.state;
                let is_novel = novelty.admits(0, self.distinguisher.space.features(after).iter());
                if self.stage(component, after) > stage {
                    let path = self.distinguisher.space.calls.path(
                        &state,
                        step.operation,
                        &step.arguments,
                    );
                    let known = starts.entry(path).or_default();
                    if is_novel || known.is_empty() {
                        known.push(TraceStep::folded(&finder.steps_through(node, step)));
                    }
                } else if is_novel {
                    finder.push(node, step.clone(), after.clone());
                }
            }
        }
        starts.into_values().collect()
    }
}
