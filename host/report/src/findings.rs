//! Failures by their causes, each shown by its shortest example.

use std::collections::HashMap;

use console::style;
use hil_run::runner::{ShrinkEnding, Shrunk, TestResult, Verdict};
use hil_run::store::{JobOutcome, Trail};
use hil_run::triage::{Cause, causes};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::result::{details, headline};
use crate::rig::attempt_lines;
use crate::text::{counted, inert, sectioned};

/// The most findings that a terminal shows, and the most operations for each.
const SHOWN: usize = 10;
const OPERATIONS_SHOWN: usize = 4;
/// After this many other tests, only their number is shown.
const TESTS_SHOWN: usize = 5;

pub struct Finding<'r> {
    pub title: String,
    pub cause: Cause,
    /// The index of the result that is shown as its example.
    pub index: usize,
    /// That result, with the shrunk calls and what came of them in place of its own.
    pub example: TestResult,
    pub shrunk: Option<&'r Shrunk>,
}

pub fn findings(job: &JobOutcome) -> Vec<Finding<'_>> {
    let longest_first =
        job.shrunk.iter().sorted_by_key(|it| usize::MAX - it.result.calls_made().len());
    let by_id: HashMap<&str, &Shrunk> = longest_first.map(|it| (&*it.result.id, it)).collect();
    let finding = |cause: Cause| {
        let own =
            cause.tests.iter().filter_map(|&it| Some((it, *by_id.get(&*job.results[it].id)?)));
        let (index, shrunk) = own.min_by_key(|(_, it)| it.result.calls_made().len()).unzip();
        let index = index.unwrap_or(cause.tests[0]);
        let test = &job.results[index];
        let example = match shrunk.filter(|it| it.result.calls != test.calls) {
            Some(shrunk) => TestResult { chain: test.chain.clone(), ..shrunk.result.clone() },
            None if test.is_blocked => TestResult { predicate: "".into(), ..test.clone() },
            None => test.clone(),
        };
        Finding { title: cause.title(&example), cause, index, example, shrunk }
    };
    causes(&job.results).into_iter().map(finding).collect()
}

impl Finding<'_> {
    /// How many tests fail because of it, and at which calls.
    pub fn extent(&self) -> String {
        let Cause { tests, operations } = &self.cause;
        let named =
            operations.iter().take(OPERATIONS_SHOWN).map(|(name, count)| match operations.len() {
                1 => name.clone(),
                _ => format!("{name} ({count})"),
            });
        let more =
            operations.len().checked_sub(OPERATIONS_SHOWN + 1).map(|it| format!("{} more", it + 1));
        format!("{}, at {}", counted(tests.len(), "test"), named.chain(more).join(", "))
    }

    /// The result of shrinking.
    pub fn shrinking(&self) -> Option<String> {
        let Shrunk { result, from, tries, ending, .. } = self.shrunk?;
        let (is_shorter, to) = (result.calls_made().len() < *from, result.calls_made().len());
        let from = counted(*from, "call");
        let tries = counted(*tries, "run");
        Some(match ending {
            ShrinkEnding::Finished if !is_shorter => {
                format!("no shorter than its {from}, in {tries} on the target")
            }
            ShrinkEnding::Finished => format!("from {from} to {to}, in {tries} on the target"),
            ShrinkEnding::CutShort => {
                format!("from {from} to {to} when the time ran out; see `--shrink-time`")
            }
            ShrinkEnding::NotRepeated => {
                "no: the same calls did not fail in this way again".to_owned()
            }
        })
    }

    fn heading(&self, number: usize) -> String {
        format!("{} {}\n", style(format!("FINDING {number}:")).red().bold(), inert(&self.title))
    }

    /// What follows the details of its example.
    fn sections(&self) -> String {
        let replay = self.shrunk.and_then(|it| it.replay.clone().or(it.unsaved.clone()));
        sectioned(&[
            ("replay", Vec::from_iter(replay)),
            ("shrunk", Vec::from_iter(self.shrinking())),
            ("spoils", Vec::from_iter((self.cause.tests.len() > 1).then(|| self.extent()))),
        ])
    }
}

/// The findings, and then the errors. With `is_verbose`, every test that has not passed follows.
pub(crate) fn text(job: &JobOutcome, names_boards: bool, is_verbose: bool) -> String {
    let test = |index: usize, shown: &TestResult| {
        let (result, trail) = (&job.results[index], &job.trails[index]);
        let flaky = trail.is_flaky.then(|| format!("{} ", style("FLAKY").red().bold()));
        let board = trail.board.filter(|_| names_boards);
        let board = board.map(|board| format!(" on {}", inert(&job.boards[board].name)));
        let details = (result.verdict != Verdict::Pass).then(|| details(shown, job.rerun(trail)));
        let attempts = sectioned(&[("attempts", attempt_lines(job, trail))]);
        let [flaky, board, details] = [flaky, board, details].map(Option::unwrap_or_default);
        format!("{flaky}{}{board}\n{details}{attempts}", headline(result))
    };
    let finding = |(it, number): (&Finding, usize)| {
        format!("{}{}{}\n", it.heading(number), test(it.index, &it.example), it.sections())
    };
    let all = findings(job);
    let mut text = all.iter().zip(1..=SHOWN).map(finding).join("");
    if let more @ 1.. = all.len().saturating_sub(SHOWN) {
        let more = counted(more, "further finding");
        text += &format!("… and {more}, which `--json` and `--html` show\n\n");
    }
    let is_shown = |(result, trail): (&TestResult, &Trail)| match result.verdict {
        _ if trail.board.is_none() => false,
        Verdict::Error => true,
        verdict => trail.follows_an_error(result) || (is_verbose && verdict != Verdict::Pass),
    };
    let others = job.tests().positions(is_shown).collect_vec();
    let limit = if is_verbose { usize::MAX } else { TESTS_SHOWN };
    text.extend(others.iter().take(limit).map(|&it| test(it, &job.results[it]) + "\n"));
    if let more @ 1.. = others.len().saturating_sub(limit) {
        text += &format!("… and {more} more, which `--verbose`, `--json` and `--junit` show\n\n");
    }
    text
}

pub(crate) fn json(job: &JobOutcome) -> Value {
    let finding = |Finding { title, cause, index, shrunk, .. }: Finding| {
        json!({
            "title": title,
            "example": job.results[index].id,
            "tests": cause.tests.iter().map(|&test| &job.results[test].id).collect_vec(),
            "operations": cause.operations.iter().map(|it| &it.0).collect_vec(),
            "shrunk": shrunk,
        })
    };
    findings(job).into_iter().map(finding).collect()
}
