//! Tests of hidden variables: calls after which a wrong value of one would show.
//!
//! `counters` makes each class of calls in each class of states, and checks each hidden value after
//! it. `rounds` and `dwelling` look for states that the model does not have. `branches` accounts for
//! every branch that changes a hidden variable: a test shows the change, `liveness` or `redundancy`
//! proves that it has no effect, or it is a class that is `unknown`. `identify` lengthens the tests
//! of the classes.

mod branches;
mod checker;
mod checks;
mod component;
mod counters;
mod distinguish;
mod dwelling;
mod identify;
mod liveness;
mod novelty;
mod redundancy;
mod rounds;
mod space;

use hil_search::reach::Reach;
use hil_suite::Strategy;

use self::checker::Checker;
use super::Sequencer;
use super::calls::Calls;
use super::complete::Covered;
use crate::strategy::Subject;

impl<'a> Sequencer<'_, 'a> {
    /// Returns in how many classes of states the strategy `counters` has checked them.
    pub(super) fn add_hidden(
        &mut self,
        calls: &mut Calls<'a>,
        reach: &mut Reach<'a>,
        subjects: &[Subject<'a>],
        covered: &Covered,
    ) -> Option<usize> {
        let has_counters = self.suite.options.has(Strategy::Counters);
        let is_complete = covered.guarantee.is_complete && !covered.states.is_empty();
        if self.suite.options.guidance.hidden.is_empty() {
            return None;
        }
        let operations = liveness::alternatives(&self.instance.model);
        let alternatives =
            operations.iter().map(|(index, it)| Subject::of(self.instance, *index, it));
        let alternatives: Vec<Subject> = alternatives.collect();
        let mut checker = Checker::new(self, calls, reach, subjects, &alternatives)?;
        if has_counters {
            checker.check_counters(is_complete);
        }
        checker.account_for_branches(reach, subjects, &alternatives, &covered.states);
        if !is_complete {
            checker.identify(subjects);
        }
        has_counters.then_some(checker.traces.len())
    }
}
