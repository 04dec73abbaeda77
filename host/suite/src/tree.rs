//! The template tree: how each class was derived (Stocks and Carrington).

use hil_model::{Expr, Span};

use crate::class::Kind;
use crate::strategy::Strategy;

/// A set of calls of one operation. The templates at which a derivation ends are the classes.
#[derive(Clone, Debug)]
pub struct Template {
    /// Made like a class's, so a class has the id of its template.
    pub id: String,
    pub operation: usize,
    pub kind: Kind,
    pub conditions: Vec<Expr>,
    /// The index in [`Suite::templates`](crate::Suite::templates).
    pub parent: Option<usize>,
    pub origin: Origin,
    /// What it is there for, each with its place in the model.
    pub aims: Vec<(String, Span)>,
    /// The index in [`Suite::classes`](crate::Suite::classes).
    pub class: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The valid input space.
    Root,
    /// A clause is false.
    Negation,
    Strategy(Strategy),
    /// One of the engineer's own splits, by a number that tells it from the others.
    Split(usize),
    Purpose,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Origin::Root => "valid input space",
            Origin::Negation => "negation",
            Origin::Strategy(strategy) => strategy.name(),
            Origin::Split(_) => "split",
            Origin::Purpose => "purpose",
        }
    }

    /// Whether its children are meant to cover their parent, and not to overlap.
    pub fn is_partition(self) -> bool {
        use Strategy::*;
        matches!(
            self,
            Origin::Split(_) | Origin::Strategy(CauseEffect | Dnf | ZeroOneMany | Permutation)
        )
    }
}

/// The children that one step has given a template.
pub struct Split {
    pub parent: usize,
    pub origin: Origin,
    pub children: Vec<usize>,
}
