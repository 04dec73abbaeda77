//! When a choice can be made, said without a quantifier where that is possible.

use hil_model::{BinaryOp, Comparison, Expr, ExprKind, Role, SymbolId, Value};

use super::plan::Planner;
use crate::logic::{Facts, Values, all, any, empty_set, ends, mentions};
use crate::types::{Ty, plainest};

/// A choice from an enumerated type up to this size is tried element by element.
const MAX_ELEMENTS: usize = 16;

impl Planner<'_> {
    /// Holds exactly where `predicate` does for some values of `unknowns`.
    pub(super) fn solvability(
        &mut self,
        facts: &mut Facts,
        unknowns: &[SymbolId],
        predicate: &Expr,
    ) -> Expr {
        let span = predicate.span();
        for keeps_state in [self.has_state, false] {
            let witness = |&unknown: &SymbolId| {
                let formulas = &self.formulas;
                let kept = self
                    .targets
                    .get(&unknown)
                    .filter(|&&it| keeps_state && formulas[it].role == Role::Variable);
                let plain = || plainest(&formulas.types.in_model(&formulas[unknown].ty), span);
                (unknown, kept.map_or_else(plain, |&variable| formulas.mention(variable)))
            };
            let witnesses = unknowns.iter().map(witness).collect();
            if facts.imply(&self.formulas.substitute(predicate, &witnesses)) {
                return Expr::truth(true, span);
            }
        }
        let direct = match *unknowns {
            [only] => (self.by_elements(only, predicate))
                .or_else(|| by_bounds(only, predicate))
                .or_else(|| by_membership(only, predicate)),
            _ => None,
        };
        let exists = direct
            .unwrap_or_else(|| self.formulas.exists(unknowns.to_vec(), predicate.clone(), span));
        if facts.imply(&exists) { Expr::truth(true, span) } else { facts.simplify(&exists) }
    }

    fn by_elements(&mut self, unknown: SymbolId, predicate: &Expr) -> Option<Expr> {
        let (formulas, span) = (&mut *self.formulas, predicate.span());
        let &Ty::Given(set) = formulas.types.solved(&formulas[unknown].ty) else { return None };
        let count = formulas.types.sets[usize::from(set.0)].elements.len();
        let case = |index| {
            let element = Expr::literal(Value::Element(set, index), span);
            formulas.substitute(predicate, &Values::from([(unknown, element)]))
        };
        (1..=MAX_ELEMENTS).contains(&count).then(|| any((0..count as u32).map(case), span))
    }
}

/// An integer that is only bounded exists if no lower bound is above an upper one.
fn by_bounds(unknown: SymbolId, predicate: &Expr) -> Option<Expr> {
    let (mut lows, mut highs, one) = (Vec::new(), Vec::new(), Expr::int(1_i64, predicate.span()));
    for conjunct in predicate.conjuncts() {
        let ExprKind::Compare(comparison, left, right) = conjunct.kind() else { return None };
        let (comparison, limit) = match (left.as_symbol(), right.as_symbol()) {
            (Some(it), _) if it == unknown => (*comparison, right),
            (_, Some(it)) if it == unknown => (comparison.mirrored()?, left),
            _ => return None,
        };
        match comparison {
            _ if mentions(limit, &[unknown]) => return None,
            Comparison::AtLeast => lows.push(limit.clone()),
            Comparison::AtMost => highs.push(limit.clone()),
            Comparison::Greater => lows.push(limit.binary(BinaryOp::Add, &one)),
            Comparison::Less => highs.push(limit.binary(BinaryOp::Subtract, &one)),
            Comparison::Member => {
                let (low, high) = ends(limit)?;
                lows.push(low);
                highs.extend(high);
            }
            _ => return None,
        }
    }
    let fits = itertools::iproduct!(&lows, &highs)
        .map(|(low, high)| high.compare(Comparison::AtLeast, low));
    (lows.len() * highs.len() <= MAX_ELEMENTS).then(|| all(fits, predicate.span()))
}

/// A member of a set that can be listed exists unless that is empty.
fn by_membership(unknown: SymbolId, predicate: &Expr) -> Option<Expr> {
    let ExprKind::Compare(Comparison::Member, element, set) = predicate.kind() else { return None };
    let mut is_listed = element.as_symbol() == Some(unknown) && !mentions(set, &[unknown]);
    set.walk(&mut |part| {
        is_listed &= match part.kind() {
            ExprKind::Builtin(_) | ExprKind::Relations(..) | ExprKind::RecordSet(_) => false,
            ExprKind::Binary(BinaryOp::Interval, ..) | ExprKind::Quantified(..) => false,
            kind => !matches!(kind, ExprKind::Unary(operator, _) if operator.is_space()),
        }
    });
    let nothing = empty_set(predicate.span());
    is_listed.then(|| {
        Expr::new(ExprKind::Compare(Comparison::NotEqual, set.clone(), nothing), predicate.span())
    })
}
