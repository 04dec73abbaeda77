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
    /// How often it is made in a row.
    pub times: usize,
    /// The state that it should lead to, if that is planned. An invalid body has none.
    pub planned: Option<State>,
    pub role: Role,
}

impl Intent {
    fn of(step: &TraceStep, role: Role) -> Intent {
        let stimulus = Some((step.operation, step.arguments.clone()));
        Intent { stimulus, times: step.times, planned: Some(step.outcome.state.clone()), role }
    }

    /// Takes the first of its calls off a step that has several.
    pub fn split_first(&mut self) -> Option<Intent> {
        (self.times > 1).then(|| {
            self.times -= 1;
            Intent { stimulus: self.stimulus.clone(), times: 1, planned: None, role: self.role }
        })
    }
}

/// The test as the suite has it.
pub fn from_reset(test: &Test, operation: usize) -> VecDeque<Intent> {
    to_start(test).chain(along(&test.route, test, operation)).collect()
}

/// The reset, and any injection.
pub fn to_start(test: &Test) -> impl Iterator<Item = Intent> {
    let roles = [Role::Preamble].into_iter().chain(test.is_injected.then_some(Role::Injection));
    roles.map(|role| Intent {
        stimulus: None,
        times: 1,
        planned: Some(test.route.start.clone()),
        role,
    })
}

/// `route` to the class of `test`, and then its identification.
pub fn along(route: &Route, test: &Test, operation: usize) -> impl Iterator<Item = Intent> {
    let planned = match &route.expected {
        Expected::Outcome(outcome) => Some(outcome.state.clone()),
        Expected::Refusal | Expected::Unspecified => None,
    };
    let body = Intent {
        stimulus: Some((operation, route.arguments.clone())),
        times: 1,
        planned,
        role: Role::Body,
    };
    let identification =
        test.identification.iter().map(|step| Intent::of(step, Role::Identification));
    route
        .preamble
        .iter()
        .map(|step| Intent::of(step, Role::Preamble))
        .chain([body])
        .chain(identification)
}
