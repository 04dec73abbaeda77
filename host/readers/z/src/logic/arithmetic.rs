//! Decides comparisons by adding up known inequalities.
//!
//! Every value counts as an integer, an element by its place in its type. So the same reasoning
//! shows that `mode = off` excludes `mode = on`, and that one of the two holds.

use hil_model::{BinaryOp, Comparison, Expr, ExprKind, UnaryOp};

use super::facts::Facts;
use super::forms::{ends, is_empty_set, superset, unary};
use super::sum::Sum;

/// The most inequalities that one proof adds up.
const MAX_PROOF_LEN: u32 = 6;

/// Sums that are all at least zero exactly if the comparison holds.
fn inequalities(comparison: Comparison, left: &Expr, right: &Expr) -> Option<Vec<Sum>> {
    use Comparison::*;
    let excess = Sum::excess;
    match comparison {
        AtLeast | Greater => Some(vec![excess(left, right, (comparison == Greater).into())?]),
        AtMost | Less => inequalities(comparison.mirrored()?, right, left),
        Equal => Some(vec![excess(left, right, 0)?, excess(right, left, 0)?]),
        Member => {
            let (min, max) = ends(right)?;
            [excess(left, &min, 0)]
                .into_iter()
                .chain(max.map(|max| excess(&max, left, 0)))
                .collect()
        }
        _ => None,
    }
}

/// `S = {}` as `card(S) = 0`, and the same for `/=`.
fn by_size(left: &Expr, right: &Expr) -> Option<(Expr, Expr)> {
    let set = [(left, right), (right, left)].into_iter().find(|(_, it)| is_empty_set(it))?.0;
    Some((unary(UnaryOp::Card, set), Expr::int(0_i64, set.span())))
}

impl Facts {
    /// Records that `subject` is one of the `count` elements of an enumerated type.
    pub fn assume_enumerated(&mut self, subject: &Expr, count: usize) {
        let [first, last] = [0, count as i64 - 1].map(|it| Expr::int(it, subject.span()));
        let places = first.binary(BinaryOp::Interval, &last);
        self.bounds
            .extend(inequalities(Comparison::Member, subject, &places).into_iter().flatten());
    }

    pub(super) fn learn_bounds(&mut self, fact: &Expr) {
        let ExprKind::Compare(comparison, left, right) = fact.kind() else { return };
        let sized = by_size(left, right)
            .filter(|_| matches!(comparison, Comparison::Equal | Comparison::NotEqual));
        let (left, right) = sized.as_ref().map_or((left, right), |(size, zero)| (size, zero));
        let before = (self.bounds.len(), self.differences.len());
        match comparison {
            Comparison::NotEqual => self.differences.extend(Sum::excess(left, right, 0)),
            _ => self.bounds.extend(inequalities(*comparison, left, right).into_iter().flatten()),
        }
        let news = [&self.bounds[before.0..], &self.differences[before.1..]].concat();
        while let Some(tighter) = self.tighter_bound(&news) {
            self.bounds.push(tighter);
        }
    }

    /// What is at least zero, and not zero, is at least one.
    fn tighter_bound(&self, news: &[Sum]) -> Option<Sum> {
        let touched =
            self.differences.iter().filter(|it| news.iter().any(|new| it.shares_a_term(new)));
        let signed = touched.flat_map(|it| [it.times(1), it.times(-1)]).flatten();
        signed.filter_map(|sum| Some((sum.less(1)?, sum))).find_map(|(tighter, sum)| {
            (!self.bounds.contains(&tighter) && self.is_natural(&sum, MAX_PROOF_LEN))
                .then_some(tighter)
        })
    }

    pub(super) fn compares(&self, comparison: Comparison, left: &Expr, right: &Expr) -> bool {
        use Comparison::*;
        match (comparison, by_size(left, right)) {
            (Equal | NotEqual, Some((size, zero))) => self.compares(comparison, &size, &zero),
            (NotEqual, None) => {
                let is_known = |sum: Sum| self.differences.contains(&sum);
                [(left, right), (right, left)].into_iter().any(|(a, b)| {
                    Sum::excess(a, b, 0).is_some_and(is_known) || self.compares(Less, a, b)
                })
            }
            _ => inequalities(comparison, left, right)
                .is_some_and(|all| all.iter().all(|sum| self.is_natural(sum, MAX_PROOF_LEN))),
        }
    }

    /// Cancels the first term against a bound on it, and goes on with what is left.
    fn is_natural(&self, sum: &Sum, proof_len: u32) -> bool {
        let Some((term, count)) = sum.terms.first() else { return sum.constant >= 0 };
        if proof_len == 0 || !self.step() {
            return false;
        }
        let rest = |bound: &Sum| {
            let its_count = Some(bound.count(term)).filter(|it| it.signum() == count.signum())?;
            sum.times(its_count.checked_abs()?)?.plus(&bound.times(-count.checked_abs()?)?)
        };
        let inherent = self.inherent_bounds(term);
        let mut rests: Vec<Sum> = self.bounds.iter().chain(&inherent).filter_map(rest).collect();
        rests.sort_by_key(|rest| rest.terms.len());
        rests.iter().any(|rest| self.is_natural(rest, proof_len - 1))
    }

    /// What the form of `term` says about its value.
    fn inherent_bounds(&self, term: &Expr) -> Vec<Sum> {
        use Comparison::*;
        let int = |number: usize| Expr::int(number as i64, term.span());
        let is = |comparison, operand: &Expr| self.compares(comparison, operand, &int(0));
        let claims = match term.kind() {
            ExprKind::Unary(UnaryOp::Card, set) => [vec![(AtLeast, int(0))], sizes(set)].concat(),
            ExprKind::Binary(BinaryOp::Modulo, _, divisor) if is(Greater, divisor) => {
                vec![(AtLeast, int(0)), (Less, divisor.clone())]
            }
            ExprKind::Binary(BinaryOp::Divide, a, b) if is(AtLeast, a) && is(Greater, b) => {
                vec![(AtLeast, int(0)), (AtMost, a.clone())]
            }
            ExprKind::Binary(BinaryOp::Multiply, a, b) if is(AtLeast, a) && is(AtLeast, b) => {
                vec![(AtLeast, int(0))]
            }
            _ => self.containers(term).into_iter().map(|set| (Member, set)).collect(),
        };
        claims.iter().filter_map(|(it, limit)| inequalities(*it, term, limit)).flatten().collect()
    }
}

/// How the size of `set` compares with those of its parts.
fn sizes(set: &Expr) -> Vec<(Comparison, Expr)> {
    use Comparison::*;
    let size = |set: &Expr| unary(UnaryOp::Card, set);
    let int = |number: usize| Expr::int(number as i64, set.span());
    let total = |a: &Expr, b: &Expr| size(a).binary(BinaryOp::Add, &size(b));
    match set.kind() {
        ExprKind::Set(parts) => {
            vec![(AtLeast, int(parts.len().min(1))), (AtMost, int(parts.len()))]
        }
        ExprKind::Sequence(parts) => vec![(Equal, int(parts.len()))],
        ExprKind::Binary(BinaryOp::Union | BinaryOp::Override, a, b) => {
            vec![(AtMost, total(a, b)), (AtLeast, size(b))]
        }
        ExprKind::Binary(BinaryOp::Concatenate, a, b) => vec![(Equal, total(a, b))],
        ExprKind::Unary(UnaryOp::Tail | UnaryOp::Front, whole) => vec![(Less, size(whole))],
        ExprKind::Unary(UnaryOp::Dom | UnaryOp::Ran | UnaryOp::Reverse, whole) => {
            vec![(AtMost, size(whole))]
        }
        _ => Vec::from_iter(superset(set).map(|whole| (AtMost, size(whole)))),
    }
}
