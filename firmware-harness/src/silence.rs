//! Measures how long the host has said nothing.

pub(crate) struct Silence {
    limit_ms: u32,
    quiet_ms: u32,
    polled_at_ms: u32,
    heard: bool,
}

impl Silence {
    pub const fn new(limit_ms: u16) -> Self {
        Self { limit_ms: limit_ms as u32, quiet_ms: 0, polled_at_ms: 0, heard: false }
    }

    /// The host has been heard.
    pub fn end(&mut self) {
        self.heard = true;
    }

    pub fn tick(&mut self, now_ms: u32) {
        // During a long step nobody was listening, so no one gap counts for more than a quarter.
        let gap_ms = (now_ms.wrapping_sub(self.polled_at_ms)).min(self.limit_ms.div_ceil(4));
        self.polled_at_ms = now_ms;
        self.quiet_ms =
            if core::mem::take(&mut self.heard) { 0 } else { self.quiet_ms.saturating_add(gap_ms) };
    }

    /// Time to stop running steps and listen: a UART with no buffer is deaf while a step runs.
    pub fn is_suspicious(&self) -> bool {
        self.quiet_ms > self.limit_ms / 2
    }

    pub fn has_expired(&self) -> bool {
        self.quiet_ms > self.limit_ms
    }
}
