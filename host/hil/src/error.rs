//! Errors and warnings, with their places.

use std::fmt;

use hil_model::{Diagnostic, Rejected, Severity, Sources};
use hil_report::inert;
use hil_run::store::{Conclusion, Problem, StoreError};
use itertools::Itertools;

/// Why a call gave no answer. It prints as `FILE:LINE: CAUSE`, and then what to do.
///
/// A test that fails is no error, nor is a board that is lost: they are in the
/// [`Outcome`](crate::Outcome).
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) rejected: Rejected,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    /// The options, the model or the settings are wrong.
    Rejected,
    /// The host or a target failed before any test ran.
    Rig,
    Cancelled,
}

impl Error {
    /// An error of the caller's, such as one for [`Observer::present`](crate::Observer::present).
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Error {
        Diagnostic::error(message).help(help).into()
    }

    pub(crate) fn of(kind: ErrorKind, error: Diagnostic) -> Error {
        Error { kind, rejected: error.into() }
    }

    /// Whether a [`Cancel`](crate::Cancel) ended the call.
    pub fn is_cancelled(&self) -> bool {
        self.kind == ErrorKind::Cancelled
    }

    /// 2 if the options, the model or the settings are wrong, and otherwise 3.
    pub fn exit_status(&self) -> u8 {
        match self.kind {
            ErrorKind::Rejected => Conclusion::Rejected.exit_status(),
            ErrorKind::Rig | ErrorKind::Cancelled => Conclusion::NoVerdict.exit_status(),
        }
    }

    /// All the mistakes that were found.
    pub fn diagnostics(&self) -> Diagnostics<'_> {
        Diagnostics { all: &self.rejected.diagnostics, sources: &self.rejected.sources }
    }

    /// As `--json` prints it.
    pub fn json(&self) -> serde_json::Value {
        hil_report::json::rejection(&self.rejected)
    }

    pub(crate) fn problem(&self) -> Problem {
        Problem::from(&self.rejected)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics().fmt(f)
    }
}

/// As it is displayed, since this is what `unwrap` and a test that returns it print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<Rejected> for Error {
    fn from(rejected: Rejected) -> Error {
        Error { kind: ErrorKind::Rejected, rejected }
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(error: Diagnostic) -> Error {
        Rejected::from(error).into()
    }
}

#[doc(hidden)]
impl From<StoreError> for Error {
    fn from(error: StoreError) -> Error {
        Rejected::from(error).into()
    }
}

/// Errors, or else warnings. Each is displayed with its place, and what to do about it.
#[derive(Clone, Copy)]
pub struct Diagnostics<'a> {
    pub(crate) all: &'a [Diagnostic],
    pub(crate) sources: &'a Sources,
}

impl Diagnostics<'_> {
    /// With the source lines that they point at, as the command shows them.
    pub fn render(&self, is_coloured: bool) -> String {
        hil_report::diagnostics::text(self.all, self.sources, is_coloured)
    }
}

impl fmt::Display for Diagnostics<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |it: &Diagnostic| {
            let place = it.labels.first().map(|it| format!("{}: ", self.sources.place(it.span)));
            let severity = if it.severity == Severity::Warning { "warning: " } else { "" };
            let help = it.help.iter().map(|help| format!("\n  help: {help}")).format("");
            format!("{}{severity}{}{help}", place.unwrap_or_default(), it.message)
        };
        let gravest = self.all.iter().max_set_by_key(|it| it.severity);
        f.write_str(&inert(&gravest.into_iter().map(line).join("\n")))
    }
}

impl fmt::Debug for Diagnostics<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
