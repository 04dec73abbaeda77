//! What has changed from run to run.

use hil_run::store::{Change, Ending, JobHistory, JobRun, Shard, Sighting};
use itertools::Itertools;
use serde_json::{Value, json};

use super::date;
use crate::json::FORMAT;
use crate::text::{inert, table};

/// The most tests that are named for one kind of change.
const TESTS_SHOWN: usize = 10;
/// Each kind of change, in the order shown: its title, and its key in JSON.
const KINDS: [(&str, &str); 5] = [
    ("newly failing", "newly_failing"),
    ("still failing", "still_failing"),
    ("fixed", "fixed"),
    ("flaky", "flaky"),
    ("slower", "slower"),
];

fn kind(change: &Change) -> usize {
    match change {
        Change::NewlyFailing { .. } => 0,
        Change::StillFailing { .. } => 1,
        Change::Fixed { .. } => 2,
        Change::Flaky { .. } => 3,
        Change::Slower { .. } => 4,
    }
}

pub fn text(jobs: &[JobHistory], is_verbose: bool) -> String {
    let limit = if is_verbose { usize::MAX } else { TESTS_SHOWN };
    let job =
        |job: &JobHistory| format!("{}\n{}{}", inert(&job.name), nights(job), changes(job, limit));
    jobs.iter().map(job).join("\n")
}

fn nights(job: &JobHistory) -> String {
    let header =
        ["run", "started", "build", "pass", "fail", "flaky", ""].map(str::to_owned).to_vec();
    let row = |JobRun { run, builds, passed, failed, flaky }: &JobRun| {
        let remarks = [
            run.label.clone(),
            (run.shard != Shard::WHOLE).then(|| format!("shard {}", run.shard)),
            (run.ending != Ending::Finished).then(|| "unfinished".to_owned()),
        ];
        let [passed, failed, flaky] = [passed, failed, flaky].map(usize::to_string);
        let (builds, remarks) =
            (inert(&builds.join(" ")), inert(&remarks.iter().flatten().join(", ")));
        vec![run.id.to_string(), date(run.started), builds, passed, failed, flaky, remarks]
    };
    let rows = [header].into_iter().chain(job.nights.iter().map(row)).collect_vec();
    table(&rows).lines().map(|line| format!("  {line}\n")).collect()
}

/// Tests that changed in the same way at the same time stand together.
pub(crate) fn changes(job: &JobHistory, limit: usize) -> String {
    let findings = job.findings.iter().map(|finding| {
        let (story, own) = story(&finding.change);
        ((kind(&finding.change), story), format!("    {}{own}\n", finding.test))
    });
    let groups = findings.into_group_map().into_iter().sorted();
    let group = |((kind, story), tests): ((usize, String), Vec<String>)| {
        let more = match tests.len().saturating_sub(limit) {
            0 => String::new(),
            more => format!("    … and {more} more, which `--verbose` and `--json` list\n"),
        };
        let named = tests.iter().take(limit).join("");
        inert(&format!("  {} {}: {story}\n{named}{more}", tests.len(), KINDS[kind].0))
    };
    match groups.map(group).join("") {
        none if none.is_empty() => "  nothing is failing, fixed, flaky or slower\n".to_owned(),
        some => some,
    }
}

/// What a change shares with others, and what is its own.
fn story(change: &Change) -> (String, String) {
    let place = |it: &Sighting| format!("build {} (run {})", it.build, it.run);
    let shared = match change {
        Change::NewlyFailing { first_failure, last_pass }
        | Change::StillFailing { first_failure, last_pass } => {
            let before = last_pass.as_ref().map(|pass| format!("last passed with {}", place(pass)));
            let before = before.unwrap_or_else(|| "never passed".to_owned());
            format!("first failed with {}; {before}", place(first_failure))
        }
        Change::Fixed { by } => format!("passed with {}", place(by)),
        Change::Flaky { last } => format!("last failed on {} with {}", last.board, place(last)),
        Change::Slower { usual_micros, micros } => {
            let [usual, now] = [usual_micros, micros].map(|&micros| micros as f64 / 1e3);
            return (
                "than in any earlier run".into(),
                format!("  {now:.1} ms, usually {usual:.1} ms"),
            );
        }
    };
    (shared, String::new())
}

pub fn json(jobs: &[JobHistory]) -> Value {
    let night = |night: &JobRun| {
        let mut run = crate::json::run_head(&night.run);
        run["builds"] = json!(night.builds);
        run["passed"] = night.passed.into();
        run["failed"] = night.failed.into();
        run["flaky"] = night.flaky.into();
        run
    };
    let job = |job: &JobHistory| {
        let mut own =
            json!({ "name": job.name, "runs": job.nights.iter().map(night).collect_vec() });
        for (index, (_, key)) in KINDS.into_iter().enumerate() {
            own[key] =
                json!(job.findings.iter().filter(|it| kind(&it.change) == index).collect_vec());
        }
        own
    };
    json!({ "format": FORMAT, "jobs": jobs.iter().map(job).collect_vec() })
}
