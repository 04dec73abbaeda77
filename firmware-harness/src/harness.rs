//! The state machine: bytes in, at most one step per poll, bytes out.

use heapless::Vec;

use crate::buffer::{Buffer, Storage};
use crate::observations::Observations;
use crate::readings::Receipt;
use crate::session::{Session, Stepped};
use crate::silence::Silence;
use crate::wire::frame::{self, DeframerIn, Sender};
use crate::wire::{self, Answer, Cause, Command, Reply, Request, SessionId, State, Welcome};
use crate::{Binding, Port, Recorder};

/// Bytes of crash text in one reply, and bytes read from a port at once. Both are on the stack.
const CHUNK: usize = 32;

/// What the firmware knows about itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Firmware {
    /// The image's GNU build id, by which the host tells it from any other. It may be empty.
    pub build_id: &'static [u8],
    /// Why the chip says that it started. A crash in the recorder takes precedence.
    pub reset_cause: Cause,
    /// Where steps and crashes are recorded.
    pub recorder: Option<&'static Recorder>,
}

/// Runs the host's steps on a [`Binding`].
///
/// `OBSERVATION` is the binding's longest observation in bytes, `FRAME` is at least what
/// [`frame_size`](crate::frame_size) gives, and `WINDOW` batches are queued. The defaults keep a
/// 115,200 baud line full behind a USB adapter's 16 ms of latency.
pub type Harness<
    const OBSERVATION: usize = 64,
    const FRAME: usize = { wire::MIN_FRAME },
    const WINDOW: usize = 3,
> = Server<[u8; OBSERVATION], [u8; FRAME], WINDOW>;

/// A [`Harness`] whose observations are kept in an `O` and its frames in an `F`. The C library is
/// built before their sizes are known, so it borrows them.
pub struct Server<O, F, const WINDOW: usize> {
    pub(crate) firmware: Firmware,
    inbox: DeframerIn<F>,
    session: Session<O, F, WINDOW>,
    silence: Silence,
    deadline_ms: u32,
    receipt: Receipt,
    /// Readings have gone out in place of a status, which follows once they are acknowledged.
    is_status_owed: bool,
    safety: Safety,
    /// The reply to write once the outbox is free. Only the latest matters: the host asks again.
    due: Option<(SessionId, Due)>,
    replied_at_ms: u32,
    stepped_since_reply: bool,
    outbox: Buffer<F>,
    /// How many bytes of the outbox have gone.
    gone: usize,
}

#[derive(Clone, Copy)]
enum Due {
    Welcome,
    Status,
    UnknownSession,
    CrashText { offset: u8 },
    Readings,
}

/// Whether the binding's `safe_state` is owed.
#[derive(Clone, Copy, PartialEq)]
enum Safety {
    /// No step has run since it was last called.
    Safe,
    /// The current session has run a step.
    Driven,
    /// A session that ran a step has been replaced by another.
    Orphaned,
}

impl<const OBSERVATION: usize, const FRAME: usize, const WINDOW: usize>
    Harness<OBSERVATION, FRAME, WINDOW>
{
    /// A harness with no session. It sends nothing and calls nothing until a host says hello.
    pub const fn new(firmware: Firmware) -> Self {
        const {
            assert!(
                FRAME >= wire::frame_size(OBSERVATION, 0) && FRAME <= wire::MAX_FRAME,
                "FRAME must lie between `frame_size(OBSERVATION, _)` and `wire::MAX_FRAME`"
            );
        }
        let observations = Observations::new([0; OBSERVATION], [0; OBSERVATION]);
        Self::within(firmware, observations, [0; FRAME], [0; FRAME], [[0; FRAME]; WINDOW])
    }
}

impl<O: Storage, F: Storage, const WINDOW: usize> Server<O, F, WINDOW> {
    /// A harness in the caller's buffers. By [`frame_size`](crate::frame_size), the outbox must hold
    /// the longest observation, and the inbox the longest arguments. Each slot of the queue is as
    /// large as the inbox, except that the last ones may be empty.
    pub const fn within(
        firmware: Firmware,
        observations: Observations<O>,
        inbox: F,
        outbox: F,
        queue: [F; WINDOW],
    ) -> Self {
        const { assert!(WINDOW >= 1 && WINDOW <= 64, "WINDOW must be 1 to 64") };
        Self {
            firmware,
            inbox: DeframerIn::within(inbox),
            session: Session::none(observations, queue),
            silence: Silence::new(0),
            deadline_ms: 0,
            receipt: Receipt::NONE,
            is_status_owed: false,
            safety: Safety::Safe,
            due: None,
            replied_at_ms: 0,
            stepped_since_reply: false,
            outbox: Buffer::new(outbox),
            gone: 0,
        }
    }

    /// Reads from `port`, [polls](Self::poll) and writes to `port`.
    ///
    /// Returns whether to call again at once. If not, sleep until a byte arrives or for some
    /// milliseconds, but not for ever: only a call can notice that the host has gone.
    pub fn serve<Kind>(
        &mut self,
        port: &mut impl Port<Kind>,
        binding: &mut impl Binding,
        now_ms: u32,
    ) -> bool {
        let mut chunk = [0; CHUNK];
        let received = port.read(&mut chunk);
        self.receive(chunk.get(..received).unwrap_or_default());
        let busy = self.poll(binding, now_ms);
        if !self.outgoing().is_empty() {
            let sent = port.write(self.outgoing());
            self.sent(sent);
        }
        busy || received > 0
    }

    /// How long the host lets one call or cycle block, or 0 until a host has said. A watchdog
    /// must allow a [poll](Self::poll) this long, or it fails steps that are in time.
    pub fn deadline_ms(&self) -> u32 {
        self.deadline_ms
    }

    /// Takes bytes from the host, in pieces of any size.
    #[inline(never)] // which saves flash
    pub fn receive(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let Some(Request { session, command }) = (self.inbox.push(byte))
                .and_then(|body| frame::verify(Sender::Host, body))
                .and_then(|message| postcard::from_bytes(message).ok())
            else {
                continue;
            };
            let known = self.session.id == Some(session);
            let due = match command {
                Command::Hello { silence_ms, deadline_ms } => {
                    // A repeated hello must not rewind the session, or its steps could run twice.
                    if !known {
                        self.session.open(session);
                        self.silence = Silence::new(silence_ms);
                        self.deadline_ms = deadline_ms;
                        (self.receipt, self.is_status_owed) = (Receipt::NONE, false);
                        if self.safety == Safety::Driven {
                            self.safety = Safety::Orphaned;
                        }
                    }
                    Some(Due::Welcome)
                }
                _ if !known => {
                    self.due = Some((session, Due::UnknownSession));
                    continue;
                }
                Command::Steps { stamp, sequence, steps, is_watched } => {
                    self.session.stamp = stamp;
                    // A batch that is taken is answered when it has run.
                    (!self.session.offer(sequence, steps, is_watched)).then_some(Due::Status)
                }
                Command::Ping { stamp } => {
                    self.session.stamp = stamp;
                    self.receipt.wants_repeat = true;
                    Some(Due::Status)
                }
                Command::Close => {
                    self.session.end(State::Closed);
                    self.receipt.wants_no_more = true;
                    Some(Due::Status)
                }
                Command::Recall { offset } => Some(Due::CrashText { offset }),
                Command::Acknowledge { offset } => {
                    self.receipt.offset = offset;
                    None
                }
            };
            self.silence.end();
            self.due = due.map(|due| (session, due)).or(self.due);
        }
    }

    /// Runs at most one step or cycle, and prepares any reply. `now_ms` may start anywhere, and wrap.
    ///
    /// Returns whether there is more to do without further input.
    pub fn poll(&mut self, binding: &mut impl Binding, now_ms: u32) -> bool {
        self.silence.tick(now_ms);
        if self.silence.has_expired() {
            self.session.end(State::Abandoned);
        }
        self.make_safe_if_owed(binding);
        if let (Some(id), Some(readings)) = (self.session.id, binding.readings()) {
            let is_port_busy = self.is_sending();
            readings.update(id, &mut self.receipt, is_port_busy);
        }

        let mut runnable = self.session.has_steps() && !self.silence.is_suspicious();
        let heartbeat = self.stepped_since_reply
            && now_ms.wrapping_sub(self.replied_at_ms) >= wire::HEARTBEAT_MS;
        // A reply leaves before the next step begins, since that step may never return.
        if runnable
            && (!self.is_sending() || self.session.is_in_step)
            && let Some(id) = self.session.id
        {
            let is_held = heartbeat && !self.is_sending();
            match if is_held { Stepped::Milestone } else { self.step(id, binding) } {
                Stepped::Quietly => {}
                Stepped::Milestone => self.due = Some((id, Due::Status)),
                Stepped::Waiting => runnable = false,
            }
        }

        if !self.is_sending()
            && let Some((session, due)) = self.next_reply(binding)
        {
            self.write_reply(session, due, binding);
            self.replied_at_ms = now_ms;
            self.stepped_since_reply = false;
        }
        self.session.idle(binding) || runnable || self.is_sending()
    }

    /// The bytes that wait to go to the host. No step begins until they have been [sent](Self::sent).
    pub fn outgoing(&self) -> &[u8] {
        self.outbox.bytes().get(self.gone..).unwrap_or_default()
    }

    /// Says that the first `count` [outgoing](Self::outgoing) bytes have been handed to the port.
    pub fn sent(&mut self, count: usize) {
        self.gone = self.gone.saturating_add(count);
    }

    fn is_sending(&self) -> bool {
        self.gone < self.outbox.len
    }

    /// Ends the session and makes the outputs safe, for a port that knows that its host has gone.
    pub fn hang_up(&mut self, binding: &mut impl Binding) {
        self.session.end(State::Abandoned);
        self.make_safe_if_owed(binding);
    }

    fn step(&mut self, id: SessionId, binding: &mut impl Binding) -> Stepped {
        self.safety = Safety::Driven;
        self.stepped_since_reply = true;
        // It is old news from here on, and must not be taken for the cause of a later silence.
        self.firmware.reset_cause = Cause::Unknown;
        if let Some(recorder) = self.firmware.recorder {
            // The host takes every step before this number to have passed.
            let number = self.session.passed();
            let is_known = binding.readings().is_none_or(|it| it.is_delivered_before(number));
            recorder.enter(id, if is_known { number } else { u32::MAX });
        }
        let stepped = self.session.step(binding);
        self.make_safe_if_owed(binding);
        if let Some(recorder) = self.firmware.recorder {
            recorder.leave();
        }
        stepped
    }

    fn make_safe_if_owed(&mut self, binding: &mut impl Binding) {
        let owed = match self.safety {
            Safety::Safe => false,
            Safety::Driven => !self.session.is_open(),
            Safety::Orphaned => true,
        };
        if owed {
            binding.safe_state();
            self.safety = Safety::Safe;
        }
    }

    /// A status confirms steps, so none goes out until the host has their readings.
    fn next_reply(&mut self, binding: &mut impl Binding) -> Option<(SessionId, Due)> {
        let due = self.due.take();
        let (Some(id), Some(readings)) = (self.session.id, binding.readings()) else { return due };
        match (due, readings.is_delivered()) {
            (Some((_, Due::Status)), false) => {
                self.is_status_owed = true;
                Some((id, Due::Readings))
            }
            (None, false) => readings.has_unsent().then_some((id, Due::Readings)),
            (None, true) => core::mem::take(&mut self.is_status_owed).then_some((id, Due::Status)),
            (Some(_), _) => due,
        }
    }

    fn write_reply(&mut self, session: SessionId, due: Due, binding: &mut impl Binding) {
        let mut text = Vec::<u8, CHUNK>::new();
        let answer = match due {
            Due::Welcome => Answer::Welcome(self.welcome(binding)),
            Due::Status => Answer::Status(self.session.status()),
            Due::UnknownSession => Answer::UnknownSession,
            Due::CrashText { offset } => {
                if let Some(recorder) = self.firmware.recorder {
                    // An error only says that the chunk is full.
                    let mut bytes = recorder.text().skip(offset.into());
                    let _ = bytes.try_for_each(|byte| text.push(byte));
                }
                Answer::CrashText { offset, text: &text }
            }
            Due::Readings => match binding.readings() {
                Some(readings) => Answer::Readings(readings.next_piece(self.frame_size())),
                None => return,
            },
        };
        // Every reply fits a frame of the stated size.
        let len =
            frame::encode(Sender::Target, &Reply { session, answer }, self.outbox.storage.as_mut());
        (self.outbox.len, self.gone) = (len.unwrap_or(0), 0);
    }

    fn frame_size(&self) -> usize {
        self.outbox.storage.as_ref().len()
    }

    fn welcome(&self, binding: &mut impl Binding) -> Welcome<'static> {
        let cut = |bytes: &'static [u8], len| bytes.get(..len).unwrap_or(bytes);
        let (interface, recorder) = (binding.interface(), self.firmware.recorder);
        Welcome {
            version: wire::VERSION,
            interface_hash: interface.hash,
            machine: cut(interface.machine.as_bytes(), wire::MAX_NAME),
            build_id: cut(self.firmware.build_id, wire::MAX_BUILD_ID),
            can_refuse: interface.can_refuse,
            is_timed: binding.is_timed(),
            frame_size: self.inbox.size() as u16,
            window: self.session.window(),
            cause: (recorder.and_then(Recorder::cause)).unwrap_or(self.firmware.reset_cause),
            last_step: recorder.and_then(Recorder::last_step),
            crash_text_len: recorder.map_or(0, |recorder| recorder.text().len() as u8),
            sends_readings: binding.readings().is_some(),
            can_repeat: true,
        }
    }
}
