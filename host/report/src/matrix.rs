//! From each requirement to its classes, their tests and their verdicts.

use std::collections::HashMap;

use hil_export::csv_cell;
use hil_generate::Status;
use hil_runner::{TestResult, Verdict};
use hil_store::{ClassEntry, JobResults, Requirement, Results};
use itertools::Itertools;

const COLUMNS: [&str; 10] = [
    "job",
    "requirement",
    "requirement_verdict",
    "place",
    "operation",
    "class",
    "kind",
    "status",
    "test",
    "verdict",
];
/// A test of the suite that the run did not select.
const NOT_RUN: &str = "not run";
/// A test that failed before its body.
const BLOCKED: &str = "blocked";
const NO_TEST: &str = "no test";

/// What one run says of one requirement.
pub(crate) struct Traced<'j> {
    pub requirement: &'j Requirement,
    pub rows: Vec<Row<'j>>,
    /// A control loop has broken its clause, in whichever test and step.
    is_broken: bool,
}

pub(crate) struct Row<'j> {
    pub class: &'j ClassEntry,
    pub test: Option<&'j str>,
    result: Option<&'j TestResult>,
}

pub(crate) fn trace(job: &JobResults) -> Vec<Traced<'_>> {
    let results: HashMap<&str, &TestResult> =
        job.run.results.iter().map(|it| (&*it.id, it)).collect();
    let traced = job.dossier.requirements.iter().map(|requirement| {
        let rows = requirement.links.iter().filter_map(|link| {
            let (class, test) = (job.dossier.classes.get(link.class)?, link.test.as_deref());
            Some(Row { class, test, result: test.and_then(|test| results.get(test).copied()) })
        });
        let is_broken = results.values().any(|it| it.broken_labels.contains(&requirement.name));
        Traced { requirement, rows: rows.collect(), is_broken }
    });
    traced.collect()
}

impl Row<'_> {
    pub fn outcome(&self) -> &'static str {
        match (self.test, self.result) {
            (None, _) => NO_TEST,
            (_, None) => NOT_RUN,
            (_, Some(result)) if result.is_blocked => BLOCKED,
            (_, Some(result)) => result.verdict.name(),
        }
    }
}

impl Traced<'_> {
    /// One row for each test.
    pub fn tests(&self) -> impl Iterator<Item = &Row<'_>> {
        self.rows.iter().filter(|row| row.test.is_some()).unique_by(|row| row.test)
    }

    /// It passes only if a test does, and nothing that bears on it has failed or is left open.
    pub fn verdict(&self) -> &'static str {
        let has = |outcome| self.rows.iter().any(|row| row.outcome() == outcome);
        let is_settled = |row: &Row| match row.test {
            Some(_) => {
                row.result.is_some_and(|it| matches!(it.verdict, Verdict::Pass | Verdict::Waived))
            }
            None => row.class.status != Status::Unknown,
        };
        match () {
            () if self.is_broken || has("fail") => "fail",
            () if has(BLOCKED) => BLOCKED,
            () if self.tests().next().is_none() => NO_TEST,
            () if !self.rows.iter().all(is_settled) => "open",
            () if has("pass") => "pass",
            () => "waived",
        }
    }

    pub fn places(&self) -> String {
        self.requirement.places.iter().map(|it| format!("{}:{}", it.file, it.line)).join(" ")
    }
}

/// A requirement that no class bears on has one row all the same.
pub fn csv(results: &Results) -> String {
    let mut text = header();
    for job in &results.jobs {
        for traced in trace(job) {
            let (places, verdict) = (traced.places(), traced.verdict());
            let about = [&*job.head.name, &traced.requirement.name, verdict, &places];
            let rows = traced.rows.iter().map(|row @ Row { class, test, .. }| {
                let (kind, status) = (class.kind.name(), class.status.name());
                [&*class.operation, &class.id, kind, status, test.unwrap_or(""), row.outcome()]
            });
            for row in rows.pad_using(1, |_| ["", "", "", "", "", NO_TEST]) {
                text += &line(about.into_iter().chain(row));
            }
        }
    }
    text
}

pub fn header() -> String {
    line(COLUMNS.into_iter())
}

fn line<'c>(cells: impl Iterator<Item = &'c str>) -> String {
    cells.map(|cell| csv_cell(&hil_link::escaped(cell))).join(",") + "\r\n"
}
