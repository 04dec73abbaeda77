//! What goes into a run, and what comes out.

use std::fmt;
use std::sync::Arc;

use hil_harness::wire::recording::{self, Cue, Setup};
use hil_harness::wire::tolerance::Tolerance;
use hil_harness::wire::{Breach, Timing};

/// One reset or call, and what must come of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What to do.
    pub action: Action,
    /// The whole observation that must follow. `None` ends the run with [`End::Reported`].
    pub expect: Option<Vec<u8>>,
    /// When it must follow, and how exactly.
    pub terms: Terms,
}

/// What a step is held to, besides its expectation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    /// Only a control loop can be timed. Without this, one is held to [`Timing::DEFAULT`].
    pub timing: Option<Timing>,
    /// In the order of their places.
    pub tolerances: Vec<Tolerance>,
    /// For a control loop that sends its readings. Any other target goes without.
    pub watch: Option<Watch>,
    /// In place of all those: the target judges nothing, and records what happens.
    pub recorded: Option<Recorded>,
}

/// Something that a target has recorded.
pub type Entry = recording::Entry<Vec<u8>>;

/// What a recorded step is sent with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recorded {
    /// When it ends.
    pub cue: Cue,
    /// Only a reset has use for this.
    pub setup: Setup,
    /// The longest that it takes.
    pub longest_us: u64,
}

type Predicate = dyn Fn(&[u8]) -> bool + Send + Sync;

/// Says whether a control loop may show an observation on its way to a step's outcome.
#[derive(Clone)]
pub struct Watch(Arc<Predicate>);

impl Watch {
    /// It is not asked about the state before the step, nor about the expected one.
    pub fn new(accepts: impl Fn(&[u8]) -> bool + Send + Sync + 'static) -> Self {
        Self(Arc::new(accepts))
    }

    pub(crate) fn accepts(&self, observed: &[u8]) -> bool {
        self.0(observed)
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Watch")
    }
}

impl PartialEq for Watch {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Watch {}

/// What a control loop showed during a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading<O = Vec<u8>> {
    /// The observation.
    pub observed: O,
    /// How long after the call.
    pub at_us: u32,
    /// If it came within the hold time, and so broke the step's timing as well.
    pub glitch: Option<Untimely>,
}

impl Terms {
    /// How long a control loop may be watched.
    pub(crate) fn longest_us(&self) -> u64 {
        let Timing { deadline_us, hold_us, .. } = self.timing.unwrap_or(Timing::DEFAULT);
        self.recorded.map_or(u64::from(deadline_us) + u64::from(hold_us), |it| it.longest_us)
    }
}

/// How a step broke its timing, as the target measured it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Untimely {
    /// In which way.
    pub breach: Breach,
    /// How long after the call.
    pub at_us: u32,
    /// What was demanded.
    pub timing: Timing,
}

impl fmt::Display for Untimely {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Timing { earliest_us, deadline_us, hold_us } = self.timing;
        let [at, earliest, deadline, hold] =
            [self.at_us, earliest_us, deadline_us, hold_us].map(|us| f64::from(us) / 1000.0);
        match self.breach {
            Breach::Early => {
                write!(f, "too early: the outcome came after {at} ms, and must take {earliest} ms")
            }
            Breach::Late => write!(f, "the outcome was not there by its deadline of {deadline} ms"),
            Breach::Glitch => write!(
                f,
                "the outcome did not hold: it changed {at} ms after the call \
                 (deadline {deadline} ms, hold time {hold} ms)"
            ),
        }
    }
}

/// How a controller has departed from its model's time or events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nonconformance {
    /// In words.
    pub account: String,
    /// The index in the model of the operation that it is about.
    pub operation: Option<usize>,
    /// The variables, arguments and results that are wrong.
    pub differences: Vec<Wrong>,
}

/// A value that is not as the model says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wrong {
    /// Its name, what was expected, and what was observed.
    pub whole: [String; 3],
    /// For a sequence: the index of the first difference, and the same two around that.
    pub first: Option<[String; 3]>,
}

/// Why steps that take time could not be made as they were planned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Divergence {
    /// The step raced the controller, which won.
    Race(String),
    /// The controller had gone another way before the step, as the model lets it.
    Overtaken(String),
    /// The step would take too long, or the model cannot be followed through it.
    Undecided(String),
}

impl Divergence {
    /// In words.
    pub fn account(&self) -> &str {
        let (Self::Race(account) | Self::Overtaken(account) | Self::Undecided(account)) = self;
        account
    }
}

/// What a step does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Puts the controller in its initial state. The chip is not reset.
    Reset,
    /// Calls an operation of the binding.
    Call {
        /// The operation's number.
        operation: u16,
        /// Its encoded arguments.
        arguments: Vec<u8>,
    },
    /// Lets time pass. The step must be recorded.
    Wait,
}

impl Action {
    /// The operation's number, if it is a call.
    pub(crate) fn operation(&self) -> Option<u16> {
        match self {
            Self::Reset | Self::Wait => None,
            Self::Call { operation, .. } => Some(*operation),
        }
    }
}

/// How far a run came. `O` is the type of an observation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ran<O = Vec<u8>> {
    /// How many steps passed.
    pub passed: usize,
    /// What became of the step after those.
    pub end: End<O>,
    /// What the target printed.
    pub logs: Vec<Log>,
}

/// Why a run ended. After any but the first two, the next run must start with [`Action::Reset`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End<O = Vec<u8>> {
    /// Every step passed.
    Done,
    /// The step had no expectation, and left this observation.
    Reported(O),
    /// The step left this observation, which is not the expected one.
    Mismatch(O),
    /// The step broke its timing, and showed this observation then.
    Untimely(O, Untimely),
    /// The step's [`Watch`] did not accept this reading.
    Forbidden(Reading<O>),
    /// What the controller did as time passed is not what the model allows. It last showed this.
    Nonconforming(O, Box<Nonconformance>),
    /// The controller has conformed, but time has taken it where the next step cannot be made.
    Diverged(Divergence),
    /// The controller crashed, or restarted unasked: how, and where if that is known.
    Crashed(String),
    /// The step restarted the target twice, with no sign of a panic, a fault, the watchdog or a brown-out.
    Restarted(String),
    /// The step did not return within its deadline. Its [`Log`] has the account.
    Hung,
    /// The binding could not take the step. That is the rig's fault.
    Rejected(String),
    /// The target has no way to carry the step, and has sent nothing.
    Unsendable(String),
    /// A restart or a silence that the evidence lays on the rig.
    Interrupted(String),
    /// [`LinkOptions::stop`](crate::LinkOptions::stop) was set.
    Stopped,
}

impl<O> End<O> {
    /// The same end, with its observation in another form.
    pub fn map<P>(self, convert: impl FnOnce(O) -> P) -> End<P> {
        match self {
            End::Done => End::Done,
            End::Reported(observed) => End::Reported(convert(observed)),
            End::Mismatch(observed) => End::Mismatch(convert(observed)),
            End::Untimely(observed, untimely) => End::Untimely(convert(observed), untimely),
            End::Forbidden(Reading { observed, at_us, glitch }) => {
                End::Forbidden(Reading { observed: convert(observed), at_us, glitch })
            }
            End::Nonconforming(observed, how) => End::Nonconforming(convert(observed), how),
            End::Diverged(how) => End::Diverged(how),
            End::Crashed(how) => End::Crashed(how),
            End::Restarted(how) => End::Restarted(how),
            End::Hung => End::Hung,
            End::Rejected(why) => End::Rejected(why),
            End::Unsendable(why) => End::Unsendable(why),
            End::Interrupted(why) => End::Interrupted(why),
            End::Stopped => End::Stopped,
        }
    }
}

/// A line that the target printed, or a remark on its behaviour. It is safe to show on a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    /// The step that printed it, or an earlier one since the same reset.
    pub step: usize,
    /// The line.
    pub text: String,
}
