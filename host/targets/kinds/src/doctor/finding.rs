//! What the doctor found, for people and for scripts.

use std::fmt;

use hil_link::{RigError, printable};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Worth knowing, but no target in `hil.toml` is held up by it.
    Note,
    /// A run on some target would fail.
    Problem,
}

/// Its texts are safe to show on a terminal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// "serial ports", "debug probes" or "target NAME".
    pub topic: String,
    pub status: Status,
    pub message: String,
    pub fix: Option<String>,
}

impl Finding {
    pub fn new(topic: &str, status: Status, message: &str, fix: Option<&str>) -> Self {
        let clean = |text: &str| {
            let lines: Vec<_> = text.lines().map(|line| printable(line.as_bytes())).collect();
            lines.join("\n")
        };
        Self { topic: clean(topic), status, message: clean(message), fix: fix.map(clean) }
    }

    /// Adds what was sent and received. Each line must be safe to show on a terminal.
    pub fn with_exchanges(self, lines: impl IntoIterator<Item = String>) -> Self {
        let message =
            lines.into_iter().fold(self.message, |message, line| message + "\n  " + &line);
        Self { message, ..self }
    }

    pub(crate) fn ok(topic: &str, message: &str) -> Self {
        Self::new(topic, Status::Ok, message, None)
    }

    pub(crate) fn problem(topic: &str, message: &str, fix: &str) -> Self {
        Self::new(topic, Status::Problem, message, Some(fix))
    }

    pub fn of_error(topic: &str, error: &RigError) -> Self {
        Self::new(topic, Status::Problem, &error.to_string(), error.help().as_deref())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    pub findings: Vec<Finding>,
}

impl Report {
    pub fn problems(&self) -> usize {
        self.findings.iter().filter(|finding| finding.status == Status::Problem).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut topics = Vec::new();
        for finding in &self.findings {
            if !topics.contains(&&finding.topic) {
                topics.push(&finding.topic);
            }
        }
        for topic in topics {
            writeln!(f, "{topic}")?;
            for finding in self.findings.iter().filter(|finding| finding.topic == *topic) {
                let status = match finding.status {
                    Status::Ok => "ok",
                    Status::Note => "note",
                    Status::Problem => "PROBLEM",
                };
                writeln!(f, "  {status:<8} {}", finding.message.replace('\n', "\n           "))?;
                if let Some(fix) = &finding.fix {
                    writeln!(f, "           fix: {fix}")?;
                }
            }
        }
        match self.problems() {
            0 => writeln!(f, "no problems"),
            1 => writeln!(f, "1 problem"),
            count => writeln!(f, "{count} problems"),
        }
    }
}
