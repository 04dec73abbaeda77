//! A mapping that names no protocol: the bench's words for the model's names and values are code.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use hil_bind::{Field, Interface};
use hil_model::{Diagnostic, Model, Rejected, Span};
use hil_target::mapping::{MappingFile, Template, unknown_name};
use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use crate::export::parts::paths;

const KEYS: &str = "docs/reference/export.md lists the keys and their values";

/// The bench's text, by the model's name.
type Table = BTreeMap<Spanned<String>, Spanned<String>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Contents {
    #[serde(rename = "format")]
    _format: u32,
    pub prelude: String,
    pub reset: Option<String>,
    pub safe_state: Option<String>,
    pub wait: Option<Spanned<String>>,
    pub period_us: Option<std::num::NonZeroU32>,
    can_refuse: Option<bool>,
    hidden: Vec<String>,
    unavailable: Vec<Spanned<String>>,
    pub operations: Table,
    pub variables: Table,
    pub results: BTreeMap<Spanned<String>, Table>,
    pub values: Table,
}

/// Without a file, every name has its default.
#[derive(Default)]
pub struct Mapping {
    pub(crate) contents: Contents,
    file: MappingFile,
}

/// Whether an operation's text only names it, so that the arguments are passed in their order.
pub(crate) fn is_name(text: &str) -> bool {
    !text.contains(['$', '(', '='])
}

/// Replaces each `${name}` in `text`.
pub(crate) fn fill(text: &str, mut value: impl FnMut(&str) -> String) -> String {
    Template::parse(text).map_or(text.to_owned(), |template| template.fill(|name| value(name)))
}

/// The keys under which a variable or result is read, each with the names that its text must use.
fn readings(field: &Field) -> Vec<(String, Vec<String>)> {
    let of_path = |(path, width): (String, Option<usize>)| match width {
        None => vec![(path, Vec::new())],
        Some(width) => vec![
            (format!("{path}.size"), Vec::new()),
            (format!("{path}.has"), (1..=width).map(|it| it.to_string()).collect()),
        ],
    };
    let parts = paths(&field.name, &field.ty).into_iter().flatten().flat_map(of_path);
    parts.chain([(field.name.to_string(), Vec::new())]).collect()
}

impl Mapping {
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Mapping, Rejected> {
        let file = MappingFile::parse(path, bytes)?;
        if file.protocol.is_some() {
            let error =
                file.top().error("protocol", "this mapping is for a device, and not for a script");
            return Err(file.sources.reject(error.help("give it to `hil run --mapping`")));
        }
        let mapping = Mapping { file, ..Mapping::default() };
        let contents = toml::from_str(mapping.file.text());
        let malformed =
            |it: toml::de::Error| mapping.reject(it.message(), it.span().unwrap_or_default(), KEYS);
        Ok(Mapping { contents: contents.map_err(malformed)?, ..mapping })
    }

    /// The variables that the bench cannot read, besides those that the settings hide.
    pub fn hidden(&self) -> &[String] {
        &self.contents.hidden
    }

    pub(crate) fn can_refuse(&self) -> bool {
        self.contents.can_refuse.unwrap_or(true)
    }

    pub(crate) fn offers(&self, operation: &str) -> bool {
        self.contents.unavailable.iter().all(|name| name.get_ref() != operation)
    }

    fn reject(
        &self,
        message: impl Into<String>,
        range: Range<usize>,
        help: impl Into<String>,
    ) -> Rejected {
        self.file.sources.reject(Diagnostic::error(message).at(self.span(range)).help(help))
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span { file: self.file.id, start: range.start as u32, end: range.end as u32 }
    }

    /// A slip here could leave something unchecked, so each entry must fit the model.
    pub(crate) fn check(&self, interface: &Interface, model: &Model) -> Result<(), Rejected> {
        let Contents { operations, variables, results, unavailable, wait, .. } = &self.contents;
        let signatures = interface
            .operations()
            .iter()
            .filter(|it| !it.is_injection)
            .map(|it| (it.name.to_string(), it))
            .collect_vec();
        for name in unavailable {
            self.find(name, "operation", &signatures)?;
        }
        for (name, text) in operations {
            let parameters = &self.find(name, "operation", &signatures)?.parameters;
            let of_parameter = |it: &Field| paths(&it.name, &it.ty).unwrap_or_default();
            let of_path = |(path, width): (String, Option<usize>)| {
                width.map(|_| format!("{path}.size")).into_iter().chain([path])
            };
            let needed = parameters.iter().flat_map(of_parameter).flat_map(of_path).collect_vec();
            if !is_name(text.get_ref()) {
                self.check_placeholders(text, &needed)?;
            }
        }
        self.check_readings(variables, "observable variable", interface.variables())?;
        for (name, table) in results {
            self.check_readings(
                table,
                "result",
                &self.find(name, "operation", &signatures)?.results,
            )?;
        }
        wait.iter().try_for_each(|text| self.check_placeholders(text, &["us".to_owned()]))?;
        self.check_values(model)
    }

    fn find<'k, T>(
        &self,
        key: &Spanned<String>,
        what: &str,
        known: &'k [(String, T)],
    ) -> Result<&'k T, Rejected> {
        let found = known.iter().find(|(name, _)| name == key.get_ref());
        found.map(|(_, it)| it).ok_or_else(|| {
            let names = known.iter().map(|(name, _)| name.clone()).collect_vec();
            self.file.sources.reject(unknown_name(
                key.get_ref(),
                self.span(key.span()),
                what,
                &names,
            ))
        })
    }

    fn check_readings(&self, table: &Table, what: &str, fields: &[Field]) -> Result<(), Rejected> {
        let known = fields.iter().flat_map(readings).collect_vec();
        table.iter().try_for_each(|(key, text)| {
            self.check_placeholders(text, self.find(key, what, &known)?)
        })
    }

    fn check_placeholders(
        &self,
        text: &Spanned<String>,
        needed: &[String],
    ) -> Result<(), Rejected> {
        let mut used = Vec::new();
        fill(text.get_ref(), |name| {
            used.push(name.to_owned());
            String::new()
        });
        let message = match (
            used.iter().find(|it| !needed.contains(it)),
            needed.iter().find(|it| !used.contains(it)),
        ) {
            (Some(unknown), _) => {
                format!("`${{{}}}` stands for nothing here", unknown.escape_debug())
            }
            (_, Some(missing)) => format!("this does not use `${{{missing}}}`"),
            _ => return Ok(()),
        };
        let help = match needed {
            [] => "this text takes no `${…}`".to_owned(),
            _ => format!(
                "use each of: {}",
                needed.iter().map(|it| format!("`${{{it}}}`")).join(", ")
            ),
        };
        Err(self.reject(message, text.span(), help))
    }

    /// Two elements must never come to the same value, which a default beside a mapped one might.
    fn check_values(&self, model: &Model) -> Result<(), Rejected> {
        let values = &self.contents.values;
        let elements =
            model.sets.iter().map(|set| set.elements.iter().map(|it| it.to_string()).collect());
        let sets: Vec<Vec<String>> =
            elements.chain([vec!["FALSE".to_owned(), "TRUE".to_owned()]]).collect();
        let known = sets
            .iter()
            .flat_map(|set| set.iter().map(move |name| (name.clone(), set)))
            .collect_vec();
        for (key, text) in values {
            for other in self.find(key, "element", &known)?.iter().filter(|it| *it != key.get_ref())
            {
                let (message, help) = match values.get(other.as_str()) {
                    None => (
                        format!("`{other}` has no value, though it is of the same set"),
                        "give all elements of a set a value, or none",
                    ),
                    Some(same) if same == text => (
                        format!("`{other}` has this value too"),
                        "a script could not tell them apart; hide the variable instead",
                    ),
                    Some(_) => continue,
                };
                return Err(self.reject(message, text.span(), help));
            }
        }
        Ok(())
    }
}
