//! Makes the tests of the classes go on until a wrong hidden state would show: that of a mutant,
//! or one in which a variable has kept its value.

use hil_model::{State, TraceStep, watch};
use hil_suite::{Call, Test};
use itertools::Itertools;

use super::checker::Checker;
use super::distinguish::{Search, Sequence};
use crate::mutant::Mutant;
use crate::mutation::{Divergence, mutants_of, stale_after};
use crate::sequence::trace::{Trace, cut_at_changes};
use crate::strategy::Subject;
use crate::tuning::{IDENTIFYING_WORK, SHORT_SEQUENCE, TESTS_PER_FAULT};

impl Checker<'_, '_, '_> {
    pub fn identify(&mut self, subjects: &[Subject]) {
        let suite = &self.sequencer.suite;
        let valid = suite.tests.iter().enumerate().filter(|it| it.1.route.outcome().is_some());
        let valid = valid.sorted_by_key(|it| it.1.steps());
        let mut tests = valid
            .map(|(index, test)| (suite.classes[test.class].operation, index))
            .into_group_map();
        let writers = subjects.iter().filter(|subject| {
            let written = subject.operation.body.writes();
            self.hidden.iter().any(|&it| written.contains(&subject.model.variables[it]))
        });
        let writers = writers.collect_vec();
        for (done, subject) in writers.iter().enumerate() {
            watch::progress("identifying hidden states", done, Some(writers.len()));
            let (own, share) = (
                tests.remove(&subject.index).unwrap_or_default(),
                IDENTIFYING_WORK / writers.len() as u64,
            );
            self.allow(share / 4);
            for (&index, variable) in own.iter().cartesian_product(self.hidden.clone()) {
                let test = &self.sequencer.suite.tests[index];
                if let Some(wrong) = stale_after(test, variable).filter(|_| !test.is_from_reset)
                    && self.may_show(index, &wrong)
                {
                    self.lengthen(index, &wrong, Search::Narrow, SHORT_SEQUENCE);
                }
            }
            self.allow(share);
            for mutant in mutants_of(subject) {
                if !self.distinguisher.is_spent() {
                    self.show_mutant(subject, &mutant, &own);
                }
            }
        }
    }

    fn show_mutant(&mut self, subject: &Subject, mutant: &Mutant, tests: &[usize]) {
        let (mutated, mut unnoticed) = (mutant.applied_to(subject.operation), Vec::new());
        for &index in tests {
            let route = &self.sequencer.suite.tests[index].route;
            let (before, arguments, outcome) =
                (route.last_state(), &route.arguments, route.outcome());
            let call = Call { before, operation: subject.index, arguments, outcome, times: 1 };
            match self.distinguisher.observer.step(before, call, Some(&mutated)) {
                Divergence::Shown => return,
                Divergence::Hidden(wrong) if self.is_shown(index, &wrong) => return,
                Divergence::Hidden(wrong) if self.may_show(index, &wrong) => {
                    unnoticed.push((index, wrong))
                }
                _ => {}
            }
        }
        self.show_in_one(&unnoticed);
    }

    /// Has one of the tests show the wrong state that is given for after its body.
    pub fn show_in_one(&mut self, tests: &[(usize, State)]) -> bool {
        let tried = [Search::Narrow, Search::Deep].into_iter();
        let mut tried = tried.cartesian_product(tests.iter().take(TESTS_PER_FAULT));
        tests.iter().any(|(test, wrong)| self.is_shown(*test, wrong))
            || tried.any(|(most, (test, wrong))| self.lengthen(*test, wrong, most, usize::MAX))
    }

    fn is_shown(&mut self, test: usize, wrong: &State) -> bool {
        let Test { route, identification, .. } = &self.sequencer.suite.tests[test];
        let divergence =
            route.outcome().map(|it| self.distinguisher.follow(&it.state, wrong, identification));
        matches!(divergence, Some(Divergence::Shown))
    }

    /// Whether `wrong` differs from the state after a test's body in a variable that is not dead.
    fn may_show(&mut self, test: usize, wrong: &State) -> bool {
        let right = self.sequencer.suite.tests[test].route.outcome().map(|it| it.state.clone());
        right.is_some_and(|right| {
            self.hidden
                .clone()
                .into_iter()
                .any(|it| right[it] != wrong[it] && !self.is_dead(it, &right))
        })
    }

    /// Makes a test show `wrong`, a state after its body, or else adds one that does.
    fn lengthen(&mut self, index: usize, wrong: &State, most: Search, max_calls: usize) -> bool {
        let test = &self.sequencer.suite.tests[index];
        let (known, may_grow) = (TraceStep::count(&test.identification), !test.is_from_reset);
        let own = Sequence { steps: test.identification.clone(), refused: None };
        let trace = Trace::of(&test.route, self.sequencer.suite.classes[test.class].operation);
        let mut sequences = vec![own];
        let is_shown = self.show(&mut sequences, trace.state(), wrong, most);
        let is_own = sequences.len() == 1;
        let is_short = |it: &Sequence| {
            TraceStep::count(&it.steps) - if is_own { known } else { 0 } <= max_calls
        };
        match sequences.pop().filter(|it| is_shown && is_short(it)) {
            Some(Sequence { steps, refused: None }) if is_own && may_grow => {
                let steps =
                    cut_at_changes(&mut self.sequencer.stepper, &self.hidden, trace.state(), steps);
                self.sequencer.suite.tests[index].identification = steps;
            }
            Some(sequence) if trace.is_certain(&mut self.sequencer.stepper) => {
                let test = self.experiment(&trace, sequence, "a wrong hidden state would show");
                self.sequencer.add_experiment(test);
            }
            _ => return false,
        }
        true
    }
}
