//! What has changed from run to run.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;
use rusqlite::{Connection, params};
use serde::Serialize;

use crate::runner::Verdict;
use crate::store::database::Cause;
use crate::store::read::{Outline, board_at, missing, outlines, rows};
use crate::store::{RunHead, Store, StoreError, Trail, Try};

/// A test is slower if a step takes this many times as long as it usually did, ...
const SLOWDOWN: f64 = 1.5;
/// ... and the whole test this much longer. Less is within a serial adapter's jitter.
const NOTICEABLE: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub struct JobHistory {
    pub name: String,
    /// Newest first.
    pub nights: Vec<JobRun>,
    /// By the test's id. A test may have several.
    pub findings: Vec<Finding>,
}

/// One run of a job.
#[derive(Clone, Debug)]
pub struct JobRun {
    pub run: RunHead,
    pub builds: Vec<String>,
    pub passed: usize,
    pub failed: usize,
    pub flaky: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub test: String,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "change", rename_all = "kebab-case")]
pub enum Change {
    /// Its last run failed, and the one before did not.
    NewlyFailing {
        first_failure: Sighting,
        last_pass: Option<Sighting>,
    },
    /// It has failed in every run since `first_failure`.
    StillFailing {
        first_failure: Sighting,
        last_pass: Option<Sighting>,
    },
    /// Its last run passed, and the one before failed with other firmware, or another model.
    Fixed {
        by: Sighting,
    },
    /// It has both failed and passed with nothing changed, in or up to `last`.
    Flaky {
        last: Sighting,
    },
    Slower {
        usual_micros: u64,
        micros: u64,
    },
}

/// Where a test passed or failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Sighting {
    pub run: i64,
    /// Seconds since 1970.
    pub started: u64,
    pub board: String,
    pub build: String,
}

/// A test that passed or failed in one run. Other verdicts say nothing about the controller.
struct Sample<'a> {
    outline: &'a Outline,
    board: usize,
    has_failed: bool,
    is_flaky: bool,
    /// The reset counts as one.
    steps: u64,
    micros: u64,
}

impl Store {
    /// Compares the latest `window` runs of each job. A failure is followed as far back as it goes.
    /// `names` are of jobs or of their machines. None means all.
    pub fn history(&self, names: &[String], window: usize) -> Result<Vec<JobHistory>, StoreError> {
        let mut all = self.read(outlines)?;
        all.retain(|it| it.run.origin.runs_a_suite());
        let is_named =
            |it: &Outline, name: &String| [&it.job.head.name, &it.job.head.model].contains(&name);
        if all.is_empty() {
            return Err(self.error(Cause::Empty));
        }
        if let Some(name) = names.iter().find(|name| !all.iter().any(|it| is_named(it, name))) {
            return Err(self.error(Cause::NoSuchJob(name.clone())));
        }
        all.retain(|it| names.is_empty() || names.iter().any(|name| is_named(it, name)));
        let mut by_name: BTreeMap<&str, Vec<&Outline>> = BTreeMap::new();
        for outline in all.iter().rev() {
            by_name.entry(&outline.job.head.name).or_default().push(outline);
        }
        by_name.into_values().map(|runs| self.job_history(&runs, window)).collect()
    }

    /// `runs` are newest first, and so is each test's series of samples.
    fn job_history(&self, runs: &[&Outline], window: usize) -> Result<JobHistory, StoreError> {
        let (mut nights, mut series) = (Vec::new(), BTreeMap::<String, Vec<Sample>>::new());
        let is_failing = |samples: &Vec<Sample>| samples.iter().all(|sample| sample.has_failed);
        for (age, outline) in runs.iter().enumerate() {
            if age >= window && !series.values().any(is_failing) {
                break;
            }
            // A transaction for each run lets a rig write in between.
            let samples = self.read(|connection| samples(connection, outline))?;
            nights.extend((age < window).then(|| night(outline, &samples)));
            // A test that has left the suite is no longer failing.
            let is_current = outline.job.head.suite_hash == runs[0].job.head.suite_hash;
            for (test, sample) in samples {
                match series.get_mut(&test) {
                    Some(later) if age < window || is_failing(later) => later.push(sample),
                    None if age < window && is_current => drop(series.insert(test, vec![sample])),
                    _ => {}
                }
            }
        }
        let findings = series.iter().flat_map(|(test, samples)| {
            let changes = [standing(samples), flakiness(samples), slowness(samples)];
            changes.into_iter().flatten().map(|change| Finding { test: test.clone(), change })
        });
        Ok(JobHistory { name: runs[0].job.head.name.clone(), nights, findings: findings.collect() })
    }
}

fn samples<'a>(
    connection: &Connection,
    outline: &'a Outline,
) -> Result<Vec<(String, Sample<'a>)>, Cause> {
    let query = "SELECT test, board, verdict = 'fail', steps, micros FROM attempts \
                 WHERE run = ? AND job = ? AND verdict IN ('pass', 'fail') ORDER BY id";
    let mut attempts =
        rows(connection, query, params![outline.run.id, outline.number as i64], |row| {
            let count =
                |column| u64::try_from(row.get::<_, i64>(column)?).or(Err(missing("a count")));
            let (board, has_failed) = (board_at(row, 1, &outline.job)?, row.get(2)?);
            let (steps, micros) = (count(3)? + 1, count(4)?);
            let sample = Sample { outline, board, has_failed, is_flaky: false, steps, micros };
            Ok((row.get::<_, String>(0)?, sample))
        })?;
    attempts.sort_by(|a, b| a.0.cmp(&b.0));
    let settle = |attempts: &[(String, Sample<'a>)]| {
        let short = |(_, it): &(String, Sample)| {
            let verdict = if it.has_failed { Verdict::Fail } else { Verdict::Pass };
            Try { board: it.board, verdict, message: None }
        };
        let is_flaky = Trail::of(attempts.iter().map(short).collect(), &outline.job).is_flaky;
        let telling = attempts.iter().min_by_key(|(_, it)| (!it.has_failed, it.board));
        telling.map(|(test, sample)| (test.clone(), Sample { is_flaky, ..*sample }))
    };
    Ok(attempts.chunk_by(|a, b| a.0 == b.0).filter_map(settle).collect())
}

fn night(outline: &Outline, samples: &[(String, Sample)]) -> JobRun {
    let boards = outline.job.boards.iter().filter(|board| board.setup.is_some());
    let failed = samples.iter().filter(|(_, sample)| sample.has_failed).count();
    JobRun {
        run: outline.run.clone(),
        builds: boards.map(|board| board.build()).unique().collect(),
        passed: samples.len() - failed,
        failed,
        flaky: samples.iter().filter(|(_, sample)| sample.is_flaky).count(),
    }
}

impl Sample<'_> {
    fn sighting(&self) -> Sighting {
        let Outline { run, job, .. } = self.outline;
        let board = &job.boards[self.board];
        Sighting {
            run: run.id,
            started: run.started,
            board: board.name.clone(),
            build: board.build(),
        }
    }

    /// Whether what this failed under is known to be the same in the run of `other`.
    fn recurs_in(&self, other: &Sample) -> bool {
        let (ours, theirs) = (&self.outline.job, &other.outline.job);
        let setup = &ours.boards[self.board].setup;
        setup.as_ref().is_some_and(|setup| !setup.firmware.id().is_empty())
            && theirs.boards.iter().any(|board| board.setup == *setup)
            && ours.head.suite_hash == theirs.head.suite_hash
            && ours.head.oracle_hash == theirs.head.oracle_hash
    }
}

fn standing(samples: &[Sample]) -> Option<Change> {
    let failures = samples.iter().take_while(|sample| sample.has_failed).count();
    if failures == 0 {
        let before = samples.get(1).filter(|before| before.has_failed && !before.is_flaky)?;
        return (!before.recurs_in(&samples[0]))
            .then(|| Change::Fixed { by: samples[0].sighting() });
    }
    let first_failure = samples[failures - 1].sighting();
    let last_pass = samples.get(failures).map(Sample::sighting);
    Some(match failures {
        1 => Change::NewlyFailing { first_failure, last_pass },
        _ => Change::StillFailing { first_failure, last_pass },
    })
}

fn flakiness(samples: &[Sample]) -> Option<Change> {
    let is_contradicted = |failure: &Sample| {
        samples.iter().any(|other| !other.has_failed && failure.recurs_in(other))
    };
    let last = samples.iter().find(|it| it.has_failed && (it.is_flaky || is_contradicted(it)))?;
    Some(Change::Flaky { last: last.sighting() })
}

/// The path to a class may differ from run to run, so it is the time per step that is compared.
fn slowness(samples: &[Sample]) -> Option<Change> {
    let (now, earlier) = samples.split_first().filter(|(now, _)| !now.has_failed)?;
    let scaled = |sample: &Sample| (sample.micros / sample.steps).saturating_mul(now.steps);
    let times = earlier.iter().filter(|it| !it.has_failed).map(scaled).sorted().collect_vec();
    let (&usual, &worst) = (times.get(times.len() / 2)?, times.last()?);
    let is_slower = now.micros > worst
        && now.micros as f64 >= SLOWDOWN * usual as f64
        && Duration::from_micros(now.micros - usual) >= NOTICEABLE;
    is_slower.then_some(Change::Slower { usual_micros: usual, micros: now.micros })
}
