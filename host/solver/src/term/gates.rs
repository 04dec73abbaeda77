//! The gates that make, compare and choose between terms.

use std::rc::Rc;

use hil_model::{Domain, Range, SetDomain, Shape, Value};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{MAX_ELEMENTS, Members, Table, Term, has_constant_keys, pairings};
use crate::circuit::Circuit;
use crate::lit::Lit;
use crate::word::Word;

/// The most elements of a set whose candidates are too many to have a bit each.
const MAX_SLOTS: u64 = 32;
/// The most keys of a function that has a slot for each.
const MAX_KEYS: u64 = 512;

impl Circuit {
    /// A term that can be any value of `domain`, if that has an encoding.
    pub fn term_input(&mut self, domain: &Domain) -> Option<Term> {
        Some(match domain {
            Domain::Nothing | Domain::Anything | Domain::String(_) => return None,
            Domain::Bool => Term::Bool(self.input()),
            Domain::Int(range) => {
                let (min, max) = range.closed((i64::MIN.into(), i64::MAX.into()));
                Term::Int(self.word_input(min, max)?)
            }
            Domain::Given(set, size) => {
                Term::Element(*set, self.word_input(0, i128::from(*size) - 1)?)
            }
            Domain::Pair(left, right) => {
                Term::pair(&self.term_input(left)?, &self.term_input(right)?)
            }
            Domain::Record(fields) => Term::Record(
                fields
                    .iter()
                    .map(|(name, it)| Some((name.clone(), self.term_input(it)?)))
                    .collect::<Option<_>>()?,
            ),
            Domain::Set(set) => self.set_input(set)?,
        })
    }

    fn set_input(&mut self, set: &SetDomain) -> Option<Term> {
        let (key, image) = set.element.sides();
        let is_function = set.shape >= Shape::Function && image.count() != Some(0);
        let keys = is_function.then(|| key.values(MAX_KEYS)).flatten();
        let slots = set.max_len.filter(|&len| len <= MAX_SLOTS);
        let is_array = keys.is_none() && slots.is_none() && matches!(key, Domain::Int(_));
        if is_function && (set.shape == Shape::Sequence || is_array) {
            return self.table_input(set).map(Term::Table);
        }
        // Counting more candidates than these takes too many gates.
        let most_listed = if slots.is_some() { MAX_KEYS } else { MAX_ELEMENTS as u64 };
        let members: Option<Members> = if let Some(keys) = keys {
            let slot = |key: &Value| {
                let (guard, image) = self.slot(&image)?;
                Some((guard, Term::pair(&Term::of_value(key)?, &image)))
            };
            keys.iter().map(slot).collect()
        } else if let Some(elements) = set.element.values(most_listed) {
            elements.iter().map(|element| Some((self.input(), Term::of_value(element)?))).collect()
        } else {
            (0..slots?).map(|_| self.slot(&set.element)).collect()
        };
        members.map(Term::Set)
    }

    fn slot(&mut self, domain: &Domain) -> Option<(Lit, Term)> {
        let guard = self.input();
        Some((guard, self.optional_input(guard, domain)?))
    }

    /// A value that may be absent. It is then always the same, so that equal sets have equal bits.
    pub(super) fn optional_input(&mut self, is_present: Lit, domain: &Domain) -> Option<Term> {
        let term = self.term_input(domain)?;
        let is_blank = self.equal(&term, &Term::of_value(&domain.simplest())?)?;
        let is_canonical = self.or(is_present, is_blank);
        self.confine(is_canonical);
        Some(term)
    }

    /// Merges candidates that are the same term, and drops those that are never present.
    pub fn set(&mut self, members: impl IntoIterator<Item = (Lit, Term)>) -> Option<Members> {
        let mut merged: IndexMap<Term, Vec<Lit>, FxBuildHasher> = IndexMap::default();
        for (guard, element) in members.into_iter().filter(|&(guard, _)| guard != Lit::FALSE) {
            merged.entry(element).or_default().push(guard);
        }
        (merged.len() <= MAX_ELEMENTS).then(|| {
            merged.into_iter().map(|(element, guards)| (self.any(guards), element)).collect()
        })
    }

    pub fn equal(&mut self, left: &Term, right: &Term) -> Option<Lit> {
        Some(match (left, right) {
            (Term::Bool(left), Term::Bool(right)) => self.same(*left, *right),
            (Term::Pair(left), Term::Pair(right)) => match self.equal(&left.0, &right.0)? {
                Lit::FALSE => Lit::FALSE,
                first => {
                    let second = self.equal(&left.1, &right.1)?;
                    self.and(first, second)
                }
            },
            (Term::Record(left), Term::Record(right)) => {
                let same: Option<Vec<Lit>> =
                    left.iter().zip(right.iter()).map(|(a, b)| self.equal(&a.1, &b.1)).collect();
                self.all(same?)
            }
            (Term::Set(left), Term::Set(right)) => {
                let (within, around) = (self.is_subset(left, right)?, self.is_subset(right, left)?);
                self.and(within, around)
            }
            (Term::Table(_), _) | (_, Term::Table(_)) if left == right => Lit::TRUE,
            (Term::Table(_), _) | (_, Term::Table(_)) => match self.tables(left, right) {
                Some(both) => self.tables_equal(both)?,
                None => self.listed(left, right).and_then(|[a, b]| self.equal(&a, &b))?,
            },
            (Term::String(_), _) => (left == right).into(),
            _ => self.words_equal(left.word(), right.word()),
        })
    }

    /// Both as tables, if both are plainly functions of integers.
    fn tables(&mut self, left: &Term, right: &Term) -> Option<[Rc<Table>; 2]> {
        Some([self.table_if_function(left)?, self.table_if_function(right)?])
    }

    fn listed(&mut self, left: &Term, right: &Term) -> Option<[Term; 2]> {
        Some([self.members(left)?, self.members(right)?].map(Term::Set))
    }

    /// What a relation maps `key` to.
    pub fn images(&mut self, relation: &[(Lit, Term)], key: &Term) -> Option<Members> {
        let image = |(guard, pair): &(Lit, Term)| {
            let is_key = self.equal(pair.left(), key)?;
            Some((self.and(*guard, is_key), pair.right().clone()))
        };
        let images: Vec<_> = relation.iter().map(image).collect::<Option<_>>()?;
        self.set(images)
    }

    pub fn contains(&mut self, set: &[(Lit, Term)], wanted: &Term) -> Option<Lit> {
        // Sets within sets multiply the pairings of one operator.
        self.has_room().then_some(())?;
        let mut matches = Vec::new();
        for (guard, element) in set {
            let is_it = self.equal(element, wanted)?;
            matches.extend((is_it != Lit::FALSE).then(|| self.and(*guard, is_it)));
        }
        Some(self.any(matches))
    }

    pub fn is_subset(&mut self, left: &[(Lit, Term)], right: &[(Lit, Term)]) -> Option<Lit> {
        pairings(left.len(), right.len())?;
        let inside = |(guard, element): &(Lit, Term)| {
            self.contains(right, element).map(|is_in| self.implies(*guard, is_in))
        };
        let each: Option<Vec<Lit>> = left.iter().map(inside).collect();
        Some(self.all(each?))
    }

    /// For each candidate, whether it is present and no earlier one equals it.
    pub fn firsts(&mut self, set: &[(Lit, Term)]) -> Option<Vec<Lit>> {
        if has_constant_keys(set) {
            return Some(set.iter().map(|&(guard, _)| guard).collect());
        }
        pairings(set.len(), set.len() / 2)?;
        let first = |(index, (guard, element)): (usize, &(Lit, Term))| {
            self.contains(&set[..index], element).map(|is_repeat| self.and(*guard, !is_repeat))
        };
        set.iter().enumerate().map(first).collect()
    }

    pub fn card(&mut self, set: &[(Lit, Term)]) -> Option<Word> {
        let (sure, open): (Vec<Lit>, Vec<Lit>) =
            self.firsts(set)?.into_iter().partition(|&it| it == Lit::TRUE);
        let sure = (!sure.is_empty()).then(|| Word::small(sure.len() as i64));
        self.sum(&open.into_iter().map(Word::of_lit).chain(sure).collect::<Vec<_>>())
    }

    pub fn select_term(&mut self, condition: Lit, then: &Term, otherwise: &Term) -> Option<Term> {
        if then == otherwise || condition.constant().is_some() {
            return Some(if condition == Lit::TRUE { then } else { otherwise }.clone());
        }
        Some(match (then, otherwise) {
            (Term::Bool(a), Term::Bool(b)) => Term::Bool(self.select(condition, *a, *b)),
            (Term::Int(a), Term::Int(b)) => Term::Int(self.select_word(condition, a, b)?),
            (Term::Element(set, a), Term::Element(_, b)) => {
                Term::Element(*set, self.select_word(condition, a, b)?)
            }
            (Term::Pair(a), Term::Pair(b)) => Term::pair(
                &self.select_term(condition, &a.0, &b.0)?,
                &self.select_term(condition, &a.1, &b.1)?,
            ),
            (Term::Record(a), Term::Record(b)) => {
                let fields = a
                    .iter()
                    .zip(b.iter())
                    .map(|(a, b)| Some((a.0.clone(), self.select_term(condition, &a.1, &b.1)?)));
                Term::Record(fields.collect::<Option<_>>()?)
            }
            (Term::Set(a), Term::Set(b)) => {
                let sides = a
                    .iter()
                    .map(|member| (condition, member))
                    .chain(b.iter().map(|member| (!condition, member)));
                let members: Vec<_> = sides
                    .map(|(side, (guard, element))| (self.and(side, *guard), element.clone()))
                    .collect();
                Term::Set(self.set(members)?)
            }
            (Term::Table(_), _) | (_, Term::Table(_)) => match self.tables(then, otherwise) {
                Some([a, b]) => Term::Table(self.select_table(condition, a, b)?),
                None => {
                    let [a, b] = self.listed(then, otherwise)?;
                    self.select_term(condition, &a, &b)?
                }
            },
            _ => return None,
        })
    }

    /// Whether `term` lies within the ranges and sizes of `domain`.
    pub fn is_within(&mut self, term: &Term, domain: &Domain) -> Option<Lit> {
        let mut demands = Vec::new();
        match (term, domain) {
            (_, Domain::Nothing) => demands.push(Lit::FALSE),
            (Term::Int(word), Domain::Int(Range { min, max })) => {
                if let Some(min) = min {
                    demands.push(!self.less(word, &Word::constant(*min)?));
                }
                if let Some(max) = max {
                    demands.push(!self.less(&Word::constant(*max)?, word));
                }
            }
            (Term::Pair(pair), Domain::Pair(left, right)) => {
                demands.extend([self.is_within(&pair.0, left)?, self.is_within(&pair.1, right)?]);
            }
            (Term::Record(fields), Domain::Record(domains)) => {
                for ((_, field), (_, domain)) in fields.iter().zip(domains) {
                    demands.push(self.is_within(field, domain)?);
                }
            }
            (Term::Set(members), Domain::Set(set)) => {
                for (guard, element) in members.iter() {
                    let is_inside = self.is_within(element, &set.element)?;
                    demands.push(self.implies(*guard, is_inside));
                }
                if let Some(len) = set.max_len.filter(|&len| len < members.len() as u64) {
                    let size = self.card(members)?;
                    demands.push(!self.less(&Word::constant(len.into())?, &size));
                }
            }
            (Term::Table(table), Domain::Set(set)) => {
                let any_size = Domain::set(set.element.clone(), Shape::Plain, None);
                let samples = Term::Set(self.samples(table)?);
                demands.push(self.is_within(&samples, &any_size)?);
                if let Some(len) = set.max_len {
                    demands.push(!self.less(&Word::constant(len.into())?, &table.size));
                }
            }
            _ => {}
        }
        Some(self.all(demands))
    }

    /// The first candidate that is present. Where none is, any of them.
    pub fn first_present(&mut self, set: &[(Lit, Term)]) -> Option<Term> {
        let ((_, last), earlier) = set.split_last()?;
        earlier.iter().rev().try_fold(last.clone(), |later, (guard, element)| {
            self.select_term(*guard, element, &later)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comparing_sets_of_sets_ends_when_the_circuit_is_full() {
        let number = Domain::Int(Range { min: Some(0), max: Some(1 << 30) });
        let set_of = |element| Domain::set(element, Shape::Plain, Some(MAX_SLOTS));
        let (mut circuit, domain) = (Circuit::new(), set_of(set_of(number)));
        let [left, right] = [(); 2].map(|()| circuit.term_input(&domain).unwrap());
        assert_eq!(circuit.equal(&left, &right), None);
        assert!(circuit.size() < 2_000_000);
    }
}
