//! The strategy `counters`: each hidden value is checked after each class of calls.
//!
//! A check of a timer can take many calls. So the cases are ranked, and the lower ranks are tested
//! only while the suite stays short.
//!
//! | Rank | Each class of calls is made |
//! |---|---|
//! | 0 | while the value is midway, and in each mode if its operation can change the value |
//! | 1 | in each phase of the value, in each mode, and on each side of each threshold |
//! | 2 | in each class of states |

use std::slice::from_ref;

use hil_model::{Value, watch};
use itertools::{Itertools, iproduct};

use super::checker::Checker;
use super::checks::{Account, Case};
use super::distinguish::{Search, Sequence};
use super::novelty::hash;
use crate::mutation::Divergence;
use crate::sequence::calls::Number;
use crate::sequence::thresholds::number;
use crate::tuning::{
    CHECKING_WORK, DWELLING_WORK, EXPLORING_WORK, RANK_LIMITS, ROUND_WORK, WIDTHS,
};

impl Checker<'_, '_, '_> {
    /// With a complete suite, only what shows a state that the model does not have is left to do.
    pub fn check_counters(&mut self, is_complete: bool) {
        let (cases, mut account) = (self.cases(), Account::default());
        let components = &self.distinguisher.space.components;
        let hidden =
            components.iter().positions(|it| self.hidden.contains(&it.variable)).collect_vec();
        // Where time really passes, each check takes as long as its timer.
        let is_timed = self.sequencer.suite.options.guidance.is_timed;
        let ranks = if is_complete || is_timed { 1 } else { RANK_LIMITS.len() };
        let effort = self.sequencer.suite.options.effort as usize;
        for (rank, (steps, calls)) in RANK_LIMITS.into_iter().enumerate().take(ranks) {
            (account.rank, account.steps_left, account.calls_left) =
                (rank, steps * effort, calls * effort);
            if rank == 0 {
                self.check_extra_states(&mut account, &cases, &hidden);
            }
            account.most = if rank == 0 { Search::Deep } else { Search::Wide };
            self.allow(CHECKING_WORK >> rank);
            for (done, case) in (rank * cases.len()..).zip(&cases) {
                watch::progress("checking hidden values", done, Some(ranks * cases.len()));
                if rank == 0 {
                    self.hurry_if_spent(&mut account, CHECKING_WORK);
                }
                if self.distinguisher.is_spent() || account.steps_left == 0 {
                    account.is_short = true;
                    break;
                }
                for &component in hidden.iter().filter(|_| !is_complete) {
                    self.check_case(&mut account, case, component);
                }
                if rank == 0 {
                    self.check_low_bytes(&mut account, case);
                }
            }
            if rank == 0 && account.is_short {
                let what = "`counters`: some checks of hidden values, as its budget ran out; `effort` raises that";
                self.sequencer.suite.omissions.push(what.to_owned());
            }
        }
    }

    /// What shows a state that the model does not have. Each part has work of its own.
    fn check_extra_states(&mut self, account: &mut Account, cases: &[Case], hidden: &[usize]) {
        account.most = Search::Deep;
        self.allow(ROUND_WORK);
        for (case, &component) in cases.iter().cartesian_product(hidden) {
            self.hurry_if_spent(account, ROUND_WORK);
            self.check_next_round(account, case, component);
        }
        // Where time really passes, such a run would take hours.
        if !self.sequencer.suite.options.guidance.is_timed {
            account.most = Search::Wide;
            self.allow(DWELLING_WORK);
            self.check_dwelling(account, cases, hidden);
        }
    }

    /// The cases of the deepest states come last. They get the quickest search, rather than none.
    fn hurry_if_spent(&mut self, account: &mut Account, work: u64) {
        if account.most > Search::Narrow && self.distinguisher.is_spent() {
            account.most = Search::Narrow;
            self.allow(work / 2);
        }
    }

    fn cases(&mut self) -> Vec<Case> {
        self.allow(EXPLORING_WORK);
        let (parameters, mut cases) =
            (self.distinguisher.space.calls.parameters.clone(), Vec::new());
        for (trace, state) in self.traces.iter().map(|it| it.state()).enumerate() {
            for (operation, own) in parameters.iter().enumerate() {
                let calls = &mut self.distinguisher.space.calls;
                for step in calls.responses(state, operation).steps.iter().cloned() {
                    let narrow = own.narrow.iter().map(|&at| &step.arguments[at]).collect_vec();
                    let ends = own.wide.iter().map(
                        |&Number { position: at, range: (low, high), .. }| {
                            [low, high].map(|end| number(&step.arguments[at]) == Some(end))
                        },
                    );
                    cases.push(Case {
                        trace,
                        class: hash((calls.path(state, operation, &step.arguments), narrow)),
                        ends: hash(ends.collect_vec()),
                        sides: hash(calls.sides(state, &step)),
                        step,
                    });
                }
            }
            if self.distinguisher.is_spent() {
                break;
            }
        }
        cases
    }

    /// What a check of the component after this call would cover, among the cases of one rank.
    fn coverage(&mut self, case: &Case, component: usize, rank: usize) -> Vec<u64> {
        let before = self.traces[case.trace].state();
        let features = self.distinguisher.space.features(before);
        let all = &self.distinguisher.space.components;
        let (own, writes) = (&all[component], self.may_write(case, component));
        let changes = own.value(before) != own.value(&case.step.outcome.state);
        let (is_midway, phase) = (own.is_midway(before), features[component]);
        let modes = all.iter().enumerate().filter(|it| it.0 != component).map(|(other, it)| {
            (
                other,
                if it.is_narrow() {
                    features[other]
                } else {
                    u64::from(*it.value(before) == it.initial)
                },
            )
        });
        let (class, mut keys) = (case.class, Vec::new());
        match rank {
            0 => {
                keys.extend(own.is_narrow().then(|| hash(("phase", class, phase))));
                keys.extend((is_midway || writes).then(|| hash(("midway", class, is_midway))));
                keys.extend(changes.then(|| hash(("ends", class, case.ends))));
                let modes = modes.filter(|_| is_midway && writes);
                keys.extend(modes.map(|mode| hash(("runs", case.step.operation, changes, mode))));
            }
            1 => {
                keys.push(hash(("phase", class, phase)));
                keys.extend(changes.then(|| hash(("sides", class, case.sides))));
                keys.extend(modes.map(|mode| hash(("mode", class, is_midway, mode))));
            }
            _ => keys.push(hash(("state", class, case.sides, &features))),
        }
        keys.into_iter().map(|key| hash((component, key))).collect()
    }

    fn check_case(&mut self, account: &mut Account, case: &Case, component: usize) {
        if self
            .coverage(case, component, account.rank)
            .iter()
            .all(|it| account.covered.contains(it))
        {
            return;
        }
        let trace = self.traces[case.trace].followed_by(&case.step);
        if self.check(account, &trace, component, "has the right value after this call") {
            for rank in 0..RANK_LIMITS.len() {
                account.covered.extend(self.coverage(case, component, rank));
            }
        }
    }

    /// Makes the call with an argument that agrees with its own only in the low bytes.
    fn check_low_bytes(&mut self, account: &mut Account, case: &Case) {
        let (before, operation) = (self.traces[case.trace].state().clone(), case.step.operation);
        let parameters = self.distinguisher.space.calls.parameters.clone();
        for (&Number { position: at, range: (low, high), .. }, bits, side) in
            iproduct!(&parameters[operation].wide, WIDTHS, [1, -1])
        {
            let (key, mut arguments) =
                (hash(("low bytes", case.class, at, bits)), case.step.arguments.clone());
            let other = number(&arguments[at]).map(|it| it + (side << bits));
            let other =
                other.filter(|it| (low..=high).contains(it) && !account.covered.contains(&key));
            let Some(other) = other else { continue };
            arguments[at] = Value::int(other);
            let Some(step) = self.sequencer.stepper.step(&before, operation, &arguments) else {
                continue;
            };
            let sequence = match self
                .distinguisher
                .observer
                .compare(from_ref(&step.outcome), from_ref(&case.step.outcome))
            {
                Divergence::Shown => Some(Sequence::default()),
                Divergence::Hidden(wrong) => {
                    self.distinguisher.find(&step.outcome.state, &wrong, Search::Narrow)
                }
                Divergence::Same => None,
            };
            let (trace, aim) = (
                self.traces[case.trace].followed_by(&step),
                format!("{other} is not cut to {bits} bits"),
            );
            let test = sequence.map(|it| self.experiment(&trace, it, &aim));
            if self.add_within(account, Vec::from_iter(test)) {
                account.covered.insert(key);
            }
        }
    }
}
