//! The steps that a test means to take.

use std::collections::VecDeque;

use hil_model::{State, TraceStep};
use hil_search::{Expected, Route};
use hil_suite::Test;

use crate::runner::belief::Stimulus;

/// In the order in which they come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A step from where the last test ended to this one's route.
    Transfer,
    /// The reset is part of it.
    Preamble,
    /// Puts the controller in the planned state. Like a reset, it is no call of the model.
    Injection,
    Body,
    Identification,
}

#[derive(Clone, Debug)]
pub struct Intent {
    pub stimulus: Stimulus,
    /// The state that it should lead to. An invalid body has none.
    pub planned: Option<State>,
    pub role: Role,
}

impl Intent {
    fn of(step: &TraceStep, role: Role) -> Intent {
        let stimulus = Some((step.operation, step.arguments.clone()));
        Intent { stimulus, planned: Some(step.outcome.state.clone()), role }
    }
}

/// The test as the suite has it.
pub fn from_reset(test: &Test, operation: usize) -> VecDeque<Intent> {
    let to_start = |role| Intent { stimulus: None, planned: Some(test.route.start.clone()), role };
    let injection = test.is_injected.then(|| to_start(Role::Injection));
    let steps = [to_start(Role::Preamble)].into_iter().chain(injection);
    steps.chain(along(&test.route, test, operation)).collect()
}

/// `route` to the class of `test`, and then its identification.
pub fn along(route: &Route, test: &Test, operation: usize) -> impl Iterator<Item = Intent> {
    let planned = match &route.expected {
        Expected::Outcome(outcome) => Some(outcome.state.clone()),
        Expected::Refusal | Expected::Unspecified => None,
    };
    let body =
        Intent { stimulus: Some((operation, route.arguments.clone())), planned, role: Role::Body };
    let identification =
        test.identification.iter().map(|step| Intent::of(step, Role::Identification));
    route
        .preamble
        .iter()
        .map(|step| Intent::of(step, Role::Preamble))
        .chain([body])
        .chain(identification)
}
