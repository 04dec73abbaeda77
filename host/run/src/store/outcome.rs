//! The one value that a run ends in, with each test's one verdict worked out from its attempts.

use std::time::Duration;

use hil_link::TargetInfo;
use itertools::{Either, Itertools};

use crate::runner::{Coverage, Shrunk, TestResult, Verdict};
use crate::store::{
    Board, Ending, JobHead, JobRecord, Problem, Remark, RunHead, RunRecord, Snapshot, TestRecord,
};

/// What one run has found, or all the shards of one.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// One for each shard.
    pub runs: Vec<RunHead>,
    pub jobs: Vec<JobOutcome>,
    pub is_strict: bool,
}

#[derive(Clone, Debug)]
pub struct JobOutcome {
    pub head: JobHead,
    /// The final result of each selected test, whether it ran or not.
    pub results: Vec<TestResult>,
    /// How each of those came about.
    pub trails: Vec<Trail>,
    pub boards: Vec<Board>,
    /// How many different setups there were, each of which ran every test.
    pub pools: usize,
    pub snapshot: Snapshot,
    /// `None` if it was not measured.
    pub coverage: Option<Coverage>,
    pub shrunk: Vec<Shrunk>,
    /// Why all the boards of one setup were set aside.
    pub loss: Option<Problem>,
    /// Why the run stopped before its boards were done.
    pub unfinished: Option<&'static str>,
    pub duration: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trail {
    /// Among the tests of all shards.
    pub position: usize,
    /// The board whose result is the final one. `None` if the test was not run.
    pub board: Option<usize>,
    /// Oldest first.
    pub tries: Vec<Try>,
    /// It failed and passed where it should have done the same. Its verdict is `fail`.
    pub is_flaky: bool,
    /// The boards on which it fails for good, while another board passes it.
    pub blamed: Vec<usize>,
}

/// An attempt in short.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Try {
    pub board: usize,
    pub verdict: Verdict,
    pub message: Option<String>,
}

impl Outcome {
    pub fn of(RunRecord { head, jobs }: RunRecord) -> Outcome {
        let jobs = jobs.into_iter().map(|job| JobOutcome::of(job, &head)).collect();
        Outcome { jobs, is_strict: head.is_strict, runs: vec![head] }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.jobs.iter().map(|job| job.count(verdict)).sum()
    }
}

impl JobOutcome {
    fn of(mut job: JobRecord, head: &RunHead) -> JobOutcome {
        let tests = std::mem::take(&mut job.tests);
        JobOutcome::of_each(job, head, |settle| tests.into_iter().for_each(settle))
    }

    /// For a `job` whose tests `for_each` hands over one at a time, so that they are never all held.
    pub(crate) fn of_each(
        job: JobRecord,
        head: &RunHead,
        for_each: impl FnOnce(&mut dyn FnMut(TestRecord)),
    ) -> JobOutcome {
        let pools = job.pools();
        let lost = pools.iter().map(|pool| loss(&job.boards, pool)).collect_vec();
        let absences = lost.iter().map(|loss| absence(*loss, &head.ending)).collect_vec();
        let loss = lost.into_iter().flatten().next().cloned();
        let mut settled = (Vec::new(), Vec::new());
        for_each(&mut |test| settled.extend([settle(test, &job, &pools, &absences)]));
        let (results, trails) = settled;
        let (coverages, shrunk): (Vec<_>, _) =
            job.remarks.into_iter().partition_map(|it| match it {
                Remark::Coverage(coverage) => Either::Left(*coverage),
                Remark::Shrunk(shrunk) => Either::Right(*shrunk),
            });
        JobOutcome {
            head: job.head,
            results,
            trails,
            boards: job.boards,
            pools: pools.len(),
            snapshot: job.snapshot,
            coverage: coverages.into_iter().reduce(Coverage::merge),
            shrunk,
            loss,
            unfinished: head.ending.cause(),
            duration: head.duration,
        }
    }

    /// It has tests, and they are all in other shards.
    pub fn is_elsewhere(&self) -> bool {
        self.results.is_empty() && self.head.selected > 0
    }

    /// How many tests the whole suite has.
    pub fn suite_size(&self) -> usize {
        self.snapshot.classes.iter().flat_map(|class| &class.tests).unique().count()
    }

    /// The first board that answered.
    pub fn target(&self) -> Option<&TargetInfo> {
        self.boards.iter().find_map(|board| board.info.as_ref())
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.results.iter().filter(|result| result.verdict == verdict).count()
    }

    pub fn steps(&self) -> usize {
        self.results.iter().map(|result| result.steps).sum()
    }

    pub fn resets(&self) -> usize {
        self.results.iter().map(|result| result.resets).sum()
    }

    pub fn tests(&self) -> impl Iterator<Item = (&TestResult, &Trail)> {
        self.results.iter().zip(&self.trails)
    }

    pub fn flaky(&self) -> usize {
        self.trails.iter().filter(|trail| trail.is_flaky).count()
    }

    pub fn not_run(&self) -> usize {
        self.trails.iter().filter(|trail| trail.board.is_none()).count()
    }

    /// How many attempts on `board` ended in this way.
    pub fn attempts(&self, board: usize, verdict: Verdict) -> usize {
        let tries = self.trails.iter().flat_map(|trail| &trail.tries);
        tries.filter(|it| it.board == board && it.verdict == verdict).count()
    }

    /// How many tests fail on `board` that another board passes.
    pub fn blame(&self, board: usize) -> usize {
        self.trails.iter().filter(|trail| trail.blamed.contains(&board)).count()
    }

    /// The command that runs one test where it got its verdict, less its id.
    pub fn rerun(&self, trail: &Trail) -> &str {
        self.boards.get(trail.board.unwrap_or(0)).map_or("", |board| &board.rerun)
    }
}

impl Trail {
    /// All but `position` and `board`.
    pub(crate) fn of(tries: Vec<Try>, job: &JobRecord) -> Trail {
        let boards =
            |verdict| tries.iter().filter(move |it| it.verdict == verdict).map(|it| it.board);
        let passers = boards(Verdict::Pass).collect_vec();
        // One failure and a pass on an identical board could be chance. Two could hardly be.
        let is_blamed = |&board: &usize| {
            let is_steady = boards(Verdict::Fail).filter(|&it| it == board).count() > 1;
            !passers.contains(&board)
                && (is_steady || !passers.iter().any(|&other| job.are_identical(board, other)))
        };
        let suspects = boards(Verdict::Fail).filter(|_| !passers.is_empty()).sorted().dedup();
        let (blamed, flaky): (Vec<_>, Vec<_>) = suspects.partition(is_blamed);
        Trail { is_flaky: !flaky.is_empty(), blamed, tries, ..Trail::default() }
    }

    /// Its final verdict took the place of a rig's error.
    pub fn follows_an_error(&self, result: &TestResult) -> bool {
        result.verdict != Verdict::Error && self.tries.iter().any(|it| it.verdict == Verdict::Error)
    }
}

/// Why a pool is lost, if all its boards are.
fn loss<'a>(boards: &'a [Board], pool: &[usize]) -> Option<&'a Problem> {
    let causes: Option<Vec<_>> = pool.iter().map(|&it| boards[it].set_aside.as_ref()).collect();
    causes?.first().copied()
}

/// The verdict and message of a test that a pool has not run.
fn absence(loss: Option<&Problem>, ending: &Ending) -> (Verdict, String) {
    match (loss, ending.cause()) {
        (Some(loss), _) => (Verdict::Error, format!("the rig failed: {}", loss.message)),
        (None, Some(cause)) => (Verdict::Skipped, cause.to_owned()),
        (None, None) => (Verdict::Error, "the run has no result for it".to_owned()),
    }
}

/// Within a pool, a failure outlasts any retry, and an error gives way to any other verdict.
/// Between pools, the gravest verdict is the test's.
fn settle(
    TestRecord { position, unrun, mut attempts }: TestRecord,
    job: &JobRecord,
    pools: &[Vec<usize>],
    absences: &[(Verdict, String)],
) -> (TestResult, Trail) {
    let verdict = |attempt: usize| attempts[attempt].result.verdict;
    let decisive = |pool: &Vec<usize>| {
        let own = attempts.iter().positions(|attempt| pool.contains(&attempt.board));
        own.min_by_key(|&attempt| (verdict(attempt) == Verdict::Error, gravity(verdict(attempt))))
    };
    let candidates =
        pools.iter().zip(absences).map(|(pool, absence)| decisive(pool).ok_or(absence));
    let gravest = candidates.min_by_key(|candidate| match candidate {
        Ok(attempt) => (gravity(verdict(*attempt)), true),
        Err((verdict, _)) => (gravity(*verdict), false),
    });
    let tries = attempts.iter().map(|attempt| Try {
        board: attempt.board,
        verdict: attempt.result.verdict,
        message: attempt.result.message.clone(),
    });
    let trail = Trail { position, ..Trail::of(tries.collect(), job) };
    match gravest.expect("there is at least one pool") {
        Ok(attempt) => {
            let attempt = attempts.swap_remove(attempt);
            (attempt.result, Trail { board: Some(attempt.board), ..trail })
        }
        Err((verdict, why)) => {
            (TestResult { verdict: *verdict, message: Some(why.clone()), ..unrun }, trail)
        }
    }
}

/// The gravest is least.
fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Fail => 0,
        Verdict::Error => 1,
        Verdict::Skipped => 2,
        Verdict::Inconclusive => 3,
        Verdict::NeedsOracle => 4,
        Verdict::Waived => 5,
        Verdict::Pass => 6,
    }
}
