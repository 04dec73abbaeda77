//! Boundary values: of each comparison, and of the template itself.

use hil_model::{
    BinaryOp, Comparison, Domain, Expr, ExprKind, Range, Role, Shape, SymbolId, UnaryOp,
};
use itertools::Itertools;

use super::{Child, Need, Parent, Subject};
use crate::partition::logic::shifted;
use crate::tuning::MAX_COUNTED_STEPS;

impl Subject<'_> {
    pub(super) fn boundaries(&self, parent: &Parent) -> Vec<Child> {
        let plain = self.parts(parent).into_iter().map(|it| (it, Need::Expected));
        let quantified =
            self.quantified_conditions(parent).into_iter().map(|it| (it, Need::Wanted));
        let mut children = Vec::new();
        for ((site, part), need) in plain.chain(quantified) {
            let ExprKind::Compare(comparison, left, right) = part.expr.kind() else { continue };
            // A limit that is looked up in a table is as many limits as the table has entries.
            let entries = self.table_entries(&part.expr);
            for ((subject, limit, offset), entry) in
                self.edges(*comparison, left, right).into_iter().cartesian_product(&entries)
            {
                let point = subject.compare(Comparison::Equal, &shifted(limit, offset));
                let side = ["just below", "on", "just above"][(offset + 1) as usize];
                let aim = format!("{side} {} in {}", self.text(limit), self.text(&part.expr));
                let child = Child::at(site, &part, &[&entry[..], &[point]].concat(), aim);
                // Most counters cannot step past the value that they are compared with.
                let is_past = !comparison.is_ordering() && offset != 0;
                children.push(Child { need: if is_past { Need::Wanted } else { need }, ..child });
            }
        }
        children
    }

    /// Each is a number, a limit, and the distance between them at which to test.
    pub(super) fn edges<'e>(
        &self,
        comparison: Comparison,
        left: &'e Expr,
        right: &'e Expr,
    ) -> Vec<(&'e Expr, &'e Expr, i128)> {
        use Comparison::*;
        if let Some(mirrored) = comparison.mirrored().filter(|_| self.model.is_constant(left)) {
            return self.edges_from(mirrored, right, left);
        }
        match (comparison, right.kind()) {
            (Member | NotMember, ExprKind::Binary(BinaryOp::Interval, min, max)) => {
                [self.edges_from(AtLeast, left, min), self.edges_from(AtMost, left, max)].concat()
            }
            (Member | NotMember, ExprKind::Set(members)) => {
                members.iter().flat_map(|member| self.edges_from(Equal, left, member)).collect()
            }
            _ => self.edges_from(comparison, left, right),
        }
    }

    fn edges_from<'e>(
        &self,
        comparison: Comparison,
        number: &'e Expr,
        limit: &'e Expr,
    ) -> Vec<(&'e Expr, &'e Expr, i128)> {
        use Comparison::*;
        let offsets: &[i128] = match comparison {
            Less | AtLeast => &[-1, 0],
            AtMost | Greater => &[0, 1],
            Equal | NotEqual if matches!(self.domain_of(number), Domain::Int(_)) => &[-1, 0, 1],
            _ => &[],
        };
        offsets.iter().map(|&offset| (number, limit, offset)).collect()
    }

    pub(super) fn extremes(&self, parent: &mut Parent) -> Vec<Child> {
        let mut children = Vec::new();
        for symbol in self.inputs() {
            let Some((measure, range)) = self.measure(symbol) else { continue };
            let is_parameter = self.model[symbol].role == Role::Parameter;
            let range = range.meet(range.machine_word());
            let Some((min, max)) = range.ends().filter(|(min, max)| min < max) else { continue };
            let is = |comparison, number: i128| {
                measure.compare(comparison, &Expr::int(number, measure.span()))
            };
            let least =
                first_that(min, max, |bound| (parent.allows)(&[is(Comparison::AtMost, bound)]));
            let greatest = -first_that(-max, -least, |bound| {
                (parent.allows)(&[is(Comparison::AtLeast, -bound)])
            });
            if least == greatest {
                continue;
            }
            let mut points = vec![(least, "at its least"), (greatest, "at its greatest")];
            // Round numbers and ends hide faults in arithmetic, and in packing bits.
            if is_parameter && measure.as_symbol().is_some() && greatest - least > 8 {
                points.push((least + (greatest - least) * 618 / 1_000, "well inside"));
            }
            for (point, aim) in points {
                let is_far = point.abs_diff(0.clamp(min, max)) > MAX_COUNTED_STEPS.into();
                let need = if is_far && !is_parameter { Need::Welcome } else { Need::Wanted };
                let aim = format!("{} {aim}", self.text(&measure));
                children.push(Child::new(
                    vec![is(Comparison::Equal, point)],
                    aim,
                    measure.span(),
                    need,
                ));
            }
        }
        children
    }

    /// A number itself, or the size of a collection, with its range.
    pub(super) fn measure(&self, symbol: SymbolId) -> Option<(Expr, Range)> {
        match self.instance.domain(symbol) {
            Domain::Int(range) => Some((self.name(symbol), *range)),
            Domain::Set(set) => {
                let size = if set.shape == Shape::Sequence { UnaryOp::Size } else { UnaryOp::Card };
                let measure =
                    Expr::new(ExprKind::Unary(size, self.name(symbol)), self.model[symbol].span);
                // A collection without a small bound is never filled.
                let capacity = set.capacity().filter(|it| *it <= MAX_COUNTED_STEPS).unwrap_or(3);
                Some((measure, Range::new(0, capacity.into())))
            }
            _ => None,
        }
    }
}

/// The least number from `low` to `high` of which `holds`, given that it stays true from there on.
fn first_that(mut low: i128, mut high: i128, mut holds: impl FnMut(i128) -> bool) -> i128 {
    // It is nearly always at one end or next to it.
    for _ in 0..2 {
        if low == high || holds(low) {
            return low;
        }
        low += 1;
    }
    while low < high {
        let middle = low + (high - low) / 2;
        (low, high) = if holds(middle) { (low, middle) } else { (middle + 1, high) };
    }
    low
}
