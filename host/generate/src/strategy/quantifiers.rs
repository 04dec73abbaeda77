//! The conditions under a quantifier, stated for the first and the last value that it binds.
//!
//! A controller has a loop there. A wrong comparison shows at any value, and a wrong end at one of these.

use hil_model::{BinaryOp, Binder, Comparison, Expr, ExprKind, Quantifier, SymbolId, Value};
use itertools::Itertools;

use super::{Parent, Subject};
use crate::partition::logic::{differ, is_predicate, replaced, simplified};
use crate::partition::{Part, Site};
use crate::tuning::MAX_QUANTIFIED_VALUES;

impl Subject<'_> {
    pub(super) fn quantified_conditions(&self, parent: &Parent) -> Vec<(&Site, Part)> {
        let mut parts = Vec::new();
        for (site, whole) in self.parts(parent) {
            for quantified in quantifiers(&whole.expr) {
                parts.extend(self.at_the_ends(&whole, quantified).into_iter().map(|it| (site, it)));
            }
        }
        parts
    }

    fn at_the_ends(&self, whole: &Part, quantified: &Expr) -> Vec<Part> {
        let ExprKind::Quantified(quantifier, binder, body) = quantified.kind() else {
            return Vec::new();
        };
        let &[symbol] = binder.symbols() else { return Vec::new() };
        let (span, range) = (quantified.span(), binder.predicate());
        let mut parts = Vec::new();
        for value in self.ends(symbol, binder) {
            let value = Expr::literal(value, span);
            let others = || {
                let is_other = self.name(symbol).compare(Comparison::NotEqual, &value);
                let binder = Binder::new(vec![symbol], &Expr::and([range.clone(), is_other], span));
                Expr::new(ExprKind::Quantified(*quantifier, binder.into(), body.clone()), span)
            };
            let given = |operator| {
                let only = Expr::new(ExprKind::Set(vec![value.clone()]), span);
                replaced(&whole.expr, quantified, &quantified.binary(operator, &only))
            };
            let (instance, matters) = match quantifier {
                Quantifier::ForAll => {
                    (Expr::new(ExprKind::Implies(range.clone(), body.clone()), span), others())
                }
                Quantifier::Exists => (range.clone(), others().negated()),
                Quantifier::Comprehension if whole.is_condition() => {
                    (range.clone(), differ(&given(BinaryOp::Union), &given(BinaryOp::Difference)))
                }
                _ => (range.clone(), Expr::truth(true, span)),
            };
            let instance = instance.substitute(&|it| (it == symbol).then(|| value.clone()));
            let inner = Site::parts_of(&simplified(&self.with_constants_decided(&instance)));
            let varies = |part: &Part| part.is_condition() && !self.model.is_constant(&part.expr);
            parts.extend(inner.into_iter().filter(varies).map(|part| Part {
                expr: part.expr,
                before: [whole.before.clone(), part.before].concat(),
                after: [part.after, vec![matters.clone()], whole.after.clone()].concat(),
            }));
        }
        parts
    }

    fn ends(&self, symbol: SymbolId, binder: &Binder) -> Vec<Value> {
        let mut domains = self.domains.borrow_mut();
        domains.narrow(&[symbol], binder.conjuncts());
        let values = domains.get(symbol).values(MAX_QUANTIFIED_VALUES).unwrap_or_default();
        values.first().into_iter().chain(values.last()).dedup().cloned().collect()
    }

    /// Such as `1 : 1..4`, which no class should have to say.
    fn with_constants_decided(&self, expr: &Expr) -> Expr {
        let is_fixed = is_predicate(expr) && self.model.is_constant(expr);
        match is_fixed.then(|| self.instance.evaluator().holds(expr)) {
            Some(Ok(truth)) => Expr::truth(truth, expr.span()),
            _ => expr.map_children(&mut |child| self.with_constants_decided(child)),
        }
    }
}

/// The outermost ones, short of those in other conditions.
fn quantifiers(expr: &Expr) -> Vec<&Expr> {
    if matches!(expr.kind(), ExprKind::Quantified(..)) {
        return vec![expr];
    }
    expr.children().into_iter().filter(|it| !is_predicate(it)).flat_map(quantifiers).collect()
}
