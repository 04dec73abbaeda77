//! A table of a mapping, whose keys several readers share. One that none asks for is a mistake.

use std::ops::Range;
use std::time::Duration;

use hil_model::{Diagnostic, FileId, Span, did_you_mean};
use itertools::Itertools;
use regex::{Regex, RegexBuilder};
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

const KEYS: &str = "docs/reference/mappings.md lists the keys and their values";
/// A longer time is a slip.
const LONGEST_MS: f64 = 3_600_000.0;

#[derive(Clone)]
pub struct Table<'a> {
    entries: DeTable<'a>,
    span: Span,
    asked: Vec<String>,
}

impl<'a> Table<'a> {
    pub(crate) fn parse(text: &'a str, file: FileId) -> Result<Self, Diagnostic> {
        let start = Span { file, start: 0, end: 0 };
        let entries = DeTable::parse(text).map_err(|error| {
            let help = match error.message().contains("escape") {
                true => r"put a text with backslashes in single quotes, as in 'level=(\d+)'",
                false => KEYS,
            };
            let span = within(start, error.span().unwrap_or_default());
            Diagnostic::error(error.message()).at(span).help(help)
        })?;
        Ok(Table { entries: entries.into_inner(), ..Table::empty(start) })
    }

    pub(crate) fn empty(span: Span) -> Self {
        Table { entries: DeTable::new(), span, asked: Vec::new() }
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    /// In the order of the file.
    pub fn keys(&self) -> Vec<String> {
        let keys = self.entries.keys().sorted_by_key(|key| key.span().start);
        keys.map(|key| key.get_ref().to_string()).collect()
    }

    /// That of the key's value, or of the table if it lacks the key.
    pub fn span(&self, key: &str) -> Span {
        self.entries.get(key).map_or(self.span, |value| within(self.span, value.span()))
    }

    pub fn key_span(&self, key: &str) -> Span {
        self.entries.get_key_value(key).map_or(self.span, |(key, _)| within(self.span, key.span()))
    }

    pub fn error(&self, key: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span(key)).help(KEYS)
    }

    pub fn get<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, Diagnostic> {
        let read = self.ask(key).map(|value| T::deserialize(ValueDeserializer::from(value)));
        read.transpose().map_err(|error| self.error(key, error.message()))
    }

    pub fn require<T: DeserializeOwned>(&mut self, key: &str) -> Result<T, Diagnostic> {
        self.get(key)?.ok_or_else(|| self.lacks(&[key]))
    }

    pub fn milliseconds(&mut self, key: &str) -> Result<Option<Duration>, Diagnostic> {
        match self.get::<f64>(key)? {
            Some(ms) if !(0.0..=LONGEST_MS).contains(&ms) => {
                let help = format!("give milliseconds from 0 to {LONGEST_MS}, which is an hour");
                Err(self.error(key, "this time is out of range").help(help))
            }
            ms => Ok(ms.map(|ms| Duration::from_secs_f64(ms / 1000.0))),
        }
    }

    /// A regular expression, in which `^` and `$` match at each line.
    pub fn pattern(&mut self, key: &str) -> Result<Option<Regex>, Diagnostic> {
        let text: Option<String> = self.get(key)?;
        let built = text.map(|text| RegexBuilder::new(&text).multi_line(true).build());
        built.transpose().map_err(|error| {
            let cause = error.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            let error = self.error(key, format!("this is no regular expression: {cause}"));
            error.help(r"put `\` before any of `\.+*?()|[]{}^$` that stands for itself")
        })
    }

    /// The error for a table that needs one of `keys`. It points at a slip for one, if there is any.
    pub fn lacks(&self, keys: &[&str]) -> Diagnostic {
        let unknown = self.keys().into_iter().filter(|key| !self.asked.contains(key));
        let mut slips = unknown.filter_map(|key| {
            did_you_mean(&key, keys.iter().copied()).map(|help| self.unknown(&key).help(help))
        });
        slips.next().unwrap_or_else(|| {
            let keys = keys.iter().map(|key| format!("`{key}`")).join(" or ");
            Diagnostic::error(format!("this needs {keys}")).at(self.span).help(KEYS)
        })
    }

    /// It is empty if the key is absent.
    pub fn table(&mut self, key: &str) -> Result<Table<'a>, Diagnostic> {
        self.ask(key).map_or(Ok(Table::empty(self.span)), |value| self.child(value))
    }

    /// One table, or a list of them.
    pub fn tables(&mut self, key: &str) -> Result<Vec<Table<'a>>, Diagnostic> {
        let Some(value) = self.ask(key) else { return Ok(Vec::new()) };
        match value.get_ref().as_array() {
            Some(list) => list.iter().map(|item| self.child(item.clone())).collect(),
            None => Ok(vec![self.child(value)?]),
        }
    }

    /// Fails if there is a key that nobody has asked for.
    pub fn finish(&self) -> Result<(), Diagnostic> {
        let Some(key) = self.keys().into_iter().find(|key| !self.asked.contains(key)) else {
            return Ok(());
        };
        let known = || self.asked.iter().map(String::as_str).unique();
        let listed = || format!("the keys here are: {}", known().sorted().join(", "));
        Err(self.unknown(&key).help(did_you_mean(&key, known()).unwrap_or_else(listed)))
    }

    /// Fails unless each key is one of the model's `known` names.
    pub fn check_names(&self, what: &str, known: &[String]) -> Result<(), Diagnostic> {
        let unknown = self.keys().into_iter().find(|key| !known.contains(key));
        unknown.map_or(Ok(()), |key| Err(unknown_name(&key, self.key_span(&key), what, known)))
    }

    /// The same for the list of names under `key`.
    pub fn check_names_under(
        &mut self,
        key: &str,
        what: &str,
        known: &[String],
    ) -> Result<(), Diagnostic> {
        let names: Vec<Spanned<String>> = self.get(key)?.unwrap_or_default();
        let unknown = names.iter().find(|name| !known.contains(name.get_ref()));
        unknown.map_or(Ok(()), |it| {
            Err(unknown_name(it.get_ref(), within(self.span, it.span()), what, known))
        })
    }

    /// For keys that are read elsewhere, or later.
    pub fn allow(&mut self, keys: &[&str]) -> &mut Self {
        self.asked.extend(keys.iter().map(|&key| key.to_owned()));
        self
    }

    pub(crate) fn remove(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        for key in self.keys().iter().filter(|key| is_unwanted(key)) {
            self.entries.remove(key.as_str());
        }
    }

    fn unknown(&self, key: &str) -> Diagnostic {
        let message = format!("`{}` means nothing here", key.escape_debug());
        Diagnostic::error(message).at(self.key_span(key))
    }

    fn ask(&mut self, key: &str) -> Option<Spanned<DeValue<'a>>> {
        self.asked.push(key.to_owned());
        self.entries.get(key).cloned()
    }

    fn child(&self, value: Spanned<DeValue<'a>>) -> Result<Table<'a>, Diagnostic> {
        let span = within(self.span, value.span());
        match value.into_inner() {
            DeValue::Table(entries) => Ok(Table { entries, ..Table::empty(span) }),
            other => {
                let message =
                    format!("a table in braces is needed here, and no {}", other.type_str());
                Err(Diagnostic::error(message).at(span).help(KEYS))
            }
        }
    }
}

/// The error for a `name` that should be one of the model's `known` ones.
pub fn unknown_name(name: &str, span: Span, what: &str, known: &[String]) -> Diagnostic {
    let help =
        did_you_mean(name, known.iter().map(String::as_str)).unwrap_or_else(|| match known {
            [] => "it has none".to_owned(),
            _ => format!("it has: {}", known.join(", ")),
        });
    Diagnostic::error(format!("the model has no {what} of this name")).at(span).help(help)
}

fn within(file: Span, range: Range<usize>) -> Span {
    Span { start: range.start as u32, end: range.end as u32, ..file }
}
