//! What a soak has found, for people and for programs.

use hil_model::Model;
use hil_run::runner::{Coverage, Point, PointKind, Ratio, Verdict};
use hil_run::soak::Tally;
use hil_run::store::Outcome;
use itertools::Itertools;
use serde_json::{Map, json};

use crate::json::Report;
use crate::run::ending;
use crate::text::{counted, inert, table};

const MISSED_SHOWN: usize = 5;

fn operations<'s>(model: &'s Model, tally: &'s Tally) -> impl Iterator<Item = (&'s str, u64)> {
    model.operations.iter().map(|it| &*it.name).zip(tally.calls.iter().copied())
}

/// `again` is the command that makes the same calls from the start.
pub fn summary(outcome: &Outcome, model: &Model, tally: &Tally, again: &str) -> String {
    let job = &outcome.jobs[0];
    // Only a walk that is inconclusive has more to say than its reason does.
    let mut text = crate::findings::text(job, false, job.count(Verdict::Inconclusive) > 0);
    if tally.steps() > 0 {
        let rows =
            operations(model, tally).map(|(name, calls)| vec![inert(name), calls.to_string()]);
        let header = vec!["operation".to_owned(), "calls".to_owned()];
        text += &table(&[header].into_iter().chain(rows).collect_vec());
        let (taken, all) = (tally.pairs.len(), tally.calls.len().pow(2));
        text += &format!("\n{taken} of {} of operations came in a row\n", counted(all, "pair"));
        text.extend(job.coverage.iter().map(coverage));
        text += &format!("to make the same calls again: {}\n", inert(again));
    } else if job.results.is_empty() {
        text += "no valid call was found after a reset: `hil explore` says whether there is one\n";
    }
    let figures = format!(
        "{}{}; {} in {:.1} s",
        counted(tally.walks.values().sum::<u64>() as usize, "walk"),
        tally.walks.iter().map(|(it, count)| format!(", {count} {}", it.name())).join(""),
        counted(tally.steps() as usize, "step"),
        job.duration.as_secs_f64(),
    );
    text + &ending(outcome, None, &figures)
}

/// The ratios, and the first of the branches, states and transitions that no walk has come to.
fn coverage(coverage: &Coverage) -> String {
    let is_new = |(name, _): &(&str, Ratio)| *name != "pairs of operations";
    let ratio = |(name, Ratio { covered, total })| format!("{covered}/{total} {name}");
    let mut text = format!("covered: {}\n", coverage.ratios().filter(is_new).map(ratio).join(", "));
    let is_missed = |point: &&Point| {
        use PointKind::*;
        point.hits == 0 && matches!(point.kind, Branch | State | Transition)
    };
    let missed = coverage.points.iter().filter(is_missed).collect_vec();
    for Point { file, line, text: what, .. } in missed.iter().take(MISSED_SHOWN) {
        text += &inert(&format!("  not reached: {file}:{line}: {what}\n"));
    }
    if let more @ 1.. = missed.len().saturating_sub(MISSED_SHOWN) {
        text += &format!("  … and {more} more, which `--json` and `--html` show\n");
    }
    text
}

/// As for a run, with walks counted in place of tests.
pub fn json<'o>(outcome: &'o Outcome, model: &Model, tally: &Tally, seed: u64) -> Report<'o> {
    let (mut object, shrunk) = (crate::json::run(outcome), &outcome.jobs[0].shrunk);
    let calls: Map<_, _> = operations(model, tally).map(|it| (it.0.into(), it.1.into())).collect();
    for (field, value) in [
        ("passed", json!(tally.count(Verdict::Pass))),
        ("inconclusive", json!(tally.count(Verdict::Inconclusive))),
        ("errors", json!(tally.count(Verdict::Error))),
        ("steps", json!(tally.steps())),
        ("seed", json!(seed)),
        ("calls", json!(calls)),
        ("pairs", json!(tally.pairs.len())),
        ("saved", json!(shrunk.iter().find_map(|shrunk| shrunk.trace.as_ref()))),
    ] {
        object[field] = value;
    }
    object
}
