//! A long `CASE`, or an `IF` like one. Its arms are for different values of one selector, so the
//! condition of each need not deny all those before it, which would take quadratic space.

use hil_model::{Action, ActionKind, Comparison, Expr, ExprKind, Value};
use itertools::Itertools;

use crate::tuning::MAX_ORDERED_ARMS;

/// For each arm, the selector and the values that it needs, if it is that simple.
pub struct Dispatch<'e>(Vec<Option<(&'e Expr, Vec<&'e Value>)>>);

impl<'e> Dispatch<'e> {
    pub fn of(arms: &[(Expr, Action)], conditions: &'e [Expr]) -> Self {
        // Oracles name invalid classes by their conditions, so those must stay as they are.
        let is_one = arms.len() > MAX_ORDERED_ARMS && !arms.iter().any(|it| may_be_invalid(&it.1));
        Dispatch(conditions.iter().map(|it| is_one.then(|| selection(it))?).collect())
    }

    /// The arms before this one whose conditions may hold when its own does.
    pub fn rivals(&self, arm: usize) -> Vec<usize> {
        let excludes = |other: &usize| match (&self.0[arm], &self.0[*other]) {
            (Some(ours), Some(theirs)) => {
                !ours.1.iter().any(|it| theirs.1.contains(it)) && ours.0 == theirs.0
            }
            _ => false,
        };
        (0..arm).filter(|it| !excludes(it)).collect()
    }
}

fn may_be_invalid(arm: &Action) -> bool {
    use ActionKind::{Any, Call, Guard, Require};
    arm.has(|it| matches!(it, Require(..) | Guard(..) | Any(..) | Call { .. }))
}

fn selection(condition: &Expr) -> Option<(&Expr, Vec<&Value>)> {
    fn literal(expr: &Expr) -> Option<&Value> {
        if let ExprKind::Literal(value) = expr.kind() { Some(value) } else { None }
    }
    match condition.kind() {
        ExprKind::Compare(Comparison::Equal, selector, value) => {
            Some((selector, vec![literal(value)?]))
        }
        ExprKind::Compare(Comparison::Member, selector, set) => match set.kind() {
            ExprKind::Set(values) => {
                Some((selector, values.iter().map(literal).collect::<Option<_>>()?))
            }
            _ => None,
        },
        ExprKind::And(parts) => parts.iter().find_map(selection),
        ExprKind::Or(parts) => {
            let each: Vec<_> = parts.iter().map(selection).collect::<Option<_>>()?;
            let selector = each.iter().map(|it| it.0).all_equal_value().ok()?;
            Some((selector, each.into_iter().flat_map(|it| it.1).collect()))
        }
        _ => None,
    }
}
