//! Reads an operation's equivalence classes off its text. No solver is involved.

mod body;
pub mod cases;
mod choices;
mod invalid;
pub mod logic;
mod relevance;
mod site;

use hil_model::{Builtin, Comparison, Expr, ExprKind, UnaryOp};

pub use self::body::{Body, Branch, Demand};
pub use self::choices::{Factor, factors};
pub use self::invalid::{Negation, negations};
pub use self::relevance::Relevance;
pub use self::site::{Part, Site, Usage, read, shortest_of};

/// Whether `clause` only states a type, so that no value of that type can break it.
pub fn states_a_type(clause: &Expr) -> bool {
    match clause.kind() {
        ExprKind::Compare(Comparison::Member | Comparison::Subset, _, set) => is_a_type(set),
        _ => false,
    }
}

fn is_a_type(set: &Expr) -> bool {
    match set.kind() {
        ExprKind::Given(_)
        | ExprKind::Builtin(Builtin::Bool | Builtin::Integer | Builtin::String) => true,
        ExprKind::Unary(UnaryOp::Subsets | UnaryOp::FiniteSubsets, _)
        | ExprKind::Binary(hil_model::BinaryOp::Product, ..)
        | ExprKind::Relations(hil_model::Arrow::Relation, ..)
        | ExprKind::RecordSet(_) => set.children().into_iter().all(is_a_type),
        _ => false,
    }
}
