//! A loop that stood still, with no sign that the rig was the cause.
//!
//! A physical board has its processor to itself, so there that is the controller's doing. A process
//! or an emulator can also be held up in ways that its system does not count. So its monitor excuses
//! such a stall, and a second monitor judges the same recording without doing so. What only the
//! second finds is a failure if it comes again at every try.

use hil_target::{End, Moment, Nonconformance};

use super::account::ms;
use super::monitor::Monitor;

#[derive(Default)]
pub struct Blocking {
    last: Moment,
    /// The second monitor, from the first such stall to its first failure.
    pub monitor: Option<Monitor>,
    /// That failure, and the index of its step since the reset.
    pub failure: Option<(usize, End)>,
}

impl Blocking {
    /// `excusing` is the monitor that is about to excuse the stall, if any is.
    pub fn note(&mut self, stall: Moment, excusing: Option<&Monitor>) {
        self.last = stall;
        if self.monitor.is_none() && self.failure.is_none() {
            self.monitor = excusing.cloned();
        }
    }

    /// Nothing has shown while the loop stood still.
    pub fn narrowed(&self, at: Moment) -> Moment {
        Moment { earliest_us: at.earliest_us.max(self.last.latest_us), ..at }
    }

    pub fn explain(&self, how: &mut Nonconformance) {
        how.account += &format!(
            "\nits loop had stood still for {}, though the computer had a core for it",
            ms(self.last.latest_us - self.last.earliest_us)
        );
    }
}
