//! Steps through a model by hand, and drives a controller in step with it.
//!
//! A [`Session`] takes commands as text and answers in text. It knows no terminal and no files.

mod board;
mod command;
mod complete;
mod enabled;
mod outcomes;
mod path;
mod save;
mod session;
mod show;
mod suggest;
mod view;

use hil_model::Diagnostic;

pub use self::command::split;
pub use self::complete::Vocabulary;
pub use self::session::Session;

/// The answer to one command.
#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    /// A fault of the model that the command came upon, though it was carried out.
    pub fault: Option<Diagnostic>,
    pub request: Option<Request>,
}

/// What only the caller can do.
#[derive(Debug, PartialEq, Eq)]
pub enum Request {
    /// Write [`Session::suite`] to this file.
    Save(String),
    Quit,
}

/// Why a command was not carried out.
#[derive(Debug)]
pub struct Failure {
    pub blame: Blame,
    /// It points into [`Session::sources`].
    pub diagnostic: Diagnostic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// It cannot be understood.
    Command,
    /// The model does not allow it, or says otherwise.
    Model,
    Controller,
    Rig,
}

impl Blame {
    fn because(self, diagnostic: Diagnostic) -> Failure {
        Failure { blame: self, diagnostic }
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Blame::Command.because(diagnostic)
    }
}

impl From<hil_model::EvalError> for Failure {
    fn from(error: hil_model::EvalError) -> Failure {
        Blame::Model.because(error.diagnostic())
    }
}

impl From<hil_link::RigError> for Failure {
    fn from(cause: hil_link::RigError) -> Failure {
        Blame::Rig
            .because(Diagnostic { help: cause.help(), ..Diagnostic::error(cause.to_string()) })
    }
}

/// The index of an operation, and its arguments.
type Call = (usize, Vec<hil_model::Value>);
