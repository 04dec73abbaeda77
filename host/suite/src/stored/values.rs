//! Values by name. Each step lists every variable, so the texts are made once and shared.

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;
use hil_model::{Model, State, SymbolId, Value};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A name, and its value as B text.
type Entry = Arc<(CompactString, CompactString)>;

#[derive(Clone, Debug)]
pub struct Values(Arc<[Entry]>);

impl Values {
    /// `place` is where it is likely to be.
    pub fn get(&self, place: usize, name: &str) -> Option<&str> {
        self.0.get(place).into_iter().chain(&*self.0).find(|it| it.0 == name).map(|it| &*it.1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|entry| (&*entry.0, &*entry.1))
    }
}

impl FromIterator<(CompactString, CompactString)> for Values {
    fn from_iter<I: IntoIterator<Item = (CompactString, CompactString)>>(entries: I) -> Values {
        Values(entries.into_iter().map(Arc::new).collect())
    }
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Values, D::Error> {
        deserializer.deserialize_map(Reader)
    }
}

struct Reader;

impl<'de> Visitor<'de> for Reader {
    type Value = Values;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("values by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Values, A::Error> {
        std::iter::from_fn(|| map.next_entry::<CompactString, CompactString>().transpose())
            .try_collect()
    }
}

/// In any order.
impl PartialEq for Values {
    fn eq(&self, other: &Values) -> bool {
        self.0.len() == other.0.len()
            && self
                .iter()
                .enumerate()
                .all(|(place, (name, text))| other.get(place, name) == Some(text))
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

pub struct Writer<'m> {
    model: &'m Model,
    entries: FxHashMap<(SymbolId, Value), Entry>,
    states: FxHashMap<State, Values>,
}

impl<'m> Writer<'m> {
    pub fn new(model: &'m Model) -> Self {
        Writer { model, entries: FxHashMap::default(), states: FxHashMap::default() }
    }

    pub fn values(&mut self, symbols: &[SymbolId], values: &[Value]) -> Values {
        let entry = |(&symbol, value): (&SymbolId, &Value)| {
            let (name, printer) = (&*self.model[symbol].name, self.model.printer());
            let new = || Arc::new((name.into(), printer.value(value).into()));
            self.entries.entry((symbol, value.clone())).or_insert_with(new).clone()
        };
        Values(symbols.iter().zip(values).map(entry).collect())
    }

    pub fn state(&mut self, state: &State) -> Values {
        self.states.get(state).cloned().unwrap_or_else(|| {
            let values = self.values(&self.model.variables, state);
            self.states.insert(state.clone(), values.clone());
            values
        })
    }
}
