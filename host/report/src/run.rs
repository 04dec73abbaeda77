//! Outcome, for people.

pub(crate) mod coverage;

use console::style;
use hil_run::runner::{ChainFailure, Line, TestResult, Verdict};
use hil_run::store::{JobOutcome, Outcome};
use itertools::Itertools;

use crate::reasons::{self, closing_lines, coloured, scope};
use crate::text::{call_list, conjunction_lines, counted, inert, table};

/// The last lines that the target printed are those that tell the most.
const LOGS_SHOWN: usize = 10;

/// What a test did, and what went wrong. `rerun` is the command that runs one test, less its id, or
/// empty if there is none.
pub fn details(result: &TestResult, rerun: &str) -> String {
    let line = |line: &Line| format!("{}:{}: {}", line.file, line.line, line.text);
    let mut differences = Vec::new();
    for difference in &result.differences {
        differences.push(format!(
            "{}: expected {}, observed {}",
            difference.name, difference.expected, difference.observed
        ));
        differences.extend(difference.assigned_at.iter().map(|place| format!("  {}", line(place))));
    }
    let was_started = result.steps > 0 || result.verdict == Verdict::Fail;
    let start = if result.is_chained { "after another test" } else { "reset" };
    let injection = result.injected.iter().flat_map(|state| {
        let values = state.iter().map(|(name, value)| format!("{name} = {value}")).join(" & ");
        conjunction_lines(&format!("inject {values}"))
    });
    let steps = was_started
        .then(|| start.to_owned())
        .into_iter()
        .chain(injection)
        .chain(call_list(&result.calls));
    let mut rerun = (!rerun.is_empty()).then(|| format!("{rerun} {}", shell_word(&result.id)));
    let chain = result.chain.iter().map(|ChainFailure { message, calls, alone, .. }| {
        if *alone != Verdict::Fail && result.verdict == Verdict::Fail {
            rerun = Some("the same command, as the test alone does not show it".to_owned());
            return format!(
                "it fails only after other tests, or only now and then; alone its verdict is {}",
                alone.name()
            );
        }
        let last = calls.last().map_or("", String::as_str);
        format!("it first failed after other tests, at {last}: {}", message.replace('\n', "; "))
    });
    let chain = chain.collect();
    let sections = [
        ("class", conjunction_lines(&result.predicate)),
        ("steps", steps.collect()),
        (
            "then",
            result.message.iter().flat_map(|message| message.lines().map(str::to_owned)).collect(),
        ),
        ("differs", differences),
        ("model", result.model_line.iter().map(line).collect()),
        ("oracle", result.oracles.iter().map(crate::oracles::ruling).collect()),
        ("chain", chain),
        ("log", result.logs.iter().tail(LOGS_SHOWN).cloned().collect()),
        ("rerun", Vec::from_iter(rerun)),
    ];
    sectioned(&sections)
}

/// Lines under their titles. A title without any is left out.
pub(crate) fn sectioned(sections: &[(&str, Vec<String>)]) -> String {
    let section = |(title, lines): &(&str, Vec<String>)| {
        format!("  {title:<8} {}\n", lines.join("\n           "))
    };
    inert(&sections.iter().filter(|(_, lines)| !lines.is_empty()).map(section).join(""))
}

/// `word` as a POSIX shell reads it back.
pub fn shell_word(word: &str) -> String {
    shell_words::quote(word).into_owned()
}

pub fn headline(result: &TestResult) -> String {
    let verdict = style(result.verdict.name().to_uppercase()).bold();
    let verdict = if matches!(result.verdict, Verdict::Fail | Verdict::Error) {
        verdict.red()
    } else {
        verdict.yellow()
    };
    let injected = if result.injected.is_some() { ", injected" } else { "" };
    format!("{verdict} {} ({}{injected})", inert(&result.id), result.kind.name())
}

/// The target by name, and whether real hardware ran the tests.
pub(crate) fn target(job: &JobOutcome) -> String {
    let nature = match job.target() {
        None => "not reached",
        Some(target) if target.emulated => "emulated",
        Some(target) if target.physical => "physical",
        Some(_) => "a host process, no board",
    };
    inert(&format!("{} ({nature})", job.boards.iter().map(|board| &board.name).join(", ")))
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
