//! Drives the protocol over a link: sending, listening, pings and deadlines.

use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};

use hil_harness::wire::{Answer, Command, Reply, SessionId};

use crate::logbook::Logbook;
use crate::protocol::timers::{self, FIRST_PING, KEEP_ALIVE, Stopwatch, Timers};
use crate::protocol::{self, Inbox, Progress, Received, Session, Transfer};
use crate::{End, Link, Options, RigError, Step};

/// How long to wait for the answer to `Close`, beyond the deadline of a step that may be running.
const CLOSING: Duration = Duration::from_millis(500);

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

/// A link, with what has been read from it.
pub(crate) struct Connection {
    pub link: Box<dyn Link>,
    pub options: Options,
    pub logbook: Logbook,
    pub traffic: Traffic,
    /// The link has sent the host's own frames back.
    pub echoes: bool,
    inbox: Inbox,
    sent_at: Instant,
}

impl Connection {
    pub fn new(link: Box<dyn Link>, options: Options) -> Self {
        Self {
            sent_at: link.now(),
            link,
            options,
            logbook: Logbook::default(),
            traffic: Traffic::default(),
            echoes: false,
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
        if !session.is_timed && steps.iter().any(|step| step.terms.timing.is_some()) {
            return Err(RigError::Untimed { machine: self.options.machine.clone() });
        }
        self.logbook.start_at(session.passed);
        let mut transfer = Transfer::new(session, steps, alone);
        let result = self.pump(&mut transfer, progress);
        self.traffic.lost_batches += transfer.lost_batches;
        let passed = transfer.passed;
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

            if timers.is_silent(now) {
                return Err(Break::Lost(Loss::Silent));
            }
            if let Some(time) = timers.stalled(now, watched) {
                let link = self.link.description();
                return Err(Break::Rig(RigError::Unreliable { link, seconds: time.as_secs() }));
            }
        }
    }

    fn deadline(&self, session: &Session) -> Duration {
        timers::longest_silence(self.options.step_deadline, self.link.profile(), session.frame_size)
    }

    /// Tells an idle target that the host is still there. The next transfer meets any trouble.
    pub fn keep_alive(&mut self, session: &mut Session) {
        if self.link.now() - self.sent_at >= KEEP_ALIVE / 2 && self.send(&session.ping()).is_ok() {
            while let Ok(Some(_)) = self.listen(Duration::ZERO) {}
        }
    }

    /// Ends a session, and waits to hear that the target is in its safe state.
    pub fn close(&mut self, session: &Session) -> Result<(), RigError> {
        let patience = self.deadline(session).saturating_add(CLOSING);
        let closed =
            self.ask(session.id, Command::Close, patience, false, |message| {
                match answer(session.id, message)? {
                    Answer::Status(status) if !status.state.is_open() => Some(true),
                    Answer::UnknownSession => Some(false),
                    _ => None,
                }
            });
        let problem = match closed {
            Ok(Some(true)) => return Ok(()),
            Ok(Some(false)) => "it has restarted".to_owned(),
            Ok(None) => "it is silent".to_owned(),
            Err(error) => error.to_string(),
        };
        let link = self.link.description();
        Err(RigError::Unconfirmed { link, problem })
    }
}

enum Break {
    Lost(Loss),
    Rig(RigError),
}

impl From<io::Error> for Break {
    fn from(error: io::Error) -> Self {
        Self::Lost(Loss::Disconnected(error))
    }
}

/// What a message says, if it belongs to `session`.
pub(crate) fn answer(session: SessionId, message: &[u8]) -> Option<Answer<'_>> {
    let reply: Reply<'_> = postcard::from_bytes(message).ok()?;
    (reply.session == session).then_some(reply.answer)
}
