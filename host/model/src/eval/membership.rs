//! Questions about a set that its expression answers without the set being listed.

use std::borrow::Cow;

use super::{EvalResult, Evaluator, MAX_SET_LEN, Problem, SCANNED_PER_STEP, operators};
use crate::{
    Arrow, BinaryOp, Binder, Expr, ExprKind, Integer, Quantifier, Range, Set, UnaryOp, Value,
};

impl Evaluator<'_> {
    pub(super) fn contains(&mut self, set: &Expr, element: &Value) -> EvalResult<bool> {
        use BinaryOp::*;
        if let Some(listed) = self.peek(set) {
            return Ok(listed.as_set().contains(element));
        }
        if let Some(formula) = self.formula(set) {
            return self.unfolding(set.span(), |this| this.contains(&formula, element));
        }
        Ok(match set.kind() {
            ExprKind::Given(_) => true,
            ExprKind::Builtin(builtin) => builtin.range(&self.model.bounds).is_none_or(|range| {
                let beyond =
                    || if *element.as_int() < Integer::ZERO { i128::MIN } else { i128::MAX };
                range.contains(element.as_int().to_i128().unwrap_or_else(beyond))
            }),
            ExprKind::Set(parts) => {
                self.steps += 1;
                let mut is_any = |found, part| Ok(found | self.view(part, |part| part == element)?);
                parts.iter().try_fold(false, &mut is_any)?
            }
            ExprKind::Binary(Interval, min, max) => {
                (&self.int(min)?..=&self.int(max)?).contains(&element.as_int())
            }
            ExprKind::Binary(Union, left, right) => {
                self.contains(left, element)? || self.contains(right, element)?
            }
            ExprKind::Binary(Intersection, left, right) => {
                self.contains(left, element)? && self.contains(right, element)?
            }
            ExprKind::Binary(Difference, left, right) => {
                self.contains(left, element)? && !self.contains(right, element)?
            }
            ExprKind::Binary(Product, left, right) => {
                self.contains(left, element.as_pair().0)?
                    && self.contains(right, element.as_pair().1)?
            }
            ExprKind::Relations(arrow, left, right) => {
                self.is_relation(element.as_set(), *arrow, left, right)?
            }
            ExprKind::Unary(operator, base) if operator.is_space() => {
                self.is_in_space(element.as_set(), *operator, base)?
            }
            ExprKind::Unary(UnaryOp::Dom, relation) => match self.peek(relation) {
                Some(pairs) => !pairs.as_set().at(element).is_empty(),
                None => !self.related(relation, element)?.is_empty(),
            },
            ExprKind::Unary(UnaryOp::Inverse, relation) => {
                let (left, right) = element.as_pair();
                self.contains(relation, &Value::pair(right.clone(), left.clone()))?
            }
            ExprKind::Unary(UnaryOp::Identity, _)
            | ExprKind::Quantified(Quantifier::Lambda, ..) => {
                self.related(set, element.as_pair().0)?.contains(element.as_pair().1)
            }
            ExprKind::Quantified(Quantifier::Comprehension, binder, _) => {
                self.with_tuple(binder, element, |this| this.test(binder.predicate()))?
            }
            ExprKind::If(condition, then, otherwise) => {
                let chosen = if self.test(condition)? { then } else { otherwise };
                self.contains(chosen, element)?
            }
            ExprKind::RecordSet(fields) => {
                for (name, allowed) in fields {
                    if !self.contains(allowed, element.field(name))? {
                        return Ok(false);
                    }
                }
                true
            }
            _ => self.set(set)?.contains(element),
        })
    }

    pub(super) fn contains_all<'v>(
        &mut self,
        set: &Expr,
        elements: impl Iterator<Item = &'v Value>,
    ) -> EvalResult<bool> {
        if let ExprKind::Given(_) = set.kind() {
            return Ok(true);
        }
        let mut elements = elements.peekable();
        if let (ExprKind::Binary(BinaryOp::Interval, min, max), Some(_)) =
            (set.kind(), elements.peek())
        {
            let range = self.int(min)?..=self.int(max)?;
            self.steps += elements.size_hint().0 as u64 / SCANNED_PER_STEP;
            return Ok(elements.all(|element| range.contains(element.as_int())));
        }
        let set = self.listed_if_cheaper(set)?;
        for element in elements {
            if !self.contains(&set, element)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Lists `set` once, if asking it about each element would list it every time.
    pub(super) fn listed_if_cheaper<'e>(&mut self, set: &'e Expr) -> EvalResult<Cow<'e, Expr>> {
        let is_listed_anyway = match set.kind() {
            ExprKind::Set(_) | ExprKind::Binary(BinaryOp::Image | BinaryOp::Apply, ..) => true,
            ExprKind::Unary(UnaryOp::Ran, relation) => self.formula(relation).is_none(),
            _ => false,
        };
        Ok(match is_listed_anyway {
            true => Cow::Owned(Expr::literal(self.value(set)?, set.span())),
            false => Cow::Borrowed(set),
        })
    }

    pub(super) fn is_subset(&mut self, left: &Expr, right: &Expr) -> EvalResult<bool> {
        if let Some(inner) = self.interval(left)?
            && let Some(outer) = self.interval(right)?
        {
            return Ok(inner.count() == Some(0) || inner.meet(outer) == inner);
        }
        let subset = self.set(left)?;
        self.contains_all(right, subset.iter())
    }

    /// Whether `set` has exactly `len` elements. One too big to list has more than any listed set.
    pub(super) fn has_len(&mut self, set: &Expr, len: usize) -> EvalResult<bool> {
        if let ExprKind::Given(given) = set.kind() {
            return Ok(self.model[*given].elements.len() == len);
        }
        if let Some(range) = self.interval(set)? {
            return Ok(range.count() == Some(len as u64));
        }
        match self.set(set) {
            Err(error) if *error.problem() == Problem::TooBig => Ok(false),
            listed => Ok(listed?.len() == len),
        }
    }

    /// The members of `set`, if it is written as a range of integers.
    pub(super) fn interval(&mut self, set: &Expr) -> EvalResult<Option<Range>> {
        if let Some(formula) = self.formula(set) {
            return self.unfolding(set.span(), |this| this.interval(&formula));
        }
        Ok(match set.kind() {
            ExprKind::Builtin(builtin) => builtin.range(&self.model.bounds),
            ExprKind::Binary(BinaryOp::Interval, min, max) => {
                let ends = self.int(min)?.to_i128().zip(self.int(max)?.to_i128());
                let (min, max) = ends.ok_or_else(|| Problem::TooBig.at(set.span()))?;
                Some(Range::new(min, max))
            }
            _ => None,
        })
    }

    /// What `relation` maps `key` to.
    pub(super) fn related(&mut self, relation: &Expr, key: &Value) -> EvalResult<Vec<Value>> {
        use BinaryOp::*;
        if let Some(formula) = self.formula(relation) {
            return self.unfolding(relation.span(), |this| this.related(&formula, key));
        }
        let images: Set = match relation.kind() {
            ExprKind::Quantified(Quantifier::Lambda, binder, body) => {
                let image = |this: &mut Self| {
                    this.test(binder.predicate())?.then(|| this.value(body)).transpose()
                };
                self.with_tuple(binder, key, image)?.into_iter().collect()
            }
            ExprKind::Quantified(Quantifier::Comprehension, binder, _)
                if binder.symbols().len() > 1 =>
            {
                let (keys, image) = binder.symbols().split_at(binder.symbols().len() - 1);
                let images = Binder::new(image.to_vec(), binder.predicate());
                let found = self.scoped(keys, |this| {
                    this.load_tuple(keys, key);
                    this.collect_solutions(&images, MAX_SET_LEN)
                })?;
                if !found.complete {
                    return Err(Problem::TooBig.at(relation.span()));
                }
                found.values.into_iter().flatten().collect()
            }
            ExprKind::Unary(UnaryOp::Identity, base) => {
                self.contains(base, key)?.then(|| key.clone()).into_iter().collect()
            }
            ExprKind::Binary(side @ (FirstProjection | SecondProjection), left, right) => {
                let (first, second) = key.as_pair();
                let is_inside = self.contains(left, first)? && self.contains(right, second)?;
                is_inside
                    .then(|| if *side == FirstProjection { first } else { second }.clone())
                    .into_iter()
                    .collect()
            }
            ExprKind::Binary(Product, left, right) if self.contains(left, key)? => {
                self.set(right)?
            }
            ExprKind::Binary(Product, ..) => Set::default(),
            ExprKind::Binary(Union, left, right) => {
                self.related(left, key)?.into_iter().chain(self.related(right, key)?).collect()
            }
            ExprKind::Binary(Override, old, new) => {
                let images = self.related(new, key)?;
                return if images.is_empty() { self.related(old, key) } else { Ok(images) };
            }
            ExprKind::If(condition, then, otherwise) => {
                let chosen = if self.test(condition)? { then } else { otherwise };
                return self.related(chosen, key);
            }
            ExprKind::Binary(Compose, first, second) => {
                let vias = self.related(first, key)?;
                let images: Vec<_> =
                    vias.iter().map(|via| self.related(second, via)).collect::<EvalResult<_>>()?;
                images.into_iter().flatten().collect()
            }
            _ => return Ok(operators::images(&self.set(relation)?, key).cloned().collect()),
        };
        Ok(images.to_vec())
    }

    fn with_tuple<T>(
        &mut self,
        binder: &Binder,
        tuple: &Value,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.scoped(binder.symbols(), |this| {
            this.load_tuple(binder.symbols(), tuple);
            inside(this)
        })
    }

    fn load_tuple(&mut self, symbols: &[crate::SymbolId], tuple: &Value) {
        match symbols {
            [rest @ .., last] if !rest.is_empty() => {
                self.load(&[*last], std::slice::from_ref(tuple.as_pair().1));
                self.load_tuple(rest, tuple.as_pair().0);
            }
            _ => self.load(symbols, std::slice::from_ref(tuple)),
        }
    }

    pub(super) fn is_relation(
        &mut self,
        pairs: &Set,
        arrow: Arrow,
        left: &Expr,
        right: &Expr,
    ) -> EvalResult<bool> {
        let keys = || if arrow.is_functional() { pairs.len() } else { pairs.domain().len() };
        Ok((!arrow.is_functional() || pairs.is_function())
            && (!arrow.is_injective() || pairs.range().len() == pairs.len())
            && self.contains_all(left, pairs.pairs().map(|pair| pair.0))?
            && self.contains_all(right, pairs.pairs().map(|pair| pair.1))?
            && (!arrow.is_total() || self.has_len(left, keys())?)
            && (!arrow.is_surjective() || self.has_len(right, pairs.range().len())?))
    }

    fn is_in_space(&mut self, set: &Set, space: UnaryOp, base: &Expr) -> EvalResult<bool> {
        if space.excludes_empty() && set.is_empty() {
            return Ok(false);
        }
        if space.is_powerset() {
            return self.contains_all(base, set.iter());
        }
        Ok((set.is_empty() || set.is_sequence())
            && self.contains_all(base, set.images())?
            && (!space.excludes_repeats() || set.range().len() == set.len())
            && (space != UnaryOp::Permutations || self.has_len(base, set.len())?))
    }
}
