//! Repeats a call that changes nothing here, and counts elsewhere. A controller may count where it
//! should rest, or count on past a limit until its word wraps. One call shows neither.

use hil_model::TraceStep;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::checker::Checker;
use super::checks::{Account, Case};
use super::distinguish::Sequence;
use super::novelty::hash;
use crate::sequence::thresholds::number;
use crate::tuning::COUNTED_WIDTHS;

/// A hidden number that an operation counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Count {
    component: usize,
    is_upward: bool,
}

impl Checker<'_, '_, '_> {
    pub fn check_dwelling(&mut self, account: &mut Account, cases: &[Case], hidden: &[usize]) {
        let counts = self.counts(cases, hidden);
        for case in cases {
            let state = self.traces[case.trace].state().clone();
            let Some(counts) = counts.get(&case.step.operation) else { continue };
            if case.step.outcome.state != state {
                continue;
            }
            let (features, space) =
                (self.distinguisher.space.features(&state), &self.distinguisher.space);
            let modes = space.components.iter().positions(|it| it.is_narrow());
            let modes = modes.map(|it| Some((it, features[it]))).chain([None]);
            let is_new = |mode| account.covered.insert(hash(("dwells", case.class, mode)));
            if modes.map(is_new).fold(false, |any, it| any | it) {
                let longest = counts.iter().map(|it| space.components[it.component].longest).max();
                let components = counts.iter().map(|it| it.component).unique().collect_vec();
                self.dwell(account, case, longest.unwrap_or(0) + 2, &components);
            }
            for count in counts.iter().filter(|it| it.is_upward) {
                let own = &self.distinguisher.space.components[count.component];
                let word = 1 << COUNTED_WIDTHS[COUNTED_WIDTHS.len() - 1];
                let at_limit = number(own.value(&state)).filter(|&it| it >= own.longest as i128);
                // A count that has gone on is then at 0, in each narrower word too.
                if let Some(value @ 1..) = at_limit.filter(|&it| it < word)
                    && !self.is_dead(own.variable, &state)
                    && account.covered.insert(hash(("wraps", case.class, count)))
                {
                    self.dwell(account, case, (word - value) as usize, &[count.component]);
                }
            }
        }
    }

    /// By operation.
    fn counts(&self, cases: &[Case], hidden: &[usize]) -> FxHashMap<usize, Vec<Count>> {
        let mut counts: FxHashMap<usize, Vec<Count>> = FxHashMap::default();
        for (case, &component) in cases.iter().cartesian_product(hidden) {
            let own = &self.distinguisher.space.components[component];
            let (before, after) = (self.traces[case.trace].state(), &case.step.outcome.state);
            let (Some(old), Some(new)) = (number(own.value(before)), number(own.value(after)))
            else {
                continue;
            };
            let count = Count { component, is_upward: old < new };
            if old != new && own.counters.contains(&case.step.operation) && own.is_midway(after) {
                let known = counts.entry(case.step.operation).or_default();
                known.extend((!known.contains(&count)).then_some(count));
            }
        }
        counts
    }

    /// Makes the call of `case` so many `times`, then checks `components`, in their next round if
    /// they are dead.
    fn dwell(&mut self, account: &mut Account, case: &Case, times: usize, components: &[usize]) {
        let trace = self.traces[case.trace].followed_by(&TraceStep { times, ..case.step.clone() });
        let aim = format!("is not counted in {times} calls that leave it alone");
        let is_checked = |&component: &usize| {
            self.check(account, &trace, component, &aim)
                || self.check_starts(account, &trace, component, &aim)
        };
        if components.iter().map(is_checked).filter(|&it| it).count() == 0 {
            let aim = format!("nothing happens in {times} calls");
            let test = self.experiment(&trace, Sequence::default(), &aim);
            self.add_within(account, vec![test]);
        }
    }
}
