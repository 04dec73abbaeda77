//! Lists the sets that describe types: intervals, power sets, and sets of relations and sequences.

use std::sync::Arc;

use itertools::Itertools;

use super::{EvalResult, Evaluator, MAX_SET_LEN, Problem};
use crate::{
    Arrow, BinaryOp, Builtin, Domain, Expr, ExprKind, Model, Set, Span, Type, UnaryOp, Value,
};

/// The members of a set, produced one at a time.
pub(super) struct Members {
    /// At least the true count; `usize::MAX` stands for anything from there to infinity.
    pub at_most: usize,
    pub values: Box<dyn Iterator<Item = Value>>,
}

impl Members {
    fn new(at_most: Option<usize>, values: impl Iterator<Item = Value> + 'static) -> Members {
        Members { at_most: at_most.unwrap_or(usize::MAX), values: Box::new(values) }
    }

    pub fn listed(values: Vec<Value>) -> Members {
        Members::new(Some(values.len()), values.into_iter())
    }

    pub fn integers(min: i128, max: i128) -> Members {
        let count = crate::Range::new(min, max).count().and_then(|count| count.try_into().ok());
        Members::new(count, (min..=max).map(Value::int))
    }
}

impl Evaluator<'_> {
    pub(super) fn list_space(&mut self, space: &Expr) -> EvalResult<Set> {
        let members = self.members(space, false)?;
        self.list(members, space.span()).map(Set::from_iter)
    }

    fn list(&mut self, members: Members, span: Span) -> EvalResult<Vec<Value>> {
        if members.at_most > MAX_SET_LEN {
            return Err(Problem::TooBig.at(span));
        }
        self.spend(members.at_most, span)?;
        Ok(members.values.collect())
    }

    /// With `clip`, an unbounded set of integers ends at `MININT` or `MAXINT`.
    pub(super) fn members(&mut self, set: &Expr, clip: bool) -> EvalResult<Members> {
        let span = set.span();
        if let Some(range) = self.interval(set)? {
            let ends = if clip { Some(range.clipped(&self.model.bounds)) } else { range.ends() };
            return ends
                .map(|(min, max)| Members::integers(min, max))
                .ok_or_else(|| Problem::TooBig.at(span));
        }
        if let Some(formula) = self.formula(set) {
            return self.unfolding(span, |this| this.members(&formula, clip));
        }
        let mut list = |part: &Expr| {
            self.members(part, clip).and_then(|members| self.list(members, part.span()))
        };
        Ok(match set.kind() {
            ExprKind::Builtin(Builtin::Bool) => {
                Members::new(Some(2), [false, true].into_iter().map(Value::Bool))
            }
            ExprKind::Builtin(_) => return Err(Problem::TooBig.at(span)),
            &ExprKind::Given(given) => {
                let len = self.model[given].elements.len();
                Members::new(
                    Some(len),
                    (0..len as u32).map(move |index| Value::Element(given, index)),
                )
            }
            ExprKind::Unary(space, base) if space.is_space() => space_over(*space, list(base)?),
            ExprKind::Relations(arrow, left, right) => relations(*arrow, list(left)?, list(right)?),
            ExprKind::Binary(BinaryOp::Product, left, right) => {
                let (left, right) = (list(left)?, list(right)?);
                let count = left.len().checked_mul(right.len());
                Members::new(
                    count,
                    left.into_iter().cartesian_product(right).map(|(a, b)| Value::pair(a, b)),
                )
            }
            ExprKind::RecordSet(fields) => {
                let columns: Vec<Vec<Value>> =
                    fields.iter().map(|(_, field)| list(field)).try_collect()?;
                let count = columns
                    .iter()
                    .try_fold(1_usize, |count, column| count.checked_mul(column.len()));
                let names = fields.iter().map(|(name, _)| name.clone()).collect_vec();
                let record =
                    move |row| Value::Record(Arc::new(names.iter().cloned().zip(row).collect()));
                Members::new(count, columns.into_iter().multi_cartesian_product().map(record))
            }
            _ => {
                let listed = self.set(set)?;
                Members::new(
                    Some(listed.len()),
                    (0..listed.len()).map(move |index| listed[index].clone()),
                )
            }
        })
    }
}

fn power(base: usize, exponent: usize) -> Option<usize> {
    base.checked_pow(exponent.try_into().ok()?)
}

/// The number of ways to line up `len` out of `choices` things.
fn arrangements(choices: usize, len: usize) -> Option<usize> {
    (0..len).try_fold(1_usize, |count, taken| count.checked_mul(choices.saturating_sub(taken)))
}

fn space_over(space: UnaryOp, base: Vec<Value>) -> Members {
    let (size, skipped) = (base.len(), usize::from(space.excludes_empty()));
    if space.is_powerset() {
        return Members::new(
            power(2, size),
            base.into_iter().powerset().skip(skipped).map(Value::set),
        );
    }
    if space.excludes_repeats() || base.is_empty() {
        let lengths = if space == UnaryOp::Permutations { size } else { skipped }..=size;
        let count = lengths
            .clone()
            .try_fold(0_usize, |count, len| count.checked_add(arrangements(size, len)?));
        return Members::new(
            count,
            lengths
                .flat_map(move |len| base.clone().into_iter().permutations(len))
                .map(Value::sequence),
        );
    }
    let of_length = move |len| std::iter::repeat_n(base.clone(), len).multi_cartesian_product();
    Members::new(None, (skipped..).flat_map(of_length).map(Value::sequence))
}

fn relations(arrow: Arrow, left: Vec<Value>, right: Vec<Value>) -> Members {
    let (keys, images) = (left.len(), right.len());
    let is_wanted = move |relation: &Value| {
        let pairs = relation.as_set();
        (!arrow.is_total() || pairs.domain().len() == keys)
            && (!arrow.is_surjective() || pairs.range().len() == images)
            && (!arrow.is_injective() || pairs.range().len() == pairs.len())
    };
    let pair = |(key, image)| Value::pair(key, image);
    let all = if !arrow.is_functional() {
        match keys.checked_mul(images).filter(|&pairs| pairs <= MAX_SET_LEN) {
            Some(_) => space_over(
                UnaryOp::Subsets,
                left.into_iter().cartesian_product(right).map(pair).collect(),
            ),
            None => Members::new(None, std::iter::once(Value::set([]))),
        }
    } else if arrow.is_total() && arrow.is_injective() {
        let function = move |row: Vec<Value>| Value::set(left.iter().cloned().zip(row).map(pair));
        Members::new(arrangements(images, keys), right.into_iter().permutations(keys).map(function))
    } else {
        let undefined = (!arrow.is_total()).then_some(None);
        let choices: Arc<[Option<Value>]> =
            undefined.into_iter().chain(right.into_iter().map(Some)).collect();
        let count = power(choices.len(), keys);
        let rows = std::iter::repeat_n(0..choices.len(), keys).multi_cartesian_product();
        let function =
            move |row: Vec<usize>| {
                Value::set(left.iter().zip(row).filter_map(|(key, choice)| {
                    Some(pair((key.clone(), choices[choice].clone()?)))
                }))
            };
        Members::new(count, rows.map(function))
    };
    // Filtering a vast space could take for ever to find its next member, so only its start is seen.
    let seen = if all.at_most > MAX_SET_LEN { 1 << 12 } else { usize::MAX };
    Members::new(Some(all.at_most), all.values.take(seen).filter(is_wanted))
}

/// A few values of a type that is too large to list, the simplest first.
pub(super) fn simple_values(ty: &Type, model: &Model) -> Vec<Value> {
    fn filled(ty: &Type, number: i64, model: &Model) -> Value {
        let inner = |ty: &Type| filled(ty, number, model);
        match ty {
            Type::Int => Value::int(number),
            Type::Pair(left, right) => Value::pair(inner(left), inner(right)),
            Type::Set(element) => Value::set([inner(element)]),
            Type::Record(fields) => Value::Record(Arc::new(
                fields.iter().map(|it| (it.0.clone(), inner(&it.1))).collect(),
            )),
            _ => Domain::of_type(ty, model).simplest(),
        }
    }
    let others = [1, 0, -1].map(|number| filled(ty, number, model));
    let two = match ty {
        Type::Set(element) => Some(Value::set([1, 2].map(|it| filled(element, it, model)))),
        _ => None,
    };
    [Domain::of_type(ty, model).simplest()].into_iter().chain(others).chain(two).unique().collect()
}
