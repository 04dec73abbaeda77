//! A class of calls: its id, its kind and its status.

use hil_model::{Expr, ExprKind, Model, Span, digest};
use hil_solver::{Goal, Validity};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Hexadecimal digits in a class's id: a clash among 10,000 classes of one operation has odds of 1 in 20,000.
pub const ID_DIGITS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Valid,
    Invalid,
    /// Negates a clause of the invariant. It never has a test.
    BrokenInvariant,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Valid => "valid",
            Kind::Invalid => "invalid",
            Kind::BrokenInvariant => "broken-invariant",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Tested,
    /// It contradicts itself or the invariant, or no interface can carry its members.
    Infeasible,
    /// It has members, and it is proved that none is reached.
    Unreachable,
    /// A budget ran out, or only a bound that the model does not state rules it out.
    Unknown,
}

impl Status {
    pub const ALL: [Status; 4] =
        [Status::Tested, Status::Infeasible, Status::Unreachable, Status::Unknown];

    pub fn name(self) -> &'static str {
        match self {
            Status::Tested => "tested",
            Status::Infeasible => "infeasible",
            Status::Unreachable => "unreachable",
            Status::Unknown => "unknown",
        }
    }
}

/// Calls of one operation that a controller can be expected to treat alike.
#[derive(Clone, Debug)]
pub struct Class {
    pub id: String,
    /// The index in the model's operations.
    pub operation: usize,
    pub kind: Kind,
    /// Conjuncts over the state before the call, and its parameters.
    pub conditions: Vec<Expr>,
    pub status: Status,
    /// Why there is no test.
    pub reason: Option<String>,
    /// The clause that is negated, or else the operation.
    pub span: Span,
}

impl Class {
    /// A class whose status is yet to be found.
    pub fn new(
        model: &Model,
        operation: usize,
        kind: Kind,
        conditions: Vec<Expr>,
        span: Span,
    ) -> Class {
        let conditions = conditions.into_iter().unique().collect_vec();
        let name = &model.operations[operation].name;
        let meaning = format!("{name} {} {}", kind.name(), unordered(model, &conditions, " & "));
        let id = format!("{name}-{}", &digest(&meaning)[..ID_DIGITS]);
        Class { id, operation, kind, conditions, status: Status::Unknown, reason: None, span }
    }

    pub fn predicate(&self) -> Expr {
        Expr::and(self.conditions.iter().cloned(), self.span)
    }

    pub fn goal(&self) -> Goal {
        let call = if self.kind == Kind::Valid { Validity::Valid } else { Validity::Invalid };
        Goal { operation: self.operation, conditions: self.conditions.clone(), call }
    }
}

/// Text that is the same in whichever order the parts of `&` and `or` are written. Stored ids
/// depend on it, so it must never change.
fn unordered(model: &Model, parts: &[Expr], junction: &str) -> String {
    let text = |part: &Expr| match part.kind() {
        ExprKind::And(inner) => format!("({})", unordered(model, inner, " & ")),
        ExprKind::Or(inner) => format!("({})", unordered(model, inner, " or ")),
        ExprKind::Not(inner) => format!("not({})", unordered(model, &inner.conjuncts(), " & ")),
        _ => model.printer().conjunct(part),
    };
    parts.iter().map(text).sorted().dedup().join(junction)
}
