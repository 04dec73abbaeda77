//! Reads classical B machines into a [`Model`].
//!
//! [`parse`] turns a machine and the files that it needs into syntax trees: `lexer`, then
//! `definitions`, then `parser`. [`Project::lower`] checks names and types, and flattens
//! inclusions and refinements: `check`.

mod check;
mod definitions;
mod lexer;
mod parser;
mod project;
mod syntax;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use check::FormulaReader;
pub use definitions::definitions_as_text;
pub use hil_model::Rejected;
use hil_model::{Bounds, Diagnostic, Model, Operation};
pub use lexer::is_reserved;
pub use project::{Project, ReadFile, from_disk, parse};

/// What the user decides about a model from outside it.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Used where neither these options nor the model's own definitions say otherwise.
    pub defaults: Bounds,
    pub min_int: Option<i64>,
    pub max_int: Option<i64>,
    /// Sizes of deferred sets, by name.
    pub set_sizes: BTreeMap<String, u32>,
}

#[derive(Debug)]
pub struct Lowered {
    pub model: Model,
    /// The operations of seen machines that change what the model reads. A test must call them.
    /// ProB does not, so they are not among the model's own.
    pub inputs: Vec<Arc<Operation>>,
    pub warnings: Vec<Diagnostic>,
}
