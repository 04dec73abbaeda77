//! The typed model that every notation lowers to, and the evaluator that defines its meaning.
//!
//! A reader builds a [`Model`]. Fixing its constants gives an [`Instance`], whose [`Evaluator`]
//! says what each operation may do in each [`State`]. Nothing here does I/O.

mod action;
mod binder;
mod bounds;
mod carrying;
mod dependencies;
mod diagnostic;
mod domain;
mod eval;
mod expr;
mod fingerprint;
mod inference;
mod instance;
mod integer;
mod layout;
mod model;
mod notation;
mod operator;
mod points;
mod print;
mod repeat;
mod runs;
mod simplify;
mod source;
mod state;
mod step;
mod types;
mod value;
pub mod watch;
pub mod words;

pub use action::{Action, ActionKind};
pub use binder::{Binder, Bound, Origin, Stage};
pub use bounds::Bounds;
pub use dependencies::{Access, Dependencies};
pub use diagnostic::{Diagnostic, Label, Rejected, Severity, did_you_mean};
pub use domain::{Domain, Range, SetDomain, Shape};
pub use eval::{Effect, EvalError, EvalResult, Evaluator, Found, Outcome, Problem, Writes};
pub use expr::{Expr, ExprKind};
pub use fingerprint::digest;
pub use inference::Domains;
pub use instance::{Constant, Instance};
pub use integer::Integer;
pub use layout::Layout;
pub use model::{
    Abstraction, GivenSet, Model, Operation, Role, SetId, Sizing, Symbol, SymbolId, TraceStep,
};
pub use notation::{Excerpts, SymbolDomains};
pub use operator::{Arrow, BinaryOp, Builtin, Comparison, Quantifier, UnaryOp, precedence};
pub use points::{Passage, Point, Points, Start, Timeout, Tour};
pub use print::Printer;
pub use repeat::{MAX_REPEAT, SHORTEST_RUN, Stretch};
pub use runs::{Runs, split_count};
pub use simplify::Simplifier;
pub use source::{FileId, Place, SourceFile, Sources, Span};
pub use state::{State, Variables};
pub use step::{Hints, Stepper, initial_states_with, outcomes_with};
pub use types::Type;
pub use value::{Name, Set, Value};
