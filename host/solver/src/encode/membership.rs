//! Questions about a set that its expression answers without the set being listed.

use hil_model::{Arrow, BinaryOp, Binder, Expr, ExprKind, Quantifier, UnaryOp};

use super::Encoder;
use crate::lit::Lit;
use crate::symbolic::Symbolic;
use crate::term::{Members, Term, has_constant_keys, pairings};
use crate::word::Word;

impl Encoder<'_> {
    pub(super) fn contains(&mut self, set: &Expr, element: &Term) -> Option<Lit> {
        self.contains_each(set, [element].into_iter())?.pop()
    }

    pub(super) fn contains_all(&mut self, set: &Expr, members: &[(Lit, Term)]) -> Option<Lit> {
        let tests = self.contains_each(set, members.iter().map(|(_, element)| element))?;
        let each: Vec<Lit> = members
            .iter()
            .zip(tests)
            .map(|((guard, _), test)| self.circuit.implies(*guard, test))
            .collect();
        Some(self.circuit.all(each))
    }

    pub(super) fn contains_each<'t>(
        &mut self,
        set: &Expr,
        elements: impl Iterator<Item = &'t Term>,
    ) -> Option<Vec<Lit>> {
        let elements: Vec<&Term> = elements.collect();
        self.effort(elements.len())?;
        // The evaluator looks into the set only as far as each element makes it.
        self.ignoring_faults(|this| this.tests(set, &elements))
    }

    fn tests(&mut self, set: &Expr, elements: &[&Term]) -> Option<Vec<Lit>> {
        use BinaryOp::*;
        if let Some(tests) = self.unfold(set, |this, formula| this.tests(formula, elements)) {
            return tests;
        }
        if let Some((min, max)) = self.interval(set) {
            let test = |element: &&Term| {
                let word = element.word();
                self.circuit.is_between(
                    word,
                    min.as_ref().unwrap_or(word),
                    max.as_ref().unwrap_or(word),
                )
            };
            return Some(elements.iter().map(test).collect());
        }
        let sides = |side: fn(&Term) -> &Term| {
            elements.iter().map(|element| side(element)).collect::<Vec<_>>()
        };
        let (left, right) = match set.kind() {
            ExprKind::Given(_) | ExprKind::Builtin(_) => {
                return Some(vec![Lit::TRUE; elements.len()]);
            }
            ExprKind::Binary(Union | Intersection | Difference, left, right) => {
                (self.tests(left, elements)?, self.tests(right, elements)?)
            }
            ExprKind::Binary(Product, left, right) => {
                (self.tests(left, &sides(Term::left))?, self.tests(right, &sides(Term::right))?)
            }
            ExprKind::Relations(..)
            | ExprKind::RecordSet(_)
            | ExprKind::Quantified(Quantifier::Comprehension, ..) => {
                return elements.iter().map(|element| self.has_form(set, element)).collect();
            }
            ExprKind::Unary(space, base) if space.is_space() => {
                return elements.iter().map(|it| self.is_in_space(it, *space, base)).collect();
            }
            _ if let Some(table) = self.table_of_keys(set) => {
                return elements
                    .iter()
                    .map(|key| self.circuit.has_key(&table, key.word()))
                    .collect();
            }
            _ => {
                let listed = self.set(set)?;
                pairings(listed.len(), elements.len())?;
                return elements
                    .iter()
                    .map(|element| self.circuit.contains(&listed, element))
                    .collect();
            }
        };
        let both = |(left, right): (Lit, Lit)| match set.kind() {
            ExprKind::Binary(Union, ..) => self.circuit.or(left, right),
            ExprKind::Binary(Difference, ..) => self.circuit.and(left, !right),
            _ => self.circuit.and(left, right),
        };
        Some(left.into_iter().zip(right).map(both).collect())
    }

    /// The ends, if `set` is written as a range of integers. `None` is an open end.
    pub(super) fn interval(&mut self, set: &Expr) -> Option<(Option<Word>, Option<Word>)> {
        match set.kind() {
            ExprKind::Builtin(builtin) => {
                let range = builtin.range(&self.instance.model.bounds)?;
                Some((range.min.and_then(Word::constant), range.max.and_then(Word::constant)))
            }
            ExprKind::Binary(BinaryOp::Interval, min, max) => {
                Some((Some(self.word(min)?), Some(self.word(max)?)))
            }
            _ => self.unfold(set, Self::interval)?,
        }
    }

    fn has_form(&mut self, set: &Expr, element: &Term) -> Option<Lit> {
        match set.kind() {
            ExprKind::Relations(arrow, left, right) => {
                self.is_relation(element, *arrow, left, right)
            }
            ExprKind::Quantified(_, binder, _) => {
                Some(self.with_tuple(binder, element, |this| this.predicate(binder.predicate())))
            }
            ExprKind::RecordSet(fields) => {
                let each: Option<Vec<Lit>> = fields
                    .iter()
                    .map(|(name, allowed)| self.contains(allowed, element.field(name)?))
                    .collect();
                Some(self.circuit.all(each?))
            }
            _ => None,
        }
    }

    /// Whether `members`, which lie in `set`, are all of it.
    pub(super) fn covers(&mut self, members: &[(Lit, Term)], set: &Expr) -> Option<Lit> {
        let Some((min, max)) = self.interval(set) else {
            let listed = self.set(set)?;
            return self.circuit.is_subset(&listed, members);
        };
        let Some((min, max)) = min.zip(max) else { return Some(Lit::FALSE) };
        if let Some(listed) = self.integers_between(&min, &max) {
            return self.circuit.is_subset(&listed, members);
        }
        let count = self.circuit.card(members)?;
        self.is_no_larger(set, &count)
    }

    /// Whether `set` has at most `count` elements.
    pub(super) fn is_no_larger(&mut self, set: &Expr, count: &Word) -> Option<Lit> {
        let Some((min, max)) = self.interval(set) else {
            let listed = self.set(set)?;
            let size = self.circuit.card(&listed)?;
            return Some(!self.circuit.less(count, &size));
        };
        let Some((min, max)) = min.zip(max) else { return Some(Lit::FALSE) };
        let span = self.circuit.subtract(&max, &min)?;
        Some(self.circuit.less(&span, count))
    }

    fn is_function(&mut self, pairs: &[(Lit, Term)]) -> Option<Lit> {
        match has_constant_keys(pairs) {
            true => Some(Lit::TRUE),
            false => self.determines(pairs, Term::left, Term::right),
        }
    }

    /// Whether no two pairs agree in `same` and differ in `other`.
    fn determines(
        &mut self,
        pairs: &[(Lit, Term)],
        same: fn(&Term) -> &Term,
        other: fn(&Term) -> &Term,
    ) -> Option<Lit> {
        pairings(pairs.len(), pairs.len() / 2)?;
        let mut clashes = Vec::new();
        for (index, (guard, pair)) in pairs.iter().enumerate() {
            for (earlier_guard, earlier) in &pairs[..index] {
                let agrees = self.circuit.equal(same(pair), same(earlier))?;
                if agrees != Lit::FALSE {
                    let is_repeat = self.circuit.equal(other(pair), other(earlier))?;
                    clashes.push(self.circuit.all([*guard, *earlier_guard, agrees, !is_repeat]));
                }
            }
        }
        Some(!self.circuit.any(clashes))
    }

    fn is_relation(
        &mut self,
        relation: &Term,
        arrow: Arrow,
        left: &Expr,
        right: &Expr,
    ) -> Option<Lit> {
        if let Term::Table(table) = relation
            && !arrow.is_injective()
            && !arrow.is_surjective()
        {
            return self.is_table_between(table, arrow, left, right);
        }
        let pairs = &*self.circuit.members(relation)?;
        let (keys, images) = (
            self.map(pairs, |pair| pair.left().clone())?,
            self.map(pairs, |pair| pair.right().clone())?,
        );
        let demands = [
            Some(self.contains_all(left, &keys)),
            Some(self.contains_all(right, &images)),
            arrow.is_functional().then(|| self.is_function(pairs)),
            arrow.is_injective().then(|| self.determines(pairs, Term::right, Term::left)),
            arrow.is_total().then(|| self.covers(&keys, left)),
            arrow.is_surjective().then(|| self.covers(&images, right)),
        ];
        Some(self.circuit.all(demands.into_iter().flatten().collect::<Option<Vec<_>>>()?))
    }

    fn is_in_space(&mut self, set: &Term, space: UnaryOp, base: &Expr) -> Option<Lit> {
        if let (Term::Table(table), UnaryOp::Sequences | UnaryOp::NonEmptySequences) = (set, space)
        {
            return self.is_sequence_of(table, space, base);
        }
        let set = &*self.circuit.members(set)?;
        let mut demands = Vec::from_iter(
            space.excludes_empty().then(|| self.circuit.any(set.iter().map(|&(guard, _)| guard))),
        );
        if space.is_powerset() {
            demands.push(self.contains_all(base, set)?);
            return Some(self.circuit.all(demands));
        }
        let (size, items) = (self.circuit.card(set)?, self.map(set, |pair| pair.right().clone())?);
        for (guard, pair) in set {
            let is_in_place = self.circuit.is_between(pair.left().word(), &Word::small(1), &size);
            demands.push(self.circuit.implies(*guard, is_in_place));
        }
        demands.extend([self.is_function(set)?, self.contains_all(base, &items)?]);
        if space.excludes_repeats() {
            demands.push(self.determines(set, Term::right, Term::left)?);
        }
        if space == UnaryOp::Permutations {
            demands.push(self.covers(&items, base)?);
        }
        Some(self.circuit.all(demands))
    }

    /// What `relation` maps `key` to.
    pub(super) fn related(&mut self, relation: &Expr, key: &Term) -> Option<Members> {
        if let Some(images) = self.unfold(relation, |this, formula| this.related(formula, key)) {
            return images;
        }
        match relation.kind() {
            ExprKind::Quantified(Quantifier::Lambda, binder, body) => {
                self.with_tuple(binder, key, |this| {
                    let applies = this.predicate(binder.predicate());
                    let image = (applies != Lit::FALSE)
                        .then(|| this.under(applies, |this| this.term(body)));
                    image.into_iter().map(|image| Some((applies, image?))).collect()
                })
            }
            ExprKind::Binary(
                side @ (BinaryOp::FirstProjection | BinaryOp::SecondProjection),
                left,
                right,
            ) => {
                let inside = [self.contains(left, key.left())?, self.contains(right, key.right())?];
                let image =
                    if *side == BinaryOp::FirstProjection { key.left() } else { key.right() };
                Some([(self.circuit.all(inside), image.clone())].into())
            }
            _ => match &self.term(relation)? {
                Term::Table(table) => {
                    Some(self.circuit.entry(table, key.word())?.as_slice().into())
                }
                listed => {
                    let pairs = self.members(listed)?;
                    self.circuit.images(&pairs, key)
                }
            },
        }
    }

    fn with_tuple<T>(
        &mut self,
        binder: &Binder,
        mut tuple: &Term,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.scoped(binder.symbols(), |this| {
            for (position, symbol) in binder.symbols().iter().enumerate().rev() {
                let part = if position == 0 { tuple } else { tuple.right() };
                this.evaluation.set(*symbol, Some(part.clone()));
                tuple = if position == 0 { tuple } else { tuple.left() };
            }
            inside(this)
        })
    }
}
