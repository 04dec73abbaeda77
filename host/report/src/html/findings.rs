//! The findings of a job.

use hil_run::store::JobOutcome;
use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Value, context};

use super::diagram;
use crate::findings::{Finding, findings};
use crate::rig::attempt_lines;
use crate::text::shell_word;

/// The most findings that the page shows, and for each the most calls and failed tests.
const MAX_FINDINGS: usize = 200;
const MAX_CALLS: usize = 100;
const MAX_TESTS: usize = 50;

pub fn all(job: &JobOutcome) -> Value {
    let all = findings(job);
    let shown = all.iter().take(MAX_FINDINGS).map(|it| finding(job, it)).collect_vec();
    context! { count => all.len(), shown }
}

fn finding(job: &JobOutcome, finding: &Finding) -> Value {
    let (example, trail) = (&finding.example, &job.trails[finding.index]);
    let tests = finding.cause.tests.iter().take(MAX_TESTS).map(|&it| job.results[it].id.clone());
    let calls = example.calls_made();
    let earlier = calls.len().saturating_sub(MAX_CALLS);
    let rerun = Some(job.rerun(trail)).filter(|command| !command.is_empty());
    context! {
        title => &*finding.title,
        extent => finding.extent(),
        shrinking => finding.shrinking(),
        example => Serde(example),
        injected => Serde(&example.injected),
        earlier,
        calls => calls.slice(earlier..calls.len()).listed(),
        board => trail.board.map(|board| &*job.boards[board].name),
        is_flaky => trail.is_flaky,
        attempts => attempt_lines(job, trail),
        diagram => diagram::of(example),
        replay => finding.shrunk.and_then(|shrunk| shrunk.replay.as_deref()),
        rerun => rerun.map(|command| format!("{command} {}", shell_word(&example.id))),
        tests => tests.collect_vec(),
        more_tests => finding.cause.tests.len().saturating_sub(MAX_TESTS),
    }
}
