//! From each requirement to its classes, their tests and their verdicts.

use std::collections::HashMap;
use std::io::{self, Write};

use hil_run::runner::{ModelFault, TestResult, Verdict};
use hil_run::store::{ClassEntry, JobOutcome, Outcome, Requirement};
use hil_suite::{Kind, Status};
use itertools::Itertools;

use crate::export::csv_cell;
use crate::reasons::{fault_trace, headline, scope};

const COLUMNS: [&str; 11] = [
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
    "run_verdict",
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
    /// How the model itself breaks it.
    pub faults: Vec<&'j ModelFault>,
    /// A control loop has broken its clause, in whichever test and step.
    is_broken: bool,
    /// An operation that bears on it has no valid call, or the suite is no more than saved steps.
    has_untested_operation: bool,
}

pub(crate) struct Row<'j> {
    pub class: &'j ClassEntry,
    pub test: Option<&'j str>,
    result: Option<&'j TestResult>,
}

pub(crate) fn trace(job: &JobOutcome) -> Vec<Traced<'_>> {
    let results: HashMap<&str, &TestResult> = job.results.iter().map(|it| (&*it.id, it)).collect();
    let traced = job.snapshot.requirements.iter().map(|requirement| {
        let rows = requirement.links.iter().filter_map(|link| {
            let (class, test) = (job.snapshot.classes.get(link.class)?, link.test.as_deref());
            Some(Row { class, test, result: test.and_then(|test| results.get(test).copied()) })
        });
        let rows = rows.collect_vec();
        let is_untested = |row: &Row| job.head.untested_operations.contains(&row.class.operation);
        let faults =
            job.head.model_faults.iter().filter(|it| it.requirements.contains(&requirement.name));
        Traced {
            requirement,
            is_broken: results.values().any(|it| it.broken_labels.contains(&requirement.name)),
            has_untested_operation: job.head.is_saved_steps || rows.iter().any(is_untested),
            rows,
            faults: faults.collect(),
        }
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
            () if has("fail") || self.is_broken || !self.faults.is_empty() => "fail",
            () if has(BLOCKED) => BLOCKED,
            () if self.tests().next().is_none() => NO_TEST,
            () if self.has_untested_operation || !self.rows.iter().all(is_settled) => "open",
            () if has("pass") => "pass",
            () => "waived",
        }
    }

    pub fn places(&self) -> String {
        self.requirement.places.iter().map(|it| format!("{}:{}", it.file, it.line)).join(" ")
    }
}

/// A requirement that no class bears on has one row all the same.
pub fn write(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    write_line(COLUMNS.into_iter(), out)?;
    let of_run = headline(outcome.conclusion(), scope(outcome, &outcome.jobs));
    for job in &outcome.jobs {
        for traced in trace(job) {
            let (places, verdict) = (traced.places(), traced.verdict());
            let about = [&*job.head.name, &traced.requirement.name, verdict, &places];
            let traces = traced.faults.iter().map(|fault| fault_trace(fault)).collect_vec();
            let faults = traces
                .iter()
                .map(|trace| ["", "", Kind::BrokenInvariant.name(), "", trace, "fail"]);
            let rows = traced.rows.iter().map(|row @ Row { class, test, .. }| {
                let (kind, status) = (class.kind.name(), class.status.name());
                [&*class.operation, &class.id, kind, status, test.unwrap_or(""), row.outcome()]
            });
            for row in faults.chain(rows).pad_using(1, |_| ["", "", "", "", "", NO_TEST]) {
                write_line(about.into_iter().chain(row).chain([&*of_run]), out)?;
            }
        }
    }
    Ok(())
}

fn write_line<'c>(cells: impl Iterator<Item = &'c str>, out: &mut impl Write) -> io::Result<()> {
    write!(out, "{}\r\n", cells.map(|cell| csv_cell(&hil_link::escaped(cell))).format(","))
}
