//! One test's result, for people.

use console::style;
use hil_run::runner::{ChainFailure, Difference, Line, TestResult, Verdict};
use itertools::Itertools;

use crate::text::{call_list, conjunction_lines, inert, sectioned, shell_word};

/// The last lines that the target printed are those that tell the most.
const LOGS_SHOWN: usize = 10;

/// What a test did, and what went wrong. `rerun` is the command that runs one test, less its id, or
/// empty if there is none.
pub fn details(result: &TestResult, rerun: &str) -> String {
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
    let chain = result.chain.as_deref().into_iter().map(|ChainFailure { message, calls, alone, .. }| {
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
        ("differs", differences(&result.differences)),
        ("model", result.model_line.iter().map(line).collect()),
        ("oracle", result.oracles.iter().map(crate::oracles::ruling).collect()),
        ("chain", chain),
        ("log", result.logs.iter().tail(LOGS_SHOWN).cloned().collect()),
        ("rerun", Vec::from_iter(rerun)),
    ];
    sectioned(&sections)
}

pub(crate) fn line(line: &Line) -> String {
    format!("{}:{}: {}", line.file, line.line, line.text)
}

/// Each with the assignment that gives the expected value.
pub(crate) fn differences(all: &[Difference]) -> Vec<String> {
    let mut lines = Vec::new();
    for difference in all {
        lines.extend(difference.to_string().lines().map(str::to_owned));
        lines.extend(difference.assigned_at.iter().map(|place| format!("  {}", line(place))));
    }
    lines
}

/// `FAIL open-1a2b (valid)`.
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
