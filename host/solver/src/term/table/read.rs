//! The value of a table in a solution. Entries that nothing has asked for are made up.

use std::collections::BTreeMap;

use hil_model::Value;

use super::{Source, Table};
use crate::lit::Lit;
use crate::term::{Members, Term};

/// No test holds a larger one.
const MAX_READ: i128 = 1 << 16;

type Pairs = BTreeMap<i128, Value>;

impl Table {
    pub fn read(&self, bit: &impl Fn(Lit) -> Option<bool>) -> Option<Value> {
        let pairs = self.pairs(bit)?.into_iter();
        Some(Value::set(pairs.map(|(key, image)| Value::pair(Value::int(key), image))))
    }

    fn pairs(&self, bit: &impl Fn(Lit) -> Option<bool>) -> Option<Pairs> {
        let size = self.size.read(bit).filter(|size| (0..=MAX_READ).contains(size))?;
        let items = |table: &Table| Some(table.pairs(bit)?.into_values());
        Some(match &self.source {
            Source::Free { is_sequence: true, held, .. } => {
                let asked = self.asked(bit)?;
                // What holds of every item has been tested on the last that is held.
                let item = |index| asked.get(&index).or(asked.get(&(*held as i128)))?.clone();
                (1..=size).map(|index| Some((index, item(index)?))).collect::<Option<_>>()?
            }
            Source::Free { image, .. } => {
                let asked = self.asked(bit)?;
                let (min, max) = (*self.keys.start(), *self.keys.end());
                let others = (min.max(0)..=max).chain((min..=max.min(-1)).rev());
                let others = others.filter(|key| !asked.contains_key(key));
                let present = asked.iter().filter_map(|(&key, it)| Some((key, it.clone()?)));
                present
                    .chain(others.map(|key| (key, image.simplest())))
                    .take(size as usize)
                    .collect()
            }
            Source::Listed(pairs) => listed(pairs, bit)?,
            Source::Dropped(whole, count) => {
                (1..=size).zip(items(whole)?.skip(count.read(bit)?.try_into().ok()?)).collect()
            }
            Source::Reversed(forward) => (1..).zip(items(forward)?.rev()).collect(),
            Source::Joined(left, right) => (1..).zip(items(left)?.chain(items(right)?)).collect(),
            Source::Filled(min, _, image) => (min.read(bit)?..)
                .zip(std::iter::repeat_n(image.read(bit)?, size as usize))
                .collect(),
            Source::Overridden(old, new) => {
                old.pairs(bit)?.into_iter().chain(new.pairs(bit)?).collect()
            }
            Source::Either(condition, then, otherwise) => {
                if bit(*condition)? { then } else { otherwise }.pairs(bit)?
            }
        })
    }

    /// By each key that has been asked for, its image if it has one.
    fn asked(&self, bit: &impl Fn(Lit) -> Option<bool>) -> Option<BTreeMap<i128, Option<Value>>> {
        let mut asked = BTreeMap::new();
        for (key, entry) in self.entries.borrow().iter() {
            let image = match entry {
                Some((is_present, image)) if bit(*is_present)? => Some(image.read(bit)?),
                _ => None,
            };
            asked.entry(key.read(bit)?).or_insert(image);
        }
        Some(asked)
    }
}

fn listed(pairs: &Members, bit: &impl Fn(Lit) -> Option<bool>) -> Option<Pairs> {
    let value = Term::Set(pairs.clone()).read(bit)?;
    value.as_set().pairs().map(|(key, it)| Some((key.as_int().to_i128()?, it.clone()))).collect()
}
