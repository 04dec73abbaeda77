//! What a controller did as time passed. A target only records this: the runner judges it.
//!
//! Times are microseconds since the last reset.

use hil_bind::{Answer, Event, Malformed};
use hil_link::Log;
use hil_model::Value;

use crate::step::{Action, End};

/// What a target is to do next, while it records.
#[derive(Clone)]
pub struct Cue {
    /// With none, time only passes.
    pub action: Option<Action>,
    /// When to stop: so long after the action or, with no action, after the reset.
    pub until_us: u64,
    /// Stop sooner if there is an event or a change of state that no recording has had yet.
    pub ends_early: bool,
    /// For a reset: where the clock that the harness gives to the controller starts.
    pub clock_ms: u32,
}

/// All that has happened since the last recording, or since the reset in this one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recording {
    /// In order. Unless the target was lost, the last says what it showed at the end.
    pub entries: Vec<Entry>,
    /// The state was read all the time, so it changed only where an entry says so.
    pub is_continuous: bool,
    /// The controller goes on between two recordings, and a second takes a second.
    pub is_real_time: bool,
    /// [`End::Done`], or how the target was lost.
    pub end: End,
    pub logs: Vec<Log>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub at: Moment,
    pub what: Happening,
}

/// A time, as closely as it is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Moment {
    pub earliest_us: u64,
    pub latest_us: u64,
}

impl Moment {
    pub fn at(us: u64) -> Moment {
        Moment { earliest_us: us, latest_us: us }
    }

    pub fn after(self, us: u64) -> Moment {
        Moment { earliest_us: self.earliest_us + us, latest_us: self.latest_us + us }
    }

    /// The narrowest that covers both.
    pub fn hull(self, other: Moment) -> Moment {
        Moment {
            earliest_us: self.earliest_us.min(other.earliest_us),
            latest_us: self.latest_us.max(other.latest_us),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Happening {
    /// The cue's action was taken. Its events follow, even those that came before it returned.
    Acted(Answer),
    Event(Event),
    /// The observable variables were read.
    Shown(Vec<Value>),
    /// For all of this moment the rig kept the controller from running.
    Stalled,
    /// For all of this moment its loop stood still, and there is no sign that the rig was the cause.
    Blocked,
    /// One of the first three, with data that stand for no values of the model.
    Malformed(Malformed),
}
