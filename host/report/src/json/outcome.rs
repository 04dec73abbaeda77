//! An outcome, for programs.

use std::ops::{Index, IndexMut};

use hil_run::runner::{TestResult, Verdict};
use hil_run::store::{JobOutcome, Outcome, Reason, RunHead, Try};
use itertools::Itertools;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::FORMAT;
use crate::reasons::{explain, scope};
use crate::rig::date;
use crate::rig::text::kind;

/// The counts that the whole has as the sum of its jobs.
const COUNTS: [&str; 11] = [
    "passed",
    "failed",
    "inconclusive",
    "needs_oracle",
    "skipped",
    "waived",
    "errors",
    "steps",
    "unknown_classes",
    "flaky",
    "not_run",
];

/// A JSON object whose tests take that form only as they are written. Its other fields are at hand
/// by their names.
#[derive(Serialize)]
pub struct Report<'o> {
    #[serde(flatten)]
    fields: Value,
    #[serde(flatten)]
    bulk: Bulk<'o>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Bulk<'o> {
    Tests(#[serde(serialize_with = "tests")] &'o JobOutcome),
    Jobs(Vec<Report<'o>>),
}

impl Index<&str> for Report<'_> {
    type Output = Value;

    fn index(&self, name: &str) -> &Value {
        &self.fields[name]
    }
}

impl IndexMut<&str> for Report<'_> {
    fn index_mut(&mut self, name: &str) -> &mut Value {
        &mut self.fields[name]
    }
}

/// For a run with one job, whose fields stand at the top.
pub fn run(outcome: &Outcome) -> Report<'_> {
    concluded(job(&outcome.jobs[0], outcome), outcome)
}

pub fn rig(outcome: &Outcome) -> Report<'_> {
    let jobs = outcome.jobs.iter().map(|it| job(it, outcome)).collect_vec();
    let mut fields = json!({ "format": FORMAT });
    for count in COUNTS {
        fields[count] = jobs.iter().filter_map(|job| job[count].as_u64()).sum::<u64>().into();
    }
    concluded(Report { fields, bulk: Bulk::Jobs(jobs) }, outcome)
}

fn concluded<'o>(mut object: Report<'o>, outcome: &Outcome) -> Report<'o> {
    let conclusion = outcome.conclusion();
    object["verdict"] = conclusion.headline().into();
    object["scope"] = scope(outcome, &outcome.jobs).into();
    object["reasons"] = reasons(outcome.all_reasons());
    object["strict"] = outcome.is_strict.into();
    object["exit_status"] = conclusion.exit_status().into();
    object["runs"] = outcome.runs.iter().map(run_head).collect();
    if let Some(rejection) = outcome.runs.iter().find_map(|run| run.rejection.as_ref()) {
        object["error"] = json!(rejection.message);
    }
    object
}

fn reasons<'r>(reasons: impl IntoIterator<Item = Reason<'r>>) -> Value {
    json!(reasons.into_iter().map(explain).collect_vec())
}

pub fn run_head(run: &RunHead) -> Value {
    json!({
        "id": run.id,
        "command": run.origin,
        "started": date(run.started),
        "milliseconds": run.duration.as_millis() as u64,
        "ending": run.ending,
        "resumptions": run.resumptions,
        "shard": run.shard.to_string(),
        "label": run.label,
        "host": run.host,
        "tool": run.tool,
    })
}

fn job<'o>(job: &'o JobOutcome, outcome: &Outcome) -> Report<'o> {
    let target = job.target();
    let mut own = json!({
        "format": FORMAT,
        "name": job.head.name,
        "model": job.head.model,
        "verdict": job.conclusion(outcome.is_strict).headline(),
        "scope": scope(outcome, std::slice::from_ref(job)),
        "reasons": reasons(job.reasons()),
        "target": {
            "name": job.boards.iter().map(|board| &board.name).join(", "),
            "description": target.map(|target| &target.description),
            "emulated": target.map(|target| target.emulated),
            "physical": target.map(|target| target.physical),
            "build_id": target.map(|target| &target.build_id),
            "identity": target.map(|target| &target.identity),
        },
        "passed": job.count(Verdict::Pass),
        "failed": job.count(Verdict::Fail),
        "inconclusive": job.count(Verdict::Inconclusive),
        "needs_oracle": job.count(Verdict::NeedsOracle),
        "skipped": job.count(Verdict::Skipped),
        "waived": job.count(Verdict::Waived),
        "errors": job.count(Verdict::Error),
        "flaky": job.flaky(),
        "not_run": job.not_run(),
        "steps": job.steps(),
        "resets": job.resets(),
        "unknown_classes": job.head.unknown_classes,
        "stale_oracles": job.head.stale_oracles,
        "interrupted": job.unfinished.is_some(),
        "rig_error": job.loss,
        "milliseconds": job.duration.as_millis() as u64,
        "model_hash": job.head.model_hash,
        "suite_hash": job.head.suite_hash,
        "oracle_hash": job.head.oracle_hash,
    });
    own["guarantee"] = json!(crate::reasons::guarantee(job));
    own["model_faults"] = json!(job.head.model_faults);
    own["restarts"] = job.boards.iter().find_map(|board| board.restarts.clone()).into();
    let at_rest = job.boards.iter().flat_map(|board| &board.checked_only_at_rest);
    own["checked_only_at_rest"] = at_rest.unique().cloned().collect();
    own["boards"] = (0..job.boards.len()).map(|index| board(job, index)).collect();
    own["coverage"] = json!(job.coverage);
    own["findings"] = crate::findings::json(job);
    Report { fields: own, bulk: Bulk::Tests(job) }
}

fn tests<S: Serializer>(job: &&JobOutcome, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Test<'o> {
        #[serde(flatten)]
        result: &'o TestResult,
        board: Option<&'o String>,
        flaky: bool,
        attempts: Value,
    }
    let name = |board: usize| &job.boards[board].name;
    let attempt =
        |it: &Try| json!({ "board": name(it.board), "verdict": it.verdict, "message": it.message });
    serializer.collect_seq(job.tests().map(|(result, trail)| Test {
        result,
        board: trail.board.map(name),
        flaky: trail.is_flaky,
        attempts: trail.tries.iter().map(attempt).collect(),
    }))
}

fn board(job: &JobOutcome, index: usize) -> Value {
    let board = &job.boards[index];
    json!({
        "name": board.name,
        "kind": kind(board),
        "description": board.info.as_ref().map(|info| &info.description),
        "firmware": board.setup.as_ref().map(|setup| &setup.firmware),
        "passed": job.attempts(index, Verdict::Pass),
        "failed": job.attempts(index, Verdict::Fail),
        "errors": job.attempts(index, Verdict::Error),
        "faulty": job.blame(index) > 0,
        "set_aside": board.set_aside,
    })
}
