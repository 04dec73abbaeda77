//! Drives the protocol over a link: sending, listening, pings and deadlines.

use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};

use hil_harness::wire::{Answer, Command, Reply, SessionId, State};

use crate::logbook::Logbook;
use crate::protocol::timers::{self, FIRST_PING, KEEP_ALIVE, Stopwatch, Timers};
use crate::protocol::{self, Inbox, Progress, Received, Session, Transfer};
use crate::scheduler::Overtime;
use crate::{End, Entry, Link, LinkOptions, RigError, Step};

/// How long to wait for the answer to `Close`, beyond the deadline of a step that may be running.
const CLOSING: Duration = Duration::from_millis(500);
/// The bytes of a short request and its answer, with room to spare.
const EXCHANGE_BYTES: u32 = 40;
/// A line is judged when its lost pings outnumber the answered ones by this many, or the reverse.
/// One that loses half of all frames each way then passes for sound once in 6,500 times.
const PING_LEAD: i32 = 8;
const MAX_PINGS: usize = 64;

/// What has crossed a link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Bytes to the target.
    pub sent: u64,
    /// Bytes from the target.
    pub received: u64,
    /// Batches that did not arrive and were sent again.
    pub lost_batches: u64,
}

/// How a transfer ended, and where.
pub(crate) enum Outcome {
    Ended {
        passed: usize,
        end: End,
    },
    /// `unanswered` starts at the first step that is not known to have passed.
    Lost {
        unanswered: Range<usize>,
        loss: Loss,
    },
}

/// How the host came to lose a target.
#[derive(Debug)]
pub(crate) enum Loss {
    Silent,
    Restarted,
    /// It was the target that stopped hearing the host.
    Abandoned,
    Disconnected(io::Error),
}

/// What a target says of a session that has ended.
pub(crate) struct Closed {
    /// A step ran in it, so the harness has called the safe state.
    pub was_driven: bool,
    /// It ended because the target was running, and did not hear the host.
    pub was_abandoned: bool,
}

/// A link, with what has been read from it.
pub(crate) struct Connection {
    pub link: Box<dyn Link>,
    pub options: LinkOptions,
    pub logbook: Logbook,
    pub traffic: Traffic,
    /// The link has sent the host's own frames back.
    pub echoes: bool,
    /// When the first byte came, since this was last cleared.
    pub first_heard_at: Option<Instant>,
    /// What the target recorded in the last transfer.
    pub entries: Vec<Entry>,
    inbox: Inbox,
    sent_at: Instant,
}

impl Connection {
    pub fn new(link: Box<dyn Link>, options: LinkOptions) -> Self {
        Self {
            sent_at: link.now(),
            link,
            options,
            logbook: Logbook::default(),
            traffic: Traffic::default(),
            echoes: false,
            first_heard_at: None,
            entries: Vec::new(),
            inbox: Inbox::default(),
        }
    }

    fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.traffic.sent += frame.len() as u64;
        self.sent_at = self.link.now();
        self.link.send(frame)
    }

    /// The target's next message. Reads from the link at most once.
    pub fn listen(&mut self, timeout: Duration) -> io::Result<Option<Vec<u8>>> {
        if let Some(message) = self.next_message() {
            return Ok(Some(message));
        }
        let mut buffer = [0; 4096];
        let count = self.link.receive(&mut buffer, timeout);
        for line in self.link.take_logs() {
            self.logbook.log(&line);
        }
        let count = count?;
        self.traffic.received += count as u64;
        self.first_heard_at = self.first_heard_at.or_else(|| (count > 0).then(|| self.link.now()));
        self.inbox.push(&buffer[..count]);
        Ok(self.next_message())
    }

    fn next_message(&mut self) -> Option<Vec<u8>> {
        loop {
            match self.inbox.pop()? {
                Received::Message(message) => return Some(message),
                Received::Echo => self.echoes = true,
                Received::Line(line) => self.logbook.print(line),
            }
        }
    }

    /// Logs the text that no frame has followed, when the target will answer no more.
    pub fn flush_text(&mut self) {
        self.inbox.flush();
        while self.next_message().is_some() {}
    }

    /// What the target has printed since it last answered.
    pub fn last_words(&mut self) -> String {
        self.flush_text();
        self.logbook.last_words()
    }

    /// Repeats `command` until `accept` takes a message, or for `patience`.
    pub fn ask<T>(
        &mut self,
        session: SessionId,
        command: Command<'_>,
        patience: Duration,
        heed_stop: bool,
        mut accept: impl FnMut(&[u8]) -> Option<T>,
    ) -> io::Result<Option<T>> {
        let frame = protocol::request(session, command);
        let mut waited = Stopwatch::start(self.link.now());
        let mut interval = FIRST_PING;
        self.send(&frame)?;
        while waited.read(self.link.now()) < patience
            && !(heed_stop && self.options.check_stop().is_err())
        {
            let quiet = self.link.now() - self.sent_at;
            if quiet >= interval {
                self.send(&frame)?;
                interval = KEEP_ALIVE.min(2 * interval);
            } else if let Some(answer) = self.listen(interval - quiet)?.and_then(|m| accept(&m)) {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    /// Runs steps until the last has passed, one does not, or the target is lost.
    pub fn transfer(
        &mut self,
        session: &mut Session,
        steps: &[Step],
        alone: &dyn Fn(usize) -> bool,
        progress: &mut dyn FnMut(usize),
    ) -> Result<Outcome, RigError> {
        let is_timed = |step: &Step| step.terms.timing.is_some() || step.terms.recorded.is_some();
        if !session.is_timed && steps.iter().any(is_timed) {
            return Err(RigError::Untimed { machine: self.options.machine.clone() });
        }
        self.logbook.start_at(session.passed);
        let mut transfer = Transfer::new(session, steps, alone);
        let result = self.pump(&mut transfer, progress);
        self.traffic.lost_batches += transfer.lost_batches;
        let passed = transfer.passed;
        self.entries = transfer.entries;
        match result {
            Ok(end) => Ok(Outcome::Ended { passed, end }),
            Err(Break::Lost(loss)) => {
                Ok(Outcome::Lost { unanswered: passed..transfer.sent.max(passed + 1), loss })
            }
            Err(Break::Rig(error)) => Err(error),
        }
    }

    fn pump(
        &mut self,
        transfer: &mut Transfer<'_>,
        progress: &mut dyn FnMut(usize),
    ) -> Result<End, Break> {
        let deadline = self.deadline(transfer.session);
        let watched = transfer.longest_watch();
        let mut timers = Timers::start(self.link.now(), deadline, self.link.profile());
        let mut overtime = Overtime::default();
        loop {
            if self.options.check_stop().is_err() && !transfer.is_complete() {
                return Ok(End::Stopped);
            }
            while let Some(frame) = transfer.next_frame() {
                self.send(&frame)?;
            }
            if let Some(end) = transfer.end() {
                return Ok(end);
            }

            let now = self.link.now();
            let ping_at = timers.ping_at(self.sent_at);
            if now >= ping_at {
                self.send(&transfer.session.ping())?;
                timers.pinged();
                overtime.begin(&mut *self.link);
            }
            let message = self.listen(ping_at.saturating_duration_since(now))?;
            let now = self.link.now();

            let before = transfer.passed;
            let verdict = match message.as_deref().and_then(|m| answer(transfer.session.id, m)) {
                Some(Answer::Status(status)) => Some(transfer.on_status(&status)),
                Some(Answer::Readings(piece)) => Some(transfer.on_readings(&piece)),
                Some(Answer::UnknownSession) => return Err(Break::Lost(Loss::Restarted)),
                Some(Answer::Welcome(_) | Answer::CrashText { .. }) | None => None,
            };
            if let Some(verdict) = verdict {
                timers.heard(now);
                overtime = Overtime::default();
                self.logbook.answered(transfer.passed);
                if transfer.passed > before {
                    progress(transfer.passed);
                    timers.advanced(now);
                }
                match verdict {
                    Progress::Continuing => {}
                    Progress::Reading => timers.advanced(now),
                    Progress::Ended(end) => return Ok(end),
                    Progress::Abandoned => return Err(Break::Lost(Loss::Abandoned)),
                    Progress::Violation(problem) => {
                        let link = self.link.description();
                        return Err(Break::Rig(RigError::Protocol { link, problem }));
                    }
                }
            }

            if timers.is_silent(now) && overtime.is_spent(&mut *self.link, now) {
                return Err(Break::Lost(Loss::Silent));
            }
            if let Some(time) = timers.stalled(now, watched) {
                let link = self.link.description();
                return Err(Break::Rig(RigError::Unreliable { link, seconds: time.as_secs() }));
            }
        }
    }

    fn deadline(&self, session: &Session) -> Duration {
        let longest_frame = session.frame_size.max(self.options.observation_size);
        timers::longest_silence(self.options.step_deadline, self.link.profile(), longest_frame)
    }

    /// Tells an idle target that the host is still there. The next transfer meets any trouble.
    pub fn keep_alive(&mut self, session: &mut Session) {
        if self.link.now() - self.sent_at >= KEEP_ALIVE / 2 && self.send(&session.ping()).is_ok() {
            while let Ok(Some(_)) = self.listen(Duration::ZERO) {}
        }
    }

    /// Ends a session, or asks after one that has ended. It goes on although the run is stopped.
    pub fn close(&mut self, session: &Session) -> Result<Closed, Loss> {
        let patience = self.deadline(session).saturating_add(CLOSING);
        self.close_within(session, patience, false)
    }

    /// The same, for as long as the target is not silent for `patience`.
    pub fn close_within(
        &mut self,
        session: &Session,
        patience: Duration,
        heed_stop: bool,
    ) -> Result<Closed, Loss> {
        // An answer that has been waiting says nothing of the present.
        while self.listen(Duration::ZERO)?.is_some() {}
        let frame = protocol::request(session.id, Command::Close);
        let interval = FIRST_PING.max(self.link.profile().byte_time * EXCHANGE_BYTES);
        let (mut waited, mut passed) = (Stopwatch::start(self.link.now()), session.passed);
        let mut overtime = Overtime::default();
        self.send(&frame)?;
        loop {
            let message = self.listen(interval.saturating_sub(self.link.now() - self.sent_at))?;
            let now = self.link.now();
            match message.as_deref().and_then(|m| answer(session.id, m)) {
                Some(Answer::Status(status)) if !status.state.is_open() => {
                    let was_abandoned = status.state == State::Abandoned;
                    let has_failed = !was_abandoned && status.state != State::Closed;
                    return Ok(Closed {
                        was_driven: status.passed > 0 || has_failed,
                        was_abandoned,
                    });
                }
                // A UART with no buffer is deaf while the target works through its queue.
                Some(Answer::Status(status)) if status.passed > passed => {
                    (waited, passed) = (Stopwatch::start(now), status.passed);
                }
                Some(Answer::UnknownSession) => return Err(Loss::Restarted),
                _ => {}
            }
            if (waited.read(now) > patience && overtime.is_spent(&mut *self.link, now))
                || (heed_stop && self.options.check_stop().is_err())
            {
                return Err(Loss::Silent);
            }
            if now - self.sent_at >= interval {
                self.send(&frame)?;
                overtime.begin(&mut *self.link);
            }
        }
    }

    /// Whether an idle target answers fewer than half of the pings. No better line can lose all
    /// those of one deadline.
    pub fn loses_most_frames(&mut self, session: &mut Session) -> io::Result<bool> {
        let profile = self.link.profile();
        let patience = profile.latency + profile.byte_time * EXCHANGE_BYTES;
        let mut lead = 0_i32;
        for _ in 0..MAX_PINGS {
            self.send(&session.ping())?;
            let mut is_answered = false;
            while let Some(left) = patience.checked_sub(self.link.now() - self.sent_at)
                && !(left.is_zero() || is_answered)
            {
                let message = self.listen(left)?.unwrap_or_default();
                is_answered = matches!(answer(session.id, &message), Some(Answer::Status(_)));
            }
            lead += if is_answered { -1 } else { 1 };
            if lead.abs() == PING_LEAD {
                break;
            }
        }
        Ok(lead > 0)
    }
}

impl From<io::Error> for Loss {
    fn from(error: io::Error) -> Self {
        Self::Disconnected(error)
    }
}

enum Break {
    Lost(Loss),
    Rig(RigError),
}

impl From<io::Error> for Break {
    fn from(error: io::Error) -> Self {
        Self::Lost(error.into())
    }
}

/// What a message says, if it belongs to `session`.
pub(crate) fn answer(session: SessionId, message: &[u8]) -> Option<Answer<'_>> {
    let reply: Reply<'_> = postcard::from_bytes(message).ok()?;
    (reply.session == session).then_some(reply.answer)
}
