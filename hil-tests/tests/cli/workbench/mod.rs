//! The workbench: its server by plain requests, and its page in a real browser.

mod browser;
mod guards;
mod pictures;
mod safety;
mod saving;
mod views;

use hil_tests::workbench::Workbench;
use serde_json::{Value, json};

/// Carries out a line in the animator, and returns the view after it.
fn execute(workbench: &Workbench, line: &str) -> Value {
    workbench.post("animation", json!({ "execute": line }))
}

/// The entry of this name in a list of them.
#[track_caller]
fn named<'v>(list: &'v Value, name: &str) -> &'v Value {
    list.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

/// The value of one field in each entry of a list.
fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[field].clone()).collect()
}

fn is_there(answer: &Value) -> bool {
    !answer.is_null()
}
