//! What a goal says about the state through its parameters, as `p = level & p > 9` does.

use hil_model::{Comparison, Expr, ExprKind, Model, Role};
use hil_solver::{Goal, Validity};
use itertools::Itertools;

/// The same goal, with the conditions on the state that follow where equations give parameters.
/// Searches steer by such conditions, and proofs are about them.
pub fn with_implied_conditions(model: &Model, goal: &Goal) -> Goal {
    let guard = model.operations[goal.operation].inputs.conjuncts();
    let guard = if goal.call == Validity::Invalid { &[] } else { guard };
    let has_role = |expr: &Expr, role| expr.free_symbols().iter().any(|&it| model[it].role == role);
    let conditions = guard.iter().chain(&goal.conditions).flat_map(Expr::conjuncts).unique();
    let mut open = conditions.filter(|it| has_role(it, Role::Parameter)).collect_vec();
    let equation = |condition: &Expr| {
        let ExprKind::Compare(Comparison::Equal, left, right) = condition.kind() else {
            return None;
        };
        [(left, right), (right, left)].into_iter().find_map(|(name, value)| {
            let parameter = name.as_symbol().filter(|&it| model[it].role == Role::Parameter)?;
            (!has_role(value, Role::Parameter)).then(|| (parameter, value.clone()))
        })
    };
    while let Some((at, (parameter, value))) =
        open.iter().enumerate().find_map(|(at, it)| Some((at, equation(it)?)))
    {
        open.remove(at);
        open.iter_mut().for_each(|it| {
            *it = it.substitute(&|symbol| (symbol == parameter).then(|| value.clone()))
        });
    }
    open.retain(|it| has_role(it, Role::Variable) && !has_role(it, Role::Parameter));
    Goal {
        conditions: goal.conditions.iter().cloned().chain(open).unique().collect(),
        ..goal.clone()
    }
}
