//! The shipped command against real firmware, on emulated boards and real pseudo-terminals.

mod authoring;
mod bounds;
mod charts;
mod conforming;
mod crashes;
mod diff;
mod examples;
mod export;
mod faulty;
mod files;
mod firmware;
mod generating;
mod manual;
mod needs_shared;
mod nightly;
mod oracles;
mod prob;
mod repeats;
mod report;
mod restarts;
mod rig;
mod soak;
mod stale;
mod templates;
mod time;
mod triage;
mod verdicts;
mod windows;
mod workbench;
mod z;

use serde_json::Value;

const REFUSE: &str = "invalid = 'refuse'";

/// The tests in a run's JSON that have this verdict.
fn tests<'a>(run: &'a Value, verdict: &str) -> Vec<&'a Value> {
    run["tests"].as_array().unwrap().iter().filter(|test| test["verdict"] == verdict).collect()
}
