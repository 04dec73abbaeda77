//! What a call that runs no tests has found.

use serde_json::Value;

/// What a call has found, as the command of the same name gives it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Answer {
    /// For people.
    pub text: String,
    /// For programs. Fields are only ever added.
    pub json: Value,
    /// 0 if all is well. The manual lists the others.
    pub exit_status: u8,
}

impl Answer {
    pub(crate) fn new(text: String, json: Value) -> Answer {
        Answer { text, json, exit_status: 0 }
    }

    pub(crate) fn failing_if(self, fails: bool) -> Answer {
        Answer { exit_status: fails.into(), ..self }
    }
}
