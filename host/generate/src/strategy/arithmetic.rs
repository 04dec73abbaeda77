//! Machine arithmetic: values that 8, 16 or 32 bits cannot hold, signed or not.

use hil_model::{
    ActionKind, BinaryOp, Comparison, Domain, Expr, ExprKind, Operation, Range, Role, SymbolId,
    UnaryOp,
};
use itertools::{Itertools, iproduct};

use super::{Child, Need, Parent, Subject};
use crate::partition::logic::{differ, replaced, shifted};
use crate::partition::{Part, Site, Usage};
use crate::tuning::{COUNTED_WIDTHS, WIDTHS};

impl Subject<'_> {
    pub(super) fn arithmetic(&self, parent: &Parent) -> Vec<Child> {
        let mut children = Vec::new();
        for (site, part) in self.parts(parent) {
            if matches!(site.usage, Usage::Assigned(_)) && part.is_term() {
                children.extend(self.stored_values(site, &part));
            }
            children.extend(self.low_bytes(site, &part));
            children.extend(self.intermediate_values(site, &part));
        }
        children
    }

    /// A number or the size of a collection, past each limit. One test past a wide limit lies past
    /// the narrower ones too.
    fn stored_values(&self, site: &Site, part: &Part) -> Vec<Child> {
        let (term, range) = match self.domain_of(&part.expr) {
            Domain::Int(range) => (part.expr.clone(), range),
            Domain::Set(set) if set.capacity().is_some() => {
                let size =
                    Expr::new(ExprKind::Unary(UnaryOp::Card, part.expr.clone()), part.expr.span());
                (size, Range { min: Some(0), max: set.capacity().map(i128::from) })
            }
            _ => return Vec::new(),
        };
        let limits = WIDTHS.into_iter().rev().flat_map(|bits| {
            let half = 1 << (bits - 1);
            [
                (Comparison::AtLeast, 2 * half),
                (Comparison::AtLeast, half),
                (Comparison::AtMost, -half - 1),
            ]
            .map(|(comparison, limit)| (bits, comparison, limit))
        });
        let child = |(bits, comparison, limit): (u32, Comparison, i128)| {
            let fact = term.compare(comparison, &Expr::int(limit, term.span()));
            self.past_limit(
                site,
                part,
                bits,
                vec![vec![fact]],
                format!("{} needs more than {bits} bits", self.text(&term)),
            )
        };
        limits.filter(|it| range.contains(it.2)).map(child).collect()
    }

    /// On the other side of a limit from a value that has the same low bytes.
    fn low_bytes(&self, site: &Site, part: &Part) -> Vec<Child> {
        let ExprKind::Compare(comparison, left, right) = part.expr.kind() else {
            return Vec::new();
        };
        let (edges, mut children) = (self.edges(*comparison, left, right), Vec::new());
        for edge in edges.chunk_by(|a, b| a.1.is_same_node(b.1)) {
            let (number, limit, _) = edge[0];
            // Of an equation there are three edges, and the middle one is where it holds.
            let (low, high) = (edge[(edge.len() - 1) / 2].2, edge[edge.len() / 2].2);
            let range = self.domain_of(&number.binary(BinaryOp::Subtract, limit)).range();
            for ((offset, side), bits) in iproduct!([(low, 1), (high, -1)], WIDTHS) {
                let distance = offset + (side << bits);
                let aim = format!(
                    "{} agrees with {} only in {bits} bits",
                    self.text(number),
                    self.text(limit)
                );
                let fact = number.compare(Comparison::Equal, &shifted(limit, distance));
                children.extend(
                    range
                        .contains(distance)
                        .then(|| self.past_limit(site, part, bits, vec![vec![fact]], aim)),
                );
            }
        }
        children
    }

    /// Each sum and product inside the part, where the part has another value if that wraps round.
    fn intermediate_values(&self, site: &Site, part: &Part) -> Vec<Child> {
        let mut children = Vec::new();
        for (term, bits, side) in iproduct!(sums_in(&part.expr), WIDTHS, [1, -1]) {
            let (range, whole) = (self.domain_of(term).range(), 1 << bits);
            // The first wraps in an unsigned word too, and the second only in a signed one.
            let windows = match side {
                1 => vec![(whole, whole * 3 / 2 - 1), (whole / 2, whole - 1)],
                _ => vec![(-whole, -whole / 2 - 1)],
            };
            let wrapped = replaced(&part.expr, term, &shifted(term, -side * whole));
            let fact = |(low, high): (i128, i128)| {
                let [low, high] = [low, high].map(|it| Expr::int(it, term.span()));
                vec![
                    term.compare(Comparison::Member, &low.binary(BinaryOp::Interval, &high)),
                    differ(&part.expr, &wrapped),
                ]
            };
            let windows = windows
                .into_iter()
                .filter(|&(low, high)| range.contains(if side > 0 { low } else { high }));
            let facts = windows.map(fact).collect_vec();
            if !facts.is_empty() && !self.model.is_constant(term) {
                let aim = format!("{} needs more than {bits} bits", self.text(term));
                children.push(self.past_limit(site, part, bits, facts, aim));
            }
        }
        children
    }

    /// With the first of `facts` that has a test. Only a counter is worth a search.
    fn past_limit(
        &self,
        site: &Site,
        part: &Part,
        bits: u32,
        facts: Vec<Vec<Expr>>,
        aim: String,
    ) -> Child {
        let is_counted = COUNTED_WIDTHS.contains(&bits) && self.has_counter(&part.expr);
        Child {
            options: facts.iter().map(|fact| site.deciding(part, fact)).collect(),
            aim,
            span: part.expr.span(),
            need: if is_counted { Need::Wanted } else { Need::Welcome },
        }
    }

    /// Whether some operation adds to one of the variables in `expr`.
    fn has_counter(&self, expr: &Expr) -> bool {
        let variables = expr.free_symbols().into_iter();
        let mut variables = variables.filter(|&it| self.model[it].role == Role::Variable);
        variables.any(|variable| self.model.operations.iter().any(|it| counts(it, variable)))
    }
}

/// Whether `operation` adds to `variable` or to an entry of it, or takes from one.
pub fn counts(operation: &Operation, variable: SymbolId) -> bool {
    let mut does = false;
    operation.body.walk(&mut |action| {
        does |= matches!(&action.kind, ActionKind::Assign(target, value)
            if *target == variable && adds_to(value, variable));
    });
    does
}

fn adds_to(value: &Expr, target: SymbolId) -> bool {
    use BinaryOp::{Add, Append, Concatenate, Subtract};
    let is_own = |operand: &Expr| match operand.kind() {
        ExprKind::Binary(BinaryOp::Apply, table, _) => table.as_symbol() == Some(target),
        _ => operand.as_symbol() == Some(target),
    };
    matches!(value.kind(), ExprKind::Binary(Add | Subtract | Append | Concatenate, left, right)
        if is_own(left) || is_own(right))
        || value.children().into_iter().any(|it| adds_to(it, target))
}

/// The sums, differences and products that are operands within `expr`, short of its conditions.
fn sums_in(expr: &Expr) -> Vec<&Expr> {
    use BinaryOp::{Add, Multiply, Subtract};
    let is_sum = |it: &Expr| matches!(it.kind(), ExprKind::Binary(Add | Subtract | Multiply, ..));
    if matches!(expr.kind(), ExprKind::Quantified(..) | ExprKind::If(..) | ExprKind::Bool(_)) {
        return Vec::new();
    }
    // A sum that only goes into another wraps with it.
    let own = expr.children().into_iter().filter(|it| is_sum(it) && !is_sum(expr));
    own.chain(expr.children().into_iter().flat_map(sums_in)).collect()
}
