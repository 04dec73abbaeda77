//! How far a state is from satisfying a predicate (Korel's branch distance).

use hil_model::{BinaryOp, Comparison, Evaluator, Expr, ExprKind, Set, SymbolId, Value};

use crate::tuning::FAR;

/// Some parameters, and each way to give them values.
pub type Arguments = (Vec<SymbolId>, Vec<Vec<Value>>);

/// 0 if `predicate` may hold in the loaded state. With `arguments`, the least distance for any of them.
pub fn gap(evaluator: &mut Evaluator, predicate: &Expr, arguments: Option<&Arguments>) -> u32 {
    let Some((parameters, tuples)) = arguments else {
        let holds = !evaluator.refutes(predicate);
        return if holds { 0 } else { distance(evaluator, predicate, true).clamp(1, FAR) };
    };
    let with = |tuple: &Vec<Value>| {
        evaluator.load(parameters, tuple);
        // A condition that is false for want of the right argument must not hide one that counts.
        let conjuncts = predicate.conjuncts().into_iter();
        let weighted = conjuncts.map(|it| match distance(evaluator, &it, true) {
            0 => 0,
            gap => gap.saturating_add(FAR / 16),
        });
        weighted.fold(0, u32::saturating_add)
    };
    tuples.iter().map(with).min().unwrap_or(0).min(FAR)
}

fn distance(evaluator: &mut Evaluator, predicate: &Expr, wanted: bool) -> u32 {
    let combine = |distances: &mut dyn Iterator<Item = u32>, needs_all: bool| match needs_all {
        true => distances.fold(0, u32::saturating_add),
        false => distances.min().unwrap_or(1),
    };
    match predicate.kind() {
        ExprKind::Not(inner) => distance(evaluator, inner, !wanted),
        ExprKind::And(parts) => {
            combine(&mut parts.iter().map(|part| distance(evaluator, part, wanted)), wanted)
        }
        ExprKind::Or(parts) => {
            combine(&mut parts.iter().map(|part| distance(evaluator, part, wanted)), !wanted)
        }
        ExprKind::Implies(left, right) => {
            let sides = [distance(evaluator, left, !wanted), distance(evaluator, right, wanted)];
            combine(&mut sides.into_iter(), !wanted)
        }
        _ if evaluator.holds(predicate) == Ok(wanted) => 0,
        ExprKind::Compare(comparison, left, right) => {
            let comparison = if wanted { *comparison } else { comparison.negated() };
            between(evaluator, comparison, left, right).unwrap_or(0).saturating_add(1)
        }
        _ => 1,
    }
}

/// How far the two sides of a false comparison are apart, where that has a meaning.
fn between(
    evaluator: &mut Evaluator,
    comparison: Comparison,
    left: &Expr,
    right: &Expr,
) -> Option<u32> {
    use Comparison::*;
    if let (Member, ExprKind::Binary(BinaryOp::Interval, min, max)) = (comparison, right.kind()) {
        return between(evaluator, Equal, left, min).min(between(evaluator, Equal, left, max));
    }
    if !comparison.is_ordering() && !matches!(comparison, Equal | Subset) {
        return None;
    }
    let missing = |from: &Set, all: &Set| all.iter().filter(|it| !from.contains(it)).count() as u32;
    match (evaluator.evaluate(left).ok()?, evaluator.evaluate(right).ok()?) {
        (Value::Int(left), Value::Int(right)) => {
            let apart = (&left - &right).to_i64().map(i64::unsigned_abs);
            Some(apart.and_then(|it| it.try_into().ok()).unwrap_or(FAR))
        }
        (Value::Set(left), Value::Set(right)) if comparison == Subset => {
            Some(missing(&right, &left))
        }
        (Value::Set(left), Value::Set(right)) => {
            Some(missing(&right, &left) + missing(&left, &right))
        }
        _ => None,
    }
}
