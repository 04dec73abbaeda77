//! Something that went wrong outside the tests, as it is stored.

use hil_link::RigError;
use hil_model::{Diagnostic, Rejected};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

impl From<&RigError> for Problem {
    fn from(cause: &RigError) -> Problem {
        Problem { message: cause.to_string(), help: cause.help() }
    }
}

impl From<Diagnostic> for Problem {
    fn from(Diagnostic { message, help, .. }: Diagnostic) -> Problem {
        Problem { message, help }
    }
}

/// Its first error, with the place.
impl From<&Rejected> for Problem {
    fn from(Rejected { diagnostics, sources }: &Rejected) -> Problem {
        let error = diagnostics.iter().find(|it| it.is_error()).expect("a rejection has an error");
        let place = error.labels.first().map(|label| format!("{}: ", sources.place(label.span)));
        Problem { message: place.unwrap_or_default() + &error.message, help: error.help.clone() }
    }
}

impl From<Problem> for Diagnostic {
    fn from(Problem { message, help }: Problem) -> Diagnostic {
        Diagnostic { help, ..Diagnostic::error(message) }
    }
}
