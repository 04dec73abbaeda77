//! A control loop's readings on their way to the host, which judges them.
//!
//! ```text
//!  oldest
//!    ├── sent, and kept to be repeated ──┼── not yet sent ──┼── free ──┤
//! ```

use serde::Serialize;

use crate::Observation;
use crate::buffer::Buffer;
use crate::wire::{Piece, Reading, SessionId};

/// Bytes that are kept: what a 115,200 baud line carries in a USB adapter's round trip of 22 ms.
const ROOM: usize = 256;
/// A [`Reading`] or an entry without its bytes, with every varint at its longest.
const HEAD: usize = 20;
/// What a frame takes around a piece of up to [`ROOM`] bytes.
const PIECE_OVERHEAD: usize = 25;

/// What the host has said of the readings.
#[derive(Clone, Copy)]
pub(crate) struct Receipt {
    /// It has all bytes before this one.
    pub offset: u32,
    pub wants_repeat: bool,
    /// It has closed the session.
    pub wants_no_more: bool,
}

impl Receipt {
    pub const NONE: Self = Self { offset: 0, wants_repeat: false, wants_no_more: false };
}

/// The readings that the host has yet to acknowledge. [`Timed`](crate::Timed) has one of these.
#[derive(Debug)]
pub struct Readings {
    session: Option<SessionId>,
    kept: Buffer<[u8; ROOM]>,
    /// The offset of the first byte that is kept.
    oldest: u32,
    /// How many of those have been sent.
    sent: usize,
    acknowledged: u32,
    /// The running step, if the host wants its readings.
    step: Option<u32>,
    /// No earlier step has readings that are not acknowledged.
    owed_since_step: u32,
    /// How many bytes have been taken of a reading that did not fit.
    taken: usize,
    /// How many of the last bytes have come since a recorded step ended. They wait for the next.
    held: Option<usize>,
    is_port_busy: bool,
}

impl Readings {
    pub(crate) const fn new() -> Self {
        Self {
            session: None,
            kept: Buffer::new([0; ROOM]),
            oldest: 0,
            sent: 0,
            acknowledged: 0,
            step: None,
            owed_since_step: 0,
            taken: 0,
            held: None,
            is_port_busy: false,
        }
    }

    /// Takes what has happened since the last poll.
    pub(crate) fn update(&mut self, id: SessionId, receipt: &mut Receipt, is_port_busy: bool) {
        if self.session.replace(id) != Some(id) || receipt.wants_no_more {
            (self.kept.len, self.oldest, self.sent, self.taken) = (0, receipt.offset, 0, 0);
            self.held = None;
        }
        (self.acknowledged, self.is_port_busy) = (receipt.offset, is_port_busy);
        let count = receipt.offset.wrapping_sub(self.oldest) as usize;
        if (1..=self.kept.len).contains(&count) {
            self.discard(count);
        }
        if core::mem::take(&mut receipt.wants_repeat) {
            self.sent = 0;
        }
    }

    pub(crate) fn begin_step(&mut self, number: u32, is_watched: bool) {
        (self.step, self.held) = (is_watched.then_some(number), None);
    }

    /// Keeps back what is offered from here on, or the status would never have its turn.
    pub(crate) fn hold(&mut self) {
        self.held = Some(0);
    }

    /// As [`offer`](Self::offer), for a reading of the running step.
    pub(crate) fn offer_reading(
        &mut self,
        at_us: u32,
        is_glitch: bool,
        observed: &[u8],
        cannot_wait: impl FnMut() -> bool,
    ) -> bool {
        let (step, len) = (self.step.unwrap_or(0), observed.len() as u32);
        // Bytes are written as their count and then themselves.
        self.offer(&Reading { step, at_us, is_glitch, observed: len }, observed, cannot_wait)
    }

    /// Returns whether all of the reading has been taken. If not, offer it again in the next poll.
    ///
    /// When there is no room the loop waits for the host, unless it `cannot_wait`. Then the oldest
    /// bytes go, and a host that lacks them sees the gap.
    pub(crate) fn offer(
        &mut self,
        head: &impl Serialize,
        bytes: &[u8],
        mut cannot_wait: impl FnMut() -> bool,
    ) -> bool {
        let Some(step) = self.step else { return true };
        if self.is_delivered() {
            self.owed_since_step = step;
        }
        let mut room = [0; HEAD];
        let mut out = Observation::new(&mut room);
        // It always fits.
        let _ = out.put(head);
        for &byte in out.bytes().iter().chain(bytes).skip(self.taken) {
            while self.kept.push(byte).is_none() {
                // A port that is free takes the bytes in this very poll.
                let spare = if self.sent == 0 && self.is_port_busy { ROOM } else { self.sent };
                if spare == 0 || !cannot_wait() {
                    return false;
                }
                self.discard(spare);
            }
            self.taken = self.taken.wrapping_add(1);
            self.held = self.held.map(|count| count.wrapping_add(1));
        }
        self.taken = 0;
        true
    }

    fn discard(&mut self, count: usize) {
        crate::buffer::exchange(&mut self.kept.storage, count, self.kept.len);
        self.kept.len = self.kept.len.saturating_sub(count);
        self.sent = self.sent.saturating_sub(count);
        self.oldest = self.oldest.wrapping_add(count as u32);
    }

    /// How many of the bytes that are kept may be sent.
    fn released(&self) -> usize {
        self.kept.len.saturating_sub(self.held.unwrap_or(0))
    }

    pub(crate) fn is_delivered(&self) -> bool {
        self.acknowledged == self.oldest.wrapping_add(self.released() as u32)
    }

    pub(crate) fn is_delivered_before(&self, step: u32) -> bool {
        self.is_delivered() || self.owed_since_step == step
    }

    pub(crate) fn has_unsent(&self) -> bool {
        self.sent < self.released()
    }

    /// As much of what has not been sent as fits a frame. It counts as sent from here on.
    pub(crate) fn next_piece(&mut self, frame_size: usize) -> Piece<'_> {
        let unsent = self.kept.bytes().get(self.sent..self.released()).unwrap_or_default();
        let bytes = unsent.get(..frame_size.saturating_sub(PIECE_OVERHEAD)).unwrap_or(unsent);
        let offset = self.oldest.wrapping_add(self.sent as u32);
        self.sent = self.sent.wrapping_add(bytes.len());
        Piece { oldest: self.oldest, offset, bytes }
    }
}
