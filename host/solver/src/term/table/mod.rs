//! Sequences and large arrays: a size, and entries that are built only for the keys that are asked for.
//!
//! So a buffer of a thousand bytes costs about as much as its length does. Of such a table a state
//! holds only the size and the first few items. The rest may be anything in each state, but is the
//! same wherever one state is read at one key (Ackermann's reduction).

mod lookup;
mod read;

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::rc::Rc;

use hil_model::{Domain, Range, SetDomain, SetId, Shape};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub use self::lookup::MAX_LISTED;
use super::{Members, Term, has_constant_keys};
use crate::circuit::Circuit;
use crate::lit::Lit;
use crate::word::Word;

/// A state holds all the items of a sequence up to this length.
const MAX_WHOLE: i128 = 32;
/// Of a longer one it holds these first items, where a header would be.
const LEADING: i128 = 4;
/// Comparing wider keys takes more gates than proofs gain by it. A variable that nothing bounds is
/// better served once [`Scope`](crate::Scope) has proved a range for it.
const MAX_SPAN: i128 = 1 << 33;
/// An override with up to this many pairs is followed key by key.
const MAX_WRITTEN: usize = 8;
/// The most tables that one is made of, with each use counted.
const MAX_PARTS: usize = 1 << 10;

/// A function of integers.
#[derive(Debug)]
pub struct Table {
    pub size: Word,
    /// No key lies outside.
    keys: RangeInclusive<i128>,
    source: Source,
    /// By key, in the order in which they were asked for.
    entries: RefCell<IndexMap<Word, Entry, FxBuildHasher>>,
    /// The first keys that were left to the solver, to find where a claim about all pairs fails.
    witnesses: RefCell<Vec<Word>>,
    parts: usize,
}

/// Whether there is a pair with some key, and its image. `None` if there never is.
pub type Entry = Option<(Lit, Term)>;

#[derive(Debug)]
enum Source {
    /// Left to the solver. The first `held` entries are part of a state.
    Free {
        image: Domain,
        is_sequence: bool,
        held: usize,
    },
    Listed(Members),
    /// One image for each key from the first to the second.
    Filled(Word, Word, Term),
    /// A sequence without so many of its first items.
    Dropped(Rc<Table>, Word),
    Reversed(Rc<Table>),
    Joined(Rc<Table>, Rc<Table>),
    Overridden(Rc<Table>, Rc<Table>),
    Either(Lit, Rc<Table>, Rc<Table>),
}

impl Source {
    fn tables(&self) -> Vec<&Rc<Table>> {
        match self {
            Source::Free { .. } | Source::Listed(_) | Source::Filled(..) => Vec::new(),
            Source::Dropped(only, _) | Source::Reversed(only) => {
                vec![only]
            }
            Source::Joined(left, right)
            | Source::Overridden(left, right)
            | Source::Either(_, left, right) => vec![left, right],
        }
    }
}

impl Table {
    fn new(size: Word, keys: RangeInclusive<i128>, source: Source) -> Option<Rc<Table>> {
        let parts = 1 + source.tables().iter().map(|it| it.parts).sum::<usize>();
        (parts <= MAX_PARTS).then(|| {
            Rc::new(Table {
                size,
                keys,
                source,
                entries: RefCell::default(),
                witnesses: RefCell::default(),
                parts,
            })
        })
    }

    fn sequence(size: Word, source: Source) -> Option<Rc<Table>> {
        let keys = 1..=size.max;
        Table::new(size, keys, source)
    }

    /// How many keys it can have.
    pub fn span(&self) -> i128 {
        span(&self.keys)
    }

    fn few_pairs(&self) -> Option<&Members> {
        match &self.source {
            Source::Listed(pairs) if pairs.len() <= MAX_WRITTEN => Some(pairs),
            _ => None,
        }
    }

    /// Whether it is left to the solver, with entries that are no part of a state.
    pub fn is_partly_held(&self) -> bool {
        matches!(self.source, Source::Free { held, .. } if (held as i128) < self.span())
    }

    /// What is left to the solver besides the size: all of it, or only what a state holds.
    pub fn free_entries(&self, only_held: bool) -> Vec<(Lit, Term)> {
        let count = match self.source {
            Source::Free { held, .. } if only_held || !self.is_partly_held() => held,
            Source::Free { .. } => usize::MAX,
            _ => 0,
        };
        self.entries.borrow().values().take(count).flatten().cloned().collect()
    }

    pub fn domain(&self, elements_of: &impl Fn(SetId) -> u32) -> Domain {
        let keys = Domain::Int(Range::new(*self.keys.start(), *self.keys.end()));
        let pair = Domain::pair(keys, self.image_domain(elements_of));
        Domain::set(pair, Shape::Plain, self.size.max.try_into().ok())
    }

    fn image_domain(&self, elements_of: &impl Fn(SetId) -> u32) -> Domain {
        let own = match &self.source {
            Source::Free { image, .. } => image.clone(),
            Source::Filled(.., image) => image.domain(elements_of),
            Source::Listed(pairs) => {
                Term::Set(pairs.clone()).domain(elements_of).element().sides().1
            }
            _ => Domain::Nothing,
        };
        self.source.tables().iter().fold(own, |all, it| all.join(&it.image_domain(elements_of)))
    }
}

/// Two tables are the same term only if they are one.
impl PartialEq for Table {
    fn eq(&self, other: &Table) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Table {}

impl Hash for Table {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.size.hash(state);
    }
}

impl Circuit {
    /// A table that can be any value of `set`, if that is a domain of functions of integers.
    pub(super) fn table_input(&mut self, set: &SetDomain) -> Option<Rc<Table>> {
        let (Domain::Int(range), image) = set.element.sides() else { return None };
        if set.shape < Shape::Function || image.count() == Some(0) {
            return None;
        }
        let (min, max) = range.closed((i64::MIN.into(), i64::MAX.into()));
        let span = Some(span(&(min..=max))).filter(|&it| it <= MAX_SPAN)?;
        let size = self.word_input(0, set.max_len.map_or(span, i128::from).min(span))?;
        if set.shape == Shape::Function {
            let source = Source::Free { image, is_sequence: false, held: 0 };
            return Table::new(size, min..=max, source);
        }
        let held = if size.max <= MAX_WHOLE { size.max } else { LEADING };
        let source = Source::Free { image: image.clone(), is_sequence: true, held: held as usize };
        let table = Table::sequence(size, source)?;
        for index in 1..=held {
            let key = Word::constant(index)?;
            let is_present = self.is_index(&table, &key);
            let item = self.optional_input(is_present, &image)?;
            table.entries.borrow_mut().insert(key, Some((is_present, item)));
        }
        Some(table)
    }

    /// `term` as a table. It must be a function of integers wherever that matters.
    pub fn table(&mut self, term: &Term) -> Option<Rc<Table>> {
        match term {
            Term::Table(table) => Some(table.clone()),
            Term::Set(pairs) => {
                Table::new(self.card(pairs)?, key_range(pairs), Source::Listed(pairs.clone()))
            }
            _ => unreachable!("{term:?} was typed as a set"),
        }
    }

    /// As [`table`](Self::table), for a term that is known to be a function of integers.
    pub fn table_if_function(&mut self, term: &Term) -> Option<Rc<Table>> {
        let is_function = match term {
            Term::Set(pairs) if let [(_, Term::Pair(only))] = &pairs[..] => {
                matches!(only.0, Term::Int(_))
            }
            Term::Set(pairs) => has_constant_keys(pairs),
            _ => true,
        };
        is_function.then(|| self.table(term))?
    }

    pub fn joined(&mut self, left: Rc<Table>, right: Rc<Table>) -> Option<Rc<Table>> {
        Table::sequence(self.add(&left.size, &right.size)?, Source::Joined(left, right))
    }

    pub fn reversed(&mut self, sequence: Rc<Table>) -> Option<Rc<Table>> {
        Table::sequence(sequence.size.clone(), Source::Reversed(sequence))
    }

    /// The `size` items after the first `dropped`. If there are not so many, it is anything.
    pub fn part(&mut self, sequence: Rc<Table>, dropped: Word, size: &Word) -> Option<Rc<Table>> {
        let most = size.max.clamp(0, sequence.size.max);
        let size = Word::build(size.min.clamp(0, most), most, |index| size.bit(index))?;
        Table::sequence(size, Source::Dropped(sequence, dropped))
    }

    /// `(min..max) * {image}`
    pub fn filled(&mut self, min: Word, max: Word, image: Term) -> Option<Rc<Table>> {
        let (difference, is_empty) = (self.subtract(&max, &min)?, self.less(&max, &min));
        let count = self.add(&difference, &Word::small(1))?;
        let size = self.select_word(is_empty, &Word::small(0), &count)?;
        Table::new(size, min.min..=max.max, Source::Filled(min, max, image))
    }

    pub fn overridden(&mut self, table: Rc<Table>, new: Rc<Table>) -> Option<Rc<Table>> {
        let keys = hull(&table.keys, &new.keys);
        let size = if let Some(pairs) = new.few_pairs() {
            let mut terms = vec![table.size.clone()];
            for (guard, pair) in pairs.iter() {
                let is_old = self.has_key(&table, pair.left().word())?;
                terms.push(Word::of_lit(self.and(*guard, !is_old)));
            }
            self.sum(&terms)?
        } else {
            let any = self.word_input(0, span(&keys))?;
            let has_grown = self.less(&table.size, &any);
            self.select_word(has_grown, &any, &table.size)?
        };
        Table::new(size, keys, Source::Overridden(table, new))
    }

    pub(super) fn select_table(
        &mut self,
        condition: Lit,
        then: Rc<Table>,
        otherwise: Rc<Table>,
    ) -> Option<Rc<Table>> {
        let size = self.select_word(condition, &then.size, &otherwise.size)?;
        let keys = hull(&then.keys, &otherwise.keys);
        Table::new(size, keys, Source::Either(condition, then, otherwise))
    }
}

const NO_KEYS: RangeInclusive<i128> = RangeInclusive::new(1, 0);

fn span(keys: &RangeInclusive<i128>) -> i128 {
    keys.end().saturating_sub(*keys.start()).saturating_add(1).max(0)
}

fn hull(left: &RangeInclusive<i128>, right: &RangeInclusive<i128>) -> RangeInclusive<i128> {
    match (left.is_empty(), right.is_empty()) {
        (true, _) => right.clone(),
        (_, true) => left.clone(),
        _ => *left.start().min(right.start())..=*left.end().max(right.end()),
    }
}

fn key_range(pairs: &[(Lit, Term)]) -> RangeInclusive<i128> {
    let keys = pairs.iter().map(|(_, pair)| pair.left().word());
    keys.fold(NO_KEYS, |all, key| hull(&all, &(key.min..=key.max)))
}
