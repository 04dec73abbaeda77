//! The simplifier: constructors of predicates that leave out what says nothing.
//!
//! Every rule keeps the value of a formula wherever it has one.

use itertools::Itertools;

use crate::expr::{Expr, ExprKind};
use crate::operator::Comparison;
use crate::source::Span;
use crate::value::Value;

/// How much is simplified. Each level has the rules of those before it.
///
/// A model's hash and a class's id are digests of simplified text, and users store them. So no
/// caller may change its level, and a new rule needs a new level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Simplifier {
    /// `P & true` is `P`, and `1 = 2` is false.
    Constants,
    /// `P & P` is `P`, and `IF P THEN x ELSE x END` is `x`.
    Repeats,
    /// `P or not(P)` is true.
    Complements,
}

impl Simplifier {
    /// Simplifies every node, from the leaves up.
    pub fn simplify(self, expr: &Expr) -> Expr {
        let expr = expr.map_children(&mut |child| self.simplify(child));
        self.fold(expr.kind(), expr.span()).unwrap_or(expr)
    }

    /// Simplifies one node whose operands are simple already. `None` if no rule applies.
    pub fn fold(self, kind: &ExprKind, span: Span) -> Option<Expr> {
        use ExprKind::*;
        match kind {
            And(parts) => Some(self.all(parts.iter().cloned(), span)),
            Or(parts) => Some(self.any(parts.iter().cloned(), span)),
            Not(inner) => inner.as_truth().map(|_| inner.negated()),
            Implies(left, right) => (left.as_truth().or(right.as_truth()))
                .map(|_| self.any([left.negated(), right.clone()], span)),
            Equivalent(left, right) => (left.as_truth().map(|truth| right.with_truth(truth)))
                .or_else(|| right.as_truth().map(|truth| left.with_truth(truth))),
            Bool(inner) => inner.as_truth().map(|truth| Expr::literal(Value::Bool(truth), span)),
            If(condition, then, otherwise) => match condition.as_truth() {
                Some(holds) => Some(if holds { then } else { otherwise }.clone()),
                None => (self >= Simplifier::Repeats && then == otherwise).then(|| then.clone()),
            },
            Compare(Comparison::Equal, left, right) => equation(left, right, true, span),
            Compare(Comparison::NotEqual, left, right) => equation(left, right, false, span),
            _ => None,
        }
    }

    /// The node, folded if a rule applies.
    pub fn build(self, kind: ExprKind, span: Span) -> Expr {
        self.fold(&kind, span).unwrap_or_else(|| Expr::new(kind, span))
    }

    /// The conjunction of `parts`.
    pub fn all(self, parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        let parts = self.kept(parts.into_iter().flat_map(|part| part.conjuncts()));
        match parts.iter().find(|part| part.is_truth(false)) {
            // Where nothing else is left out, the false part still points at its own text.
            Some(falsity) if self == Simplifier::Constants => falsity.clone(),
            Some(_) => Expr::truth(false, span),
            None => Expr::and(parts, span),
        }
    }

    /// The disjunction of `parts`.
    pub fn any(self, parts: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        let parts = self.kept(parts.into_iter().flat_map(|part| match part.kind() {
            ExprKind::Or(disjuncts) => disjuncts.clone(),
            _ => vec![part],
        }));
        let has_complement =
            |part: &Expr| self >= Simplifier::Complements && parts.contains(&part.negated());
        match parts.iter().any(|part| part.is_truth(true) || has_complement(part)) {
            true => Expr::truth(true, span),
            false => Expr::or(parts, span),
        }
    }

    /// The predicate `then` where `condition` holds, and `otherwise` where it does not.
    pub fn either(self, condition: &Expr, then: Expr, otherwise: Expr, span: Span) -> Expr {
        let (holds, fails) = (condition.clone(), condition.negated());
        let cases = if then.is_truth(true) {
            [holds, otherwise]
        } else if otherwise.is_truth(true) {
            [fails, then]
        } else {
            [self.all([holds, then], span), self.all([fails, otherwise], span)]
        };
        self.any(cases, span)
    }

    fn kept(self, parts: impl Iterator<Item = Expr>) -> Vec<Expr> {
        if self >= Simplifier::Repeats { parts.unique().collect() } else { parts.collect() }
    }
}

/// Folds `left = right`, or else `left /= right`.
fn equation(left: &Expr, right: &Expr, is_equal: bool, span: Span) -> Option<Expr> {
    use ExprKind::{Bool, Literal};
    match (left.kind(), right.kind()) {
        _ if left == right => Some(Expr::truth(is_equal, span)),
        (Literal(_), Literal(_)) => Some(Expr::truth(!is_equal, span)),
        (Bool(inner), Literal(Value::Bool(truth))) | (Literal(Value::Bool(truth)), Bool(inner)) => {
            Some(inner.with_truth(*truth == is_equal))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Simplifier::{Complements, Constants, Repeats};
    use super::*;
    use crate::model::SymbolId;

    /// Stored ids depend on what each level leaves alone as much as on what it folds.
    #[test]
    fn each_level_adds_its_own_rules() {
        let span = Span::default();
        let node = |kind| Expr::new(kind, span);
        let [x, one] = [Expr::symbol(SymbolId(0), span), Expr::int(1_i64, span)];
        let (p, truth) = (x.compare(Comparison::Less, &one), Expr::truth(true, span));
        let plainly_true = one.compare(Comparison::Equal, &one);
        for (first, formula, simple) in [
            (Constants, ExprKind::And(vec![p.clone(), plainly_true.clone()]), &p),
            (Constants, ExprKind::Implies(p.clone(), plainly_true), &truth),
            (Repeats, ExprKind::And(vec![p.clone(), p.clone()]), &p),
            (Repeats, ExprKind::Or(vec![p.clone(), p.clone()]), &p),
            (Repeats, ExprKind::If(p.clone(), x.clone(), x.clone()), &x),
            (Complements, ExprKind::Or(vec![p.clone(), p.negated()]), &truth),
        ] {
            let formula = node(formula);
            for level in [Constants, Repeats, Complements] {
                let expected = if level >= first { simple } else { &formula };
                assert_eq!(level.simplify(&formula), *expected, "{level:?}");
            }
        }
    }
}
