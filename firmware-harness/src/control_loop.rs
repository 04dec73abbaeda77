//! What the harness asks of glue whose controller runs in cycles.

use crate::wire::Reject;
use crate::{Binding, Observation};

/// Whose clock a control loop runs by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The harness's. Each cycle counts as one period, however long it took.
    Harness {
        /// The loop's period, in microseconds. It must not be 0.
        period_us: u32,
    },
    /// The board's. The outputs are read whenever it has moved.
    Board {
        /// Its reading in microseconds, which may start anywhere, and wrap.
        now_us: u32,
    },
}

/// Glue whose operations only set inputs, to which the controller answers in later cycles.
pub trait ControlLoop {
    /// Runs the loop once, unless it runs by itself. `now_ms` has advanced by the time that steps
    /// have taken since the last reset: under [`Clock::Harness`], the controller must read no other.
    fn cycle(&mut self, now_ms: u32);

    /// Whose clock counts.
    fn clock(&mut self) -> Clock;
}

/// A binding that can be observed between steps. A generated `Adapter` is one if its glue is a
/// [`ControlLoop`].
pub trait Watchable: Binding + ControlLoop {
    /// Writes the observable state.
    fn observe(&mut self, out: &mut Observation<'_>) -> Result<(), Reject>;

    /// As [`Binding::reset`], with the clock that `cycle` is given at `now_ms`. Returns where that
    /// clock starts, which is 0 if the glue cannot be told.
    fn reset_at(&mut self, now_ms: u32, out: &mut Observation<'_>) -> Result<u32, Reject> {
        let _ = now_ms;
        self.reset(out).map(|()| 0)
    }

    /// Takes the oldest event that the controller has reported: writes its arguments and results,
    /// and returns the number of its operation.
    fn next_event(&mut self, out: &mut Observation<'_>) -> Result<Option<u16>, Reject> {
        let _ = out;
        Ok(None)
    }
}

/// The clock that a control loop is given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Millis {
    pub now_ms: u32,
    /// What has passed of the next millisecond.
    fraction_us: u32,
}

impl Millis {
    pub const fn at(now_ms: u32) -> Self {
        Self { now_ms, fraction_us: 0 }
    }

    pub fn advance(&mut self, us: u32) {
        let us = self.fraction_us.saturating_add(us);
        (self.now_ms, self.fraction_us) = (self.now_ms.wrapping_add(us / 1000), us % 1000);
    }
}
