//! What a run has found.

use std::sync::Arc;
use std::{fmt, io};

use hil_model::Model;
use hil_report::{json, rig, run, soak};
use hil_run::runner::{TestResult, Verdict};
use hil_run::soak::Tally;
use hil_run::store::{self, Conclusion, Ending};

use crate::stack::Deep;

/// What a run has found. The reports and the store say the same. It is displayed as its summary.
#[must_use = "a run that fails is an outcome, not an error"]
pub struct Outcome {
    pub(crate) facts: store::Outcome,
    pub(crate) layout: Layout,
}

/// Which of the reports shows an outcome.
pub enum Layout {
    Run,
    Rig,
    Replay,
    Soak { model: Deep<Arc<Model>>, tally: Tally, seed: u64, again: String },
}

impl Outcome {
    /// Whether every planned test ran and passed, nothing is open, and each target is in its safe
    /// state. A run that is not strict accepts what is open.
    pub fn passed(&self) -> bool {
        self.conclusion() == Conclusion::Passed
    }

    /// The verdict on the whole run, which has the command's exit status.
    pub fn conclusion(&self) -> Conclusion {
        self.facts.conclusion()
    }

    /// The final result of each selected test, whether it ran or not.
    pub fn results(&self) -> impl Iterator<Item = &TestResult> {
        self.facts.jobs.iter().flat_map(|job| &job.results)
    }

    /// How many of those have this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.facts.count(verdict)
    }

    /// Whether the run came to its end, so that there is nothing to resume.
    pub fn is_finished(&self) -> bool {
        self.facts.runs.iter().all(|run| run.ending == Ending::Finished)
    }

    /// For people. If verbose, it shows every test that does not pass, not one for each finding.
    pub fn summary(&self, is_verbose: bool) -> String {
        let facts = &self.facts;
        match &self.layout {
            Layout::Run => run::summary(facts, is_verbose),
            Layout::Rig => rig::summary(facts, is_verbose),
            Layout::Replay => run::replayed(facts),
            Layout::Soak { model, tally, again, .. } => soak::summary(facts, model, tally, again),
        }
    }

    /// As `--json` prints it.
    pub fn json(&self) -> serde_json::Value {
        serde_json::to_value(self.report()).expect("maps have text keys")
    }

    /// Writes that as text. It holds one test at a time, and so needs far less memory.
    pub fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut out, &self.report())?;
        writeln!(out)
    }

    fn report(&self) -> json::Report<'_> {
        match &self.layout {
            Layout::Run | Layout::Replay => json::run(&self.facts),
            Layout::Rig => json::rig(&self.facts),
            Layout::Soak { model, tally, seed, .. } => soak::json(&self.facts, model, tally, *seed),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary(false))
    }
}

impl fmt::Debug for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outcome").field("conclusion", &self.conclusion()).finish_non_exhaustive()
    }
}
