//! What is known at one place in an operation, and what a predicate comes to there.
//!
//! The reasoning is sound and far from complete: what it cannot decide stays in the model.

use std::cell::Cell;

use hil_model::{Comparison, Expr, ExprKind};
use indexmap::IndexSet;

use super::forms::{SIMPLIFIER, all, any, implies};
use super::sum::Sum;

/// Steps of proof for one comparison.
const STEPS: u32 = 400;
/// Facts looked at for one operation. Beyond that, only what is known word for word is decided.
const MAX_EFFORT: usize = 20_000_000;
/// Case distinctions for one predicate.
const MAX_SPLITS: u32 = 128;

#[derive(Default)]
pub struct Facts {
    pub(super) known: IndexSet<Expr>,
    /// Each is at least zero.
    pub(super) bounds: Vec<Sum>,
    /// None is zero.
    pub(super) differences: Vec<Sum>,
    steps_left: Cell<u32>,
    effort: Cell<usize>,
}

impl Facts {
    pub fn assume(&mut self, predicate: &Expr) {
        for conjunct in predicate.conjuncts() {
            if self.known.insert(conjunct.clone()) {
                self.steps_left.set(STEPS);
                self.learn_bounds(&conjunct);
            }
        }
    }

    /// Forgets afterwards what `inside` assumes.
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (known, bounds, differences) =
            (self.known.len(), self.bounds.len(), self.differences.len());
        let result = inside(self);
        self.known.truncate(known);
        self.bounds.truncate(bounds);
        self.differences.truncate(differences);
        result
    }

    fn assuming<T>(&mut self, predicate: &Expr, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            this.assume(predicate);
            inside(this)
        })
    }

    pub fn renew_budget(&mut self) {
        self.effort.set(0);
    }

    /// Whether a proof may take one more step.
    pub(super) fn step(&self) -> bool {
        self.effort.set(self.effort.get() + self.known.len() + self.bounds.len() + 20);
        self.steps_left.replace(self.steps_left.get().saturating_sub(1)) > 0 && !self.is_exhausted()
    }

    fn is_exhausted(&self) -> bool {
        self.effort.get() > MAX_EFFORT
    }

    /// A predicate that says the same wherever the facts hold.
    pub fn simplify(&mut self, predicate: &Expr) -> Expr {
        let span = predicate.span();
        match predicate.kind() {
            _ if self.known.contains(predicate) => Expr::truth(true, span),
            ExprKind::And(parts) => self.scoped(|this| all(this.assume_each(parts), span)),
            ExprKind::Or(parts) => any(parts.iter().map(|part| self.simplify(part)), span),
            ExprKind::Not(inner) => self.simplify(inner).negated(),
            ExprKind::Implies(condition, consequence) => {
                let condition = self.simplify(condition);
                let consequence = self.assuming(&condition, |this| this.simplify(consequence));
                implies(condition, consequence, span)
            }
            ExprKind::Equivalent(left, right) => SIMPLIFIER
                .build(ExprKind::Equivalent(self.simplify(left), self.simplify(right)), span),
            _ => {
                let atom = self.resolve(predicate);
                self.decide(&atom).map_or(atom, |holds| Expr::truth(holds, span))
            }
        }
    }

    /// Assumes each conjunct in turn, and returns what each says that was not known before it.
    pub fn assume_each(&mut self, conjuncts: &[Expr]) -> Vec<Expr> {
        let news = |conjunct: &Expr| {
            let news = self.simplify(conjunct);
            self.assume(&news);
            news.conjuncts()
        };
        conjuncts.iter().flat_map(news).collect()
    }

    /// An expression without the conditionals whose condition is decided.
    pub fn resolve(&mut self, expr: &Expr) -> Expr {
        if let ExprKind::If(condition, then, otherwise) = expr.kind()
            && let Some(holds) = self.simplify(condition).as_truth()
        {
            return self.resolve(if holds { then } else { otherwise });
        }
        expr.map_operands(&mut |part| self.resolve(part))
    }

    /// Whether `predicate` is shown to hold, if need be case by case.
    pub fn imply(&mut self, predicate: &Expr) -> bool {
        self.imply_by_cases(predicate, &mut MAX_SPLITS.clone())
    }

    fn imply_by_cases(&mut self, predicate: &Expr, splits_left: &mut u32) -> bool {
        let simple = self.simplify(predicate);
        simple.as_truth().unwrap_or_else(|| {
            let atom = first_atom(&simple);
            *splits_left = splits_left.saturating_sub(1);
            let may_split = *splits_left > 0 && *atom != simple && !self.is_exhausted();
            may_split
                && [atom.clone(), atom.negated()].iter().all(|case| {
                    self.assuming(case, |this| this.imply_by_cases(&simple, splits_left))
                })
        })
    }

    fn decide(&mut self, atom: &Expr) -> Option<bool> {
        let opposite = atom.negated();
        let proves = |claim: &Expr| {
            self.steps_left.set(STEPS);
            self.knows(claim) || self.proves(claim) || self.is_forced(claim)
        };
        if let Some(index) = [atom, &opposite].into_iter().position(proves) {
            return Some(index == 0);
        }
        let conditional = first_conditional(atom).filter(|_| self.step())?;
        let [condition, then, otherwise] = conditional.children()[..] else { return None };
        let mut decide_case = |case: &Expr, value: &Expr| {
            self.assuming(case, |this| this.decide(&replaced(atom, conditional, value)))
        };
        let holds = decide_case(condition, then)?;
        (decide_case(&condition.negated(), otherwise)? == holds).then_some(holds)
    }

    /// Whether `claim` is a fact, or follows at once from an implication that is one.
    pub(super) fn knows(&self, claim: &Expr) -> bool {
        let mirrored = match claim.kind() {
            ExprKind::Compare(comparison, a, b) => comparison.mirrored().map(|it| b.compare(it, a)),
            _ => None,
        };
        let follows = |fact: &Expr| match fact.kind() {
            ExprKind::Implies(condition, consequence) => {
                consequence.conjuncts().contains(claim)
                    && condition.conjuncts().iter().all(|it| self.known.contains(it))
            }
            _ => false,
        };
        self.known.contains(claim)
            || mirrored.is_some_and(|mirrored| self.known.contains(&mirrored))
            || (self.step() && self.known.iter().any(follows))
    }

    /// Whether, by a known implication, the opposite of `claim` leads to what is false.
    fn is_forced(&self, claim: &Expr) -> bool {
        let opposite = claim.negated();
        let is_false = |it: &Expr| self.knows(&it.negated()) || self.proves(&it.negated());
        self.step()
            && self.known.iter().any(|fact| {
                matches!(fact.kind(), ExprKind::Implies(condition, consequence)
                if *condition == opposite && consequence.conjuncts().iter().any(is_false))
            })
    }

    fn proves(&self, claim: &Expr) -> bool {
        let ExprKind::Compare(comparison, left, right) = claim.kind() else { return false };
        match comparison {
            Comparison::Member => self.is_member(left, right),
            Comparison::NotMember => self.is_outside(left, right),
            Comparison::Subset => self.is_subset(left, right),
            Comparison::Equal if self.are_equal_sets(left, right) => true,
            _ => self.compares(*comparison, left, right),
        }
    }
}

fn first_atom(predicate: &Expr) -> &Expr {
    use ExprKind::*;
    match (predicate.kind(), &predicate.children()[..]) {
        (And(_) | Or(_) | Not(_) | Implies(..) | Equivalent(..), [first, ..]) => first_atom(first),
        _ => predicate,
    }
}

fn first_conditional(expr: &Expr) -> Option<&Expr> {
    match expr.kind() {
        ExprKind::If(..) => Some(expr),
        ExprKind::Quantified(..) => None,
        _ => expr.children().into_iter().find_map(first_conditional),
    }
}

fn replaced(expr: &Expr, old: &Expr, new: &Expr) -> Expr {
    if expr == old {
        return new.clone();
    }
    expr.map_operands(&mut |part| replaced(part, old, new))
}
