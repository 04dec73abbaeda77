//! The report as one HTML file, which needs nothing else and loads nothing.
//!
//! The modules here only arrange facts. The templates escape every one of them.

mod diagram;
mod findings;
mod log;
mod model;
pub mod parts;

use std::io::{self, Write};

use hil_run::runner::Verdict;
use hil_run::store::{JobHistory, JobOutcome, Outcome};
use itertools::Itertools;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Error, UndefinedBehavior, Value, context};

use crate::matrix::{self, Row, Traced};
use crate::reasons::{self, closing_lines, headline, scope};
use crate::rig::text::{board_notes, kind};
use crate::rig::{date, history};

const TEMPLATES: &[(&str, &str)] = &[
    ("page.html", include_str!("../../templates/page.html")),
    ("job.html", include_str!("../../templates/job.html")),
    ("finding.html", include_str!("../../templates/finding.html")),
    ("findings.html", include_str!("../../templates/findings.html")),
    ("diagram.html", include_str!("../../templates/diagram.html")),
    ("requirements.html", include_str!("../../templates/requirements.html")),
    ("tag.html", include_str!("../../templates/tag.html")),
    ("log.html", include_str!("../../templates/log.html")),
    ("model.html", include_str!("../../templates/model.html")),
    ("style.css", parts::STYLE),
    ("tests.js", include_str!("../../templates/tests.js")),
];
/// How many nights the trends show.
pub const NIGHTS: usize = 14;
/// The most rows for one requirement, and the most tests named for one kind of change.
const MAX_ROWS: usize = 500;
const MAX_NAMED: usize = 5;

/// `histories` are those of the store that the outcome comes from.
pub fn write(outcome: &Outcome, histories: &[JobHistory], out: &mut impl Write) -> io::Result<()> {
    let run = |run: &hil_run::store::RunHead| {
        context! {
            id => run.id, host => &*run.host, tool => &*run.tool, started => date(run.started),
            seconds => format!("{:.1}", run.duration.as_secs_f64()), label => run.label.clone(),
            shard => run.shard.to_string(), cause => run.ending.cause().filter(|_| !outcome.jobs.is_empty()),
        }
    };
    let job = |job: &JobOutcome| {
        self::job(job, outcome, histories.iter().find(|it| it.name == job.head.name))
    };
    let context = context! {
        verdict => outcome.conclusion().headline(),
        headline => headline(outcome.conclusion(), scope(outcome, &outcome.jobs)),
        subject => outcome.jobs.iter().map(|job| &job.head.name).join(", "),
        counts => counts(|verdict| outcome.count(verdict)),
        is_strict => outcome.is_strict,
        closing => paragraphs(&closing_lines(outcome)).collect_vec(),
        runs => outcome.runs.iter().map(run).collect_vec(),
        jobs => outcome.jobs.iter().map(job).collect_vec(),
    };
    render_to("page.html", context, out).map_err(|error| {
        let cause = std::error::Error::source(&error).and_then(|it| it.downcast_ref::<io::Error>());
        let cause =
            cause.unwrap_or_else(|| panic!("the built-in templates fit their facts: {error:#}"));
        io::Error::new(cause.kind(), cause.to_string())
    })
}

/// The check of a log.
pub fn log(report: &crate::log::Report) -> String {
    render("log.html", log::facts(report))
}

fn render(template: &str, context: Value) -> String {
    let mut page = Vec::new();
    render_to(template, context, &mut page)
        .unwrap_or_else(|error| panic!("the built-in templates fit their facts: {error:#}"));
    String::from_utf8(page).expect("a template gives text")
}

fn render_to(template: &str, context: Value, out: &mut impl Write) -> Result<(), Error> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_formatter(|out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() && !text.bytes().all(|it| matches!(it, b' '..=b'~')) => {
            minijinja::escape_formatter(out, state, &crate::text::inert(text).into())
        }
        _ => minijinja::escape_formatter(out, state, value),
    });
    TEMPLATES.iter().try_for_each(|&(name, text)| environment.add_template(name, text))?;
    environment.get_template(template)?.render_captured_to(context, out).map(drop)
}

fn counts(count: impl Fn(Verdict) -> usize) -> Vec<Value> {
    let shown = crate::run::counts(count).into_iter();
    shown.map(|(verdict, count)| context! { verdict => verdict.name(), count }).collect()
}

fn job(job: &JobOutcome, outcome: &Outcome, history: Option<&JobHistory>) -> Value {
    let board = |board: &hil_run::store::Board| {
        let firmware = board.setup.as_ref().map(|setup| &setup.firmware);
        let image = firmware.and_then(|firmware| match firmware {
            hil_run::store::Firmware::Image { hash, .. } => Some(&**hash),
            _ => None,
        });
        context! {
            name => &*board.name, kind => kind(board), image,
            description => board.info.as_ref().map(|info| &*info.description),
            identity => board.info.as_ref().map(|info| &*info.identity),
            build => board.info.as_ref().map(|info| &*info.build_id),
        }
    };
    let flaky =
        (job.flaky() > 0).then(|| format!("{} flaky: they both failed and passed", job.flaky()));
    let notes = board_notes(job) + &reasons::lines(job);
    context! {
        name => &*job.head.name,
        head => Serde(&job.head),
        verdict => if job.is_elsewhere() { "IN OTHER SHARDS" } else { job.conclusion(outcome.is_strict).headline() },
        counts => counts(|verdict| job.count(verdict)),
        steps => job.steps(),
        notes => paragraphs(&notes).chain(flaky).collect_vec(),
        boards => job.boards.iter().map(board).collect_vec(),
        findings => findings::all(job),
        requirements => matrix::trace(job).iter().map(requirement).collect_vec(),
        model => model::describe(job),
        oracles => oracles(job),
        trends => history.map(|history| trends(history, outcome)),
        tests => tests(job),
    }
}

/// Lines for a terminal, each with the help that follows it.
fn paragraphs(lines: &str) -> impl Iterator<Item = String> {
    lines.replace("\n  help: ", "; ").lines().map(str::to_owned).collect_vec().into_iter()
}

fn requirement(traced: &Traced) -> Value {
    let row = |row @ Row { class, test, .. }: &Row| {
        context! { class => &*class.id, kind => class.kind.name(), status => class.status.name(), test => *test, verdict => row.outcome() }
    };
    let gravest_first =
        traced.rows.iter().sorted_by_key(|row| (row.outcome() != "fail", row.test.is_none()));
    context! {
        name => &*traced.requirement.name,
        places => Serde(&traced.requirement.places),
        verdict => traced.verdict(),
        faults => traced.faults.iter().map(|it| reasons::model_fault(it)).collect_vec(),
        classes => traced.rows.iter().map(|row| &row.class.id).unique().count(),
        tests => traced.tests().count(),
        passed => traced.tests().filter(|row| row.outcome() == "pass").count(),
        rows => gravest_first.take(MAX_ROWS).map(row).collect_vec(),
        more => traced.rows.len().saturating_sub(MAX_ROWS),
    }
}

/// Each with the number of tests that it has judged or held back.
fn oracles(job: &JobOutcome) -> Vec<Value> {
    let uses = job.results.iter().flat_map(|it| &it.oracles).map(|it| &it.place).counts();
    let entry = |oracle: &hil_run::store::OracleEntry| {
        context! { entry => Serde(oracle), tests => uses.get(&oracle.ruling.place).copied().unwrap_or(0) }
    };
    job.snapshot.oracles.iter().map(entry).collect()
}

/// Oldest first. What has changed is told only where this run is the latest.
fn trends(history: &JobHistory, outcome: &Outcome) -> Value {
    let is_own = |night: &hil_run::store::JobRun| {
        outcome.runs.iter().any(|it| (it.id, it.started) == (night.run.id, night.run.started))
    };
    let most =
        history.nights.iter().map(|night| night.passed + night.failed).max().unwrap_or(0).max(1);
    let night = |night: &hil_run::store::JobRun| {
        context! {
            id => night.run.id, started => date(night.run.started), builds => night.builds.join(" "),
            passed => night.passed, failed => night.failed, flaky => night.flaky, is_own => is_own(night),
            passed_share => 100 * night.passed / most, failed_share => (100 * night.failed).div_ceil(most),
            is_finished => night.run.ending == hil_run::store::Ending::Finished,
        }
    };
    context! {
        nights => history.nights.iter().rev().map(night).collect_vec(),
        changes => history.nights.first().filter(|it| is_own(it)).map(|_| history::changes(history, MAX_NAMED)),
    }
}

fn test_rows(job: &JobOutcome) -> Vec<[String; 6]> {
    let row = |(result, trail): (&hil_run::runner::TestResult, &hil_run::store::Trail)| {
        let kind = if result.injected.is_some() { "injected" } else { result.kind.name() };
        let board = trail.board.map_or("", |board| &job.boards[board].name);
        let (call, message) = (result.calls.last(), result.message.as_ref());
        let [call, message] = [call, message].map(|text| text.map_or("", String::as_str));
        [result.verdict.name(), &result.id, kind, call, board, message].map(crate::text::inert)
    };
    let gravest_first = job
        .tests()
        .sorted_by_key(|(it, _)| (it.verdict != Verdict::Fail, it.verdict == Verdict::Pass));
    gravest_first.map(row).collect()
}

/// As JSON, for the page's script to show a few at a time: a browser cannot lay out 100,000 rows.
fn tests(job: &JobOutcome) -> Value {
    let json = serde_json::to_string(&test_rows(job)).expect("it is lists of text");
    // Only a `<` can end a script's element, and JSON has one only inside a string.
    Value::from_safe_string(json.replace('<', "\\u003c"))
}
