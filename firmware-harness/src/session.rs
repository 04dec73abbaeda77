//! One session's queue of steps, and their verdicts.

use crate::Binding;
use crate::buffer::Storage;
use crate::observations::{Observations, Progress};
use crate::wire::{Reject, SessionId, State, Status, Step};

/// A ring of batches.
#[repr(align(4))] // so that it is cleared by the routine that every image has
struct Queue<F, const WINDOW: usize> {
    slots: [F; WINDOW],
    lens: [u16; WINDOW],
    /// Whether the host wants each batch's readings.
    watched: [bool; WINDOW],
    front: u8,
    count: u8,
    /// Where the next step starts in the first batch.
    cursor: u16,
    /// How often that step has run so far.
    runs: u16,
}

impl<F: Storage, const WINDOW: usize> Queue<F, WINDOW> {
    fn clear(&mut self) {
        (self.count, self.cursor, self.runs) = (0, 0, 0);
    }

    /// How many slots have room. Those that have none come last.
    fn window(&self) -> u8 {
        self.slots.iter().filter(|slot| !slot.as_ref().is_empty()).count() as u8
    }

    /// The slot that is `ahead` of the first.
    fn slot(&self, ahead: u8) -> u8 {
        let slot = self.front.wrapping_add(ahead);
        slot.checked_sub(self.window()).unwrap_or(slot)
    }

    fn push(&mut self, steps: &[u8], is_watched: bool) -> Option<()> {
        let slot = (self.count < self.window()).then(|| usize::from(self.slot(self.count)))?;
        self.slots.get_mut(slot)?.as_mut().get_mut(..steps.len())?.copy_from_slice(steps);
        *self.lens.get_mut(slot)? = steps.len() as u16;
        *self.watched.get_mut(slot)? = is_watched;
        self.count = self.count.wrapping_add(1);
        Some(())
    }

    fn pop(&mut self) {
        (self.front, self.count, self.cursor) = (self.slot(1), self.count.saturating_sub(1), 0);
    }

    fn is_front_watched(&self) -> bool {
        self.watched.get(usize::from(self.front)) == Some(&true)
    }

    /// What has not run of the first batch.
    fn rest(&self) -> Option<&[u8]> {
        let slot = (self.count > 0).then_some(usize::from(self.front))?;
        self.slots.get(slot)?.as_ref().get(self.cursor.into()..(*self.lens.get(slot)?).into())
    }
}

/// What has come of running a step, or a part of one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stepped {
    /// Nothing that the host must hear now.
    Quietly,
    /// It has ended a batch, a test or the session.
    Milestone,
    /// It goes on when time has passed.
    Waiting,
}

pub(crate) struct Session<O, F, const WINDOW: usize> {
    pub id: Option<SessionId>,
    pub stamp: u8,
    /// The first step in the queue has begun, and takes further polls.
    pub is_in_step: bool,
    wanted: u32,
    passed: u32,
    state: State<()>,
    queue: Queue<F, WINDOW>,
    observations: Observations<O>,
}

impl<O: Storage, F: Storage, const WINDOW: usize> Session<O, F, WINDOW> {
    pub const fn none(observations: Observations<O>, slots: [F; WINDOW]) -> Self {
        Self {
            id: None,
            stamp: 0,
            is_in_step: false,
            wanted: 0,
            passed: 0,
            state: State::Closed,
            queue: Queue {
                slots,
                lens: [0; WINDOW],
                watched: [false; WINDOW],
                front: 0,
                count: 0,
                cursor: 0,
                runs: 0,
            },
            observations,
        }
    }

    /// Starts over in place: assigning a new value could put all the buffers on the stack.
    pub fn open(&mut self, id: SessionId) {
        self.id = Some(id);
        self.stamp = 0;
        self.is_in_step = false;
        self.wanted = 0;
        self.passed = 0;
        self.state = State::Open;
        self.queue.clear();
        self.observations.observed.len = 0;
    }

    /// Drops the queue, since no step in it is valid any more. The first reason stands.
    pub fn end(&mut self, reason: State<()>) {
        if self.is_open() {
            self.state = reason;
            self.queue.clear();
        }
    }

    pub fn is_open(&self) -> bool {
        self.state.is_open()
    }

    pub fn window(&self) -> u8 {
        self.queue.window()
    }

    pub fn has_steps(&self) -> bool {
        self.queue.count > 0
    }

    pub fn passed(&self) -> u32 {
        self.passed
    }

    pub fn status(&self) -> Status<'_> {
        Status {
            stamp: self.stamp,
            wanted: self.wanted,
            passed: self.passed,
            state: self.state.map(|()| self.observations.observed.bytes()),
        }
    }

    /// Queues a batch, if it is the next one and there is room.
    pub fn offer(&mut self, sequence: u32, steps: &[u8], is_watched: bool) -> bool {
        let taken = self.is_open()
            && sequence == self.wanted
            && self.queue.push(steps, is_watched).is_some();
        if taken {
            self.wanted = self.wanted.wrapping_add(1);
        }
        taken
    }

    /// Lets a controller go on between two steps. Returns whether there is more to do at once.
    pub fn idle(&mut self, binding: &mut impl Binding) -> bool {
        self.passed > 0
            && self.is_open()
            && !self.has_steps()
            && binding.idle(&mut self.observations)
    }

    /// Runs the next step, or goes on with it.
    #[inline(never)] // which saves flash
    pub fn step(&mut self, binding: &mut impl Binding) -> Stepped {
        // The last report is about to be overwritten.
        self.state = State::Open;
        match self.run_next(binding) {
            Ok(Progress::Working) => return Stepped::Quietly,
            Ok(Progress::Waiting) => return Stepped::Waiting,
            Ok(Progress::Ended(state)) if state.is_open() => {
                self.state = state;
                self.passed = self.passed.wrapping_add(1);
            }
            Ok(Progress::Ended(state)) => self.end(state),
            Err(reject) => self.end(State::Rejected(reject)),
        }
        match self.queue.rest().and_then(<[u8]>::first) {
            Some(&action) if u32::from(action) != Step::RESET => return Stepped::Quietly,
            Some(_) => {}
            None => self.queue.pop(),
        }
        Stepped::Milestone
    }

    fn run_next(&mut self, binding: &mut impl Binding) -> Result<Progress, Reject> {
        let bytes = self.queue.rest().unwrap_or_default();
        let (mut step, rest): (Step<'_>, _) =
            postcard::take_from_bytes(bytes).map_err(|_| Reject::MalformedStep)?;
        let (repeats, is_first) = (step.take_repeats(), !self.is_in_step);
        // The text is `wire::LOG_MARKER`: defmt takes only a literal.
        #[cfg(feature = "defmt")]
        if is_first && step.action == Step::RESET {
            defmt::println!("hil: reset at step {=u32}", self.passed);
        }
        if is_first && let Some(readings) = binding.readings() {
            readings.begin_step(self.passed, self.queue.is_front_watched());
        }
        let progress = binding.run(&step, &mut self.observations, is_first)?;
        self.is_in_step = !matches!(progress, Progress::Ended(_));
        if !self.is_in_step {
            let len = bytes.len().wrapping_sub(rest.len());
            (self.queue.cursor, self.queue.runs) = match u32::from(self.queue.runs) < repeats {
                true => (self.queue.cursor, self.queue.runs.wrapping_add(1)),
                false => (self.queue.cursor.wrapping_add(len as u16), 0),
            };
        }
        Ok(progress)
    }
}
