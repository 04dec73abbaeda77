//! What `--json` prints. Fields are only ever added.

mod outcome;

use hil_model::{Diagnostic, Model};
use hil_suite::{Status, Suite};
use serde_json::{Map, Value, json};

pub use self::outcome::{Report, rig, run, run_head};

pub(crate) const FORMAT: u32 = 1;

pub fn check(model: &Model, warnings: &[Diagnostic]) -> Value {
    json!({
        "format": FORMAT,
        "model": &*model.name,
        "operations": model.operations.len(),
        "variables": model.variables.len(),
        "constants": model.constants.len(),
        "invariant_conjuncts": model.invariant.len(),
        "diagnostics": crate::diagnostics::json(warnings, &model.sources),
    })
}

pub fn rejection(rejected: &hil_model::Rejected) -> Value {
    let first = rejected.diagnostics.iter().find(|diagnostic| diagnostic.is_error());
    json!({
        "format": FORMAT,
        "error": first.map(|error| &error.message),
        "diagnostics": crate::diagnostics::json(&rejected.diagnostics, &rejected.sources),
    })
}

pub fn suite(suite: &Suite) -> Value {
    let classes: Map<String, Value> = Status::ALL
        .iter()
        .map(|&status| (status.name().to_owned(), suite.count(status).into()))
        .collect();
    json!({
        "format": FORMAT,
        "tests": suite.tests.len(),
        "steps": suite.steps(),
        "distinct_steps": suite.distinct_steps(),
        "classes": classes,
        "left_out": suite.omissions,
        "guarantee": suite.guarantee,
        "model_faults": suite.faults.len(),
    })
}
