//! The events that the glue has reported, until the harness records them.
//!
//! One interrupt or task may write while the harness reads: each moves only its own end of the ring.

use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicUsize};

use hil_harness::Reject;

use crate::slice;

/// `hil_events_t`.
#[repr(C)]
pub struct Queue {
    bytes: *const AtomicU8,
    size: u32,
    /// Where an event's data lie in the model's values.
    offset: u32,
}

static QUEUE: AtomicPtr<Queue> = AtomicPtr::new(ptr::null_mut());
static WRITTEN: AtomicUsize = AtomicUsize::new(0);
static READ: AtomicUsize = AtomicUsize::new(0);
static HAS_OVERFLOWED: AtomicBool = AtomicBool::new(false);

impl Queue {
    fn ring(&self) -> &'static [AtomicU8] {
        // SAFETY: the header sets aside so many bytes, and never touches them.
        unsafe { slice(self.bytes, self.size as usize) }
    }

    fn after(&self, at: usize) -> usize {
        Some(at.wrapping_add(1)).filter(|&next| next < self.size as usize).unwrap_or(0)
    }

    /// An event is its operation's number and the size of its data, 16 bits each, and the data.
    pub fn push(&'static self, operation: u16, data: &[u8]) {
        QUEUE.store(ptr::from_ref(self).cast_mut(), Release);
        let head = [operation, data.len() as u16].map(u16::to_le_bytes);
        let (mut at, read) = (WRITTEN.load(Relaxed), READ.load(Acquire));
        for &byte in head.as_flattened().iter().chain(data) {
            match self.ring().get(at).filter(|_| self.after(at) != read) {
                Some(slot) => slot.store(byte, Relaxed),
                None => return HAS_OVERFLOWED.store(true, Relaxed),
            }
            at = self.after(at);
        }
        WRITTEN.store(at, Release);
    }
}

/// Moves the oldest event's data into the model's `values`, and returns its operation's number.
pub fn pop(values: &mut [u8]) -> Result<Option<u16>, Reject> {
    if HAS_OVERFLOWED.load(Relaxed) {
        HAS_OVERFLOWED.store(false, Relaxed);
        return Err(Reject::EventsLost);
    }
    let mut at = READ.load(Relaxed);
    let is_waiting = at != WRITTEN.load(Acquire);
    // SAFETY: it is null, or came from a `&'static Queue`.
    let queue = unsafe { QUEUE.load(Acquire).as_ref() };
    let Some(queue) = queue.filter(|_| is_waiting) else { return Ok(None) };
    let mut take = || {
        let byte = queue.ring().get(at).map_or(0, |slot| slot.load(Relaxed));
        at = queue.after(at);
        byte
    };
    let operation = u16::from_le_bytes([take(), take()]);
    let size = u16::from_le_bytes([take(), take()]);
    let data = values.iter_mut().skip(queue.offset as usize).take(size.into());
    data.for_each(|byte| *byte = take());
    READ.store(at, Release);
    Ok(Some(operation))
}
