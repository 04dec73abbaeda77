//! Restates what an abstraction says in the variables of its refinement.

use std::collections::{BTreeMap, BTreeSet};

use hil_model::{Action, ActionKind, Comparison, Expr, ExprKind, Operation, Role, SymbolId};
use itertools::Itertools;

use crate::check::Checker;

/// An equation may use the variables that this many rounds of equations have defined. Each round
/// can square the size of what they stand for.
const ROUNDS: usize = 3;

#[derive(Default)]
pub(super) struct Gluing {
    /// The abstract variables that the refinement does not keep.
    vanished: BTreeSet<SymbolId>,
    /// Those that an equation gives as a function of the concrete state.
    definitions: BTreeMap<SymbolId, Expr>,
    /// What both invariants say of the others.
    residue: Vec<Expr>,
}

impl Gluing {
    pub fn new(vanished: BTreeSet<SymbolId>, clauses: &[Expr]) -> Gluing {
        let mut gluing = Gluing { vanished, ..Gluing::default() };
        for _ in 0..ROUNDS {
            let found = clauses.iter().flat_map(|clause| gluing.definition(clause)).collect_vec();
            for (variable, value) in found {
                gluing.definitions.entry(variable).or_insert(value);
            }
        }
        let restated = clauses.iter().map(|clause| gluing.substituted(clause));
        gluing.residue = restated.filter(|clause| gluing.is_abstract(clause)).collect();
        gluing
    }

    pub fn is_abstract(&self, expr: &Expr) -> bool {
        !self.vanished.is_empty() && !expr.free_symbols().is_disjoint(&self.vanished)
    }

    /// Whether `action` can run in the refinement as it is.
    pub fn leaves_intact(&self, action: &Action) -> bool {
        action.reads().is_disjoint(&self.vanished) && action.writes().is_disjoint(&self.vanished)
    }

    fn definition(&self, clause: &Expr) -> Option<(SymbolId, Expr)> {
        let ExprKind::Compare(Comparison::Equal, left, right) = clause.kind() else { return None };
        [(left, right), (right, left)].into_iter().find_map(|(variable, value)| {
            let variable = variable.as_symbol().filter(|it| self.vanished.contains(it))?;
            Some((variable, self.substituted(value))).filter(|(_, value)| !self.is_abstract(value))
        })
    }

    fn substituted(&self, expr: &Expr) -> Expr {
        let definition = |symbol| self.definitions.get(&symbol).cloned();
        if self.is_abstract(expr) { expr.substitute(&definition) } else { expr.clone() }
    }

    /// `clause` over the concrete state, unless that cannot be said or says nothing.
    pub fn restated(&self, clause: &Expr) -> Option<Expr> {
        let restated = self.substituted(clause);
        let is_spent = self.is_abstract(clause)
            && matches!(restated.kind(), ExprKind::Compare(Comparison::Equal, a, b) if a == b);
        (!is_spent && !self.is_abstract(&restated)).then_some(restated)
    }

    /// That some abstract state is glued to the concrete one and meets `conditions`.
    fn in_some_abstract_state(&self, checker: &mut Checker, conditions: Vec<Expr>) -> Expr {
        let span = conditions[0].span();
        let abstract_in = |expr: &Expr| &expr.free_symbols() & &self.vanished;
        let mut needed: BTreeSet<SymbolId> = conditions.iter().flat_map(abstract_in).collect();
        let is_relevant =
            |clause: &&Expr, needed: &BTreeSet<SymbolId>| !abstract_in(clause).is_disjoint(needed);
        loop {
            let relevant = self.residue.iter().filter(|clause| is_relevant(clause, &needed));
            let (more, known) = (relevant.flat_map(abstract_in).collect_vec(), needed.len());
            needed.extend(more);
            if needed.len() == known {
                break;
            }
        }
        let copies: BTreeMap<SymbolId, SymbolId> =
            needed.iter().map(|&variable| (variable, checker.bound_copy(variable, ""))).collect();
        let relevant = self.residue.iter().filter(|clause| is_relevant(clause, &needed)).cloned();
        let copy = |symbol| copies.get(&symbol).map(|&copy| Expr::symbol(copy, span));
        let predicate = Expr::and(relevant.chain(conditions), span).substitute(&copy);
        Expr::exists(copies.into_values().collect(), predicate)
    }

    /// `concrete`, under the precondition of the operation that it refines.
    pub fn refine(
        &self,
        checker: &mut Checker,
        concrete: Operation,
        refined: &Operation,
    ) -> Operation {
        let (own_required, own_guards) = conditions(&concrete.body);
        let (required, guards) = conditions(&refined.body);
        let is_new = |it: &Expr| !own_required.contains(it) && !own_guards.contains(it);
        let has_role = |checker: &Checker, expr: &Expr, role| {
            expr.free_symbols().iter().any(|symbol| checker.symbols[symbol.index()].role == role)
        };

        let (hidden, mut inherited): (Vec<Expr>, Vec<Expr>) =
            required.iter().map(|it| self.substituted(it)).partition(|it| self.is_abstract(it));
        inherited.retain(|it| !own_required.contains(it));
        // A precondition on the concrete state takes the place of one on hidden abstract variables.
        if !hidden.is_empty()
            && !own_required.iter().any(|it| has_role(checker, it, Role::Variable))
        {
            inherited.push(self.in_some_abstract_state(checker, hidden));
        }
        // A guard is the refinement's to restate, but not the part of it that types a parameter.
        let types = |it: &Expr| {
            has_role(checker, it, Role::Parameter) && !has_role(checker, it, Role::Variable)
        };
        let typing =
            guards.into_iter().filter(|it| own_required.is_empty() && is_new(it) && types(it));

        let Operation { name, span, parameters, results, body, .. } = concrete;
        let body = under(ActionKind::Guard, typing.collect(), body);
        Operation::new(name, span, parameters, results, under(ActionKind::Require, inherited, body))
    }
}

/// The conjuncts of the preconditions, and of the guards, that enclose all of `action`.
fn conditions(mut action: &Action) -> (Vec<Expr>, Vec<Expr>) {
    let (mut required, mut guards) = (Vec::new(), Vec::new());
    loop {
        let (list, condition, body) = match &action.kind {
            ActionKind::Require(condition, body) => (&mut required, condition, body),
            ActionKind::Guard(condition, body) => (&mut guards, condition, body),
            _ => return (required, guards),
        };
        list.extend(condition.conjuncts());
        action = body;
    }
}

fn under(kind: fn(Expr, Box<Action>) -> ActionKind, conjuncts: Vec<Expr>, body: Action) -> Action {
    match conjuncts.first().map(Expr::span) {
        Some(span) => {
            Action { span: body.span, kind: kind(Expr::and(conjuncts, span), Box::new(body)) }
        }
        None => body,
    }
}
