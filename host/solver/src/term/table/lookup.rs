//! The entries of a table: at one key, at all of them, or at enough to stand for all.

use std::rc::Rc;

use super::{Entry, LEADING, Source, Table};
use crate::circuit::Circuit;
use crate::lit::Lit;
use crate::term::{Members, Term};
use crate::word::Word;

/// What is said of every pair of a table is tested at each key, if it has at most this many.
const MAX_PROBED: i128 = 64;
/// A table with more keys is no set of listed members.
pub const MAX_LISTED: i128 = 512;
/// A free entry agrees with this many earlier ones at keys that may be the same, besides those that
/// a state holds. A solver that answers many questions has many more.
const MAX_ALIASES: usize = 24;
/// A claim about all pairs is also tested where this many earlier claims may fail.
const MAX_WITNESSES: usize = 3;

impl Table {
    /// Whether [`samples`](Circuit::samples) are all its pairs.
    pub fn is_short(&self) -> bool {
        self.span() <= MAX_PROBED
    }

    fn first_keys(&self, count: i128) -> Option<Vec<Word>> {
        self.keys.clone().take(count as usize).map(Word::constant).collect()
    }

    fn written_keys(&self) -> Vec<Word> {
        let own = self.few_pairs().into_iter().flat_map(|pairs| pairs.iter());
        let own = own.map(|(_, pair)| pair.left().word().clone());
        let first =
            if let Source::Filled(min, ..) = &self.source { Some(min.clone()) } else { None };
        own.chain(first)
            .chain(self.source.tables().iter().flat_map(|it| it.written_keys()))
            .collect()
    }
}

impl Circuit {
    pub fn entry(&mut self, table: &Table, key: &Word) -> Option<Entry> {
        if table.keys.is_empty() || key.max < *table.keys.start() || key.min > *table.keys.end() {
            return Some(None);
        }
        if let Some(known) = table.entries.borrow().get(key) {
            return Some(known.clone());
        }
        let entry = self.new_entry(table, key)?;
        table.entries.borrow_mut().insert(key.clone(), entry.clone());
        Some(entry)
    }

    pub fn has_key(&mut self, table: &Table, key: &Word) -> Option<Lit> {
        Some(self.entry(table, key)?.map_or(Lit::FALSE, |(is_present, _)| is_present))
    }

    /// Whether a sequence of the table's size has this index.
    pub fn is_index(&mut self, table: &Table, key: &Word) -> Lit {
        self.is_between(key, &Word::small(1), &table.size)
    }

    fn new_entry(&mut self, table: &Table, key: &Word) -> Option<Entry> {
        let item = match &table.source {
            Source::Free { is_sequence: false, .. } => return self.free_entry(table, key),
            Source::Listed(pairs) => return self.listed_entry(pairs, key),
            Source::Filled(min, max, image) => {
                return Some(Some((self.is_between(key, min, max), image.clone())));
            }
            Source::Overridden(old, new) => {
                let (new, old) = (self.entry(new, key)?, self.entry(old, key)?);
                return self.select_entry(new.as_ref().map_or(Lit::FALSE, |it| it.0), new, old);
            }
            Source::Either(condition, then, otherwise) => {
                let (then, otherwise) = (self.entry(then, key)?, self.entry(otherwise, key)?);
                return self.select_entry(*condition, then, otherwise);
            }
            Source::Free { is_sequence: true, .. } => self.free_entry(table, key)?,
            Source::Dropped(whole, count) => {
                let later = self.add(key, count)?;
                self.entry(whole, &later)?
            }
            Source::Reversed(forward) => {
                let past_end = self.add(&table.size, &Word::small(1))?;
                let mirrored = self.subtract(&past_end, key)?;
                self.entry(forward, &mirrored)?
            }
            Source::Joined(left, right) => {
                let (is_right, rest) =
                    (self.less(&left.size, key), self.subtract(key, &left.size)?);
                let (left, right) = (self.entry(left, key)?, self.entry(right, &rest)?);
                self.select_entry(is_right, right, left)?
            }
        };
        Some(item.map(|(_, item)| (self.is_index(table, key), item)))
    }

    fn listed_entry(&mut self, pairs: &[(Lit, Term)], key: &Word) -> Option<Entry> {
        let images = self.images(pairs, &Term::Int(key.clone()))?;
        if images.is_empty() {
            return Some(None);
        }
        let is_present = self.any(images.iter().map(|&(guard, _)| guard));
        Some(Some((is_present, self.first_present(&images)?)))
    }

    /// That of an earlier key which is the same, or else a new one.
    fn free_entry(&mut self, table: &Table, key: &Word) -> Option<Entry> {
        let Source::Free { image, held, .. } = &table.source else {
            unreachable!("only a free table has free entries")
        };
        let (entries, mut entry, mut aliases) = (table.entries.borrow(), None, 0);
        if table.is_partly_held() {
            entry = Some((self.free_presence(table, key)?, self.term_input(image)?));
            aliases = MAX_ALIASES;
        }
        let (held, later) = entries.as_slice().split_at(*held);
        let may_be_same = |(other, _): &(&Word, _)| other.min <= key.max && key.min <= other.max;
        let later = later.iter().rev().filter(may_be_same).take(aliases);
        for (other, known) in later.chain(held.iter().filter(may_be_same)) {
            let is_same = self.words_equal(key, other);
            entry = self.select_entry(is_same, known.clone(), entry)?;
        }
        Some(entry)
    }

    /// An empty table has no key, and a full one has all.
    fn free_presence(&mut self, table: &Table, key: &Word) -> Option<Lit> {
        let (min, max) = (Word::constant(*table.keys.start())?, Word::constant(*table.keys.end())?);
        let is_empty = self.words_equal(&table.size, &Word::small(0));
        let is_full = self.words_equal(&table.size, &Word::constant(table.span())?);
        let (is_inside, is_chosen) = (self.is_between(key, &min, &max), self.input());
        let is_there = self.or(is_full, is_chosen);
        Some(self.all([is_inside, !is_empty, is_there]))
    }

    fn select_entry(&mut self, condition: Lit, then: Entry, otherwise: Entry) -> Option<Entry> {
        Some(match (then, otherwise) {
            (Some((a, then)), Some((b, otherwise))) => Some((
                self.select(condition, a, b),
                self.select_term(condition, &then, &otherwise)?,
            )),
            (Some((is_present, image)), None) => Some((self.and(condition, is_present), image)),
            (None, Some((is_present, image))) => Some((self.and(!condition, is_present), image)),
            (None, None) => None,
        })
    }

    fn pairs_at(&mut self, table: &Table, keys: Vec<Word>) -> Option<Members> {
        let mut pairs = Vec::new();
        for key in keys {
            let entry = self.entry(table, &key)?;
            pairs.extend(entry.map(|(guard, image)| (guard, Term::pair(&Term::Int(key), &image))));
        }
        Some(pairs.into())
    }

    /// The candidate elements of a set, unless it is a table that has too many.
    pub fn members(&mut self, set: &Term) -> Option<Members> {
        match set {
            Term::Set(members) => Some(members.clone()),
            Term::Table(table) if table.span() > MAX_LISTED => None,
            Term::Table(table) => self.pairs_at(table, table.first_keys(MAX_LISTED)?),
            _ => unreachable!("{set:?} was typed as a set"),
        }
    }

    /// Pairs on which to test a claim about all pairs. One has a key that is left to the solver, so
    /// a false claim can always fail, and a true one never does.
    pub fn samples(&mut self, table: &Table) -> Option<Members> {
        self.samples_with(table, table.written_keys())
    }

    fn samples_with(&mut self, table: &Table, written: Vec<Word>) -> Option<Members> {
        let is_listed = matches!(table.source, Source::Listed(_)) && table.span() <= MAX_LISTED;
        if table.is_short() || is_listed {
            return self.pairs_at(table, table.first_keys(MAX_LISTED)?);
        }
        let any = self.word_input(*table.keys.start(), *table.keys.end())?;
        let (last, earlier) =
            (Word::constant(*table.keys.end())?, table.witnesses.borrow().clone());
        table.witnesses.borrow_mut().extend((earlier.len() < MAX_WITNESSES).then(|| any.clone()));
        self.pairs_at(
            table,
            [table.first_keys(LEADING)?, written, earlier, vec![last, any]].concat(),
        )
    }

    pub(in crate::term) fn tables_equal(&mut self, mut both: [Rc<Table>; 2]) -> Option<Lit> {
        both.sort_by_key(|it| (it.span(), !matches!(it.source, Source::Listed(_))));
        let written = both.iter().flat_map(|it| it.written_keys()).collect();
        let pairs = self.samples_with(&both[0], written)?;
        self.has_size_and_pairs(&both[1], &both[0].size, &pairs)
    }

    /// Whether `other` has what a state holds of the free table `held`.
    pub fn agrees_with(&mut self, held: &Table, other: &Table) -> Option<Lit> {
        let count = held.free_entries(true).len();
        let pairs = self.pairs_at(held, held.first_keys(count as i128)?)?;
        self.has_size_and_pairs(other, &held.size, &pairs)
    }

    fn has_size_and_pairs(&mut self, table: &Table, size: &Word, pairs: &Members) -> Option<Lit> {
        let mut demands = vec![self.words_equal(&table.size, size)];
        for (guard, pair) in pairs.iter() {
            let entry = self.entry(table, pair.left().word())?;
            let is_there = self.contains(entry.as_slice(), pair.right())?;
            demands.push(self.implies(*guard, is_there));
        }
        Some(self.all(demands))
    }
}
