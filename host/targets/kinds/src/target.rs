//! What the runner needs of a controller.

use hil_link::{RigError, TargetInfo};

use crate::recording::{Cue, Recording};
use crate::step::{Ran, Step};

/// A controller that can be reset, called and observed. Dropping it must make it safe.
pub trait Target: Send {
    fn info(&self) -> &TargetInfo;

    /// Runs steps in order, until the last, one with no expectation, or one that does not pass.
    /// They come many at a time so that a target with a slow link can overlap them. A target takes
    /// its safe state by itself after a step that it has found to fail.
    ///
    /// `progress(n)` says that the first `n` have passed, which holds even if an error follows.
    fn run(&mut self, steps: &[Step], progress: &mut dyn FnMut(usize)) -> Result<Ran, RigError>;

    /// Takes the place of `run` where the model has time or events. The controller goes on between
    /// two recordings, if its clock does. A device needs only a [`HostClock`](crate::HostClock).
    fn record(&mut self, _cue: &Cue) -> Result<Recording, RigError> {
        Err(RigError::Settings {
            target: self.info().name.clone(),
            problem: "cannot let time pass, nor report events".to_owned(),
        })
    }

    /// Makes the controller safe, and starts it afresh, as at power-on. The next run starts with a
    /// reset. Returns `false` if there is no way to.
    fn restart(&mut self) -> Result<bool, RigError> {
        Ok(false)
    }

    /// Puts the controller in its safe state. The next run starts with a reset.
    fn make_safe(&mut self) -> Result<(), RigError>;

    /// Makes the controller safe, and lets go of it. Returns an account if it has misbehaved outside
    /// any step, as at its shutdown. The only error is [`RigError::Unconfirmed`].
    fn close(self: Box<Self>) -> Result<Option<String>, RigError>;
}
