//! Where the keys that name machines are, for errors that point at them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::{Spanned, Value};

pub type Key = Spanned<String>;

/// The keys of `hil.toml` that name machines, and those under them, each with its place.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Keys {
    pub models: BTreeMap<Key, BTreeMap<Key, Value>>,
    pub targets: BTreeMap<String, TargetKeys>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct TargetKeys {
    pub firmware: BTreeMap<Key, IgnoredAny>,
}

impl Keys {
    pub fn setting(&self, machine: &str, name: &str) -> Option<&Key> {
        let (key, value) = self.models.get(machine)?.get_key_value(name)?;
        (!is_empty(value)).then_some(key)
    }
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Table(table) => table.values().all(is_empty),
        _ => false,
    }
}
