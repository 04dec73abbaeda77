//! What a run has found, in words that need no model to read.

use std::sync::Arc;

use hil_model::{Place, Runs};
use hil_suite::Kind;
use hil_suite::oracle::{InvalidCall, Policy, Ruling, Values};
use serde::{Deserialize, Serialize};

use crate::runner::Timeline;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Fail,
    /// The controller did nothing wrong, but never came to the class.
    Inconclusive,
    /// The model promises nothing, and nobody has said what must happen.
    NeedsOracle,
    Skipped,
    /// An engineer has signed that it is not to be run.
    Waived,
    /// The rig's fault, not the controller's.
    Error,
}

impl Verdict {
    pub const ALL: [Verdict; 7] = {
        use Verdict::*;
        [Pass, Fail, Inconclusive, NeedsOracle, Skipped, Waived, Error]
    };

    pub fn name(self) -> &'static str {
        match self {
            Verdict::Pass => "pass",
            Verdict::Fail => "fail",
            Verdict::Inconclusive => "inconclusive",
            Verdict::NeedsOracle => "needs-oracle",
            Verdict::Skipped => "skipped",
            Verdict::Waived => "waived",
            Verdict::Error => "error",
        }
    }
}

/// A line of the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub file: String,
    pub line: usize,
    pub text: String,
}

impl From<Place<'_>> for Line {
    fn from(place: Place) -> Line {
        Line {
            file: place.path.display().to_string(),
            line: place.line,
            text: place.text.to_owned(),
        }
    }
}

/// A variable or result that is not as the model says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    pub name: String,
    pub expected: String,
    pub observed: String,
    /// Where a sequence or an array first differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first: Option<hil_model::Excerpts>,
    /// The assignment that gives the expected value. Without one, it should not have changed.
    pub assigned_at: Option<Line>,
}

impl Difference {
    /// The name of the one that is about whether a call is taken, and its two values.
    pub const ANSWER: &str = "the call";
    pub const ACCEPTED: &str = "accepted";
    pub const REFUSED: &str = "refused";
}

impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Difference { name, expected, observed, .. } = self;
        match &self.first {
            None => write!(f, "{name}: expected {expected}, observed {observed}"),
            Some(hil_model::Excerpts { index, expected, observed }) => {
                write!(f, "{name}, first at {index}:\n  expected {expected}\n  observed {observed}")
            }
        }
    }
}

/// How a test failed after other tests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChainFailure {
    pub message: String,
    /// All since the last reset.
    pub calls: Vec<String>,
    pub differences: Vec<Difference>,
    /// The verdict when it then ran alone.
    pub alone: Verdict,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    pub id: String,
    pub operation: String,
    pub kind: Kind,
    /// The class, in B. The tests of one class may share the text.
    #[serde(with = "shared_text")]
    pub predicate: Arc<str>,
    pub verdict: Verdict,
    /// Why the verdict is not `pass`.
    pub message: Option<String>,
    /// What would give it a verdict, where that is not the same for all with this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The calls that were made, the one that ended the test last. A long run of one call is one
    /// entry, as in `tick, 5000 times`: see [`calls_made`](Self::calls_made).
    pub calls: Vec<String>,
    /// Whether those went on from where another test had ended. If not, they follow a reset.
    #[serde(default)]
    pub is_chained: bool,
    /// The state that the controller was put in before them, as no calls lead there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub injected: Option<Values>,
    /// If the test has failed in a chain, and was then run alone.
    #[serde(default)]
    pub chain: Option<Box<ChainFailure>>,
    pub differences: Vec<Difference>,
    /// The labels of the invariant's clauses that a control loop broke in one of its steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub broken_labels: Vec<String>,
    /// Whether it failed on the way to its body, and so says nothing of its own class.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_blocked: bool,
    /// Whether it failed as the controller crashed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_crash: bool,
    /// Whether it is an error with evidence that the rig cut it short. Only such a one is run again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_interrupted: bool,
    /// For a failure: what the variables did in its last steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
    /// The part of the model that the message is about.
    pub model_line: Option<Line>,
    /// For a call that the model refuses and the controller mishandles: the condition that is false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<String>,
    /// What the target printed.
    pub logs: Vec<String>,
    /// How many calls the target ran for it. Each call of a run counts for one test.
    pub steps: usize,
    #[serde(default)]
    pub resets: usize,
    pub micros: u64,
    /// For a call outside its precondition: what it breaks, and what the controller did.
    #[serde(default)]
    pub invalid: Option<Box<InvalidCall>>,
    /// The entries that speak about that call.
    #[serde(default)]
    pub oracles: Vec<Ruling>,
    /// The policy of the settings that judged it, as no entry did.
    #[serde(default)]
    pub policy: Option<Policy>,
}

mod shared_text {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(text: &str, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(text)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<str>, D::Error> {
        String::deserialize(from).map(Arc::from)
    }
}

impl TestResult {
    pub fn calls_made(&self) -> Runs<String> {
        Runs::of_lines(&self.calls)
    }
}

/// A failure, cut down on the target to the fewest calls and the simplest values that still fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shrunk {
    /// It has the id of the test whose calls were shrunk.
    pub result: TestResult,
    /// How many calls that test made.
    pub from: usize,
    /// How many sequences the target ran for it.
    pub tries: usize,
    pub ending: ShrinkEnding,
    /// The `.prob2trace` file of the calls, and the command that replays it.
    pub trace: Option<String>,
    pub replay: Option<String>,
    /// Why there is no such file.
    pub unsaved: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ShrinkEnding {
    /// Nothing simpler that was tried fails in the same way.
    Finished,
    /// The time ran out, or the run was stopped.
    CutShort,
    /// The same calls did not fail in the same way again.
    NotRepeated,
}
