//! Holds an outcome to its earliest time, its deadline and its hold time. It has no clock.
//!
//! The host knows only roughly when a call took effect, and when a reading was taken. A step fails
//! only if it is untimely however that falls, and passes only if the readings lay close enough to tell.

use std::time::Duration;

use hil_bind::Timing;
use hil_link::{Breach, Untimely};

/// When a reading was taken, counted from the call.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// From the call's answer to the reading's request.
    pub least: Duration,
    /// From the call's request to the reading's answer.
    pub most: Duration,
    /// How inexact a time may be, and still count.
    pub slack: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Open,
    /// The step has no expectation, and this reading is its outcome. It must hold.
    Due,
    Passed,
    Broken(Untimely),
    /// The readings lay too far apart to tell.
    Blurred,
}

pub struct Window {
    timing: Timing,
    is_open: bool,
    /// The device showed the outcome before the call, so it has until the deadline to go wrong.
    is_unchanged: bool,
    /// The last reading that was not the outcome.
    wrong_at: Option<Duration>,
    hold_until: Option<Duration>,
}

fn micros(us: u32) -> Duration {
    Duration::from_micros(us.into())
}

impl Window {
    pub fn new(timing: Timing, is_open: bool, is_unchanged: bool) -> Window {
        Window { timing, is_open, is_unchanged, wrong_at: None, hold_until: None }
    }

    /// The next time at which a reading could end the step.
    pub fn next_limit(&self) -> Duration {
        self.hold_until.unwrap_or(micros(self.timing.deadline_us))
    }

    pub fn judge(&mut self, Moment { least, most, slack }: Moment, is_right: bool) -> Progress {
        let Timing { earliest_us, deadline_us, hold_us } = self.timing;
        let [earliest, deadline, hold] = [earliest_us, deadline_us, hold_us].map(micros);
        let broken = |breach, at: Duration| {
            let at_us = u32::try_from(at.as_micros()).unwrap_or(u32::MAX);
            Progress::Broken(Untimely { breach, at_us, timing: self.timing })
        };
        let is_overdue = most > self.next_limit() + slack;
        let holds_from = match (self.hold_until, is_right) {
            (Some(until), true) if least >= until => return Progress::Passed,
            (Some(_), true) => return Progress::Open,
            (Some(_), false) if is_overdue => return Progress::Blurred,
            (Some(_), false) => return broken(Breach::Glitch, least),
            (None, _) if self.is_open && least < deadline => return Progress::Open,
            (None, false) if !self.is_open && least >= deadline => {
                return broken(Breach::Late, least);
            }
            (None, false) if !self.is_open => {
                self.wrong_at = Some(least);
                return Progress::Open;
            }
            (None, true) if self.is_unchanged && self.wrong_at.is_none() => deadline,
            (None, _) if is_overdue => return Progress::Blurred,
            (None, _) if self.is_open || self.is_unchanged => least,
            (None, _) if most < earliest => return broken(Breach::Early, most),
            (None, _) if self.wrong_at.unwrap_or_default() + slack < earliest => {
                return Progress::Blurred;
            }
            (None, _) => least,
        };
        self.hold_until = Some(holds_from + hold);
        match (least >= holds_from + hold, self.is_open) {
            (true, _) => Progress::Passed,
            (false, true) => Progress::Due,
            (false, false) => Progress::Open,
        }
    }
}
