//! The types of set theory. Relations, functions and sequences are sets of pairs.

use crate::{BinaryOp, Builtin, Expr, ExprKind, Name, SetId, Span, UnaryOp};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int,
    String,
    /// An enumerated or deferred set.
    Given(SetId),
    Pair(Box<Type>, Box<Type>),
    Set(Box<Type>),
    /// Fields are sorted by name.
    Record(Vec<(Name, Type)>),
}

impl Type {
    /// The set of all values of this type.
    pub fn carrier(&self, span: Span) -> Expr {
        let kind = match self {
            Type::Bool => ExprKind::Builtin(Builtin::Bool),
            Type::Int => ExprKind::Builtin(Builtin::Integer),
            Type::String => ExprKind::Builtin(Builtin::String),
            Type::Given(set) => ExprKind::Given(*set),
            Type::Pair(left, right) => {
                ExprKind::Binary(BinaryOp::Product, left.carrier(span), right.carrier(span))
            }
            Type::Set(element) => ExprKind::Unary(UnaryOp::Subsets, element.carrier(span)),
            Type::Record(fields) => ExprKind::RecordSet(
                fields.iter().map(|(name, field)| (name.clone(), field.carrier(span))).collect(),
            ),
        };
        Expr::new(kind, span)
    }

    pub fn mentions(&self, set: SetId) -> bool {
        match self {
            Type::Bool | Type::Int | Type::String => false,
            Type::Given(given) => *given == set,
            Type::Pair(left, right) => left.mentions(set) || right.mentions(set),
            Type::Set(element) => element.mentions(set),
            Type::Record(fields) => fields.iter().any(|(_, field)| field.mentions(set)),
        }
    }
}
