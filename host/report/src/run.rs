//! The outcome of a run on one board, for people.

pub(crate) mod coverage;

use hil_run::runner::Verdict;
use hil_run::store::{JobOutcome, Outcome};
use itertools::Itertools;

use crate::reasons::{self, closing_lines, coloured, scope};
use crate::text::{counted, inert, table};

/// The target by name, and whether real hardware ran the tests.
pub(crate) fn target(job: &JobOutcome) -> String {
    let nature = match job.target() {
        None => "not reached",
        Some(target) if target.emulated => "emulated",
        Some(target) if target.physical => "physical",
        Some(_) => "a host process, no board",
    };
    let identity = job.target().map(|target| &target.identity).filter(|it| !it.is_empty());
    let identity = identity.map(|it| format!(": {it}")).unwrap_or_default();
    inert(&format!(
        "{} ({nature}{identity})",
        job.boards.iter().map(|board| &board.name).join(", ")
    ))
}

/// `pass` and `fail`, and each other verdict that some test has.
pub(crate) fn counts(count: impl Fn(Verdict) -> usize) -> Vec<(Verdict, usize)> {
    let all = Verdict::ALL.into_iter().map(|verdict| (verdict, count(verdict)));
    all.filter(|&(it, count)| count > 0 || matches!(it, Verdict::Pass | Verdict::Fail)).collect()
}

/// The end of what is said of a run with one job: its reasons, and a line with `figures`.
pub(crate) fn ending(outcome: &Outcome, scope: Option<String>, figures: &str) -> String {
    let job = &outcome.jobs[0];
    format!(
        "{}{}{}: {} on {}: {figures}\n",
        reasons::lines(job),
        closing_lines(outcome),
        coloured(outcome.conclusion(), scope),
        job.head.model,
        target(job)
    )
}

/// For one suite on one board.
pub fn summary(outcome: &Outcome, is_verbose: bool) -> String {
    let job = &outcome.jobs[0];
    let counts = counts(|verdict| job.count(verdict));
    let names = counts.iter().map(|(verdict, _)| verdict.name());
    let mut rows = vec![["operation"].into_iter().chain(names).map(str::to_owned).collect_vec()];
    let by_operation = job.results.iter().map(|it| (&it.operation, it.verdict)).counts();
    for operation in job.results.iter().map(|result| &result.operation).unique() {
        let count = |&(verdict, _): &(Verdict, usize)| {
            by_operation.get(&(operation, verdict)).unwrap_or(&0).to_string()
        };
        rows.push([inert(operation)].into_iter().chain(counts.iter().map(count)).collect());
    }
    let table = if job.target().is_some() { table(&rows) + "\n" } else { String::new() };
    let figures = format!(
        "{}; {} and {} in {:.1} s",
        counts.iter().map(|(verdict, count)| format!("{count} {}", verdict.name())).join(", "),
        counted(job.steps(), "step"),
        counted(job.resets(), "reset"),
        job.duration.as_secs_f64()
    );
    crate::findings::text(job, false, is_verbose)
        + &table
        + &job.coverage.iter().map(coverage::brief).join("")
        + &ending(outcome, scope(outcome, &outcome.jobs), &figures)
}

/// For a run of one sequence.
pub fn replayed(outcome: &Outcome) -> String {
    let job = &outcome.jobs[0];
    let is_verbose = job.count(Verdict::Fail) == 0;
    crate::findings::text(job, false, is_verbose)
        + &ending(outcome, None, &counted(job.steps(), "step"))
}
