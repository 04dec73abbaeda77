//! Opens a session, and learns who is at the other end.

use std::io;
use std::time::Duration;

use hil_harness::wire::{self, Answer, Cause, Command, LastStep, SessionId, Welcome};

use crate::connection::{Connection, answer};
use crate::protocol::Session;
use crate::protocol::timers::{KEEP_ALIVE, Stopwatch};
use crate::{Link, LinkOptions, RigError, TargetSettings, printable};

/// How long a target may take to answer, beyond eight times its link's latency. Three tries on a
/// serial port (as it is, after a reset, after a power cycle) then stay under 10 s.
const PATIENCE: Duration = Duration::from_millis(2500);
/// How long a target bears the host's silence before it goes to its safe state, beyond the time
/// that [`SILENT_BYTES`] take. It stops running steps after half of that.
const SILENCE: Duration = Duration::from_secs(2);
/// A full window of batches, behind which a ping may have to queue.
const SILENT_BYTES: u32 = 1024;
/// A board with USB on the chip leaves the bus when it resets, and again after its bootloader.
const MAX_RECONNECTS: usize = 3;

/// What a target says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Greeting {
    /// The machine that its binding was generated from.
    pub machine: String,
    /// The hash of that machine's interface.
    pub interface_hash: u64,
    /// Its image's build id. It may be empty.
    pub build_id: Vec<u8>,
    /// Whether its binding has a way to refuse an operation.
    pub can_refuse: bool,
    /// Whether it runs a control loop, and can time a step.
    pub is_timed: bool,
    /// Whether it can send what that loop shows during a step.
    pub sends_readings: bool,
    /// Whether it can run a step many times.
    pub can_repeat: bool,
    /// The size of its frame buffer in bytes.
    pub frame_size: usize,
    /// How many batches it can hold.
    pub window: usize,
    /// Why it last started.
    pub cause: Cause,
    /// The place and message of the panic, if that is why.
    pub crash_text: String,
    pub(crate) last_step: Option<LastStep>,
    crash_text_len: u8,
}

/// Shakes hands and no more: whatever firmware answers is accepted, and no step runs.
pub fn greet(
    settings: &TargetSettings,
    link: Box<dyn Link>,
    options: LinkOptions,
) -> Result<Greeting, RigError> {
    let boot = Duration::from_millis(settings.boot_ms.into());
    let (_, greeting) = Connection::new(link, options).shake_hands(boot, Duration::ZERO)?;
    Ok(greeting)
}

impl Connection {
    /// Sends nothing for `boot`, lest a bootloader take it for an upload, and then says hello.
    pub(crate) fn shake_hands(
        &mut self,
        boot: Duration,
        extra_patience: Duration,
    ) -> Result<(Session, Greeting), RigError> {
        let mut reconnects = 0;
        loop {
            let cause = match self.try_handshake(boot, extra_patience) {
                Ok(result) => return result,
                Err(cause) => cause,
            };
            let link = self.link.description();
            if let Some(exit) = self.link.exit() {
                let output = [self.last_words(), exit.output].join("\n");
                return Err(RigError::Exited {
                    link,
                    outcome: exit.outcome,
                    output: output.trim().to_owned(),
                });
            }
            if reconnects == MAX_RECONNECTS {
                return Err(RigError::Disconnected { link, cause });
            }
            reconnects += 1;
            self.link.reconnect()?;
        }
    }

    /// The outer error is the link going down, which is worth another try.
    fn try_handshake(
        &mut self,
        boot: Duration,
        extra_patience: Duration,
    ) -> io::Result<Result<(Session, Greeting), RigError>> {
        let received = self.traffic.received;
        let mut booting = Stopwatch::start(self.link.now());
        while let left = boot.saturating_sub(booting.read(self.link.now()))
            && !left.is_zero()
            && self.options.check_stop().is_ok()
        {
            self.listen(left.min(KEEP_ALIVE))?;
        }

        let mut id = SessionId([0; 4]);
        getrandom::fill(&mut id.0).map_err(io::Error::other)?;
        let profile = self.link.profile();
        let silence = SILENCE + profile.byte_time * SILENT_BYTES;
        let hello = Command::Hello {
            silence_ms: silence.as_millis().try_into().unwrap_or(u16::MAX),
            deadline_ms: self.options.step_deadline.as_millis().try_into().unwrap_or(u32::MAX),
        };
        let patience = PATIENCE + 8 * profile.latency + extra_patience;
        let link = self.link.description();
        let welcome = self.ask(id, hello, patience, true, |m| read_welcome(id, m, &link))?;

        let mut greeting = match welcome {
            Some(Ok(greeting)) => greeting,
            Some(Err(error)) => return Ok(Err(error)),
            None => return Ok(Err(self.explain_no_answer(received, boot + patience))),
        };
        greeting.crash_text = self.recall(id, greeting.crash_text_len, patience)?;
        self.logbook.answered(0);
        let session = Session::new(id, &greeting);
        Ok(Ok((session, greeting)))
    }

    /// Fetches as much of the last crash's text as the target will give.
    fn recall(&mut self, id: SessionId, len: u8, patience: Duration) -> io::Result<String> {
        let mut bytes = Vec::new();
        while let Ok(wanted) = u8::try_from(bytes.len())
            && wanted < len
        {
            let recall = Command::Recall { offset: wanted };
            let piece = self.ask(id, recall, patience, true, |m| match answer(id, m)? {
                Answer::CrashText { offset, text } if offset == wanted => Some(text.to_vec()),
                _ => None,
            })?;
            match piece {
                Some(piece) if !piece.is_empty() => bytes.extend(piece),
                _ => break,
            }
        }
        Ok(printable(&bytes))
    }

    fn explain_no_answer(&mut self, received_before: u64, waited: Duration) -> RigError {
        if let Err(stopped) = self.options.check_stop() {
            return stopped;
        }
        let link = self.link.description();
        match self.traffic.received - received_before {
            0 => RigError::Silent { link, seconds: waited.as_secs_f32() },
            _ if self.echoes => RigError::Echo { link },
            bytes => RigError::Noise { link, bytes, text: self.last_words() },
        }
    }
}

/// `None` if `message` is not the answer to this session's hello.
fn read_welcome(id: SessionId, message: &[u8], link: &str) -> Option<Result<Greeting, RigError>> {
    // These bytes mean the same in every version: the session, the tag of `Welcome`, the version.
    let &[0, version, ..] = message.strip_prefix(&id.0)? else {
        return None;
    };
    let link = link.to_owned();
    if version != wire::VERSION {
        return Some(Err(RigError::WrongVersion { link, version }));
    }
    let usable = |welcome: &Welcome<'_>| {
        (wire::MIN_FRAME..=wire::MAX_FRAME).contains(&welcome.frame_size.into())
            && welcome.window > 0
    };
    Some(match answer(id, message) {
        Some(Answer::Welcome(welcome)) if usable(&welcome) => Ok(Greeting {
            machine: printable(welcome.machine),
            interface_hash: welcome.interface_hash,
            build_id: welcome.build_id.to_vec(),
            can_refuse: welcome.can_refuse,
            is_timed: welcome.is_timed,
            sends_readings: welcome.sends_readings,
            can_repeat: welcome.can_repeat,
            frame_size: welcome.frame_size.into(),
            window: welcome.window.into(),
            cause: welcome.cause,
            crash_text: String::new(),
            last_step: welcome.last_step,
            crash_text_len: welcome.crash_text_len,
        }),
        _ => Err(RigError::Protocol { link, problem: "sent a malformed welcome" }),
    })
}
