//! One session's queue of steps, and their verdicts.

use heapless::{Deque, Vec};

use crate::wire::{Reject, SessionId, State, Status, Step, edits};
use crate::{Arguments, Binding, Observation};

struct Batch<const FRAME: usize> {
    steps: Vec<u8, FRAME>,
    /// Where the next step starts.
    cursor: usize,
}

impl<const FRAME: usize> Batch<FRAME> {
    fn rest(&self) -> &[u8] {
        self.steps.get(self.cursor..).unwrap_or_default()
    }
}

pub(crate) struct Session<const OBSERVATION: usize, const FRAME: usize, const WINDOW: usize> {
    pub id: Option<SessionId>,
    pub stamp: u8,
    wanted: u32,
    passed: u32,
    state: State<()>,
    queue: Deque<Batch<FRAME>, WINDOW>,
    previous: Vec<u8, OBSERVATION>,
    observed: Vec<u8, OBSERVATION>,
}

impl<const OBSERVATION: usize, const FRAME: usize, const WINDOW: usize>
    Session<OBSERVATION, FRAME, WINDOW>
{
    pub const fn none() -> Self {
        Self {
            id: None,
            stamp: 0,
            wanted: 0,
            passed: 0,
            state: State::Closed,
            queue: Deque::new(),
            previous: Vec::new(),
            observed: Vec::new(),
        }
    }

    /// Starts over in place: assigning a new value could put all the buffers on the stack.
    pub fn open(&mut self, id: SessionId) {
        self.id = Some(id);
        self.stamp = 0;
        self.wanted = 0;
        self.passed = 0;
        self.state = State::Open;
        self.queue.clear();
        self.observed.clear();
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

    pub fn has_steps(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn passed(&self) -> u32 {
        self.passed
    }

    pub fn status(&self) -> Status<'_> {
        Status {
            stamp: self.stamp,
            wanted: self.wanted,
            passed: self.passed,
            state: self.state.map(|()| self.observed.as_slice()),
        }
    }

    /// Queues a batch, if it is the next one and there is room.
    pub fn offer(&mut self, sequence: u32, steps: &[u8]) -> bool {
        let taken = self.is_open()
            && sequence == self.wanted
            && Vec::from_slice(steps)
                .is_ok_and(|steps| self.queue.push_back(Batch { steps, cursor: 0 }).is_ok());
        if taken {
            self.wanted = self.wanted.wrapping_add(1);
        }
        taken
    }

    /// Runs the next step. Returns whether that ended a batch, a test or the session.
    pub fn step(&mut self, binding: &mut impl Binding) -> bool {
        match self.judge_next(binding) {
            Ok(state) if state.is_open() => {
                self.state = state;
                self.passed = self.passed.wrapping_add(1);
            }
            Ok(state) => self.end(state),
            Err(reject) => self.end(State::Rejected(reject)),
        }
        match self.queue.front().and_then(|batch| batch.rest().first()) {
            Some(&action) => u32::from(action) == Step::RESET,
            None => {
                self.queue.pop_front();
                true
            }
        }
    }

    fn judge_next(&mut self, binding: &mut impl Binding) -> Result<State<()>, Reject> {
        let Batch { steps, cursor } = self.queue.front_mut().ok_or(Reject::MalformedStep)?;
        let (step, rest): (Step<'_>, _) = steps
            .get(*cursor..)
            .and_then(|bytes| postcard::take_from_bytes(bytes).ok())
            .ok_or(Reject::MalformedStep)?;
        *cursor = steps.len().saturating_sub(rest.len());

        core::mem::swap(&mut self.previous, &mut self.observed);
        let out = &mut Observation::new(&mut self.observed);
        if let Some(operation) = step.action.checked_sub(1) {
            let operation = u16::try_from(operation).map_err(|_| Reject::UnknownOperation)?;
            binding.call(operation, Arguments::new(step.arguments), out)?;
        } else {
            // The text is `wire::LOG_MARKER`: defmt takes only a literal.
            #[cfg(feature = "defmt")]
            defmt::println!("hil: reset at step {=u32}", self.passed);
            binding.reset(out)?;
        }

        Ok(match step.expect {
            None => State::Reported(()),
            Some(edits) if edits::produce(&self.previous, edits, &self.observed) => State::Open,
            Some(_) => State::Mismatch(()),
        })
    }
}
