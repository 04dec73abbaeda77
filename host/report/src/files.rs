//! The files that an outcome can be written as.

use std::io::{self, Write};

use hil_run::store::{JobHistory, Outcome};

use crate::{html, junit, matrix};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Junit,
    Html,
    Matrix,
}

impl Format {
    /// Only the HTML page asks for the `histories` of the jobs.
    pub fn write(
        self,
        outcome: &Outcome,
        histories: impl FnOnce() -> Vec<JobHistory>,
        out: &mut impl Write,
    ) -> io::Result<()> {
        match self {
            Format::Junit => junit::write(outcome, out),
            Format::Html => html::write(outcome, &histories(), out),
            Format::Matrix => matrix::write(outcome, out),
        }
    }

    /// Whether a file that starts like this is a report of ours.
    pub fn is_start_of_report(self, start: &str) -> bool {
        start.contains(match self {
            Format::Junit => "<testsuites name=\"hil\"",
            Format::Html => "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src",
            Format::Matrix => "job,requirement,requirement_verdict,",
        })
    }
}
