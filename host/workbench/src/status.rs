//! What every page is told whenever it changes. It is small: the views fetch the rest.

use std::collections::VecDeque;

use hil::{Cancel, Event};
use serde::Serialize;
use serde_json::Value;

const MAX_LOG_LINES: usize = 300;
const MAX_LOG_CHARS: usize = 500;

#[derive(Default, Serialize)]
pub struct Status {
    /// Grows with every change.
    pub version: u64,
    pub revisions: Revisions,
    /// The suite of the settings as they are saved.
    pub saved: Generation,
    /// The suite with the unsaved edits, if there are any.
    pub draft: Option<Generation>,
    /// The name of the one that is picked.
    pub target: Option<String>,
    /// A person has armed it for invalid calls.
    pub is_armed: bool,
    pub usage: Option<Usage>,
    /// How the last usage ended.
    pub notice: Option<Notice>,
    /// The command line for the last thing that was done.
    pub command: String,
    /// Progress, and what the target has printed.
    pub log: VecDeque<String>,
    /// How many pages follow this.
    #[serde(skip)]
    pub pages: usize,
    #[serde(skip)]
    pub is_ending: bool,
}

/// Each grows when the thing of its name must be fetched again.
#[derive(Default, Serialize)]
pub struct Revisions {
    pub source: u64,
    pub edits: u64,
    pub tests: u64,
    pub oracles: u64,
    pub animator: u64,
    pub animation: u64,
    pub runs: u64,
}

#[derive(Default, Serialize)]
pub struct Generation {
    pub stage: Stage,
    pub progress: Option<String>,
    pub error: Option<Value>,
    /// Of the last suite that was made, which is stale unless the stage is `Done`.
    pub cost: Option<Value>,
    #[serde(skip)]
    pub cancel: Cancel,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    #[default]
    Busy,
    Done,
    Cancelled,
    Failed,
}

/// What a target is being used for.
#[derive(Serialize)]
pub struct Usage {
    pub purpose: Purpose,
    pub target: String,
    /// It is physical, and may be given invalid calls, whatever has been changed since.
    pub is_armed: bool,
    pub is_stopping: bool,
    pub done: usize,
    pub total: usize,
    pub failed: usize,
    #[serde(skip)]
    pub cancel: Cancel,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Animation,
    /// One invalid call, for an oracle.
    Observation,
    /// A suite, or a replay. It goes on without a page.
    Run,
}

#[derive(Clone, Serialize)]
pub struct Notice {
    pub purpose: Purpose,
    pub text: String,
    /// As the command would have it.
    pub exit_status: u8,
    /// The number of the run.
    pub run: Option<i64>,
}

impl Generation {
    pub fn follow(&mut self, event: Event) {
        if let Event::Working { task, done, total } = event {
            let count = total.map(|total| format!(", {done} of {total}"));
            self.progress = Some(format!("{task}{}", count.unwrap_or_default()));
        }
    }
}

impl Status {
    pub fn log(&mut self, text: &str) {
        let line =
            |line: &str| hil_report::inert(&String::from_iter(line.chars().take(MAX_LOG_CHARS)));
        self.log.extend(text.lines().map(line));
        self.log.drain(..self.log.len().saturating_sub(MAX_LOG_LINES));
    }
}
