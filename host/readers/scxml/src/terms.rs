//! Builds expressions, and folds what is constant in them.

use hil_model::{BinaryOp, Comparison, Expr, ExprKind, Integer, Span, Value};
use itertools::Itertools;

pub fn nodes(expr: &Expr) -> usize {
    let mut count = 0;
    expr.walk(&mut |_| count += 1);
    count
}

pub fn literal_integer(expr: &Expr) -> Option<&Integer> {
    match expr.kind() {
        ExprKind::Literal(Value::Int(number)) => Some(number),
        _ => None,
    }
}

pub fn all(parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    let parts = parts.into_iter().flat_map(|part| part.conjuncts()).unique().collect_vec();
    match parts.iter().any(|part| part.is_truth(false)) {
        true => Expr::truth(false, span),
        false => Expr::and(parts, span),
    }
}

pub fn any(parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    let disjuncts = |part: Expr| match part.kind() {
        ExprKind::Or(inner) => inner.clone(),
        _ => vec![part],
    };
    let parts = parts.into_iter().flat_map(disjuncts).unique().collect_vec();
    match parts.iter().any(|part| part.is_truth(true)) {
        true => Expr::truth(true, span),
        false => Expr::or(parts, span),
    }
}

/// One of two predicates, by a condition.
pub fn either(condition: &Expr, then: &Expr, otherwise: &Expr) -> Expr {
    let (span, opposite) = (condition.span(), condition.negated());
    let [condition, then, otherwise] = [condition, then, otherwise].map(Expr::clone);
    if then.is_truth(true) {
        any([condition, otherwise], span)
    } else if otherwise.is_truth(true) {
        any([opposite, then], span)
    } else {
        any([all([condition, then], span), all([opposite, otherwise], span)], span)
    }
}

/// One of two values, by a condition.
pub fn select(condition: &Expr, then: &Expr, otherwise: &Expr) -> Expr {
    match otherwise.kind() {
        _ if condition.is_truth(false) => otherwise.clone(),
        _ if condition.is_truth(true) || then == otherwise => then.clone(),
        ExprKind::If(same, _, rest) if same == condition => select(condition, then, rest),
        _ => {
            Expr::new(ExprKind::If(condition.clone(), then.clone(), otherwise.clone()), then.span())
        }
    }
}

/// A predicate as a value.
pub fn boolean(predicate: Expr) -> Expr {
    let span = predicate.span();
    match predicate.kind() {
        _ if predicate.is_truth(true) => Expr::literal(Value::Bool(true), span),
        _ if predicate.is_truth(false) => Expr::literal(Value::Bool(false), span),
        ExprKind::Compare(Comparison::Equal, value, right)
            if *right.kind() == ExprKind::Literal(Value::Bool(true)) =>
        {
            value.clone()
        }
        _ => Expr::new(ExprKind::Bool(predicate), span),
    }
}

pub fn is_true(value: &Expr) -> Expr {
    let span = value.span();
    compare(Comparison::Equal, value, &Expr::literal(Value::Bool(true), span), span)
}

pub fn compare(how: Comparison, left: &Expr, right: &Expr, span: Span) -> Expr {
    use Comparison::*;
    match (left.kind(), right.kind()) {
        (ExprKind::Literal(left), ExprKind::Literal(right)) => {
            let holding = match left.cmp(right) {
                std::cmp::Ordering::Less => [Less, AtMost, NotEqual],
                std::cmp::Ordering::Equal => [Equal, AtMost, AtLeast],
                std::cmp::Ordering::Greater => [Greater, AtLeast, NotEqual],
            };
            Expr::truth(holding.contains(&how), span)
        }
        (ExprKind::Bool(predicate), ExprKind::Literal(Value::Bool(value))) => {
            if *value == (how == Equal) { predicate.clone() } else { predicate.negated() }
        }
        (ExprKind::If(condition, then, otherwise), ExprKind::Literal(value))
            if !matches!(value, Value::Int(_)) =>
        {
            either(
                condition,
                &compare(how, then, right, span),
                &compare(how, otherwise, right, span),
            )
        }
        _ => Expr::new(ExprKind::Compare(how, left.clone(), right.clone()), span),
    }
}

/// A term, and the number that is added to it.
pub fn split_offset(expr: &Expr) -> (&Expr, Integer) {
    if let ExprKind::Binary(operator, term, right) = expr.kind() {
        match (operator, literal_integer(right)) {
            (BinaryOp::Add, Some(offset)) => return (term, offset.clone()),
            (BinaryOp::Subtract, Some(offset)) => return (term, &Integer::ZERO - offset),
            _ => {}
        }
    }
    (expr, Integer::ZERO)
}

/// `None` for a division by zero, and where a loop could go on doubling the size of a number.
pub fn calculate(operator: BinaryOp, left: &Integer, right: &Integer) -> Option<Integer> {
    left.to_i64().and(right.to_i64())?;
    match operator {
        BinaryOp::Add => Some(left + right),
        BinaryOp::Subtract => Some(left - right),
        BinaryOp::Multiply => Some(left * right),
        _ if *right == Integer::ZERO => None,
        BinaryOp::Divide => Some(left / right),
        _ => Some(left % right),
    }
}

pub fn arithmetic(operator: BinaryOp, left: &Expr, right: &Expr, span: Span) -> Expr {
    let binary = |operator, left: &Expr, right| {
        Expr::new(ExprKind::Binary(operator, left.clone(), right), span)
    };
    let (known, (term, offset)) = (literal_integer(right), split_offset(left));
    if let Some(number) =
        literal_integer(left).zip(known).and_then(|it| calculate(operator, it.0, it.1))
    {
        return Expr::int(number, span);
    }
    let is_shift = matches!(operator, BinaryOp::Add | BinaryOp::Subtract) && term != left;
    match known.filter(|_| is_shift).and_then(|more| calculate(operator, &offset, more)) {
        None => binary(operator, left, right.clone()),
        Some(sum) if sum == Integer::ZERO => term.clone(),
        Some(sum) if sum > Integer::ZERO => binary(BinaryOp::Add, term, Expr::int(sum, span)),
        Some(sum) => binary(BinaryOp::Subtract, term, Expr::int(&Integer::ZERO - &sum, span)),
    }
}
