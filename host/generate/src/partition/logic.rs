//! The predicates that the generator derives, in the form in which a person would write them.

use hil_model::{Comparison, Expr, ExprKind, Simplifier, SymbolId, Value};

const SIMPLIFIER: Simplifier = Simplifier::Complements;

/// `expr` with `new` in place of the node `old`.
pub fn replaced(expr: &Expr, old: &Expr, new: &Expr) -> Expr {
    if expr.is_same_node(old) {
        return new.clone();
    }
    expr.map_children(&mut |child| replaced(child, old, new))
}

/// Folds what putting values in place of names leaves behind, such as `bool(P) = TRUE`.
pub fn simplified(expr: &Expr) -> Expr {
    SIMPLIFIER.simplify(expr)
}

/// A conjunction, placed where `at` is.
pub fn all(parts: impl IntoIterator<Item = Expr>, at: &Expr) -> Expr {
    SIMPLIFIER.all(parts, at.span())
}

/// A disjunction, placed where `at` is.
pub fn any(parts: impl IntoIterator<Item = Expr>, at: &Expr) -> Expr {
    SIMPLIFIER.any(parts, at.span())
}

pub fn is_predicate(expr: &Expr) -> bool {
    use ExprKind::*;
    use hil_model::Quantifier::{Exists, ForAll};
    match expr.kind() {
        Compare(..) | Not(_) | And(_) | Or(_) | Implies(..) | Equivalent(..) => true,
        Quantified(Exists | ForAll, ..) => true,
        Quantified(hil_model::Quantifier::Let, _, body) | If(_, body, _) => is_predicate(body),
        _ => false,
    }
}

/// That two values are unequal, or that exactly one of two predicates holds.
pub fn differ(left: &Expr, right: &Expr) -> Expr {
    use ExprKind::*;
    if left == right {
        return Expr::truth(false, left.span());
    }
    let either = |condition: &Expr, then: Expr, otherwise: Expr| match then == otherwise {
        true => then,
        false => SIMPLIFIER.either(condition, then, otherwise, left.span()),
    };
    match (left.kind(), right.kind()) {
        (If(ours, a, b), If(theirs, c, d)) if ours == theirs => {
            either(ours, differ(a, c), differ(b, d))
        }
        (If(ours, a, b), If(theirs, c, d)) if (a, b) == (c, d) => {
            all([differ(ours, theirs), differ(a, b)], left)
        }
        (If(condition, then, otherwise), _) => {
            either(condition, differ(then, right), differ(otherwise, right))
        }
        (_, If(..)) => differ(right, left),
        (Bool(ours), Bool(theirs)) => differ(ours, theirs),
        _ if is_predicate(left) => disagree(left, right),
        (Literal(_), Literal(_)) => Expr::truth(true, left.span()),
        (Literal(_), _) => differ(right, left),
        (_, Literal(Value::Bool(truth))) => {
            let opposite = Expr::literal(Value::Bool(!truth), right.span());
            SIMPLIFIER.build(Compare(Comparison::Equal, left.clone(), opposite), left.span())
        }
        _ if is_shifted(left, right) || is_shifted(right, left) => Expr::truth(true, left.span()),
        _ => left.compare(Comparison::NotEqual, right),
    }
}

/// Whether `moved` is `base` plus or minus a number other than 0.
fn is_shifted(moved: &Expr, base: &Expr) -> bool {
    use hil_model::BinaryOp::{Add, Subtract};
    matches!(moved.kind(), ExprKind::Binary(Add | Subtract, inner, step)
        if inner == base && matches!(step.kind(), ExprKind::Literal(step) if *step != Value::int(0_i64)))
}

fn disagree(left: &Expr, right: &Expr) -> Expr {
    if let Some(truth) = right.as_truth() {
        return left.with_truth(!truth);
    }
    if let Some(truth) = left.as_truth() {
        return right.with_truth(!truth);
    }
    if *right == left.negated() {
        return Expr::truth(true, left.span());
    }
    if let (ExprKind::Compare(ours, a, b), ExprKind::Compare(theirs, c, d)) =
        (left.kind(), right.kind())
        && (a, b) == (c, d)
        && let Some((ours, theirs)) = orderings(*ours).zip(orderings(*theirs))
        && let Some(&either) =
            Comparison::ALL.iter().find(|it| orderings(**it) == Some(ours ^ theirs))
    {
        return a.compare(either, b);
    }
    Expr::new(ExprKind::Equivalent(left.clone(), right.negated()), left.span())
}

/// Which of below, equal and above a comparison allows, as three bits.
fn orderings(comparison: Comparison) -> Option<u8> {
    use Comparison::*;
    let position = [Less, Equal, AtMost, Greater, NotEqual, AtLeast]
        .iter()
        .position(|it| *it == comparison)?;
    Some(position as u8 + 1)
}

/// `term + offset`, as a person would write it.
pub fn shifted(term: &Expr, offset: i128) -> Expr {
    use hil_model::BinaryOp::{Add, Subtract};
    let number = |number: i128| Expr::int(number, term.span());
    if let ExprKind::Literal(Value::Int(value)) = term.kind()
        && let Some(sum) = value.to_i128().and_then(|value| value.checked_add(offset))
    {
        return number(sum);
    }
    match offset {
        0 => term.clone(),
        1.. => term.binary(Add, &number(offset)),
        _ => term.binary(Subtract, &number(-offset)),
    }
}

/// `#symbols.(predicate)`. One that the empty set satisfies, as in `#s.(s <: S)`, becomes true: a
/// solver could refute its negation only by trying every subset.
pub fn exists(symbols: Vec<SymbolId>, predicate: Expr) -> Expr {
    use hil_model::Arrow::{PartialFunction, PartialInjection, Relation};
    use hil_model::UnaryOp::{FiniteSubsets, InjectiveSequences, Sequences, Subsets};
    let has_the_empty_set = |comparison: &Comparison, set: &Expr| match (comparison, set.kind()) {
        (Comparison::Member, ExprKind::Unary(of, _)) => {
            matches!(of, Subsets | FiniteSubsets | Sequences | InjectiveSequences)
        }
        (Comparison::Member, ExprKind::Relations(arrow, ..)) => {
            matches!(arrow, Relation | PartialFunction | PartialInjection)
        }
        _ => *comparison == Comparison::Subset,
    };
    match predicate.kind() {
        ExprKind::Compare(comparison, subject, set)
            if subject.as_symbol().is_some_and(|it| symbols == [it])
                && has_the_empty_set(comparison, set) =>
        {
            Expr::truth(true, predicate.span())
        }
        _ => Expr::exists(symbols, predicate),
    }
}
