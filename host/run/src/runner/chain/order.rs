//! The order in which tests would run if all of them passed.

use std::collections::HashMap;

use hil_search::Expected;
use hil_suite::Test;

use super::{Planner, Position};
use crate::runner::Runner;

/// A test's place in the order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlannedTest {
    /// Its index among the tests that were given.
    pub test: usize,
    /// What it adds to the chain, which is nothing if it is run in passing.
    pub steps: usize,
}

impl<'a> Runner<'a> {
    /// Any stretch of this order chains about as well as the whole does.
    pub fn planned_order(self, tests: &[&'a Test]) -> Vec<PlannedTest> {
        let is_chained = |test: &&Test| self.options.is_chained && !test.runs_alone();
        let (chained, alone): (Vec<&Test>, Vec<&Test>) =
            tests.iter().copied().partition(is_chained);
        let indices: HashMap<_, _> = tests.iter().map(|test| &test.id).zip(0..).collect();
        let entry = |test: &Test, steps| PlannedTest { test: indices[&test.id], steps };
        let (mut planner, mut position) = (Planner::new(self, &chained), None::<Position>);
        let mut order = Vec::new();
        while let Some(segment) = planner.next(position.as_ref()) {
            let test = planner.test(segment.test);
            order.push(entry(test, segment.steps.iter().map(|step| step.times).sum()));
            order.extend(segment.in_passing.iter().map(|&other| entry(planner.test(other), 0)));
            let planned = segment.steps.into_iter().rev().find_map(|step| step.planned);
            let state = planned.or(position.map(|it| it.state));
            position = state
                .filter(|_| test.route.expected != Expected::Unspecified)
                .map(|state| Position { state, history: segment.history });
        }
        order.extend(alone.into_iter().map(|test| entry(test, test.steps())));
        order
    }
}
