//! What a target is asked to do, and what comes of it, in the model's values.

use std::sync::Arc;

use hil_bind::{Interface, Malformed, Observation, Unrepresentable};
use hil_model::{State, Value};

/// What the controller showed, unless that stands for no state of the model.
pub type Seen = Result<Observation, Malformed>;
pub type Ran = hil_link::Ran<Seen>;
pub type End = hil_link::End<Seen>;
pub type Reading = hil_link::Reading<Seen>;

/// Says whether a control loop may show these observable variables on its way to an outcome.
pub type Watch = Arc<dyn Fn(&[Value]) -> bool + Send + Sync>;

/// One action, and what must come of it. Its deadline and tolerances are those of the interface.
#[derive(Clone)]
pub struct Step {
    pub action: Action,
    /// With `None`, the run ends here and the observation is reported.
    pub expect: Option<Observation>,
    pub watch: Option<Watch>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Puts the controller in its initial state.
    Reset,
    /// The index of one of the model's operations, and its arguments.
    Call(usize, Vec<Value>),
    /// Puts the controller in this state, which it may refuse. The interface must have an injection.
    Inject(State),
}

impl Action {
    pub fn operation(&self) -> Option<usize> {
        match self {
            Action::Call(operation, _) => Some(*operation),
            Action::Reset | Action::Inject(_) => None,
        }
    }
}

impl Step {
    /// Fails if the types of `interface` cannot hold a value. No target is given such a step.
    pub fn check(&self, interface: &Interface) -> Result<(), Unrepresentable> {
        match &self.action {
            Action::Reset => {}
            Action::Call(operation, arguments) => interface.check_call(*operation, arguments)?,
            Action::Inject(state) => return interface.check_injection(state),
        }
        self.expect
            .iter()
            .try_for_each(|it| interface.check_observation(self.action.operation(), it))
    }
}
