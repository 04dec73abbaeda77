//! The values of a model's variables.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::iter::FlatMap;
use std::ops::{Deref, Index};
use std::slice::Iter;
use std::sync::Arc;

use itertools::Itertools;

use crate::{Expr, SymbolId, Value};

/// The variables in a part of a state. A step copies each part that it changes, and the list of
/// parts, which are about as long for a thousand variables.
const PART: usize = 32;

type Part = Arc<[Value]>;

type Values<'s> = FlatMap<Iter<'s, Part>, Iter<'s, Value>, fn(&'s Part) -> Iter<'s, Value>>;

/// The value of every variable, in the order of [`Variables`]. States share their unchanged parts.
#[derive(Clone)]
pub struct State(Parts);

#[derive(Clone)]
enum Parts {
    One(Part),
    /// All but the last are full. With the sum of the values' hashes, which a step can keep up.
    Several(Arc<[Part]>, u64),
}

impl State {
    fn parts(&self) -> &[Part] {
        match &self.0 {
            Parts::One(only) => std::slice::from_ref(only),
            Parts::Several(parts, _) => parts,
        }
    }

    pub fn len(&self) -> usize {
        self.parts().split_last().map_or(0, |(last, full)| full.len() * PART + last.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> Values<'_> {
        self.parts().iter().flat_map(|part| part.iter())
    }

    pub fn to_vec(&self) -> Vec<Value> {
        self.parts().concat()
    }

    /// With other values at some positions. A later one overrides an earlier one.
    pub fn with<'v>(&self, changes: impl IntoIterator<Item = (usize, &'v Value)>) -> State {
        let mut state = self.clone();
        for (position, value) in changes {
            if state[position] != *value {
                match &mut state.0 {
                    Parts::One(only) => Arc::make_mut(only)[position] = value.clone(),
                    Parts::Several(parts, sum) => {
                        let part = Arc::make_mut(&mut Arc::make_mut(parts)[position / PART]);
                        let old = std::mem::replace(&mut part[position % PART], value.clone());
                        *sum = sum.wrapping_sub(hash((position, &old)));
                        *sum = sum.wrapping_add(hash((position, value)));
                    }
                }
            }
        }
        state
    }

    /// The positions at which `other` has another value, ascending.
    pub fn differences<'s>(&'s self, other: &'s State) -> impl Iterator<Item = usize> + 's {
        let parts = self.parts().iter().zip(other.parts()).enumerate();
        parts.filter(|(_, (own, others))| !Arc::ptr_eq(own, others)).flat_map(
            |(at, (own, others))| {
                let differing =
                    own.iter().zip(others.iter()).positions(|(own, other)| own != other);
                differing.map(move |within| at * PART + within)
            },
        )
    }
}

fn hash(value_at: (usize, &Value)) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value_at)
}

impl Index<usize> for State {
    type Output = Value;

    #[inline]
    fn index(&self, position: usize) -> &Value {
        match &self.0 {
            Parts::One(only) => &only[position],
            Parts::Several(parts, _) => &parts[position / PART][position % PART],
        }
    }
}

impl<'s> IntoIterator for &'s State {
    type Item = &'s Value;
    type IntoIter = Values<'s>;

    fn into_iter(self) -> Values<'s> {
        self.iter()
    }
}

impl From<Vec<Value>> for State {
    fn from(values: Vec<Value>) -> State {
        State(match values.len() {
            ..=PART => Parts::One(values.into()),
            _ => Parts::Several(
                values.chunks(PART).map(Part::from).collect(),
                values.iter().enumerate().map(hash).fold(0, u64::wrapping_add),
            ),
        })
    }
}

impl FromIterator<Value> for State {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> State {
        Vec::from_iter(values).into()
    }
}

impl Default for State {
    fn default() -> State {
        Vec::new().into()
    }
}

impl PartialEq for State {
    fn eq(&self, other: &State) -> bool {
        self.len() == other.len() && self.differences(other).next().is_none()
    }
}

impl Eq for State {}

impl Ord for State {
    fn cmp(&self, other: &State) -> Ordering {
        match self.differences(other).next() {
            Some(position) => self[position].cmp(&other[position]),
            None => self.len().cmp(&other.len()),
        }
    }
}

impl PartialOrd for State {
    fn partial_cmp(&self, other: &State) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match &self.0 {
            Parts::One(only) => only.hash(hasher),
            Parts::Several(_, sum) => sum.hash(hasher),
        }
    }
}

impl fmt::Debug for State {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(self.iter()).finish()
    }
}

/// The symbols whose values make a state. Dereferences to them, in the order of their positions.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    symbols: Vec<SymbolId>,
    /// By symbol.
    positions: Vec<Option<u32>>,
}

impl Variables {
    #[inline]
    pub fn position(&self, symbol: SymbolId) -> Option<usize> {
        self.positions.get(symbol.index())?.map(|it| it as usize)
    }

    /// Of those of `symbols` that are variables, ascending.
    pub fn positions(&self, symbols: impl IntoIterator<Item = SymbolId>) -> Vec<usize> {
        symbols.into_iter().filter_map(|it| self.position(it)).sorted_unstable().dedup().collect()
    }

    /// The positions of those that `expr` mentions, ascending.
    pub fn mentioned_in(&self, expr: &Expr) -> Vec<usize> {
        let mut symbols = Vec::new();
        expr.walk(&mut |part| symbols.extend(part.as_symbol()));
        self.positions(symbols)
    }
}

impl From<Vec<SymbolId>> for Variables {
    fn from(symbols: Vec<SymbolId>) -> Variables {
        let mut positions = vec![None; symbols.iter().max().map_or(0, |last| last.index() + 1)];
        (0..).zip(&symbols).for_each(|(position, it)| positions[it.index()] = Some(position));
        Variables { symbols, positions }
    }
}

impl Deref for Variables {
    type Target = [SymbolId];

    fn deref(&self) -> &[SymbolId] {
        &self.symbols
    }
}

impl<'v> IntoIterator for &'v Variables {
    type Item = &'v SymbolId;
    type IntoIter = Iter<'v, SymbolId>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_state_behaves_as_its_list_of_values_and_shares_what_stays() {
        let mut values = (0..100_i64).map(Value::int).collect_vec();
        let before = State::from(values.clone());
        let (low, high) = (Value::int(-1_i64), Value::int(200_i64));
        let after = before.with([(99, &low), (40, &low), (40, &high), (3, &before[3])]);
        (values[99], values[40]) = (low, high);

        assert_eq!(after.to_vec(), values);
        let all = std::collections::HashSet::from([before.clone(), after.clone()]);
        assert!(all.len() == 2 && all.contains(&State::from(values)));
        assert!(before < after && before[40] == Value::int(40_i64));
        assert_eq!(before.differences(&after).collect_vec(), [40, 99]);
        let shared = before.parts().iter().zip(after.parts()).map(|(a, b)| Arc::ptr_eq(a, b));
        assert_eq!(shared.collect_vec(), [true, false, true, false]);
    }
}
