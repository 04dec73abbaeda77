//! Values by name, as B text.

use std::fmt;

use compact_str::CompactString;
use hil_model::{Model, State, SymbolId, Value};
use itertools::Itertools;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug)]
pub struct Values(Box<[(CompactString, CompactString)]>);

impl Values {
    pub fn of<'v>(
        model: &Model,
        values: impl Iterator<Item = (&'v SymbolId, &'v Value)>,
    ) -> Values {
        let printer = model.printer();
        values
            .map(|(&it, value)| ((*model[it].name).into(), printer.value_of(it, value).into()))
            .collect()
    }

    /// The variables that are not as they were `before`.
    pub fn of_state(model: &Model, before: Option<&State>, state: &State) -> Values {
        let changed: Vec<usize> = match before {
            Some(before) => before.differences(state).collect(),
            None => (0..state.len()).collect(),
        };
        Values::of(model, changed.into_iter().map(|it| (&model.variables[it], &state[it])))
    }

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
        Values(entries.into_iter().collect())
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
