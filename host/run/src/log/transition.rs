//! A question about one call in one state, and its answers.

use hil_model::{EvalError, Outcome, Span, State, Value};

use crate::log::row::Call;

/// The arguments of a call, and one outcome of it.
#[derive(Clone)]
pub struct Transition {
    pub arguments: Vec<Value>,
    pub outcome: Outcome,
    pub validity: Validity,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Validity {
    Valid,
    /// It changes nothing, because of the condition at this place.
    Refused(Span),
    /// The precondition is false, and a policy or an oracle allows the outcome.
    Excused,
}

/// Why a call has no outcome.
#[derive(Clone)]
pub enum Obstacle {
    /// The precondition at this place is false, and the text says what follows from that.
    Precondition(Span, String),
    IllDefined(EvalError),
}

#[derive(Default)]
pub struct Transitions {
    pub all: Vec<Transition>,
    pub obstacle: Option<Obstacle>,
    pub misses_valid: bool,
    pub misses_invalid: bool,
}

/// A call to try, and the row that it is to explain.
#[derive(Clone, Copy)]
pub struct Question<'q> {
    pub state: &'q State,
    pub call: &'q Call,
    pub shown: &'q [Option<Value>],
    /// The log says that the call was made. Any other is taken to be valid.
    pub is_logged: bool,
}
