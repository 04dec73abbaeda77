//! Step 4 of the method: the valid classes of each input, comparison and decision.

use hil_model::{
    Comparison, Domain, Domains, Expr, ExprKind, Instance, Model, Operation, Range, Role, Sizing,
    Span, SymbolId, Type, UnaryOp, Value,
};
use itertools::Itertools;

use super::{Body, Relevance, states_a_type};
use crate::tuning::{MAX_COUNTED_STEPS, MAX_ENUMERATED, MAX_INTERCHANGEABLE, MAX_LISTED_INTEGERS};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Choice {
    pub conditions: Vec<Expr>,
    /// Set for a branch of the body, which is reported even if it can never be taken.
    pub branch: Option<Span>,
}

/// Choices that exclude one another, as a rule. A class takes at most one from each factor.
pub type Factor = Vec<Choice>;

/// Most telling first, and in an order that does not depend on how the model is laid out.
pub fn factors(
    instance: &Instance,
    operation: &Operation,
    body: &Body,
    relevance: &Relevance,
) -> Vec<Factor> {
    let model = &instance.model;
    let data = |choices: Vec<Vec<Expr>>| {
        choices.into_iter().map(|conditions| Choice { conditions, branch: None }).collect_vec()
    };
    let text = |factor: &Factor| {
        factor
            .iter()
            .flat_map(|choice| &choice.conditions)
            .map(|it| model.printer().expr(it))
            .join(" ")
    };

    let branch = |(conditions, span): &(Vec<Expr>, Span)| Choice {
        conditions: conditions.clone(),
        branch: Some(*span),
    };
    // The arguments of a call may rule a branch out, which says nothing about the model.
    let is_open = |(conditions, _): &&(Vec<Expr>, Span)| {
        !conditions.is_empty() && !conditions.iter().any(|it| it.is_truth(false))
    };
    let decisions = body
        .decisions
        .iter()
        .map(|it| it.branches.iter().filter(is_open).map(branch).collect_vec());
    let comparisons = body.sites.iter().flat_map(|site| {
        let compared =
            site.parts().into_iter().filter(|part| !site.path.depends_on_choice(&part.expr));
        compared.map(|part| {
            data(
                sides(instance, &part.expr)
                    .into_iter()
                    .map(|side| site.path.with(&[side]))
                    .collect(),
            )
        })
    });

    // A called operation's precondition may be all that bounds a parameter.
    let unconditional = body
        .demands
        .iter()
        .filter(|demand| demand.path.with(&[]).is_empty())
        .flat_map(|demand| &demand.clauses);
    let clauses = operation
        .inputs
        .conjuncts()
        .iter()
        .chain(unconditional)
        .chain(&relevance.typing)
        .cloned()
        .collect_vec();
    let mut domains = Domains::new(instance);
    domains.narrow(&operation.parameters, &clauses);
    let is_hidden = |&variable: &SymbolId| {
        operation.parameters.iter().any(|&it| model[it].name == model[variable].name)
    };
    let of_symbol = |symbol: SymbolId| {
        let domain = instance.domain(symbol).meet(domains.get(symbol));
        data(
            values(instance, symbol, &domain, &clauses)
                .into_iter()
                .map(|predicate| predicate.conjuncts())
                .collect(),
        )
    };

    let all = decisions
        .sorted_by_cached_key(text)
        .chain(operation.parameters.iter().copied().map(of_symbol))
        .chain(comparisons.sorted_by_cached_key(text))
        .chain(relevance.variables.iter().copied().filter(|it| !is_hidden(it)).map(of_symbol));
    all.filter(|factor| !factor.is_empty())
        .unique_by(|factor| factor.iter().map(|it| it.conditions.clone()).collect_vec())
        .collect()
}

/// Below, on and above an ordering; true and false for any other comparison.
fn sides(instance: &Instance, comparison: &Expr) -> Vec<Expr> {
    let model = &instance.model;
    let ExprKind::Compare(operator, left, right) = comparison.kind() else { return Vec::new() };
    let is_constant_named =
        matches!(right.kind(), ExprKind::Literal(Value::Bool(_) | Value::Element(..)));
    let is_covered_by_symbol =
        model.typed_by(comparison).is_some_and(|it| model[it].role == Role::Parameter)
            || (left.as_symbol().is_some() && is_constant_named);
    if model.is_constant(comparison) || states_a_type(comparison) || is_covered_by_symbol {
        Vec::new()
    } else if operator.is_ordering() {
        [Comparison::Less, Comparison::Equal, Comparison::Greater]
            .map(|side| left.compare(side, right))
            .into()
    } else {
        vec![comparison.clone(), comparison.negated()]
    }
}

/// The classes of one variable or parameter, by its type.
fn values(instance: &Instance, symbol: SymbolId, domain: &Domain, clauses: &[Expr]) -> Vec<Expr> {
    let model = &instance.model;
    let span = model[symbol].span;
    let subject = Expr::symbol(symbol, span);
    let is = |comparison, value: &Value| {
        subject.compare(comparison, &Expr::literal(value.clone(), span))
    };
    let each =
        |values: &[Value]| values.iter().map(|value| is(Comparison::Equal, value)).collect_vec();
    match &model[symbol].ty {
        Type::Bool => each(&[Value::Bool(false), Value::Bool(true)]),
        Type::Given(set) => {
            let all = domain.values(u64::MAX).unwrap_or_default();
            let limit = if model[*set].sizing == Sizing::Enumerated {
                MAX_ENUMERATED
            } else {
                MAX_INTERCHANGEABLE
            };
            match &all[..] {
                [first, .., last] if all.len() > limit => {
                    let others = Expr::and(
                        [is(Comparison::NotEqual, first), is(Comparison::NotEqual, last)],
                        span,
                    );
                    vec![is(Comparison::Equal, first), others, is(Comparison::Equal, last)]
                }
                _ => each(&all),
            }
        }
        Type::Int => match listed_members(instance, symbol, clauses) {
            Some(members) => each(&members),
            None => intervals(&subject, domain.range(), is_free_to_choose(model, symbol, clauses)),
        },
        Type::Set(_) => {
            let size = |comparison| {
                Expr::new(ExprKind::Unary(UnaryOp::Card, subject.clone()), span)
                    .compare(comparison, &Expr::int(1_i64, span))
            };
            vec![
                is(Comparison::Equal, &Value::set([])),
                size(Comparison::Equal),
                size(Comparison::Greater),
            ]
        }
        Type::String | Type::Pair(..) | Type::Record(_) => Vec::new(),
    }
}

/// A parameter that must equal a value of the state is as hard to bring to its ends as a variable.
fn is_free_to_choose(model: &Model, symbol: SymbolId, clauses: &[Expr]) -> bool {
    let reads_state = |side: &Expr| {
        let roles = side.free_symbols().into_iter().map(|it| model[it].role).collect_vec();
        roles.contains(&Role::Variable) && !roles.contains(&Role::Parameter)
    };
    let ties_it = |clause: &Expr| match clause.kind() {
        ExprKind::Compare(Comparison::Equal, left, right) => [(left, right), (right, left)]
            .iter()
            .any(|(own, other)| own.as_symbol() == Some(symbol) && reads_state(other)),
        _ => false,
    };
    model[symbol].role == Role::Parameter && !clauses.iter().any(ties_it)
}

/// The members of a small set other than an interval, such as `{5, 10}`, that types `symbol`.
fn listed_members(instance: &Instance, symbol: SymbolId, clauses: &[Expr]) -> Option<Vec<Value>> {
    let typing = clauses.iter().filter(|clause| instance.model.typed_by(clause) == Some(symbol));
    let sets = typing.filter_map(|clause| {
        clause
            .children()
            .pop()
            .filter(|set| matches!(set.kind(), ExprKind::Set(_) | ExprKind::Symbol(_)))
    });
    let listed =
        sets.filter_map(|set| Some(instance.evaluator().evaluate(set).ok()?.as_set().to_vec()));
    listed.filter(|members| members.len() <= MAX_LISTED_INTEGERS).min_by_key(Vec::len)
}

/// The ends of a range and what lies between them, which is split at zero.
fn intervals(subject: &Expr, range: Range, is_free_to_choose: bool) -> Vec<Expr> {
    let span = subject.span();
    let is = |comparison, number: i128| subject.compare(comparison, &Expr::int(number, span));
    let start = 0.max(range.min.unwrap_or(0)).min(range.max.unwrap_or(i128::MAX));
    let is_testable = |&end: &i128| {
        Range::I64.contains(end)
            && (is_free_to_choose || end.abs_diff(start) <= MAX_COUNTED_STEPS.into())
    };
    let points = [range.min, Some(start), range.max]
        .into_iter()
        .flatten()
        .filter(is_testable)
        .dedup()
        .collect_vec();
    let (Some(&first), Some(&last)) = (points.first(), points.last()) else { return Vec::new() };
    let mut classes =
        Vec::from_iter((range.min != Some(first)).then(|| is(Comparison::Less, first)));
    for (&low, &high) in points.iter().tuple_windows() {
        classes.push(is(Comparison::Equal, low));
        classes.extend(match high - low {
            1 => None,
            2 => Some(is(Comparison::Equal, low + 1)),
            _ => Some(Expr::and([is(Comparison::Greater, low), is(Comparison::Less, high)], span)),
        });
    }
    classes.push(is(Comparison::Equal, last));
    classes.extend((range.max != Some(last)).then(|| is(Comparison::Greater, last)));
    classes
}
