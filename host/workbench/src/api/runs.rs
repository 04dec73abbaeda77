//! The requests of the view Runs, and what the view Model shows of the last run.

use std::sync::Arc;

use hil::{Error, Outcome, Trace};
use hil_report::Format;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::handler::{Nothing, Routes, change, read};
use crate::running;
use crate::shared::{Action, Shared};
use crate::status::Stage;

pub fn routes() -> Routes {
    Routes::new()
        .route(
            "/runs",
            read(|it, Nothing {}| it.project().stored_runs()).merge(change(running::run)),
        )
        .route("/run", read(parts))
        .route("/run/verdict", read(|it, Run { number }| Ok(outcome(it, number)?.verdict())))
        .route("/run/report", read(report))
        .route("/finding/replay", change(|it, which| running::replay(it, finding(it, which)?.1)))
        .route("/finding/animate", change(animate))
        .route("/evidence", read(evidence))
}

#[derive(Deserialize)]
struct Run {
    number: i64,
}

fn outcome(shared: &Shared, number: i64) -> Result<Arc<Outcome>, Error> {
    let unstored = shared.held().unstored.clone().filter(|_| number == 0);
    unstored.map_or_else(|| shared.project().stored_run(number).map(Arc::new), Ok)
}

/// What has changed since the run. It is not known while there is no current suite.
fn changes(shared: &Shared, run: &Outcome) -> Value {
    let suite =
        shared.held().saved.clone().filter(|_| shared.status.borrow().saved.stage == Stage::Done);
    json!(suite.and_then(|suite| shared.project().changes_after(run, &suite).ok()))
}

fn parts(shared: &Arc<Shared>, Run { number }: Run) -> Result<Value, Error> {
    let run = outcome(shared, number)?;
    let mut parts = run.parts();
    parts["changes"] = changes(shared, &run);
    Ok(parts)
}

fn evidence(shared: &Arc<Shared>, _: Nothing) -> Result<Value, Error> {
    let machine = shared.source().name.clone().unwrap_or_default();
    let Some(run) = shared.project().latest_run(&machine)? else { return Ok(Value::Null) };
    let mut evidence = run.evidence(&machine).unwrap_or_default();
    evidence["number"] = run.number().into();
    evidence["verdict"] = run.verdict();
    evidence["changes"] = changes(shared, &run);
    Ok(evidence)
}

#[derive(Deserialize)]
struct Report {
    number: i64,
    format: Extension,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Extension {
    Html,
    Xml,
    Csv,
}

fn report(shared: &Arc<Shared>, Report { number, format }: Report) -> Result<String, Error> {
    let format = match format {
        Extension::Html => Format::Html,
        Extension::Xml => Format::Junit,
        Extension::Csv => Format::Matrix,
    };
    Ok(shared.project().report_text(&*outcome(shared, number)?, format))
}

#[derive(Deserialize)]
struct Finding {
    number: i64,
    job: usize,
    finding: usize,
}

fn finding(shared: &Shared, which: Finding) -> Result<(Vec<String>, Trace), Error> {
    let found = outcome(shared, which.number)?.finding(which.job, which.finding);
    found.ok_or_else(|| Error::new("the run has no such finding", "pick one that is listed"))
}

fn animate(shared: &Arc<Shared>, which: Finding) -> Result<(), Error> {
    let _ = shared.request(Action::Load(finding(shared, which)?.0)).recv();
    Ok(())
}
