//! A millisecond clock that a timer interrupt drives, with a watchdog in software.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

/// How long the main loop may stay away, unless the host's deadline for a step is longer.
pub const WATCHDOG_MS: u32 = 500;
/// Beyond that deadline: a tick, and the harness's own work. The host allows 50 ms and more, so a
/// hang is reported as a watchdog reset.
const MARGIN_MS: u32 = 20;

/// Unlike a chip's own watchdog, this one can have any period. It cannot catch a hang with
/// interrupts off, which the chip's own or the host's deadline then does.
#[derive(Default)]
pub struct Clock {
    // Each has one writer, since a Cortex-M0 has no atomic read-modify-write.
    now_ms: AtomicU32,
    fed_at_ms: AtomicU32,
    deadline_ms: AtomicU32,
}

impl Clock {
    pub const fn new() -> Self {
        Self {
            now_ms: AtomicU32::new(0),
            fed_at_ms: AtomicU32::new(0),
            deadline_ms: AtomicU32::new(0),
        }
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

    /// For the main loop, which has it from the harness.
    pub fn set_deadline(&self, ms: u32) {
        self.deadline_ms.store(ms, Relaxed);
    }

    /// The watchdog's period.
    pub fn watchdog_ms(&self) -> u32 {
        self.deadline_ms.load(Relaxed).saturating_add(MARGIN_MS).max(WATCHDOG_MS)
    }

    pub fn watchdog_expired(&self) -> bool {
        self.now_ms().wrapping_sub(self.fed_at_ms.load(Relaxed)) > self.watchdog_ms()
    }
}
