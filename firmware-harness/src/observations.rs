//! Where a step's observation is written and judged.

use core::hint::black_box;

use crate::buffer::{Buffer, Storage};
use crate::wire::{Reject, State, Step, edits};
use crate::{Arguments, Binding, Observation};

/// Every image that can run a step holds these bytes, even stripped. `hil check-release` looks
/// for them.
pub static MARK: [u8; 12] = *b"\x7fhil harness";

/// How far a step has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It goes on at once.
    Working,
    /// It goes on when time has passed.
    Waiting,
    /// It is over, and leaves the session in this state.
    Ended(State<()>),
}

/// The last observation, and the one that it is compared with. See [`Binding::run`].
#[derive(Debug)]
pub struct Observations<O> {
    pub(crate) reference: Buffer<O>,
    pub(crate) observed: Buffer<O>,
}

impl<O: Storage> Observations<O> {
    /// Each needs room for the longest observation.
    pub const fn new(one: O, other: O) -> Self {
        Self { reference: Buffer::new(one), observed: Buffer::new(other) }
    }

    pub(crate) fn swap(&mut self) {
        core::mem::swap(&mut self.reference, &mut self.observed);
    }

    /// Resets or calls the controller. Returns what it has written.
    pub(crate) fn perform(
        &mut self,
        binding: &mut impl Binding,
        action: u32,
        arguments: Arguments<'_>,
    ) -> Result<Observation<'_>, Reject> {
        black_box(&MARK);
        let mut out = Observation::new(self.observed.storage.as_mut());
        if let Some(operation) = action.checked_sub(1) {
            let operation = u16::try_from(operation).map_err(|_| Reject::UnknownOperation)?;
            binding.call(operation, arguments, &mut out)?;
        } else {
            binding.reset(&mut out)?;
        }
        self.observed.len = out.bytes().len();
        Ok(out)
    }

    /// Runs a step whose outcome is there as soon as the binding returns.
    pub(crate) fn run_at_once(
        &mut self,
        binding: &mut impl Binding,
        step: &Step<'_>,
    ) -> Result<State<()>, Reject> {
        self.swap();
        self.perform(binding, step.action, Arguments::new(step.arguments))?;
        let (previous, observed) = (self.reference.bytes(), self.observed.bytes());
        Ok(match step.expect {
            None => State::Reported(()),
            Some(edits) if edits::produce(previous, edits, observed) => State::Open,
            Some(_) => State::Mismatch(()),
        })
    }
}
