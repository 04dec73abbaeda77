//! Bytes on their way from a UART's interrupt to the main loop.

use core::cell::RefCell;

use critical_section::Mutex;
use hil_harness::heapless::Deque;

/// The host may send a whole window while one step runs: by default, three frames of 112 bytes.
const CAPACITY_BYTES: usize = 384;

pub struct Inbox(Mutex<RefCell<Deque<u8, CAPACITY_BYTES>>>);

impl Default for Inbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Inbox {
    pub const fn new() -> Self {
        Self(Mutex::new(RefCell::new(Deque::new())))
    }

    /// Drops the byte if there is no room. The host then sends its frame again.
    pub fn push(&self, byte: u8) {
        let _ = critical_section::with(|cs| self.0.borrow_ref_mut(cs).push_back(byte));
    }

    /// Moves waiting bytes to `buffer`, and returns how many.
    pub fn read(&self, buffer: &mut [u8]) -> usize {
        let pop = || critical_section::with(|cs| self.0.borrow_ref_mut(cs).pop_front());
        let filled = buffer.iter_mut().map_while(|slot| pop().map(|byte| *slot = byte));
        filled.count()
    }

    /// Calls `wait_for_interrupt` unless a byte is waiting. Interrupts are masked meanwhile, so
    /// one that comes just after the check still ends the wait.
    pub fn sleep_if_empty(&self, wait_for_interrupt: fn()) {
        critical_section::with(|cs| {
            if self.0.borrow_ref(cs).is_empty() {
                wait_for_interrupt();
            }
        });
    }
}
