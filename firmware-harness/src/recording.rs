//! Runs a control loop, and records its calls, events and states with their times.
//!
//! ```text
//! a reset, call or cycle ──► its answer ──► its events ──► the state, if there is news
//! ```
//!
//! The next cycle waits until the readings have taken all of these, so none is ever lost.

use core::ops::Range;

use crate::buffer::Storage;
use crate::control_loop::{Clock, Millis, Watchable};
use crate::observations::{Observations, Progress};
use crate::wire::recording::{BEGIN, Cue, Entry, Kind, Setup, WAIT};
use crate::wire::{Reject, State, Step};
use crate::{Arguments, Observation, Readings};

/// What a recording works with. It keeps the state in `reference`, and all else in `observed`.
pub(crate) struct Parts<'a, B, O> {
    pub binding: &'a mut B,
    pub readings: &'a mut Readings,
    pub observations: &'a mut Observations<O>,
}

/// What is still to be recorded of the last reset, call or cycle.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Owed {
    Nothing,
    /// The events, and then the state. That is left out if it is the same and not `is_wanted`.
    Rest {
        is_wanted: bool,
    },
}

#[derive(Debug)]
pub(crate) struct Recording {
    pub is_on: bool,
    millis: Millis,
    now_us: u32,
    /// The board's clock at `now_us`.
    board_us: u32,
    /// The reset, call or cycle that is being recorded came no sooner.
    since_us: u32,
    gap_us: u32,
    /// The shortest gap so far: a coarse clock is no stall.
    resolution_us: Option<u32>,
    is_held_up: bool,
    /// Entries that the readings have yet to take, in this order.
    stall: Option<Entry<()>>,
    entry: Option<Entry<Range<usize>>>,
    owed: Owed,
    /// The host has the state that is in `reference`.
    is_state_known: bool,
    has_news: bool,
    /// When the running step ends, once its action has been taken.
    cue: Option<Cue>,
    is_ending: bool,
    /// What went wrong between two steps.
    mishap: Option<Reject>,
}

impl Recording {
    pub const fn new() -> Self {
        Self {
            is_on: false,
            millis: Millis::at(0),
            now_us: 0,
            board_us: 0,
            since_us: 0,
            gap_us: 0,
            resolution_us: None,
            is_held_up: false,
            stall: None,
            entry: None,
            owed: Owed::Nothing,
            is_state_known: false,
            has_news: false,
            cue: None,
            is_ending: false,
            mishap: None,
        }
    }

    pub fn run<B: Watchable, O: Storage>(
        &mut self,
        parts: &mut Parts<'_, B, O>,
        step: &Step<'_>,
        is_first: bool,
    ) -> Result<Progress, Reject> {
        if is_first {
            (self.cue, self.is_ending) = (None, false);
            if step.action == BEGIN {
                (self.owed, self.mishap) = (Owed::Nothing, None);
            }
        }
        self.mishap.take().map_or(Ok(()), Err)?;
        if !self.flush(parts)? {
            return Ok(Progress::Waiting);
        }
        match self.cue {
            None => self.cue = Some(self.act(parts, step)?),
            Some(_) if self.is_ending => {
                self.has_news = false;
                parts.readings.hold();
                return Ok(Progress::Ended(State::Open));
            }
            Some(cue) if self.has_reached(cue.until_us) || (cue.ends_early && self.has_news) => {
                (self.is_ending, self.since_us) = (true, self.now_us);
                self.owed = Owed::Rest { is_wanted: true };
            }
            Some(_) => return self.cycle(parts),
        }
        self.flush(parts).map(|_| Progress::Working)
    }

    /// Between two steps the board's clock goes on, and so must the loop. Returns whether it is busy.
    pub fn idle<B: Watchable, O: Storage>(&mut self, parts: &mut Parts<'_, B, O>) -> bool {
        if !self.is_on || self.mishap.is_some() || self.board(parts.binding).is_none() {
            return false;
        }
        let progress = match self.flush(parts) {
            Ok(true) => self.cycle(parts),
            other => other.map(|_| Progress::Waiting),
        };
        self.mishap = progress.err();
        progress == Ok(Progress::Working)
    }

    fn has_reached(&self, us: u32) -> bool {
        self.now_us.wrapping_sub(us) as i32 >= 0
    }

    /// Takes the step's action. Returns its cue, in the recording's time.
    fn act<B: Watchable, O: Storage>(
        &mut self,
        Parts { binding, observations, .. }: &mut Parts<'_, B, O>,
        step: &Step<'_>,
    ) -> Result<Cue, Reject> {
        let mut arguments = Arguments::new(step.arguments);
        let cue: Cue = arguments.take().or(Err(Reject::MalformedStep))?;
        let (kind, bytes) = match step.action {
            WAIT => return Ok(cue),
            BEGIN => {
                let Setup { clock_ms, gap_us } = arguments.take().or(Err(Reject::MalformedStep))?;
                let room = observations.observed.storage.as_mut();
                // These belong to a test that is over.
                while binding.next_event(&mut Observation::new(room)) != Ok(None) {}
                let clock_ms = binding.reset_at(clock_ms, &mut Observation::new(room))?;
                let (millis, resolution_us) = (Millis::at(clock_ms), self.resolution_us);
                // The board's clock may have been reset with the controller.
                let board = self.board(*binding);
                let board_us = board.unwrap_or(0);
                *self =
                    Self { is_on: true, millis, board_us, gap_us, resolution_us, ..Self::new() };
                (Kind::Reset { is_real_time: board.is_some() }, 0..0)
            }
            action => {
                self.since_us = self.now_us;
                let out = observations.perform(*binding, action, arguments)?;
                let len = out.bytes().len();
                (Kind::Call, len.wrapping_sub(out.answer_len())..len)
            }
        };
        self.note(*binding, kind, bytes);
        self.owed = Owed::Rest { is_wanted: true };
        Ok(Cue { until_us: self.now_us.wrapping_add(cue.until_us), ..cue })
    }

    fn cycle<B: Watchable, O: Storage>(
        &mut self,
        parts: &mut Parts<'_, B, O>,
    ) -> Result<Progress, Reject> {
        let before_us = self.now_us;
        if let Clock::Harness { period_us } = parts.binding.clock() {
            self.advance(period_us);
        }
        self.since_us = self.now_us;
        parts.binding.cycle(self.millis.now_ms);
        self.owed = Owed::Rest { is_wanted: false };
        self.flush(parts)?;
        Ok(if self.now_us == before_us { Progress::Waiting } else { Progress::Working })
    }

    /// Returns whether the readings have taken all that is owed.
    fn flush<B: Watchable, O: Storage>(
        &mut self,
        parts: &mut Parts<'_, B, O>,
    ) -> Result<bool, Reject> {
        loop {
            if !self.hand_over(parts.readings, parts.observations) {
                self.is_held_up = true;
                return Ok(false);
            }
            let Owed::Rest { is_wanted } = self.owed else { return Ok(true) };
            let Parts { binding, observations, .. } = parts;
            let mut data = Observation::new(observations.observed.storage.as_mut());
            if let Some(operation) = binding.next_event(&mut data)? {
                (self.owed, self.has_news) = (Owed::Rest { is_wanted: true }, true);
                self.note(*binding, Kind::Event(operation.into()), 0..data.bytes().len());
                continue;
            }
            let mut state = Observation::new(observations.reference.storage.as_mut());
            binding.observe(&mut state)?;
            let len = state.bytes().len();
            let kept = if self.is_state_known { state.same_len() } else { 0 };
            (self.owed, self.is_state_known) = (Owed::Nothing, true);
            self.has_news |= kept < len;
            match is_wanted || kept < len {
                true => self.note(*binding, Kind::State(kept as u32), kept..len),
                false => self.follow_board(*binding),
            }
        }
    }

    fn hand_over<O: Storage>(
        &mut self,
        readings: &mut Readings,
        Observations { reference, observed }: &Observations<O>,
    ) -> bool {
        let mut offer = |at_us, span_us, kind, bytes: &[u8]| {
            // Bytes are written as their count and then themselves.
            let head = Entry { at_us, span_us, kind, bytes: bytes.len() as u32 };
            readings.offer(&head, bytes, || false)
        };
        self.stall.take_if(|it| offer(it.at_us, it.span_us, it.kind, &[]));
        if self.stall.is_none() {
            self.entry.take_if(|it| {
                let buffer = if matches!(it.kind, Kind::State(_)) { reference } else { observed };
                let bytes = buffer.storage.as_ref().get(it.bytes.clone()).unwrap_or_default();
                offer(it.at_us, it.span_us, it.kind, bytes)
            });
        }
        self.stall.is_none() && self.entry.is_none()
    }

    fn note(&mut self, binding: &mut impl Watchable, kind: Kind, bytes: Range<usize>) {
        self.follow_board(binding);
        let span_us = self.now_us.wrapping_sub(self.since_us);
        self.entry = Some(Entry { at_us: self.now_us, span_us, kind, bytes });
    }

    fn board(&self, binding: &mut impl Watchable) -> Option<u32> {
        match binding.clock() {
            Clock::Board { now_us } => Some(now_us),
            Clock::Harness { .. } => None,
        }
    }

    fn follow_board(&mut self, binding: &mut impl Watchable) {
        let Some(board_us) = self.board(binding) else { return };
        let gap_us = board_us.wrapping_sub(self.board_us);
        self.board_us = board_us;
        self.advance(gap_us);
        let span_us = gap_us.saturating_sub(self.gap_us.max(self.resolution_us.unwrap_or(0)));
        let kind = if core::mem::take(&mut self.is_held_up) { Kind::Holdup } else { Kind::Stall };
        self.stall =
            (span_us > 0).then_some(Entry { at_us: self.now_us, span_us, kind, bytes: () });
        if gap_us > 0 {
            self.resolution_us = Some(self.resolution_us.map_or(gap_us, |least| least.min(gap_us)));
        }
    }

    fn advance(&mut self, us: u32) {
        self.now_us = self.now_us.wrapping_add(us);
        self.millis.advance(us);
    }
}
