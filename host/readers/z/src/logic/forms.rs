//! Builds and recognises the forms of expressions, without knowing their symbols.

use hil_model::{
    Arrow, BinaryOp, Builtin, Comparison, Expr, ExprKind, Quantifier, Simplifier, Span, SymbolId,
    UnaryOp,
};

pub const SIMPLIFIER: Simplifier = Simplifier::Constants;

pub fn all(parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    SIMPLIFIER.all(parts, span)
}

pub fn any(parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    SIMPLIFIER.any(parts, span)
}

pub fn implies(condition: Expr, consequence: Expr, span: Span) -> Expr {
    SIMPLIFIER.build(ExprKind::Implies(condition, consequence), span)
}

pub fn empty_set(span: Span) -> Expr {
    Expr::new(ExprKind::Set(Vec::new()), span)
}

pub fn is_empty_set(expr: &Expr) -> bool {
    matches!(expr.kind(), ExprKind::Set(parts) if parts.is_empty())
}

pub fn unary(operator: UnaryOp, operand: &Expr) -> Expr {
    Expr::new(ExprKind::Unary(operator, operand.clone()), operand.span())
}

/// Whether every value of its type is in `set`. No value in a model is infinite.
pub fn is_whole(set: &Expr) -> bool {
    use ExprKind::*;
    let is_built_from_parts = matches!(
        set.kind(),
        Unary(UnaryOp::Subsets | UnaryOp::FiniteSubsets, _)
            | Binary(BinaryOp::Product, ..)
            | Relations(Arrow::Relation, ..)
            | RecordSet(_)
    );
    matches!(set.kind(), Given(_) | Builtin(self::Builtin::Integer | self::Builtin::Bool))
        || (is_built_from_parts && set.children().into_iter().all(is_whole))
}

/// The least and the greatest member of a range of integers.
pub fn ends(set: &Expr) -> Option<(Expr, Option<Expr>)> {
    match set.kind() {
        ExprKind::Builtin(Builtin::Natural) => Some((Expr::int(0_i64, set.span()), None)),
        ExprKind::Builtin(Builtin::Natural1) => Some((Expr::int(1_i64, set.span()), None)),
        ExprKind::Binary(BinaryOp::Interval, min, max) => Some((min.clone(), Some(max.clone()))),
        _ => None,
    }
}

/// The set from which `set` only takes elements away.
pub fn superset(set: &Expr) -> Option<&Expr> {
    use BinaryOp::*;
    match set.kind() {
        ExprKind::Binary(Difference | Intersection | RestrictRange | SubtractRange, whole, _)
        | ExprKind::Binary(RestrictDomain | SubtractDomain, _, whole) => Some(whole),
        ExprKind::Quantified(Quantifier::Comprehension, binder, element) => {
            binder.conjuncts().iter().find_map(|conjunct| match conjunct.kind() {
                ExprKind::Compare(Comparison::Member, left, whole)
                    if left == element && !mentions(whole, binder.symbols()) =>
                {
                    Some(whole)
                }
                _ => None,
            })
        }
        _ => None,
    }
}

pub fn mentions(expr: &Expr, symbols: &[SymbolId]) -> bool {
    let free = expr.free_symbols();
    symbols.iter().any(|symbol| free.contains(symbol))
}

/// The sides of an equation, each way round.
pub fn sides(predicate: &Expr) -> Vec<(&Expr, &Expr)> {
    match predicate.kind() {
        ExprKind::Compare(Comparison::Equal, left, right) => vec![(left, right), (right, left)],
        _ => Vec::new(),
    }
}

/// Whether `expr` may have no value, and so may need another conjunct to stand before it.
pub fn is_partial(expr: &Expr) -> bool {
    use UnaryOp::*;
    match expr.kind() {
        ExprKind::Binary(BinaryOp::Apply | BinaryOp::Divide | BinaryOp::Modulo, ..)
        | ExprKind::Binary(BinaryOp::Concatenate, ..)
        | ExprKind::Unary(Min | Max | IntersectionOf | First | Last | Front | Tail, _)
        | ExprKind::Unary(Reverse | Flatten, _)
        | ExprKind::Quantified(Quantifier::Let, ..) => true,
        _ => expr.children().into_iter().any(is_partial),
    }
}

/// Z gives the order of conjuncts no meaning, while the model reads them from left to right.
pub fn guards_first(predicate: &Expr) -> Vec<Expr> {
    let mut conjuncts = predicate.conjuncts();
    conjuncts.sort_by_cached_key(is_partial);
    conjuncts
}
