//! The one place that decides whether a run has passed.
//!
//! A run passes only if there is no [`Reason`] against it. The terminal, the exit status and every
//! report show those reasons and the [`Conclusion`] that follows from them, and judge nothing.

use itertools::Itertools;

use crate::runner::{ModelFault, Verdict};
use crate::store::{JobOutcome, Outcome, Problem};

/// The gravest is last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conclusion {
    Passed,
    /// Nothing has failed, and something is open.
    Incomplete,
    /// The rig failed, or nothing passed.
    NoVerdict,
    Failed,
    /// The usage, the model or the settings are wrong.
    Rejected,
}

impl Conclusion {
    pub fn exit_status(self) -> u8 {
        match self {
            Conclusion::Passed => 0,
            Conclusion::Incomplete | Conclusion::Failed => 1,
            Conclusion::Rejected => 2,
            Conclusion::NoVerdict => 3,
        }
    }

    pub fn headline(self) -> &'static str {
        match self {
            Conclusion::Passed => "PASSED",
            Conclusion::Incomplete => "INCOMPLETE",
            Conclusion::Failed => "FAILED",
            Conclusion::NoVerdict | Conclusion::Rejected => "NO VERDICT",
        }
    }
}

/// Something that stands between a run and a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason<'a> {
    Rejected(&'a Problem),

    FailedTests(usize),
    BrokenInvariant(&'a ModelFault),
    /// The controller misbehaved outside any step, as when it ended.
    FaultAtShutdown {
        board: &'a str,
        account: &'a str,
    },

    RigFailed(&'a Problem),
    NotSafe {
        board: &'a str,
        problem: &'a Problem,
    },
    Errors(usize),
    Unfinished(&'static str),
    Unwritten(&'a Problem),
    NoTests,
    NothingPassed,

    /// Tests that neither passed nor failed, all for this cause.
    OpenTests {
        count: usize,
        verdict: Verdict,
        cause: Option<&'a str>,
        help: Option<&'a str>,
    },
    UnknownClasses(usize),
    UntestedOperation(&'a str),
    /// One that the abstraction has, and the refinement leaves out.
    MissingOperation(&'a str),
}

impl Reason<'_> {
    /// What it makes of a run by itself. Only a strict one is held up by what is open.
    pub fn conclusion(self, is_strict: bool) -> Conclusion {
        use Reason::*;
        match self {
            Rejected(_) => Conclusion::Rejected,
            FailedTests(_) | BrokenInvariant(_) | FaultAtShutdown { .. } => Conclusion::Failed,
            RigFailed(_)
            | NotSafe { .. }
            | Errors(_)
            | Unfinished(_)
            | Unwritten(_)
            | NoTests
            | NothingPassed => Conclusion::NoVerdict,
            OpenTests { .. } | UnknownClasses(_) | UntestedOperation(_) | MissingOperation(_) => {
                if is_strict {
                    Conclusion::Incomplete
                } else {
                    Conclusion::Passed
                }
            }
        }
    }

    pub fn is_open(self) -> bool {
        self.conclusion(true) == Conclusion::Incomplete
    }
}

fn gravest<'a>(reasons: impl IntoIterator<Item = Reason<'a>>, is_strict: bool) -> Conclusion {
    reasons.into_iter().map(|it| it.conclusion(is_strict)).max().unwrap_or(Conclusion::Passed)
}

impl Outcome {
    pub fn conclusion(&self) -> Conclusion {
        gravest(self.all_reasons(), self.is_strict)
    }

    pub fn all_reasons(&self) -> impl Iterator<Item = Reason<'_>> {
        self.jobs.iter().flat_map(JobOutcome::reasons).chain(self.own_reasons())
    }

    /// Those that are of no one job.
    pub fn own_reasons(&self) -> Vec<Reason<'_>> {
        let rejections = self.runs.iter().filter_map(|run| run.rejection.as_ref());
        let mut reasons = rejections.map(Reason::Rejected).collect_vec();
        if reasons.is_empty() && self.jobs.iter().all(JobOutcome::is_elsewhere) {
            let cause = self.runs.iter().find_map(|run| run.ending.cause());
            reasons.push(cause.map_or(Reason::NoTests, Reason::Unfinished));
        }
        reasons.extend(self.runs.iter().flat_map(|run| &run.unwritten).map(Reason::Unwritten));
        reasons
    }
}

impl JobOutcome {
    pub fn conclusion(&self, is_strict: bool) -> Conclusion {
        gravest(self.reasons(), is_strict)
    }

    /// The gravest come first.
    pub fn reasons(&self) -> Vec<Reason<'_>> {
        let some = |count: usize| Some(count).filter(|&count| count > 0);
        let mut reasons = Vec::from_iter(some(self.count(Verdict::Fail)).map(Reason::FailedTests));
        reasons.extend(self.head.model_faults.iter().map(Reason::BrokenInvariant));
        for board in &self.boards {
            let fault = |account| Reason::FaultAtShutdown { board: &board.name, account };
            reasons.extend(board.fault.as_deref().map(fault));
        }
        for board in &self.boards {
            let not_safe = |problem| Reason::NotSafe { board: &board.name, problem };
            reasons.extend(board.unconfirmed.as_ref().map(not_safe));
        }
        // With more shards than tests, a job may have nothing more to say here.
        if self.is_elsewhere() {
            return reasons;
        }
        let is_told =
            |loss: &&Problem| self.boards.iter().any(|it| it.unconfirmed.as_ref() == Some(loss));
        reasons.extend(self.loss.iter().filter(|loss| !is_told(loss)).map(Reason::RigFailed));
        reasons.extend(some(self.count(Verdict::Error)).map(Reason::Errors));
        reasons.extend(self.unfinished.map(Reason::Unfinished));
        if reasons.is_empty() && self.count(Verdict::Pass) == 0 {
            reasons.push(if self.results.is_empty() {
                Reason::NoTests
            } else {
                Reason::NothingPassed
            });
        }
        reasons.extend(self.open_tests());
        reasons.extend(some(self.head.unknown_classes).map(Reason::UnknownClasses));
        reasons
            .extend(self.head.untested_operations.iter().map(|it| Reason::UntestedOperation(it)));
        reasons.extend(self.head.missing_operations.iter().map(|it| Reason::MissingOperation(it)));
        reasons
    }

    /// A test that was not run is accounted for by what ended the run.
    fn open_tests(&self) -> impl Iterator<Item = Reason<'_>> {
        let ran = self.tests().filter(|(_, trail)| trail.board.is_some());
        let open = ran.filter_map(|(result, _)| match result.verdict {
            // What the controller did differs from test to test, and one command settles them all.
            Verdict::NeedsOracle => Some((result.verdict, None, None)),
            Verdict::Inconclusive | Verdict::Skipped => {
                Some((result.verdict, result.message.as_deref(), result.help.as_deref()))
            }
            Verdict::Pass | Verdict::Fail | Verdict::Waived | Verdict::Error => None,
        });
        let reason =
            |(count, (verdict, cause, help))| Reason::OpenTests { count, verdict, cause, help };
        open.sorted().dedup_with_count().map(reason)
    }
}
