//! The wire protocol, shared by the harness and the host. `docs/internals/protocol.md` gives the
//! bytes.
//!
//! ```text
//! host                                   target
//!   Hello ───────────────────────────────►        a fresh random session
//!         ◄─────────────────────────────── Welcome    interface, build, sizes, last crash
//!   Steps #0 ────────────────────────────►
//!   Steps #1 ──────╳ lost                         up to `window` batches in flight
//!   Steps #2 ────────────────────────────►        out of order: dropped
//!         ◄─────────────────────────────── Status     wants #1, 11 steps passed
//!   Steps #1, Steps #2 ──────────────────►
//!         ◄─────────────────────────────── Status     19 steps passed, Mismatch(observation)
//!   Close ───────────────────────────────►
//! ```
//!
//! Variants are numbered by position: add new ones at the end. Bytes after a message are ignored,
//! so it can gain a last field that has a default. Any other change must raise [`VERSION`].

pub mod edits;
pub mod frame;
pub mod recording;
mod shared;
pub mod tolerance;

use serde::{Deserialize, Serialize};

/// The protocol's version. Both ends must have the same.
pub const VERSION: u8 = 1;

/// The smallest frame buffer in bytes. It holds the longest [`Welcome`].
pub const MIN_FRAME: usize = 112;
/// The largest frame buffer in bytes, which bounds what the host must be ready to receive.
pub const MAX_FRAME: usize = 16_000;
/// How many bytes of a machine's name a [`Welcome`] carries.
pub const MAX_NAME: usize = 32;
/// How many bytes of a build id a [`Welcome`] carries: a SHA-1, which is the linkers' default.
pub const MAX_BUILD_ID: usize = 20;
/// While steps run, a [`Status`] follows the first one to end this many ms after the last status.
/// That makes the host's deadline one per step, for 3% of a 115,200 baud line.
pub const HEARTBEAT_MS: u32 = 50;
/// With `defmt`, the harness logs this and the step's number before each reset.
pub const LOG_MARKER: &str = "hil: reset at step ";

/// The frame buffer that a binding needs, given its longest observation and arguments in bytes.
pub const fn frame_size(observation: usize, arguments: usize) -> usize {
    // The other fields of a `Status`, and of `Steps` with one `Step` and its `Terms`, with every
    // varint at its longest.
    let (reply, request) = (observation + 25, arguments + 38);
    let size = frame::encoded_size(if reply > request { reply } else { request });
    if size > MIN_FRAME { size } else { MIN_FRAME }
}

/// How many frames of this size a binding with arrays queues. Each is a copy of its largest argument.
pub const fn window(frame_size: usize) -> usize {
    match frame_size {
        0..=170 => 3,
        171..=256 => 2,
        _ => 1,
    }
}

/// A nonce that the host draws for each handshake. Every frame carries it, so none can be stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionId(pub [u8; 4]);

/// A frame from the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request<'a> {
    /// The session that it belongs to, or opens.
    pub session: SessionId,
    /// What the host wants.
    #[serde(borrow)]
    pub command: Command<'a>,
}

/// What the host wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Command<'a> {
    /// Opens a session, ending any other. As far as `silence_ms`, it is the same in every version.
    Hello {
        /// After this long without a frame, the target goes to its safe state.
        silence_ms: u16,
        /// How long one call or cycle may block, or 0 if the host does not say.
        #[serde(deserialize_with = "shared::or_default")]
        deadline_ms: u32,
    },
    /// A batch of steps. Only the batch that the target wants next is taken, so none runs twice.
    Steps {
        /// Counts transmissions. See [`Status::stamp`].
        stamp: u8,
        /// Counts batches from 0.
        #[serde(with = "shared")]
        sequence: u32,
        /// Encoded [`Step`]s, end to end.
        #[serde(with = "shared")]
        steps: &'a [u8],
        /// The host wants the [`Reading`]s of these steps.
        #[serde(deserialize_with = "shared::or_default")]
        is_watched: bool,
    },
    /// Asks for a [`Status`], or again for the readings that hold it up. Keeps the session alive.
    Ping {
        /// Counts transmissions. See [`Status::stamp`].
        stamp: u8,
    },
    /// Drops the queued steps and goes to the safe state.
    Close,
    /// Asks for a piece of the text of the last crash.
    Recall {
        /// The first byte wanted.
        offset: u8,
    },
    /// Answers [`Answer::Readings`].
    Acknowledge {
        /// The host has all bytes of the session's readings before this one.
        #[serde(with = "shared")]
        offset: u32,
    },
}

/// One reset or call, and what must come of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step<'a> {
    /// [`Step::RESET`], or an operation's number plus one. See also [`Step::AGAIN`].
    #[serde(with = "shared")]
    pub action: u32,
    /// The call's arguments. For a timed target, [`Terms`] come first.
    #[serde(with = "shared")]
    pub arguments: &'a [u8],
    /// The [`edits`] that turn the previous observation into the expected one. With `None` the
    /// target reports its observation, and the host sends nothing more until it has that.
    pub expect: Option<&'a [u8]>,
}

impl Step<'_> {
    /// The action that resets the controller.
    pub const RESET: u32 = 0;
    /// Each multiple of this in `action` has the step run and judged once more. Each time counts as
    /// a step of its own.
    pub const AGAIN: u32 = 1 << 17;
    /// The most times that one step can run.
    pub const MAX_TIMES: u32 = u32::MAX / Self::AGAIN + 1;

    /// Takes out of `action` how often the step runs after the first time.
    pub fn take_repeats(&mut self) -> u32 {
        let repeats = self.action / Self::AGAIN;
        self.action %= Self::AGAIN;
        repeats
    }
}

/// When a step's outcome must be there, in microseconds from the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// A change must not be complete sooner.
    #[serde(with = "shared")]
    pub earliest_us: u32,
    /// The outcome must be there by then.
    #[serde(with = "shared")]
    pub deadline_us: u32,
    /// It must then stay for this long.
    #[serde(with = "shared")]
    pub hold_us: u32,
}

impl Timing {
    /// What a control loop is held to where the settings say nothing.
    pub const DEFAULT: Self = Self { earliest_us: 0, deadline_us: 1_000_000, hold_us: 100_000 };
}

/// What a timed target holds a step to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms<'a> {
    /// When the outcome must be there.
    pub timing: Timing,
    /// Encoded [`Tolerance`](tolerance::Tolerance)s, end to end.
    pub tolerances: &'a [u8],
}

/// How a step broke its [`Timing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Breach {
    /// The outcome was there too soon.
    Early,
    /// It was not there by the deadline.
    Late,
    /// It came, and did not stay.
    Glitch,
}

/// What a control loop showed during a step, which was neither what it showed just before nor the
/// expected state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading<O> {
    /// The step's number. Every step before it has met its expectation.
    pub step: u32,
    /// How long after the call.
    pub at_us: u32,
    /// The outcome had appeared, and this is not it, so it is also a [`Breach::Glitch`].
    pub is_glitch: bool,
    /// The observation, as bytes.
    pub observed: O,
}

/// A piece of a session's [`Reading`]s, which lie end to end. Offsets count bytes, and wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece<'a> {
    /// The first byte that the target can still repeat.
    #[serde(with = "shared")]
    pub oldest: u32,
    /// Where `bytes` start.
    #[serde(with = "shared")]
    pub offset: u32,
    /// They may split a reading, or be none.
    #[serde(with = "shared")]
    pub bytes: &'a [u8],
}

/// A frame from the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply<'a> {
    /// The session of the request that it answers.
    pub session: SessionId,
    /// What the target says.
    #[serde(borrow)]
    pub answer: Answer<'a>,
}

/// What the target says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer<'a> {
    /// Answers [`Command::Hello`].
    Welcome(#[serde(borrow)] Welcome<'a>),
    /// Says how far the session has come. Each supersedes the last, so any may be lost.
    Status(Status<'a>),
    /// The target does not know the session: it has restarted.
    UnknownSession,
    /// Answers [`Command::Recall`].
    CrashText {
        /// Where `text` starts.
        offset: u8,
        /// A piece of UTF-8, which may split a character.
        #[serde(with = "shared")]
        text: &'a [u8],
    },
    /// It stands in for every [`Status`] until the host has acknowledged all readings, so no step
    /// is confirmed while one of its readings is missing.
    Readings(#[serde(borrow)] Piece<'a>),
}

/// Who the target is, and how it came to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Welcome<'a> {
    /// The target's [`VERSION`]. It comes first in every version; what follows may change.
    pub version: u8,
    /// The hash of the binding's interface.
    #[serde(with = "postcard::fixint::le")]
    pub interface_hash: u64,
    /// The machine's name, cut to [`MAX_NAME`].
    #[serde(with = "shared")]
    pub machine: &'a [u8],
    /// The image's build id, cut to [`MAX_BUILD_ID`]. It may be empty.
    #[serde(with = "shared")]
    pub build_id: &'a [u8],
    /// Whether the binding has a way to refuse an operation.
    pub can_refuse: bool,
    /// Whether it runs a control loop, and so wants [`Terms`] with every step.
    pub is_timed: bool,
    /// The size of a frame buffer in bytes.
    pub frame_size: u16,
    /// How many batches the target can hold.
    pub window: u8,
    /// Why the target last started.
    pub cause: Cause,
    /// What it was doing then, if it keeps a record.
    pub last_step: Option<LastStep>,
    /// The length of the crash's text, which [`Command::Recall`] fetches.
    pub crash_text_len: u8,
    /// Whether it sends [`Reading`]s when it is asked to.
    #[serde(deserialize_with = "shared::or_default")]
    pub sends_readings: bool,
    /// Whether it knows [`Step::AGAIN`] and [`edits::ADD`].
    #[serde(deserialize_with = "shared::or_default")]
    pub can_repeat: bool,
}

/// Why a target started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// The firmware does not say.
    #[default]
    Unknown,
    /// Power was applied.
    PowerOn,
    /// The supply dipped.
    BrownOut,
    /// The reset pin was pulled.
    Pin,
    /// Software or a debugger asked for a reset.
    Software,
    /// The watchdog expired.
    Watchdog,
    /// The firmware panicked.
    Panic,
    /// The processor faulted.
    Fault {
        /// The address of the faulting instruction.
        #[serde(with = "shared")]
        pc: u32,
    },
}

/// The last step that a target began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastStep {
    /// The step's session.
    pub session: SessionId,
    /// The step's number. Every step before it passed. It is `u32::MAX` where that is not known,
    /// because the host had yet to acknowledge their readings.
    #[serde(with = "shared")]
    pub number: u32,
    /// Whether the binding returned from it.
    pub returned: bool,
}

/// How far a session has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status<'a> {
    /// The stamp of the last request heard. Links keep order, so a batch that was sent no later
    /// and has not been taken is lost: the host need not wait for a timeout to know.
    pub stamp: u8,
    /// The sequence number of the batch that the target wants next.
    #[serde(with = "shared")]
    pub wanted: u32,
    /// How many steps have passed or been reported.
    #[serde(with = "shared")]
    pub passed: u32,
    /// Where the session stands.
    #[serde(borrow)]
    pub state: State<&'a [u8]>,
}

/// Where a session stands, with observations of type `O`. All but the first two states are final.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound(serialize = "O: Serialize", deserialize = "O: Deserialize<'de>"))]
pub enum State<O> {
    /// Running steps, or waiting for more.
    Open,
    /// Step `passed - 1` asked for its observation.
    Reported(#[serde(with = "shared")] O),
    /// Step `passed` left this, which is not what was expected.
    Mismatch(#[serde(with = "shared")] O),
    /// Step `passed` could not be taken.
    Rejected(Reject),
    /// The host sent [`Command::Close`].
    Closed,
    /// The host fell silent.
    Abandoned,
    /// Step `passed` broke its timing, and showed this so many microseconds after its call.
    Untimely(#[serde(with = "shared")] O, Breach, #[serde(with = "shared")] u32),
}

impl<O> State<O> {
    /// Whether more steps may run.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Open | Self::Reported(_))
    }

    /// Converts the observation, if there is one.
    pub fn map<P>(self, convert: impl FnOnce(O) -> P) -> State<P> {
        match self {
            Self::Open => State::Open,
            Self::Reported(observation) => State::Reported(convert(observation)),
            Self::Mismatch(observation) => State::Mismatch(convert(observation)),
            Self::Rejected(reject) => State::Rejected(reject),
            Self::Closed => State::Closed,
            Self::Abandoned => State::Abandoned,
            Self::Untimely(seen, breach, at_us) => State::Untimely(convert(seen), breach, at_us),
        }
    }
}

/// Why a step could not be taken. It is the rig's fault, never the controller's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reject {
    /// The batch does not hold a step.
    MalformedStep,
    /// The binding has no operation of that number.
    UnknownOperation,
    /// The arguments do not fit the operation's signature.
    BadArguments,
    /// The observation does not fit the harness's buffer.
    ObservationTooLarge,
    /// The glue has reported more events than it has room for.
    EventsLost,
}
