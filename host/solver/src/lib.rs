//! Proposes calls and paths of a model, and proves that there are none, by SAT and BDDs.
//!
//! The encoding allows at least what the model allows: whatever has no encoding becomes a free
//! choice. So "impossible" is always a proof, and a solution is only ever a proposal, which the
//! evaluator must confirm. Integers never wrap. A variable that nothing bounds ranges over 64 bits,
//! and a parameter or a choice from `MININT` to `MAXINT`, except in `Instance::unbounded`.
//!
//! `encode` lists the candidates of each set, and `first_order` lists none. `symbolic` runs actions
//! for both.

mod arithmetic;
mod bdd;
mod calls;
mod circuit;
mod constants;
mod encode;
mod first_order;
mod frame;
mod induction;
mod ledger;
mod lit;
mod passed;
mod reachable;
mod refuter;
mod sat;
mod scope;
mod sums;
mod symbolic;
mod term;
mod unrolling;
mod word;

pub use calls::{CallSolver, Condition, Holding, explain_call};
pub use circuit::Circuit;
pub use constants::propose_constants;
pub use first_order::{Situation, is_refuted_in_first_order};
pub use frame::has_product;
pub use hil_model::Hints;
use hil_model::{Expr, Model, Value};
pub use induction::Induction;
pub use lit::Lit;
pub use reachable::{Progress, Reachable};
pub use refuter::{Claim, Refuter};
pub use sat::{Budget, ignore_environment};
pub use scope::Scope;
pub use sums::is_refuted_by_sums;
pub use unrolling::{Unrolling, Wanted};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    Found(T),
    Impossible,
    OutOfBudget,
}

impl<T> Answer<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Answer::Found(found) => Answer::Found(change(found)),
            Answer::Impossible => Answer::Impossible,
            Answer::OutOfBudget => Answer::OutOfBudget,
        }
    }

    pub fn found(self) -> Option<T> {
        if let Answer::Found(found) = self { Some(found) } else { None }
    }

    pub fn is_impossible(&self) -> bool {
        matches!(self, Answer::Impossible)
    }
}

/// Gives the value that is wanted of the next bit. Always `false` asks for the simplest solution.
pub type Coin<'c> = &'c mut dyn FnMut() -> bool;

/// A call to look for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Goal {
    /// The index in the model's operations.
    pub operation: usize,
    /// Predicates over the state before the call, and its parameters.
    pub conditions: Vec<Expr>,
    pub call: Validity,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Validity {
    Valid,
    /// Valid, with an outcome in which this predicate over the state is false.
    Breaking(Expr),
    /// The conditions say why. Arguments may lie outside their ranges.
    Invalid,
}

/// A state in which `None` is a variable that has no encoding, or lies outside the slice.
pub type PartialState = Vec<Option<Value>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProposedStep {
    pub operation: usize,
    pub hints: Hints,
    pub state: PartialState,
}

/// A path to a state from which a [`Goal`] can be called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProposedPath {
    pub start: PartialState,
    /// For the choices that the initialisation makes.
    pub start_hints: Hints,
    pub steps: Vec<ProposedStep>,
}

/// A part of a model that nothing else influences.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slice {
    /// Indices in a state.
    pub variables: Vec<usize>,
    /// The indices of the operations that write them.
    pub operations: Vec<usize>,
    /// The indices of the invariant's clauses that are about them.
    pub invariant: Vec<usize>,
}

impl Slice {
    pub fn whole(model: &Model) -> Slice {
        Slice {
            variables: (0..model.variables.len()).collect(),
            operations: (0..model.operations.len()).collect(),
            invariant: (0..model.invariant.len()).collect(),
        }
    }
}
