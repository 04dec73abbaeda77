//! A millisecond clock that a timer interrupt drives, with a watchdog in software.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

/// How long the main loop may stay away. A step of the example controllers takes microseconds,
/// and the host waits longer than this for one, so a hang is reported as a watchdog reset.
pub const WATCHDOG_MS: u32 = 500;

/// The watchdog is for chips whose own is not emulated. It cannot catch a hang with interrupts
/// off, which the host's deadline then does.
#[derive(Default)]
pub struct Clock {
    // Each has one writer, since a Cortex-M0 has no atomic read-modify-write.
    now_ms: AtomicU32,
    fed_at_ms: AtomicU32,
}

impl Clock {
    pub const fn new() -> Self {
        Self { now_ms: AtomicU32::new(0), fed_at_ms: AtomicU32::new(0) }
    }

    /// For the timer interrupt.
    pub fn advance(&self, ms: u32) {
        self.now_ms.store(self.now_ms().wrapping_add(ms), Relaxed);
    }

    pub fn now_ms(&self) -> u32 {
        self.now_ms.load(Relaxed)
    }

    /// For the main loop.
    pub fn feed_watchdog(&self) {
        self.fed_at_ms.store(self.now_ms(), Relaxed);
    }

    pub fn watchdog_expired(&self) -> bool {
        self.now_ms().wrapping_sub(self.fed_at_ms.load(Relaxed)) > WATCHDOG_MS
    }
}
