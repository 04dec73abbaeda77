//! The numbers whose sign decides something in an operation, such as `timer - 100` for `timer >= 100`.

use hil_model::{BinaryOp, Comparison, Domain, Evaluator, Expr, ExprKind, Role, UnaryOp, Value};
use itertools::Itertools;

use crate::partition::read;
use crate::strategy::Subject;
use crate::tuning::MAX_LISTED_INTEGERS;

/// They are over the state and the parameters. One inside another comes before it.
pub fn thresholds(subject: &Subject) -> Vec<Expr> {
    let mut all = Vec::new();
    for expr in subject.body.sites.iter().filter_map(|site| read(&site.values, &site.expr)) {
        collect(subject, &expr, &mut all);
    }
    let is_of_inputs = |threshold: &Expr| {
        let is_input = |it| subject.is_input(it) || subject.model[it].role == Role::Constant;
        threshold.free_symbols().into_iter().all(is_input) && !subject.model.is_constant(threshold)
    };
    all.into_iter().unique().filter(is_of_inputs).collect()
}

fn collect(subject: &Subject, expr: &Expr, into: &mut Vec<Expr>) {
    use Comparison::{Member, NotMember};
    if matches!(expr.kind(), ExprKind::Quantified(..)) {
        return;
    }
    expr.children().into_iter().for_each(|child| collect(subject, child, into));
    let compared: Vec<(&Expr, Expr)> = match expr.kind() {
        ExprKind::Compare(Member | NotMember, number, set) => match set.kind() {
            ExprKind::Binary(BinaryOp::Interval, ..) | ExprKind::Set(_) => {
                let limits = set.children().into_iter().take(MAX_LISTED_INTEGERS);
                limits.map(|limit| (number, limit.clone())).collect()
            }
            _ => Vec::new(),
        },
        ExprKind::Compare(_, left, right) => vec![(left, right.clone())],
        ExprKind::Unary(UnaryOp::Min | UnaryOp::Max, set) => match set.kind() {
            ExprKind::Set(members) => members.iter().zip(members.iter().skip(1).cloned()).collect(),
            _ => Vec::new(),
        },
        // The second wrap is that of `(a - b + n) mod n`.
        ExprKind::Binary(BinaryOp::Modulo, number, by) => {
            vec![(number, by.clone()), (number, by.binary(BinaryOp::Add, by))]
        }
        _ => Vec::new(),
    };
    let numbers = compared.iter().filter(|it| matches!(subject.domain_of(it.0), Domain::Int(_)));
    into.extend(numbers.map(|(number, limit)| number.binary(BinaryOp::Subtract, limit)));
}

pub fn number(value: &Value) -> Option<i128> {
    if let Value::Int(number) = value { number.to_i128() } else { None }
}

/// In what is loaded. `None` where it is not defined.
pub fn evaluate(evaluator: &mut Evaluator, threshold: &Expr) -> Option<i128> {
    number(&evaluator.evaluate(threshold).ok()?)
}

/// Adds the neighbours between which `value` changes its sign to `points`, which are in order.
/// It finds all of them if `value` is monotonic between each two of the points.
pub fn add_sign_changes(points: &mut Vec<i128>, mut value: impl FnMut(i128) -> Option<i128>) {
    let known = points.iter().filter_map(|&point| Some((point, value(point)?))).collect_vec();
    let mut open =
        known.into_iter().tuple_windows().map(|(low, high)| (low, high, 0)).collect_vec();
    while let Some((low, high, depth)) = open.pop() {
        if low.1.signum() == high.1.signum() {
            continue;
        }
        if high.0 - low.0 == 1 {
            points.extend([low.0, high.0]);
            continue;
        }
        // Most are straight lines, whose root the secant finds at once.
        let secant =
            || (high.0 - low.0).checked_mul(low.1)?.checked_div(low.1.checked_sub(high.1)?);
        let offset = secant().filter(|_| depth < 3).unwrap_or((high.0 - low.0) / 2);
        let middle = (low.0 + offset).clamp(low.0 + 1, high.0 - 1);
        if let Some(middle) = value(middle).map(|value| (middle, value)) {
            open.extend([(low, middle, depth + 1), (middle, high, depth + 1)]);
        }
    }
    points.sort_unstable();
    points.dedup();
}
