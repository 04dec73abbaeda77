//! Builds a chart's expressions: the model's simplifier, and rules for arithmetic and conditionals.

use hil_model::{BinaryOp, Comparison, Expr, ExprKind, Integer, Simplifier, Span, Value};

const SIMPLIFIER: Simplifier = Simplifier::Repeats;

pub fn literal_integer(expr: &Expr) -> Option<&Integer> {
    match expr.kind() {
        ExprKind::Literal(Value::Int(number)) => Some(number),
        _ => None,
    }
}

pub fn all(parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    SIMPLIFIER.all(parts, span)
}

pub fn any(parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    SIMPLIFIER.any(parts, span)
}

/// One of two predicates, by a condition.
pub fn either(condition: &Expr, then: &Expr, otherwise: &Expr) -> Expr {
    SIMPLIFIER.either(condition, then.clone(), otherwise.clone(), condition.span())
}

/// One of two values, by a condition.
pub fn select(condition: &Expr, then: &Expr, otherwise: &Expr) -> Expr {
    let kind = ExprKind::If(condition.clone(), then.clone(), otherwise.clone());
    SIMPLIFIER.fold(&kind, then.span()).unwrap_or_else(|| match otherwise.kind() {
        ExprKind::If(same, _, rest) if same == condition => select(condition, then, rest),
        _ => Expr::new(kind, then.span()),
    })
}

/// A predicate as a value.
pub fn boolean(predicate: Expr) -> Expr {
    let span = predicate.span();
    match predicate.kind() {
        ExprKind::Compare(Comparison::Equal, value, right)
            if *right.kind() == ExprKind::Literal(Value::Bool(true)) =>
        {
            value.clone()
        }
        _ => SIMPLIFIER.build(ExprKind::Bool(predicate), span),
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
            predicate.with_truth(*value == (how == Equal))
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
