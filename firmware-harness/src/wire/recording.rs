//! Steps in which the target judges nothing, and records what happens as time passes.
//!
//! [`BEGIN`] resets the controller and starts a recording, which lasts until an ordinary reset.
//! In it, the arguments of every step begin with a [`Cue`], and the readings are [`Entry`]s.

use serde::{Deserialize, Serialize};

use super::shared;

/// The action that starts a recording. A [`Setup`] follows its cue.
pub const BEGIN: u32 = 0x1_0001;
/// The action that only lets time pass.
pub const WAIT: u32 = 0x1_0002;

/// When a recorded step ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cue {
    /// So long after its reset or call. For [`WAIT`], when the recording's time is this.
    #[serde(with = "shared")]
    pub until_us: u32,
    /// Or as soon as there has been an event or a change since the last step.
    pub ends_early: bool,
}

/// How a recording starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    /// Where the clock that the controller is given starts.
    #[serde(with = "shared")]
    pub clock_ms: u32,
    /// A longer gap between two cycles is a stall.
    #[serde(with = "shared")]
    pub gap_us: u32,
}

/// Something that happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry<B> {
    /// The latest time at which it may have, since the reset. It wraps.
    #[serde(with = "shared")]
    pub at_us: u32,
    /// How much sooner it may have. For a stall, how long that was.
    #[serde(with = "shared")]
    pub span_us: u32,
    /// What it was.
    pub kind: Kind,
    /// What that kind carries.
    pub bytes: B,
}

/// What an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// The reset. Entries before it belong to another recording.
    Reset {
        /// The times are the board's, which go on between two steps.
        is_real_time: bool,
    },
    /// A call, with its answer.
    Call,
    /// The operation of this number, with its arguments and results.
    Event(#[serde(with = "shared")] u32),
    /// The state: so many bytes of the last one, and then the entry's.
    State(#[serde(with = "shared")] u32),
    /// The board's clock moved on while no cycle ran.
    Stall,
    /// The same, because the loop waited for the link.
    Holdup,
}
