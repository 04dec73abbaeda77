//! The parts of the HTML report one by one, for a page that lays them out itself.
//!
//! The fields that end in `_html` are markup, in which every fact is escaped. All others are text.

use hil_run::runner::{Signal, Verdict};
use hil_run::store::{JobOutcome, Outcome, Reason};
use itertools::Itertools;
use minijinja::context;
use serde_json::{Value, json};

use super::{diagram, findings, paragraphs, render, requirement, test_rows};
use crate::matrix;
use crate::reasons::{self, closing_lines, headline, scope};
use crate::rig::text::{board_notes, kind};

/// What the markup needs.
pub const STYLE: &str = include_str!("../../templates/style.css");

/// The conclusion, and the same with what it is about.
pub fn verdict(outcome: &Outcome) -> Value {
    json!({
        "verdict": outcome.conclusion().headline(),
        "headline": headline(outcome.conclusion(), scope(outcome, &outcome.jobs)),
    })
}

/// With a further line for each target that is not known to be in its safe state.
pub fn headline_and_hazards(outcome: &Outcome) -> String {
    let hazards = outcome.all_reasons().filter(|it| matches!(it, Reason::NotSafe { .. }));
    let first = headline(outcome.conclusion(), scope(outcome, &outcome.jobs));
    [first].into_iter().chain(hazards.map(|it| reasons::explain(it).message)).join("\n")
}

pub fn all(outcome: &Outcome) -> Value {
    let counts = crate::run::counts(|verdict| outcome.count(verdict));
    let mut all = verdict(outcome);
    all["run"] = crate::json::run_head(&outcome.runs[0]);
    all["counts"] = counts.into_iter().map(|(it, count)| json!([it.name(), count])).collect();
    all["closing"] = paragraphs(&closing_lines(outcome)).collect();
    all["jobs"] = outcome.jobs.iter().map(|it| job(it, outcome)).collect();
    all
}

fn job(job: &JobOutcome, outcome: &Outcome) -> Value {
    let board = |it: &hil_run::store::Board| {
        let problem = it.set_aside.as_ref();
        json!({ "name": it.name, "kind": kind(it), "build": it.build(), "problem": problem })
    };
    let requirements = matrix::trace(job).iter().map(requirement).collect_vec();
    let facts = context! { job => context! { findings => findings::all(job), requirements } };
    json!({
        "name": job.head.name,
        "model": job.head.model,
        "verdict": job.conclusion(outcome.is_strict).headline(),
        "steps": job.steps(),
        "flaky": job.flaky(),
        "guarantee": reasons::guarantee(job).map(|it| it.statement),
        "notes": paragraphs(&(board_notes(job) + &reasons::lines(job))).collect_vec(),
        "boards": job.boards.iter().map(board).collect_vec(),
        "findings_html": render("findings.html", facts.clone()),
        "requirements_html": render("requirements.html", facts),
        "tests": test_rows(job),
    })
}

/// What a run says of the lines of its model. A file is known by the digest of its text.
pub fn evidence(job: &JobOutcome) -> Value {
    let points = || job.coverage.iter().flat_map(|it| &it.points);
    let failures = job.results.iter().filter(|it| it.verdict == Verdict::Fail);
    let blamed = failures
        .flat_map(|it| it.differences.iter().flat_map(|it| &it.assigned_at).chain(&it.model_line));
    let blamed = blamed.map(|it| (&it.file, it.line)).unique().collect_vec();
    let file = |file: &hil_run::store::SourceText| {
        let point = |it: &hil_run::runner::Point| {
            let miss = (it.hits == 0).then(|| super::model::miss(it));
            json!({ "line": it.line, "span": it.span, "miss": miss })
        };
        json!({
            "digest": hil_model::digest(&file.text),
            "points": points().filter(|it| it.file == file.path).map(point).collect_vec(),
            "blamed": blamed.iter().filter(|it| *it.0 == file.path).map(|it| it.1).collect_vec(),
        })
    };
    let ratios = job.coverage.iter().flat_map(|it| it.ratios());
    let traced = matrix::trace(job);
    json!({
        "files": job.snapshot.files.iter().map(file).collect_vec(),
        "ratios": ratios.map(|(name, it)| json!([name, it.covered, it.total])).collect_vec(),
        "requirements": traced.iter().map(|it| json!([it.requirement.name, it.verdict()])).collect_vec(),
    })
}

/// A timing diagram, whose first column is the state after the step `first`.
pub fn signals_html(first: usize, signals: &[Signal], width: usize) -> Option<String> {
    let label = |moment: usize| match first + moment {
        0 => "reset".to_owned(),
        step => step.to_string(),
    };
    let labels = (0..signals.first()?.values.len()).map(label).collect_vec();
    let diagram = diagram::draw_within(
        width,
        signals,
        &[],
        "after step",
        &labels,
        labels.len().checked_sub(1)?,
    )?;
    Some(render("diagram.html", context! { diagram }))
}
