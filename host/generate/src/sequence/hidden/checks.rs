//! A check of one hidden value, and the account of all such checks.
//!
//! A check tells the value from its neighbours, so for a timer it runs to just before the limit
//! and then to the limit.

use hil_model::TraceStep;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::Checker;
use super::distinguish::Search;
use super::novelty::hash;
use crate::sequence::experiment::Experiment;
use crate::sequence::trace::Trace;
use crate::tuning::DEEP_FAILURES;

/// A call at the end of one of the checker's traces.
pub struct Case {
    pub trace: usize,
    pub step: TraceStep,
    /// Its path and its narrow arguments.
    pub class: u64,
    /// Which of its wide arguments are at which end.
    pub ends: u64,
    /// On which side of each threshold it is.
    pub sides: u64,
}

/// What has been checked, and what may still be spent on the rank in hand.
#[derive(Default)]
pub struct Account {
    pub covered: FxHashSet<u64>,
    pub rank: usize,
    /// The costliest search that a check may take.
    pub most: Search,
    pub steps_left: usize,
    pub calls_left: usize,
    /// Whether a check has been left out for its length.
    pub is_short: bool,
    /// The wrong states that nothing has shown, by their classes.
    unshown: FxHashSet<u64>,
    /// By component.
    deep_failures: FxHashMap<usize, usize>,
}

impl Checker<'_, '_, '_> {
    /// Adds the tests that show the value of a component after `trace`. Says whether there are any.
    pub fn check(
        &mut self,
        account: &mut Account,
        trace: &Trace,
        component: usize,
        aim: &str,
    ) -> bool {
        let (variable, right) =
            (self.distinguisher.space.components[component].variable, trace.state());
        let fits = TraceStep::count(&trace.steps) <= account.calls_left;
        account.is_short |= !fits;
        if !fits || self.is_dead(variable, right) {
            return false;
        }
        let before = trace.steps.iter().rev().nth(1).map_or(&trace.start, |it| &it.outcome.state);
        let mut sequences = Vec::new();
        for wrong in self.distinguisher.space.components[component].wrong_states(before, right) {
            let features = [right, &wrong].map(|it| self.distinguisher.space.features(it));
            let own = &self.distinguisher.space.components[component];
            let class = hash((component, features, own.value(right) < own.value(&wrong)));
            let failures = account.deep_failures.entry(component).or_default();
            let is_deep = account.most == Search::Deep && *failures < DEEP_FAILURES;
            let most = if is_deep { Search::Deep } else { account.most.min(Search::Wide) };
            if !account.unshown.contains(&class) && !self.show(&mut sequences, right, &wrong, most)
            {
                account.unshown.insert(class);
                *failures += usize::from(is_deep && sequences.is_empty());
            }
        }
        let aim = format!("the hidden `{}` {aim}", self.name(variable));
        let tests = sequences.into_iter().map(|it| self.experiment(trace, it, &aim)).collect_vec();
        self.add_within(account, tests)
    }

    /// Adds all or none, and says whether it has added any.
    pub fn add_within(&mut self, account: &mut Account, tests: Vec<Experiment>) -> bool {
        let fits = tests.iter().map(Experiment::calls).sum::<usize>() <= account.calls_left;
        account.is_short |= !fits;
        if tests.is_empty() || !fits {
            return false;
        }
        for test in tests {
            let (steps, calls) = (test.steps(), test.calls());
            if self.sequencer.add_experiment(test) {
                account.steps_left = account.steps_left.saturating_sub(steps);
                account.calls_left -= calls;
            }
        }
        true
    }

    /// Whether the operation of a case assigns the variable of a component on any of its paths.
    pub fn may_write(&self, case: &Case, component: usize) -> bool {
        let space = &self.distinguisher.space;
        let variable =
            self.sequencer.instance.model.variables[space.components[component].variable];
        space.calls.parameters[case.step.operation].writes.contains(&variable)
    }
}
