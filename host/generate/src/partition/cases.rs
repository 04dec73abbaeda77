//! Disjunctive normal form, with cases that exclude one another (Dick and Faivre).

use hil_model::{
    BinaryOp, Comparison, Constant, Expr, ExprKind, Instance, Quantifier, UnaryOp, Value,
};
use itertools::Itertools;

use super::logic::{all, any, simplified};
use crate::tuning::MAX_GROUPED;

/// Says whether conjuncts can all hold at once. It may err towards yes.
pub type Oracle<'a> = dyn FnMut(&[Expr]) -> bool + 'a;

/// Conjunctions that exclude one another, and together cover `predicate`. Stops after `limit`.
pub fn disjoint_cases(
    instance: &Instance,
    predicate: &[Expr],
    limit: usize,
    is_possible: &mut Oracle,
) -> Vec<Vec<Expr>> {
    let mut cases = Vec::new();
    let mut pending = vec![(Vec::new(), predicate.iter().rev().cloned().collect_vec())];
    while cases.len() < limit
        && let Some((mut known, mut rest)) = pending.pop()
    {
        let Some(next) = rest.pop() else {
            cases.push(known);
            continue;
        };
        let Some(options) = options(instance, &next) else {
            known.push(next);
            pending.push((known, rest));
            continue;
        };
        for option in options.into_iter().rev() {
            let whole = known.iter().chain(&option).chain(rest.iter().rev()).cloned().collect_vec();
            if is_possible(&whole) {
                pending.push((
                    known.clone(),
                    rest.iter().cloned().chain(option.into_iter().rev()).collect(),
                ));
            }
        }
    }
    cases
}

/// The ways, excluding one another, in which `predicate` holds; `None` if it has no parts.
fn options(instance: &Instance, predicate: &Expr) -> Option<Vec<Vec<Expr>>> {
    use ExprKind::*;
    let (is_true, inner) = match predicate.kind() {
        Not(inner) => (false, inner),
        _ => (true, predicate),
    };
    let either = |parts: Vec<Expr>| {
        let Some((first, others)) = parts.split_first() else { return Vec::new() };
        let others = any(others.to_vec(), predicate);
        let second = vec![first.negated(), others.clone()];
        match others.is_truth(false) || may_be_undefined(&others) {
            true => vec![vec![first.clone()], second],
            false => vec![
                vec![first.clone(), others.clone()],
                vec![first.clone(), others.negated()],
                second,
            ],
        }
    };
    Some(match (inner.kind(), is_true) {
        (And(parts), true) => vec![parts.clone()],
        (And(parts), false) => either(parts.iter().map(Expr::negated).collect()),
        (Or(parts), true) => either(parts.clone()),
        (Or(_) | Implies(..) | Compare(..) | Not(_), false) => vec![vec![inner.negated()]],
        (Implies(left, right), true) => {
            vec![vec![left.negated()], vec![left.clone(), right.clone()]]
        }
        (Equivalent(left, right), _) => [true, false]
            .map(|it| vec![left.with_truth(it), right.with_truth(it == is_true)])
            .into(),
        (Compare(comparison, left, right), true) => {
            vec![vec![spelt_out(instance, *comparison, left, right)?]]
        }
        _ => return None,
    })
}

/// Whether it has an operator that is not defined everywhere.
pub fn may_be_undefined(predicate: &Expr) -> bool {
    use {BinaryOp::*, UnaryOp::*};
    let mut is_partial = false;
    predicate.walk(&mut |it| {
        is_partial |= matches!(
            it.kind(),
            ExprKind::Binary(Apply | Divide | Modulo | Power | Take | Drop, ..)
                | ExprKind::Unary(Min | Max | First | Last | Front | Tail, _)
        );
    });
    is_partial
}

/// A comparison that hides a disjunction, with that written out.
fn spelt_out(
    instance: &Instance,
    comparison: Comparison,
    left: &Expr,
    right: &Expr,
) -> Option<Expr> {
    use ExprKind::*;
    let is_in = |set: &Expr| left.compare(Comparison::Member, set);
    match (comparison, left.kind(), right.kind()) {
        (Comparison::NotMember, _, Binary(BinaryOp::Interval, min, max)) => Some(any(
            [left.compare(Comparison::Less, min), left.compare(Comparison::Greater, max)],
            left,
        )),
        (Comparison::NotMember, ..) => {
            spelt_out(instance, Comparison::Member, left, right).map(|it| it.negated())
        }
        (Comparison::Member, _, Set(members)) => {
            Some(any(members.iter().map(|it| left.compare(Comparison::Equal, it)), left))
        }
        (Comparison::Member, _, Binary(BinaryOp::Union, a, b)) => {
            Some(any([is_in(a), is_in(b)], left))
        }
        (Comparison::Member, _, Quantified(Quantifier::Comprehension, binder, _)) => {
            let parts = components(left, binder.symbols().len())?;
            let part =
                |symbol| Some(parts[binder.symbols().iter().position(|it| *it == symbol)?].clone());
            Some(simplified(&binder.predicate().substitute(&part)))
        }
        (Comparison::Member, _, Symbol(name)) => match instance.constant(*name)? {
            Constant::Formula(set) if !set.free_symbols().contains(name) => {
                spelt_out(instance, comparison, left, set)
            }
            _ => None,
        },
        (_, Unary(UnaryOp::Card, set), Literal(Value::Int(_))) => {
            let Set(members) = set.kind() else { return None };
            let fits = |count: usize| {
                instance
                    .evaluator()
                    .holds(&Expr::int(count as i64, left.span()).compare(comparison, right))
                    == Ok(true)
            };
            let groupings = (members.len() <= MAX_GROUPED).then(|| groupings(members))?;
            Some(any(
                groupings.into_iter().filter(|it| fits(it.0.len())).map(|it| all(it.1, left)),
                left,
            ))
        }
        _ => None,
    }
}

/// The `count` parts of `a |-> b |-> c`.
fn components(tuple: &Expr, count: usize) -> Option<Vec<Expr>> {
    match tuple.kind() {
        _ if count == 1 => Some(vec![tuple.clone()]),
        ExprKind::Binary(BinaryOp::Maplet, first, last) => {
            Some([components(first, count - 1)?, vec![last.clone()]].concat())
        }
        _ => None,
    }
}

/// Each way in which `members` can be equal to one another: the distinct ones, and the conditions.
fn groupings(members: &[Expr]) -> Vec<(Vec<Expr>, Vec<Expr>)> {
    let Some((last, earlier)) = members.split_last() else { return vec![Default::default()] };
    let extend = |(distinct, conditions): (Vec<Expr>, Vec<Expr>)| {
        let with = |more: Vec<Expr>| [&conditions[..], &more].concat();
        let repeats = distinct
            .iter()
            .map(|it| (distinct.clone(), with(vec![it.compare(Comparison::Equal, last)])));
        let is_new =
            with(distinct.iter().map(|it| it.compare(Comparison::NotEqual, last)).collect());
        repeats
            .chain([([&distinct[..], std::slice::from_ref(last)].concat(), is_new)])
            .collect_vec()
    };
    groupings(earlier).into_iter().flat_map(extend).collect()
}
