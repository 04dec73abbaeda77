//! Expressions that bind symbols, which are evaluated anew for each witness and instance.

use std::rc::Rc;

use hil_model::{Expr, ExprKind, Origin, Quantifier, Stage, SymbolId, Type};

use super::Prover;
use super::sets::{Set, Test};
use super::terms::{Term, pair_type};
use crate::lit::Lit;
use crate::symbolic::{Symbolic, Writes};

/// An expression, with the values that its symbols had.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Closure {
    expr: Expr,
    values: Writes<Term>,
}

impl Closure {
    fn with(&self, bindings: Vec<(SymbolId, Term)>) -> Closure {
        let mut closure = self.clone();
        closure.values.extend(bindings.into_iter().map(|(symbol, term)| (symbol, Some(term))));
        closure
    }
}

impl Prover {
    fn closure(&mut self, expr: &Expr) -> Closure {
        let values = expr.free_symbols().into_iter().map(|it| (it, Some(self.symbol(it))));
        Closure { expr: expr.clone(), values: values.collect() }
    }

    fn within<T>(&mut self, closure: &Closure, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.ignoring_faults(|this| this.after(&closure.values, inside))
    }

    fn memoised(&mut self, expr: &Expr, make: impl FnOnce(&mut Self, &Closure) -> Term) -> Term {
        let closure = self.closure(expr);
        self.closures.get(&closure).copied().unwrap_or_else(|| {
            let term = make(self, &closure);
            *self.closures.entry(closure).or_insert(term)
        })
    }

    /// Any value of `ty`, but the same wherever the symbols of `expr` are.
    pub(super) fn opaque(&mut self, expr: &Expr, ty: &Type) -> Term {
        self.memoised(expr, |this, _| this.fresh(ty))
    }

    /// The symbols of `pattern`, each with its part of `term`.
    pub(super) fn bindings(&self, pattern: &Expr, term: Term) -> Vec<(SymbolId, Term)> {
        let ExprKind::Binary(_, left, right) = pattern.kind() else {
            return pattern.as_symbol().map(|symbol| (symbol, term)).into_iter().collect();
        };
        let (first, second) = self.sides(term);
        [self.bindings(left, first), self.bindings(right, second)].concat()
    }

    fn pattern_type(&self, pattern: &Expr) -> Option<Type> {
        match pattern.kind() {
            ExprKind::Binary(_, left, right) => {
                Some(pair_type(self.pattern_type(left)?, self.pattern_type(right)?))
            }
            _ => Some(self.model[pattern.as_symbol()?].ty.clone()),
        }
    }

    pub(super) fn quantified(&mut self, expr: &Expr) -> Option<Term> {
        use Quantifier::*;
        let ExprKind::Quantified(quantifier, binder, body) = expr.kind() else { return None };
        match *quantifier {
            Exists | ForAll => Some(self.memoised(expr, |this, closure| {
                let wanted = *quantifier == Exists;
                let test = move |this: &mut Self, body| this.word(body).bit(0).is(wanted);
                let is_found = this.some_case(closure, 0, Rc::new(test));
                this.truth(is_found.is(wanted))
            })),
            Sum | Product => Some(self.opaque(expr, &Type::Int)),
            Intersection => None,
            Let => self.ignoring_faults(|this| {
                let is_determined = binder.stages().iter().all(|it| it.equation().is_some());
                this.scoped(binder.symbols(), |this| {
                    is_determined.then(|| this.choose(binder))?;
                    this.term(body)
                })
            }),
            Comprehension | Lambda | Union => {
                let closure = self.closure(expr);
                // Any one case tells the type of all.
                let case = self.ignoring_faults(|this| {
                    this.scoped(binder.symbols(), |this| this.case_value(expr))
                });
                let cases = self.set(Set::Built(closure, case.and_then(|it| self.type_of(it))));
                Some(if *quantifier == Union { self.set(Set::UnionOf(cases)) } else { cases })
            }
        }
    }

    /// What the quantifier `expr` makes of the values that its symbols have.
    fn case_value(&mut self, expr: &Expr) -> Option<Term> {
        let ExprKind::Quantified(quantifier, binder, body) = expr.kind() else { return None };
        let value = self.term(body)?;
        if *quantifier != Quantifier::Lambda {
            return Some(value);
        }
        let key = self
            .term(&Expr::tuple(binder.symbols().iter().map(|&it| Expr::symbol(it, expr.span()))))?;
        Some(self.pair(key, value))
    }

    /// `None` unless `closure` is a comprehension.
    pub(super) fn is_solution(&mut self, closure: &Closure, tuple: Term) -> Option<Lit> {
        let ExprKind::Quantified(Quantifier::Comprehension, binder, pattern) = closure.expr.kind()
        else {
            return None;
        };
        let bindings = self.bindings(pattern, tuple);
        (bindings.len() == binder.symbols().len()).then(|| {
            self.within(&closure.with(bindings), |this| this.predicate(binder.predicate()))
        })
    }

    /// Whether the value of some case passes `test`. The stages before `stage` are bound.
    pub(super) fn some_case(&mut self, closure: &Closure, stage: usize, test: Test) -> Lit {
        let ExprKind::Quantified(_, binder, _) = closure.expr.kind() else {
            unreachable!("only a quantifier has cases")
        };
        let Some(next) = binder.stages().get(stage) else {
            let (applies, value) = self.within(closure, |this| {
                (this.predicate(binder.predicate()), this.case_value(&closure.expr))
            });
            return match value {
                Some(value) => self.both(applies, &test, value),
                None => self.circuit.input(),
            };
        };
        let Some(candidates) = self.within(closure, |this| this.candidates(next)) else {
            return self.circuit.input();
        };
        let (closure, pattern) = (closure.clone(), next.pattern.clone());
        self.some(candidates, move |this, it| {
            this.some_case(&closure.with(this.bindings(&pattern, it)), stage + 1, test.clone())
        })
    }

    /// A set that holds every value of the stage's pattern.
    fn candidates(&mut self, stage: &Stage) -> Option<Term> {
        let own = stage.origins.iter().find_map(|(_, origin)| match origin {
            Origin::Equal(value) => self.term(value).map(|it| self.set(Set::Listed(vec![it]))),
            Origin::Member(set) => self.term(set),
        });
        own.or_else(|| Some(self.carrier(&self.pattern_type(&stage.pattern)?)))
    }
}
