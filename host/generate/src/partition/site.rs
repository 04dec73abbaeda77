//! The places where an operation evaluates something, and when each part of it makes a difference.

use std::collections::BTreeMap;
use std::rc::Rc;

use hil_model::{Expr, ExprKind, SymbolId};
use itertools::Itertools;

use super::logic::{all, any, differ, is_predicate, replaced, simplified};
use crate::tuning::{MAX_EFFECT_NODES, MAX_VALUE_NODES};

/// The conditions that lead to a place in the body, and the symbols chosen on the way.
#[derive(Clone, Default)]
pub struct Path {
    pub(super) conditions: Vec<Expr>,
    pub(super) chosen: Vec<SymbolId>,
}

impl Path {
    /// Conjuncts that say: the path can be taken with `more` true at its end.
    pub fn with(&self, more: &[Expr]) -> Vec<Expr> {
        let (inner, mut outer): (Vec<Expr>, Vec<Expr>) = self
            .conditions
            .iter()
            .chain(more)
            .flat_map(Expr::conjuncts)
            .partition(|it| self.depends_on_choice(it));
        let is_decisive = more.iter().any(|it| self.depends_on_choice(it));
        if let (true, Some(first)) = (is_decisive, inner.first()) {
            let predicate = Expr::and(inner.iter().cloned(), first.span());
            let free = predicate.free_symbols();
            let chosen = self.chosen.iter().copied().filter(|it| free.contains(it)).collect();
            outer.extend(super::logic::exists(chosen, predicate).conjuncts());
        }
        outer
    }

    pub(super) fn depends_on_choice(&self, expr: &Expr) -> bool {
        !self.chosen.is_empty()
            && expr.free_symbols().iter().any(|symbol| self.chosen.contains(symbol))
    }
}

/// The values of symbols in terms of the inputs; `None` where there is no such expression.
pub type Values = BTreeMap<SymbolId, Option<Expr>>;

/// `expr` in terms of the inputs.
pub fn read(values: &Values, expr: &Expr) -> Option<Expr> {
    let mut replacements =
        expr.free_symbols().into_iter().filter_map(|it| values.get(&it)).peekable();
    if replacements.peek().is_none() {
        return Some(expr.clone());
    }
    if replacements.any(Option::is_none) {
        return None;
    }
    let read = simplified(&expr.substitute(&|symbol| values.get(&symbol).cloned().flatten()));
    (read.node_count() <= MAX_VALUE_NODES.max(2 * expr.node_count())).then_some(read)
}

/// That one of these differences holds, or at least one of those that are short enough to read.
pub fn shortest_of(differences: Vec<Expr>, at: &Expr) -> Expr {
    let mut total = 0;
    let sized =
        differences.into_iter().filter(|it| !it.is_truth(false)).map(|it| (it.node_count(), it));
    let sized = sized.sorted_by_key(|it| it.0).collect_vec();
    if sized.first().is_some_and(|shortest| shortest.0 > MAX_VALUE_NODES) {
        return Expr::truth(true, at.span());
    }
    let fits = |(size, _): &(usize, Expr)| {
        total += size;
        total <= MAX_EFFECT_NODES
    };
    any(sized.into_iter().take_while_inclusive(fits).map(|it| it.1), at)
}

/// An expression of the model's own text, with what is known where it stands.
#[derive(Clone)]
pub struct Site {
    pub expr: Expr,
    pub path: Path,
    pub values: Rc<Values>,
    pub usage: Usage,
    /// Whether a difference here is a difference in the outcome, with nothing after it to mask it.
    pub is_final: bool,
}

#[derive(Clone)]
pub enum Usage {
    Assigned(SymbolId),
    /// An argument of a call, or the value of a chosen symbol.
    Passed,
    /// It picks a branch, which matters where this predicate holds.
    Decides(Expr),
    /// The call is invalid without it.
    Demanded,
}

/// A part of an expression, with the conditions under which its value decides that of the whole.
#[derive(Clone)]
pub struct Part {
    pub expr: Expr,
    /// Without these the part is not evaluated, and may be ill defined.
    pub before: Vec<Expr>,
    /// Without these its value is masked.
    pub after: Vec<Expr>,
}

impl Part {
    /// Whether it is a predicate that is not made of others.
    pub fn is_condition(&self) -> bool {
        use ExprKind::*;
        is_predicate(&self.expr)
            && !matches!(
                self.expr.kind(),
                And(_) | Or(_) | Not(_) | Implies(..) | Equivalent(..) | If(..)
            )
    }

    /// Whether it is a value that is worked out here, rather than picked by a condition.
    pub fn is_term(&self) -> bool {
        !is_predicate(&self.expr)
            && !matches!(self.expr.kind(), ExprKind::If(..) | ExprKind::Bool(_))
    }

    /// This part and those in it, each before what it holds.
    fn collect(self, into: &mut Vec<Part>) {
        use ExprKind::*;
        let inner = |expr: &Expr, before: Vec<Expr>, after: Vec<Expr>| Part {
            expr: expr.clone(),
            before: [&self.before[..], &before].concat(),
            after: [&after[..], &self.after].concat(),
        };
        let among = |parts: &[Expr], neutral: Vec<Expr>| {
            let part = |(at, part)| inner(part, neutral[..at].into(), neutral[at + 1..].into());
            parts.iter().enumerate().map(part).collect_vec()
        };
        let inside = match self.expr.kind() {
            And(parts) => among(parts, parts.clone()),
            Or(parts) => among(parts, parts.iter().map(Expr::negated).collect()),
            Implies(left, right) => {
                among(&[left.clone(), right.clone()], vec![left.clone(), right.negated()])
            }
            Not(_) | Bool(_) | Equivalent(..) => {
                self.expr.children().into_iter().map(|it| inner(it, vec![], vec![])).collect()
            }
            If(condition, then, otherwise) => vec![
                inner(
                    condition,
                    vec![],
                    vec![shortest_of(vec![differ(then, otherwise)], condition)],
                ),
                inner(then, vec![condition.clone()], vec![]),
                inner(otherwise, vec![condition.negated()], vec![]),
            ],
            _ => {
                let given = |condition: &Expr, truth| {
                    simplified(&replaced(
                        &self.expr,
                        condition,
                        &Expr::truth(truth, condition.span()),
                    ))
                };
                let part = |it: &Expr| {
                    inner(
                        it,
                        vec![],
                        vec![shortest_of(vec![differ(&given(it, true), &given(it, false))], it)],
                    )
                };
                conditions_in(&self.expr).into_iter().map(part).collect()
            }
        };
        into.push(self);
        inside.into_iter().for_each(|part| part.collect(into));
    }
}

/// The outermost predicates inside a term or a comparison, short of those under a quantifier.
fn conditions_in(expr: &Expr) -> Vec<&Expr> {
    if matches!(expr.kind(), ExprKind::Quantified(..)) {
        return Vec::new();
    }
    let within = |child| if is_predicate(child) { vec![child] } else { conditions_in(child) };
    expr.children().into_iter().flat_map(within).collect()
}

impl Site {
    /// The parts of `expr`, which is this site's, as written or in terms of the inputs.
    pub fn parts_of(expr: &Expr) -> Vec<Part> {
        let mut parts = Vec::new();
        Part { expr: expr.clone(), before: Vec::new(), after: Vec::new() }.collect(&mut parts);
        parts
    }

    /// Its parts in terms of the inputs.
    pub fn parts(&self) -> Vec<Part> {
        read(&self.values, &self.expr).map(|it| Site::parts_of(&it)).unwrap_or_default()
    }

    /// That `part` is evaluated, and `fact` holds there.
    pub fn reaching(&self, part: &Part, fact: &[Expr]) -> Vec<Expr> {
        self.closed(part.before.iter().chain(fact))
    }

    /// The same, and nothing else in the expression masks the part.
    pub fn unmasked(&self, part: &Part, fact: &[Expr]) -> Vec<Expr> {
        self.closed(part.before.iter().chain(fact).chain(&part.after))
    }

    /// The same, and the outcome depends on the part.
    pub fn deciding(&self, part: &Part, fact: &[Expr]) -> Vec<Expr> {
        let effect = if let Usage::Decides(effect) = &self.usage { Some(effect) } else { None };
        self.closed(part.before.iter().chain(fact).chain(&part.after).chain(effect))
    }

    fn closed<'e>(&self, conditions: impl Iterator<Item = &'e Expr>) -> Vec<Expr> {
        self.path.with(&all(conditions.cloned(), &self.expr).conjuncts())
    }
}
