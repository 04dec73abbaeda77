//! When to ping, and when to stop waiting.

use std::time::{Duration, Instant};

use hil_harness::wire::HEARTBEAT_MS;

use crate::Profile;

/// The quiet after which a lost frame is suspected: above a USB adapter's 16 ms and a batch's
/// 10 ms at 115,200 baud. It doubles with each ping that brings no progress.
pub(crate) const FIRST_PING: Duration = Duration::from_millis(40);
/// The longest gap between two requests: an eighth of the silence that the target allows.
pub(crate) const KEEP_ALIVE: Duration = Duration::from_millis(250);
/// How long a target may go on answering while no step gets through to it.
const STALL: Duration = Duration::from_secs(10);
/// Pings in the second half of a deadline. Even if half of all frames are lost each way, a live
/// target misses them all only once in 10,000 times.
const LAST_CALLS: u32 = 32;
/// The bytes of the status that answers a ping, which pings must leave the wire time for.
const STATUS_BYTES: u32 = 20;

/// Counts the time that the host has spent listening. A gap in which the host itself did not run,
/// because it was suspended or starved, is no evidence against the target.
pub(crate) struct Stopwatch {
    read_at: Instant,
    elapsed: Duration,
}

impl Stopwatch {
    pub fn start(now: Instant) -> Self {
        Self { read_at: now, elapsed: Duration::ZERO }
    }

    pub fn read(&mut self, now: Instant) -> Duration {
        self.elapsed += (now - self.read_at).min(2 * KEEP_ALIVE);
        self.read_at = now;
        self.elapsed
    }
}

/// The longest silence that a step within `step_deadline` can cause.
pub(crate) fn longest_silence(
    step_deadline: Duration,
    profile: Profile,
    frame_size: usize,
) -> Duration {
    let there_and_back = profile.latency + profile.byte_time * 2 * frame_size as u32;
    step_deadline.saturating_add(Duration::from_millis(HEARTBEAT_MS.into()) + there_and_back)
}

/// The timers of one transfer.
pub(crate) struct Timers {
    deadline: Duration,
    last_call_interval: Duration,
    interval: Duration,
    heard_at: Instant,
    silence: Stopwatch,
    stall: Stopwatch,
}

impl Timers {
    pub fn start(now: Instant, deadline: Duration, profile: Profile) -> Self {
        Self {
            deadline,
            last_call_interval: (deadline / 2 / LAST_CALLS).max(profile.byte_time * STATUS_BYTES),
            interval: FIRST_PING,
            heard_at: now,
            silence: Stopwatch::start(now),
            stall: Stopwatch::start(now),
        }
    }

    /// When the next ping is due, if the last request left at `sent_at`.
    pub fn ping_at(&self, sent_at: Instant) -> Instant {
        let interval = if self.silence.elapsed > self.deadline / 2 {
            self.interval.min(self.last_call_interval)
        } else {
            self.interval
        };
        (sent_at.max(self.heard_at) + interval).min(sent_at + KEEP_ALIVE)
    }

    pub fn pinged(&mut self) {
        self.interval = KEEP_ALIVE.min(2 * self.interval);
    }

    /// The harness cannot answer from inside a step, so any status shows that none hangs.
    pub fn heard(&mut self, now: Instant) {
        (self.heard_at, self.silence) = (now, Stopwatch::start(now));
    }

    pub fn advanced(&mut self, now: Instant) {
        (self.interval, self.stall) = (FIRST_PING, Stopwatch::start(now));
    }

    pub fn is_silent(&mut self, now: Instant) -> bool {
        self.silence.read(now) > self.deadline
    }

    /// For how long no step has passed, once that is too long for one that is `watched` so long.
    pub fn stalled(&mut self, now: Instant, watched: Duration) -> Option<Duration> {
        let limit = self.deadline.saturating_add(STALL + watched);
        Some(self.stall.read(now)).filter(|&time| time > limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_that_was_suspended_does_not_take_the_target_for_silent() {
        let (start, second) = (Instant::now(), Duration::from_secs(1));
        let mut timers = Timers::start(start, second, Profile::default());
        let resumed = start + 3600 * second;
        assert!(!timers.is_silent(resumed));
        assert!(!timers.is_silent(resumed + KEEP_ALIVE));
        assert!(timers.is_silent(resumed + 3 * KEEP_ALIVE));
    }
}
