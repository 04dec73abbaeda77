//! The facts of one run.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use hil_model::Model;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::runner::{Coverage, ModelFault, RunOptions, Shrunk, TestResult};
use crate::store::{Board, Problem, Shard, Snapshot};

#[derive(Clone, Debug, PartialEq)]
pub struct RunRecord {
    pub head: RunHead,
    pub jobs: Vec<JobRecord>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunHead {
    /// Its number in its store, or 0 before it is in one.
    #[serde(skip)]
    pub id: i64,
    pub origin: Origin,
    /// Seconds since 1970.
    pub started: u64,
    /// The release of `hil`.
    pub tool: String,
    pub host: String,
    /// What ties shards together, such as the number of a pipeline.
    pub label: Option<String>,
    pub shard: Shard,
    pub is_strict: bool,
    /// How often it has been resumed.
    pub resumptions: u32,
    /// Of all its sittings together.
    pub duration: Duration,
    pub ending: Ending,
    /// The rig's jobs that it was told to leave out.
    #[serde(default)]
    pub jobs_left_out: Vec<String>,
    /// What was wrong with the usage, a model or the settings.
    #[serde(default)]
    pub rejection: Option<Problem>,
    /// The reports that were asked for and could not be written.
    #[serde(default)]
    pub unwritten: Vec<Problem>,
}

/// The command that made a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Run,
    Rig,
    Soak,
    Replay,
}

impl Origin {
    /// Only such runs have a history, and only they are "the latest".
    pub fn runs_a_suite(self) -> bool {
        matches!(self, Origin::Run | Origin::Rig)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// It was killed, or is still going.
    Open,
    Finished,
    /// Tests were left that only boards which had been set aside could run.
    OutOfBoards,
    OutOfTime,
    Interrupted,
    /// Its verdicts could not be stored.
    OutOfStore,
}

impl Ending {
    /// Why the run stopped before its boards were done, if it did.
    pub fn cause(&self) -> Option<&'static str> {
        match self {
            Ending::Finished | Ending::OutOfBoards => None,
            Ending::Open => Some("the run was killed, or is still going"),
            Ending::OutOfTime => Some("the time budget ran out"),
            Ending::Interrupted => Some("the run was interrupted"),
            Ending::OutOfStore => Some("the store could not be written"),
        }
    }
}

impl RunHead {
    /// A run that starts now, on this computer.
    pub fn new(origin: Origin, shard: Shard, label: Option<String>, is_strict: bool) -> RunHead {
        RunHead {
            id: 0,
            origin,
            started: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            tool: env!("CARGO_PKG_VERSION").to_owned(),
            host: hil_link::printable(gethostname::gethostname().as_encoded_bytes()),
            label,
            shard,
            is_strict,
            resumptions: 0,
            duration: Duration::ZERO,
            ending: Ending::Open,
            jobs_left_out: Vec::new(),
            rejection: None,
            unwritten: Vec::new(),
        }
    }
}

/// One suite on a set of boards.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobRecord {
    pub head: JobHead,
    pub boards: Vec<Board>,
    /// Those of this shard.
    pub tests: Vec<TestRecord>,
    pub snapshot: Snapshot,
    pub remarks: Vec<Remark>,
}

/// What is known of a job besides its verdicts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Remark {
    /// Of the tests that one board ran in one sitting.
    Coverage(Box<Coverage>),
    Shrunk(Box<Shrunk>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobHead {
    pub name: String,
    /// The machine's name.
    pub model: String,
    /// Of what the model says, as in `suite.json`.
    pub model_hash: String,
    /// The SHA-256 of `suite.json`.
    pub suite_hash: String,
    /// Of the policies and oracle entries.
    pub oracle_hash: String,
    /// Of the ids of the tests that were selected, in all shards.
    pub selection_hash: String,
    /// How many those are.
    pub selected: usize,
    /// Whether a filter chose them.
    #[serde(default)]
    pub is_selection: bool,
    /// Whether the suite holds only steps that were saved from the animator.
    #[serde(default)]
    pub is_saved_steps: bool,
    /// Classes of the selected operations that have no test, and no proof that they need none.
    pub unknown_classes: usize,
    /// The selected operations that have no valid call.
    #[serde(default)]
    pub untested_operations: Vec<String>,
    /// Those of the abstraction that the refinement leaves out.
    #[serde(default)]
    pub missing_operations: Vec<String>,
    #[serde(default)]
    pub model_faults: Vec<ModelFault>,
    /// A line for each oracle that is stale.
    pub stale_oracles: Vec<String>,
    /// Identical boards share the tests. Otherwise each board runs them all.
    pub is_spread: bool,
    /// The hashes of its [`Document`](crate::store::Document)s, by their names.
    pub documents: BTreeMap<String, String>,
}

impl JobHead {
    /// What the model and the oracles say of a job, whichever tests it has.
    pub fn new(name: String, model: &Model, options: &RunOptions) -> JobHead {
        JobHead {
            name,
            model: model.name.to_string(),
            model_hash: model.fingerprint(),
            oracle_hash: options.fingerprint(),
            stale_oracles: options.oracles.warnings(),
            is_spread: true,
            ..JobHead::default()
        }
    }

    /// What keeps the verdicts of the two from being put together, if anything does.
    pub fn difference(&self, other: &JobHead) -> Option<&'static str> {
        let differences = [
            (self.model_hash != other.model_hash, "model"),
            (self.suite_hash != other.suite_hash, "suite"),
            (self.oracle_hash != other.oracle_hash, "set of oracles"),
            (self.selection_hash != other.selection_hash, "selection of tests"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestRecord {
    /// Among the tests of all shards.
    pub position: usize,
    /// Its result as a test that was never started.
    pub unrun: TestResult,
    /// Oldest first.
    #[serde(skip)]
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// The index in the job's boards.
    pub board: usize,
    pub result: TestResult,
}

impl JobRecord {
    /// Whether a verdict on one of the two boards holds for the other.
    pub fn are_identical(&self, a: usize, b: usize) -> bool {
        let setup = |board: usize| self.boards[board].setup.as_ref();
        a == b || (self.head.is_spread && setup(a).is_some() && setup(a) == setup(b))
    }

    /// The sets of identical boards, each of which must run every test. A board that has never said
    /// what it runs is taken to be like the others, and is in no set unless there are no others.
    pub fn pools(&self) -> Vec<Vec<usize>> {
        let all = || 0..self.boards.len();
        let known = all().filter(|&it| !self.head.is_spread || self.boards[it].setup.is_some());
        let pool = |board| all().filter(|&other| self.are_identical(board, other)).collect_vec();
        match known.map(pool).unique().collect_vec() {
            none if none.is_empty() => vec![all().collect()],
            pools => pools,
        }
    }
}
