//! What the harness asks of the code that joins it to a controller.

use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};

use crate::Readings;
use crate::buffer::{Buffer, Storage};
use crate::observations::{Observations, Progress};
use crate::wire::{Reject, Step};

/// A controller as the harness sees it: numbered operations and a state written as bytes.
pub trait Binding {
    /// Which model this binding was generated from.
    fn interface(&self) -> Interface;

    /// Puts the controller in its initial state, and writes the observable state.
    fn reset(&mut self, out: &mut Observation<'_>) -> Result<(), Reject>;

    /// Runs an operation. Writes the observable state, then a `Result<results, Refused>`.
    fn call(
        &mut self,
        operation: u16,
        arguments: Arguments<'_>,
        out: &mut Observation<'_>,
    ) -> Result<(), Reject>;

    /// Makes the outputs safe: after a failure, at the end of a run, and when the host falls silent.
    fn safe_state(&mut self);

    /// Whether [`run`](Self::run) wants [`Terms`](crate::wire::Terms) before a step's arguments.
    fn is_timed(&self) -> bool {
        false
    }

    /// Where [`run`](Self::run) leaves a control loop's readings for the host.
    fn readings(&mut self) -> Option<&mut Readings> {
        None
    }

    /// Called while a session waits for its next step. Returns whether there is more to do at once.
    fn idle<O: Storage>(&mut self, observations: &mut Observations<O>) -> bool
    where
        Self: Sized,
    {
        let _ = observations;
        false
    }

    /// Runs and judges a step, or goes on with it unless `is_first`. [`Timed`](crate::Timed)
    /// replaces this, so a binding without it has none of its code.
    fn run<O: Storage>(
        &mut self,
        step: &Step<'_>,
        observations: &mut Observations<O>,
        is_first: bool,
    ) -> Result<Progress, Reject>
    where
        Self: Sized,
    {
        let _ = is_first;
        observations.run_at_once(self, step).map(Progress::Ended)
    }
}

/// What the host checks before it trusts a [`Binding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interface {
    /// The machine's name, for messages.
    pub machine: &'static str,
    /// A hash of the operations' signatures and the observable variables.
    pub hash: u64,
    /// Whether an operation can answer [`Refused`].
    pub can_refuse: bool,
}

/// The controller declined an operation. It takes no bytes on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refused;

/// The arguments of one call, as postcard bytes.
#[derive(Clone, Copy, Debug)]
pub struct Arguments<'a>(&'a [u8]);

impl<'a> Arguments<'a> {
    /// Wraps encoded arguments.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Decodes the next argument.
    pub fn take<T: Deserialize<'a>>(&mut self) -> Result<T, Reject> {
        let (value, rest) = postcard::take_from_bytes(self.0).map_err(|_| Reject::BadArguments)?;
        self.0 = rest;
        Ok(value)
    }

    /// Checks that no bytes are left. Call it before the operation runs.
    pub fn finish(self) -> Result<(), Reject> {
        self.0.is_empty().then_some(()).ok_or(Reject::BadArguments)
    }
}

/// Where a [`Binding`] writes what a step left behind, as postcard bytes.
pub struct Observation<'a> {
    buffer: Buffer<&'a mut [u8]>,
    answer_len: usize,
    /// How many bytes from the start are those that the room held before.
    same_len: usize,
}

impl<'a> Observation<'a> {
    /// Starts an observation in `room`.
    pub fn new(room: &'a mut [u8]) -> Self {
        Self { buffer: Buffer::new(room), answer_len: 0, same_len: 0 }
    }

    /// Appends a value.
    pub fn put<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Reject> {
        postcard::serialize_with_flavor(value, Append(self))
            .map_err(|_| Reject::ObservationTooLarge)
    }

    /// Appends a call's answer, which comes last. It stands while a control loop's state moves.
    pub fn put_answer<T: Serialize>(&mut self, answer: &Result<T, Refused>) -> Result<(), Reject> {
        let state_len = self.buffer.len;
        self.put(answer)?;
        self.answer_len = self.buffer.len.wrapping_sub(state_len);
        Ok(())
    }

    /// What has been written.
    pub fn bytes(&self) -> &[u8] {
        self.buffer.bytes()
    }

    pub(crate) fn answer_len(&self) -> usize {
        self.answer_len
    }

    pub(crate) fn same_len(&self) -> usize {
        self.same_len
    }

    /// Whether the state differs from the one that it was written over. No state's bytes begin
    /// with those of another.
    pub(crate) fn has_changed(&self) -> bool {
        self.same_len < self.buffer.len.wrapping_sub(self.answer_len)
    }
}

struct Append<'a, 'b>(&'a mut Observation<'b>);

impl Flavor for Append<'_, '_> {
    type Output = ();

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        let Observation { buffer, same_len, .. } = self.0;
        if *same_len == buffer.len && buffer.storage.get(buffer.len) == Some(&byte) {
            *same_len = same_len.wrapping_add(1);
        }
        buffer.push(byte).ok_or(postcard::Error::SerializeBufferFull)
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}
