//! Steps that take time: set the inputs, run the control loop, and watch its outputs.
//!
//! ```text
//! call        earliest            deadline
//!  ├─ too early ─┼── the outcome ────┼─ too late
//!                        appears ├── and holds ──┤
//! ```

use crate::buffer::{Storage, exchange};
use crate::control_loop::{Clock, Millis, Watchable};
use crate::observations::{Observations, Progress};
use crate::recording::{Parts, Recording};
use crate::wire::recording::BEGIN;
use crate::wire::{Breach, Reject, State, Step, Terms, edits, tolerance};
use crate::{Arguments, Binding, Interface, Observation, Readings};

/// Serves a control loop, and holds each step to the deadline and hold time that the host sends.
///
/// A poll runs one cycle, so the harness answers the host, and the main loop feeds its watchdog,
/// however long a step takes. What the outputs show on their way to the outcome goes to the host.
#[derive(Debug)]
pub struct Timed<B> {
    /// The binding.
    pub inner: B,
    millis: Millis,
    board_us: u32,
    /// Since the step's call.
    elapsed_us: u32,
    /// Set once the outcome has appeared.
    hold_until_us: Option<u32>,
    /// The state was as expected before the call, so it cannot be early.
    is_unchanged: bool,
    answer_len: usize,
    /// The last reading, until it has been judged.
    fresh: Option<Sample>,
    readings: Readings,
    recording: Recording,
}

/// What is known of a reading besides its bytes, which are in the observations.
#[derive(Clone, Copy, Debug)]
struct Sample {
    /// No cycle has run since the call.
    is_first: bool,
    /// The state is not that of the reading before.
    has_changed: bool,
}

impl<B: Watchable> Timed<B> {
    /// Wraps a generated `Adapter`.
    pub const fn new(inner: B) -> Self {
        Self {
            inner,
            millis: Millis::at(0),
            board_us: 0,
            elapsed_us: 0,
            hold_until_us: None,
            is_unchanged: false,
            answer_len: 0,
            fresh: None,
            readings: Readings::new(),
            recording: Recording::new(),
        }
    }

    /// Leaves the expectation in `observations.reference`, and makes the call.
    fn begin<O: Storage>(
        &mut self,
        step: &Step<'_>,
        terms: &Terms<'_>,
        arguments: Arguments<'_>,
        observations: &mut Observations<O>,
    ) -> Result<Sample, Reject> {
        (self.elapsed_us, self.hold_until_us, self.answer_len) = (0, None, 0);
        expect(observations, step.expect.unwrap_or_default())?;
        let mut has_changed = true;
        self.is_unchanged = step.action == Step::RESET || {
            has_changed = self.sample(observations)?.has_changed;
            tolerance::beyond(
                observations.reference.bytes(),
                observations.observed.bytes(),
                terms.tolerances,
            )
            .is_some()
        };
        if let Clock::Board { now_us } = self.inner.clock() {
            self.board_us = now_us;
        }
        let out = observations.perform(&mut self.inner, step.action, arguments)?;
        self.answer_len = out.answer_len();
        has_changed |= out.has_changed();
        if step.action == Step::RESET {
            self.millis = Millis::at(0);
            // The board's clock may have been reset with the controller.
            if let Clock::Board { now_us } = self.inner.clock() {
                self.board_us = now_us;
            }
        }
        self.follow_board();
        Ok(Sample { is_first: true, has_changed })
    }

    /// Returns whether time has passed.
    fn cycle(&mut self) -> bool {
        let before_us = self.elapsed_us;
        if let Clock::Harness { period_us } = self.inner.clock() {
            self.advance(period_us);
        }
        self.inner.cycle(self.millis.now_ms);
        self.follow_board();
        self.elapsed_us != before_us
    }

    fn follow_board(&mut self) {
        if let Clock::Board { now_us } = self.inner.clock() {
            self.advance(now_us.wrapping_sub(self.board_us));
            self.board_us = now_us;
        }
    }

    fn advance(&mut self, us: u32) {
        self.elapsed_us = self.elapsed_us.saturating_add(us);
        self.millis.advance(us);
    }

    /// Observes the state afresh, and keeps the call's answer behind it.
    fn sample<O: Storage>(&mut self, observations: &mut Observations<O>) -> Result<Sample, Reject> {
        let observed = &mut observations.observed;
        let state_len = observed.len.saturating_sub(self.answer_len);
        let storage = observed.storage.as_mut();
        exchange(storage, state_len, observed.len);
        let room = storage.get_mut(self.answer_len..).unwrap_or_default();
        let mut out = Observation::new(room);
        self.inner.observe(&mut out)?;
        observed.len = self.answer_len.saturating_add(out.bytes().len());
        let has_changed = out.has_changed();
        exchange(storage, self.answer_len, observed.len);
        Ok(Sample { is_first: false, has_changed })
    }

    /// Queues a changed reading for the host, unless it shows the expected state, which is the
    /// model's own. Returns whether the step may go on.
    fn forward<O: Storage>(
        &mut self,
        step: &Step<'_>,
        terms: &Terms<'_>,
        observations: &Observations<O>,
    ) -> bool {
        let observed = observations.observed.bytes();
        let state =
            observed.get(..observed.len().wrapping_sub(self.answer_len)).unwrap_or(observed);
        let agrees =
            tolerance::beyond(observations.reference.bytes(), state, terms.tolerances).is_some();
        let is_expected = agrees && step.expect.is_some();
        // The loop may wait for as long as its clock does.
        let has_clock_moved =
            || matches!(self.inner.clock(), Clock::Board { now_us } if now_us != self.board_us);
        let is_glitch = !agrees && self.hold_until_us.is_some();
        is_expected
            || self.readings.offer_reading(self.elapsed_us, is_glitch, observed, has_clock_moved)
    }

    fn judge<O: Storage>(
        &mut self,
        step: &Step<'_>,
        Terms { timing, tolerances }: &Terms<'_>,
        observations: &mut Observations<O>,
        is_first: bool,
    ) -> Result<Progress, Reject> {
        let at_us = self.elapsed_us;
        let untimely = |breach| Ok(Progress::Ended(State::Untimely((), breach, at_us)));
        let is_right = tolerance::agrees(
            observations.reference.bytes(),
            observations.observed.bytes(),
            tolerances,
        );
        let is_due = at_us >= timing.deadline_us;
        let holds_from_us = match (self.hold_until_us, step.expect) {
            (Some(_), _) if !is_right => return untimely(Breach::Glitch),
            (Some(_), _) => None,
            // Whatever stands at the deadline is the outcome.
            (None, None) if is_due => Some(expect(observations, &[]).map(|()| at_us)?),
            (None, Some(_)) if at_us > timing.deadline_us || (is_due && !is_right) => {
                return untimely(Breach::Late);
            }
            (None, Some(_)) if is_right && at_us < timing.earliest_us && !self.is_unchanged => {
                return untimely(Breach::Early);
            }
            // The controller has yet to see its inputs, and has until the deadline to go wrong.
            (None, Some(_)) if is_right && is_first => Some(timing.deadline_us),
            (None, Some(_)) if is_right => Some(at_us),
            (None, _) => None,
        };
        let until_us = holds_from_us.map(|from_us| from_us.saturating_add(timing.hold_us));
        self.hold_until_us = self.hold_until_us.or(until_us);
        if self.hold_until_us.is_none_or(|until_us| at_us < until_us) {
            return Ok(Progress::Working);
        }
        // The next edits start from the expectation, which a tolerance lets the observation miss.
        observations.swap();
        Ok(Progress::Ended(step.expect.map_or(State::Reported(()), |_| State::Open)))
    }
}

impl<B: Watchable> Binding for Timed<B> {
    fn interface(&self) -> Interface {
        self.inner.interface()
    }

    fn reset(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        self.inner.reset(out)
    }

    fn call(
        &mut self,
        operation: u16,
        arguments: Arguments<'_>,
        out: &mut Observation<'_>,
    ) -> Result<(), Reject> {
        self.inner.call(operation, arguments, out)
    }

    fn safe_state(&mut self) {
        self.inner.safe_state();
    }

    fn is_timed(&self) -> bool {
        true
    }

    fn readings(&mut self) -> Option<&mut Readings> {
        Some(&mut self.readings)
    }

    fn idle<O: Storage>(&mut self, observations: &mut Observations<O>) -> bool {
        let (binding, readings) = (&mut self.inner, &mut self.readings);
        self.recording.idle(&mut Parts { binding, readings, observations })
    }

    fn run<O: Storage>(
        &mut self,
        step: &Step<'_>,
        observations: &mut Observations<O>,
        is_first: bool,
    ) -> Result<Progress, Reject> {
        self.recording.is_on &= step.action != Step::RESET;
        if self.recording.is_on || step.action == BEGIN {
            let (binding, readings) = (&mut self.inner, &mut self.readings);
            let parts = &mut Parts { binding, readings, observations };
            return self.recording.run(parts, step, is_first);
        }
        let mut arguments = Arguments::new(step.arguments);
        let terms = arguments.take().or(Err(Reject::MalformedStep))?;
        let sample = match self.fresh.take() {
            _ if is_first => self.begin(step, &terms, arguments, observations)?,
            Some(sample) => sample,
            None if self.cycle() => self.sample(observations)?,
            None => return Ok(Progress::Waiting),
        };
        if sample.has_changed && !self.forward(step, &terms, observations) {
            self.fresh = Some(sample);
            return Ok(Progress::Waiting);
        }
        self.judge(step, &terms, observations, sample.is_first)
    }
}

/// Makes `reference` what `edits` make of `observed`.
fn expect<O: Storage>(observations: &mut Observations<O>, edits: &[u8]) -> Result<(), Reject> {
    observations.reference.len = 0;
    edits::apply(observations.observed.bytes(), edits, |byte| observations.reference.push(byte))
        .ok_or(Reject::ObservationTooLarge)
}
