//! Packs steps into batches, and delivers them by go-back-N.

use std::collections::VecDeque;
use std::time::Duration;

use hil_harness::wire::{self, Breach, Command, Piece, Reject, SessionId, State, Status, Timing};

use super::readings::{Arrival, Readings};
use super::step::{Packed, agrees, encode};
use super::{diff, request};
use crate::{Action, End, Entry, Greeting, Reading, Step, Untimely};

/// Bytes of a target's frame buffer that a batch's header and checksum may take.
const BATCH_OVERHEAD: usize = 18;
/// A batch stops growing at this many bytes. Its overhead is then 6%, and a loss costs little.
const FULL_BATCH: usize = 240;
/// After a loss one batch is in flight, and one more after each run of this many without a loss.
/// A UART with no receive buffer loses whatever comes while a step runs, and so stays near one.
const BATCHES_TO_WIDEN: usize = 4;

const READINGS_LOST: &str = "the control loop's readings came faster than the link could carry \
    them, so some were never judged; use a faster or cleaner link, let the glue's clock move only \
    once a cycle, or run the loop by the harness's clock";

const CANNOT_RECORD: &str = "the firmware's harness knows nothing of time and events; run \
    `hil bind`, and rebuild it with the harness of this `hil`";

/// What the host remembers of a session from one transfer to the next.
pub(crate) struct Session {
    pub id: SessionId,
    pub frame_size: usize,
    window: usize,
    pub is_timed: bool,
    sends_readings: bool,
    can_repeat: bool,
    readings: Readings,
    /// Steps that have passed or been reported.
    pub passed: u32,
    batches: u32,
    /// Counts transmissions. The wire carries its low byte.
    stamp: u64,
    /// Batches that have passed since the last loss.
    clean_batches: usize,
    /// The observation that the target holds if all that has been packed passes.
    previous: Vec<u8>,
}

impl Session {
    pub fn new(id: SessionId, greeting: &Greeting) -> Self {
        let &Greeting { frame_size, window, is_timed, sends_readings, can_repeat, .. } = greeting;
        Self {
            id,
            frame_size,
            window,
            is_timed,
            sends_readings,
            // A control loop's steps take their own time, which leaves the link time for each.
            can_repeat: can_repeat && !is_timed,
            readings: Readings::default(),
            passed: 0,
            batches: 0,
            stamp: 0,
            clean_batches: window * BATCHES_TO_WIDEN,
            previous: Vec::new(),
        }
    }

    pub fn ping(&mut self) -> Vec<u8> {
        self.stamp += 1;
        let stamp = self.stamp as u8;
        request(self.id, Command::Ping { stamp })
    }

    fn watches(&self, step: &Step) -> bool {
        (self.sends_readings && step.terms.watch.is_some()) || step.terms.recorded.is_some()
    }

    fn allowed_in_flight(&self) -> usize {
        self.window.min(1 + self.clean_batches / BATCHES_TO_WIDEN)
    }
}

struct Batch {
    sequence: u32,
    bytes: Vec<u8>,
    /// The index of the step after its last.
    end: usize,
    /// Its last step asks for a report.
    reports: bool,
    /// Nothing may be sent after it until it has been answered.
    blocks: bool,
    /// The target is to send the readings of its steps.
    is_watched: bool,
    /// The stamp of its last transmission, or `None` if it is due to be sent.
    stamp: Option<u64>,
}

/// What a reply means for a transfer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Continuing,
    /// No further step has passed, but more has come of its readings.
    Reading,
    Ended(End),
    /// The target stopped hearing the host, and went to its safe state.
    Abandoned,
    /// The reply cannot be true.
    Violation(&'static str),
}

/// The delivery of one list of steps.
pub(crate) struct Transfer<'a> {
    pub session: &'a mut Session,
    steps: &'a [Step],
    /// Whether the step at an index must be the only one in flight.
    alone: &'a dyn Fn(usize) -> bool,
    /// The session's number for `steps[0]`.
    first: u32,
    in_flight: VecDeque<Batch>,
    /// Frames that answer the target's readings.
    receipts: VecDeque<Vec<u8>>,
    /// How many steps have been handed out in frames.
    pub sent: usize,
    pub passed: usize,
    pub lost_batches: u64,
    /// What the target has recorded, if the steps are of that kind.
    pub entries: Vec<Entry>,
}

impl<'a> Transfer<'a> {
    pub fn new(
        session: &'a mut Session,
        steps: &'a [Step],
        alone: &'a dyn Fn(usize) -> bool,
    ) -> Self {
        Self {
            first: session.passed,
            session,
            steps,
            alone,
            in_flight: VecDeque::new(),
            receipts: VecDeque::new(),
            sent: 0,
            passed: 0,
            lost_batches: 0,
            entries: Vec::new(),
        }
    }

    pub fn is_complete(&self) -> bool {
        self.passed == self.steps.len()
    }

    /// The longest that the target may watch one step, answering all the while.
    pub fn longest_watch(&self) -> Duration {
        let watches = self.steps.iter().map(|step| step.terms.longest_us());
        Duration::from_micros(watches.max().filter(|_| self.session.is_timed).unwrap_or(0))
    }

    /// The next frame to send, if the window has room for one.
    pub fn next_frame(&mut self) -> Option<Vec<u8>> {
        self.receipts.pop_front().or_else(|| self.next_batch())
    }

    fn next_batch(&mut self) -> Option<Vec<u8>> {
        let allowed = self.session.allowed_in_flight();
        let all_sent = self.in_flight.iter().all(|batch| batch.stamp.is_some());
        let blocked = self.in_flight.back().is_some_and(|batch| batch.blocks);
        if all_sent && !blocked && self.in_flight.len() < allowed {
            let batch = self.pack()?;
            self.in_flight.push_back(batch);
        }
        let batch =
            (self.in_flight.iter_mut().take(allowed)).find(|batch| batch.stamp.is_none())?;
        self.session.stamp += 1;
        batch.stamp = Some(self.session.stamp);
        let command = Command::Steps {
            stamp: self.session.stamp as u8,
            sequence: batch.sequence,
            steps: &batch.bytes,
            is_watched: batch.is_watched,
        };
        Some(request(self.session.id, command))
    }

    /// How the transfer has ended, if [`next_frame`](Self::next_frame) left nothing in flight.
    pub fn end(&self) -> Option<End> {
        self.in_flight.is_empty().then(|| {
            if self.is_complete() {
                return End::Done;
            }
            let size = self.session.frame_size;
            End::Rejected(format!(
                "the step's values do not fit the harness's frame of {size} bytes"
            ))
        })
    }

    fn pack(&mut self) -> Option<Batch> {
        let capacity = self.session.frame_size - BATCH_OVERHEAD;
        let (mut packed, mut reports, mut blocks) =
            (Packed::new(self.session.can_repeat), false, false);
        let is_watched = self.session.watches(self.steps.get(self.sent)?);
        while let Some(step) = self.steps.get(self.sent).filter(|_| !blocks) {
            let alone = (self.alone)(self.sent);
            if (alone && self.sent > self.passed) || self.session.watches(step) != is_watched {
                break;
            }
            // An expectation that is too long for a frame, or has tolerances of which the target
            // knows nothing, is judged here, from a report.
            let Session { previous, is_timed, can_repeat, .. } = &*self.session;
            let judged = (step.expect.as_ref())
                .filter(|_| *is_timed || step.terms.tolerances.is_empty())
                .map(|expected| {
                    encode(step, Some(&diff::edits(previous, expected, *can_repeat)), *is_timed)
                })
                .filter(|encoded| encoded.len() <= capacity);
            let report = judged.is_none();
            // A report could not show that the outcome came too early.
            let has_earliest = step.terms.timing.is_some_and(|timing| timing.earliest_us > 0);
            if report && has_earliest && step.expect.is_some() {
                break;
            }
            let encoded = judged.unwrap_or_else(|| encode(step, None, *is_timed));
            let room = if packed.bytes.is_empty() { capacity } else { capacity.min(FULL_BATCH) };
            if !packed.add(encoded, room) {
                break;
            }
            if let Some(expected) = &step.expect {
                self.session.previous.clone_from(expected);
            }
            (reports, blocks) = (report, report || alone);
            self.sent += 1;
        }
        if packed.bytes.is_empty() {
            return None;
        }
        self.session.batches += 1;
        Some(Batch {
            sequence: self.session.batches - 1,
            bytes: packed.bytes,
            end: self.sent,
            reports,
            blocks,
            is_watched,
            stamp: None,
        })
    }

    /// Takes a status of this session, which may be a repeat of an old one.
    pub fn on_status(&mut self, status: &Status<'_>) -> Progress {
        if status.passed < self.session.passed {
            return Progress::Continuing;
        }
        let passed = (status.passed - self.first) as usize;
        if passed > self.sent || status.wanted > self.session.batches {
            return Progress::Violation("claims steps that were never sent");
        }
        let reported =
            (self.in_flight.back()).is_some_and(|batch| batch.reports && batch.end == passed);
        // A reported step has not passed until its observation has been seen.
        self.advance(passed - usize::from(reported));
        let step = self.steps[..self.sent].get(self.passed);
        let expected = step.and_then(|step| step.expect.as_deref());

        match status.state {
            State::Reported(observed) if reported => {
                self.session.previous = observed.to_vec();
                match step.zip(expected) {
                    Some((step, expected)) if agrees(step, expected, observed) => {
                        self.advance(passed);
                        Progress::Continuing
                    }
                    Some(_) => Progress::Ended(End::Mismatch(observed.to_vec())),
                    None => {
                        self.session.passed = status.passed;
                        Progress::Ended(End::Reported(observed.to_vec()))
                    }
                }
            }
            State::Open if reported => Progress::Violation("passed a step that it was to report"),
            State::Open | State::Reported(_) => {
                self.go_back_if_lost(status);
                Progress::Continuing
            }
            State::Mismatch(observed) if expected.is_some_and(|expected| expected != observed) => {
                Progress::Ended(End::Mismatch(observed.to_vec()))
            }
            State::Mismatch(_) => Progress::Violation("reports a mismatch where there is none"),
            State::Untimely(observed, breach, at_us) => match step {
                Some(step) if self.session.is_timed => {
                    let timing = step.terms.timing.unwrap_or(Timing::DEFAULT);
                    let untimely = Untimely { breach, at_us, timing };
                    Progress::Ended(End::Untimely(observed.to_vec(), untimely))
                }
                _ => Progress::Violation("has timed a step that it was not asked to"),
            },
            State::Rejected(Reject::UnknownOperation)
                if step.is_some_and(|it| {
                    it.terms.recorded.is_some() && it.action == Action::Reset
                }) =>
            {
                Progress::Ended(End::Rejected(CANNOT_RECORD.to_owned()))
            }
            State::Rejected(reject) if step.is_some() => {
                Progress::Ended(End::Rejected(explain(reject).to_owned()))
            }
            State::Rejected(_) => Progress::Violation("rejects a step that was never sent"),
            State::Closed => Progress::Violation("closed the session unasked"),
            State::Abandoned => Progress::Abandoned,
        }
    }

    /// Takes a piece of this session's readings, and judges those that it completes.
    pub fn on_readings(&mut self, piece: &Piece<'_>) -> Progress {
        let arrival = self.session.readings.push(piece);
        let offset = self.session.readings.offset;
        self.receipts.push_back(request(self.session.id, Command::Acknowledge { offset }));
        match arrival {
            Arrival::New if self.steps[0].terms.recorded.is_some() => self.keep_entries(),
            Arrival::New => self.judge_readings(),
            Arrival::Nothing => Progress::Continuing,
            Arrival::Gap => {
                self.receipts.push_back(self.session.ping());
                Progress::Continuing
            }
            Arrival::Loss => Progress::Ended(End::Interrupted(READINGS_LOST.to_owned())),
        }
    }

    fn keep_entries(&mut self) -> Progress {
        loop {
            match self.session.readings.pop() {
                Ok(Some(entry)) => self.entries.push(entry),
                Ok(None) => return Progress::Reading,
                Err(_) => return Progress::Violation("sent a malformed entry"),
            }
        }
    }

    fn judge_readings(&mut self) -> Progress {
        loop {
            let reading: wire::Reading<Vec<u8>> = match self.session.readings.pop() {
                Ok(Some(reading)) => reading,
                Ok(None) => return Progress::Reading,
                Err(_) => return Progress::Violation("sent a malformed reading"),
            };
            let index = reading.step.wrapping_sub(self.first) as usize;
            if !(self.passed..self.sent).contains(&index) {
                return Progress::Violation("sent a reading of a step that is not running");
            }
            self.advance(index);
            let terms = &self.steps[index].terms;
            if terms.watch.as_ref().is_some_and(|watch| !watch.accepts(&reading.observed)) {
                let (at_us, timing) = (reading.at_us, terms.timing.unwrap_or(Timing::DEFAULT));
                let glitch =
                    reading.is_glitch.then_some(Untimely { breach: Breach::Glitch, at_us, timing });
                let reading = Reading { observed: reading.observed, at_us, glitch };
                return Progress::Ended(End::Forbidden(reading));
            }
        }
    }

    fn advance(&mut self, passed: usize) {
        self.passed = passed;
        self.session.passed = self.first + passed as u32;
        while (self.in_flight.pop_front_if(|batch| batch.end <= passed)).is_some() {
            self.session.clean_batches += 1;
        }
    }

    /// The target has heard a request sent no earlier than the batch that it still wants.
    fn go_back_if_lost(&mut self, status: &Status<'_>) {
        let age = (self.session.stamp as u8).wrapping_sub(status.stamp);
        let heard = self.session.stamp.saturating_sub(age.into());
        let lost = (self.in_flight.iter()).position(|batch| {
            batch.sequence == status.wanted && batch.stamp.is_some_and(|stamp| stamp <= heard)
        });
        if let Some(lost) = lost {
            (self.in_flight.range_mut(lost..)).for_each(|batch| batch.stamp = None);
            self.session.clean_batches = 0;
            self.lost_batches += 1;
        }
    }
}

fn explain(reject: Reject) -> &'static str {
    match reject {
        Reject::MalformedStep => "the harness could not read the step",
        Reject::UnknownOperation => "the binding has no such operation",
        Reject::BadArguments => "the arguments do not fit the binding's types",
        Reject::ObservationTooLarge => "the observation does not fit the harness's buffer",
        Reject::EventsLost => {
            "the controller reported more events at once than the glue has room for; \
             define HIL_EVENT_BYTES as a greater number before it includes the binding"
        }
    }
}
