//! Calls, readings and values as expressions of C. What the mapping leaves out gets a function or
//! a constant named `bench_…`, which the script declares.

use std::collections::{BTreeMap, BTreeSet};

use hil_bind::{Field, Signature};
use hil_model::{Model, Value};
use indexmap::IndexMap;
use itertools::Itertools;

use crate::export::mapping::{Mapping, fill, is_name};
use crate::export::parts::{Part, parts, paths};

/// One number that a script reads from the bench.
pub struct Probe {
    /// As the model would say it.
    pub name: String,
    pub identifier: String,
    pub code: String,
    pub tolerance: u32,
    /// Otherwise it reads the answer to a call.
    pub is_variable: bool,
}

/// What some of the probes must read, by their index.
pub type Row = BTreeMap<usize, String>;

pub struct Coder<'a> {
    model: &'a Model,
    mapping: &'a Mapping,
    pub probes: IndexMap<String, Probe>,
    /// By what it stands for: its identifier, and its declaration.
    pub declarations: IndexMap<String, (String, String)>,
    /// The names whose values are sets of sets.
    pub unsupported: BTreeSet<String>,
    identifiers: BTreeSet<String>,
}

impl<'a> Coder<'a> {
    pub fn new(model: &'a Model, mapping: &'a Mapping) -> Self {
        let (probes, declarations, unsupported, identifiers) = Default::default();
        Coder { model, mapping, probes, declarations, unsupported, identifiers }
    }

    fn identifier(&mut self, wanted: &str) -> String {
        let stem = wanted
            .split(|it: char| !it.is_ascii_alphanumeric())
            .filter(|it| !it.is_empty())
            .join("_");
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let free = std::iter::once(stem.clone())
            .chain(numbered)
            .find(|it| self.identifiers.insert(it.clone()));
        free.expect("the numbers do not run out")
    }

    fn declare(
        &mut self,
        kind: &str,
        name: &str,
        declaration: impl FnOnce(&str) -> String,
    ) -> String {
        let key = format!("{kind} {name}");
        if !self.declarations.contains_key(&key) {
            let identifier = self.identifier(&key);
            let declaration = declaration(&identifier);
            self.declarations.insert(key.clone(), (identifier, declaration));
        }
        self.declarations[&key].0.clone()
    }

    /// A call of a function that the bench is to define. Each argument comes with its type.
    fn default_call(
        &mut self,
        kind: &str,
        name: &str,
        returns: &str,
        arguments: &[(&str, String)],
    ) -> String {
        let types = if arguments.is_empty() {
            "void".to_owned()
        } else {
            arguments.iter().map(|it| it.0).join(", ")
        };
        let function =
            self.declare(kind, name, |function| format!("{returns} {function}({types});"));
        format!("{function}({})", arguments.iter().map(|it| &it.1).format(", "))
    }

    pub fn reset(&mut self) -> String {
        let mapped = self.mapping.contents.reset.clone();
        mapped.unwrap_or_else(|| self.default_call("bench", "reset", "void", &[]))
    }

    /// Lets `us` microseconds pass.
    pub fn wait(&mut self) -> String {
        match &self.mapping.contents.wait {
            Some(text) => fill(text.get_ref(), |_| "us".to_owned()),
            None => {
                self.default_call("bench", "wait", "void", &[("unsigned long", "us".to_owned())])
            }
        }
    }

    fn single(&mut self, value: &Value) -> String {
        let text = self.model.printer().value(value);
        match (self.mapping.contents.values.get(text.as_str()), value) {
            (Some(mapped), _) => mapped.get_ref().clone(),
            (_, Value::Bool(truth)) => u8::from(*truth).to_string(),
            (_, Value::Element(_, index)) => {
                self.declare("BENCH", &text, |constant| format!("enum {{ {constant} = {index} }};"))
            }
            // C has no literal for it, only the negation of one that does not fit.
            (_, Value::Int(number)) if number.to_i64() == Some(i64::MIN) => {
                format!("({} - 1)", i64::MIN + 1)
            }
            _ if text.starts_with('-') => format!("({text})"),
            _ => text,
        }
    }

    fn parts<'v>(&mut self, field: &Field, value: &'v Value) -> Vec<(String, Part<'v>)> {
        let paths = paths(&field.name, &field.ty);
        self.unsupported.extend(paths.is_none().then(|| field.name.to_string()));
        paths.into_iter().flatten().map(|(path, _)| path).zip(parts(value)).collect()
    }

    /// True if the call is accepted, where the controller can refuse.
    pub fn call(&mut self, signature: &Signature, arguments: &[Value]) -> String {
        let mut passed: IndexMap<String, (&str, String)> = IndexMap::new();
        for (field, value) in signature.parameters.iter().zip(arguments) {
            for (path, part) in self.parts(field, value) {
                let argument = match part {
                    Part::Single(value) => ("long long", self.single(value)),
                    Part::Set(elements) => {
                        passed.insert(
                            format!("{path}.size"),
                            ("long long", elements.len().to_string()),
                        );
                        let items: String =
                            elements.iter().flatten().map(|it| self.single(it) + ", ").collect();
                        // With a spare zero, since C has no empty array.
                        ("const long long *", format!("((const long long[]){{{items}0}})"))
                    }
                };
                passed.insert(path, argument);
            }
        }
        let returns = if self.mapping.can_refuse() { "int" } else { "void" };
        match self.mapping.contents.operations.get(&*signature.name).map(|it| it.get_ref()) {
            Some(text) if !is_name(text) => fill(text, |name| passed[name].1.clone()),
            Some(function) => {
                format!("{function}({})", passed.values().map(|it| &it.1).format(", "))
            }
            None => self.default_call(
                "bench do",
                &signature.name,
                returns,
                &passed.into_values().collect_vec(),
            ),
        }
    }

    pub fn probe(
        &mut self,
        name: String,
        tolerance: u32,
        is_variable: bool,
        code: impl FnOnce(&mut Self) -> String,
    ) -> usize {
        self.probes.get_index_of(&name).unwrap_or_else(|| {
            let (identifier, code) = (self.identifier(&format!("at {name}")), code(self));
            self.probes
                .insert_full(name.clone(), Probe { name, identifier, code, tolerance, is_variable })
                .0
        })
    }

    /// Adds what shows that a variable, or a result of `operation`, has this value. A set is
    /// right if it has the right size and each element that it should.
    pub fn expect(
        &mut self,
        row: &mut Row,
        operation: Option<&str>,
        field: &Field,
        value: &Value,
        tolerance: u32,
    ) {
        let contents = &self.mapping.contents;
        let table = operation.map_or(Some(&contents.variables), |it| contents.results.get(it));
        let prefix = operation.map_or(String::new(), |it| format!("{it}: "));
        let mut add = |this: &mut Self, key: String, items: &[&Value], expected: String| {
            let shown =
                items.iter().map(|it| format!(" {}", this.model.printer().value(it))).join(",");
            let probe = this.probe(
                format!("{prefix}{key}{shown}"),
                tolerance,
                operation.is_none(),
                |this| {
                    let items = items.iter().map(|it| ("long long", this.single(it))).collect_vec();
                    let item = |number: &str| {
                        number.parse().map_or(String::new(), |it: usize| items[it - 1].1.clone())
                    };
                    match table.and_then(|table| table.get(key.as_str())) {
                        Some(text) if items.is_empty() => text.get_ref().clone(),
                        Some(text) => format!("!!({})", fill(text.get_ref(), item)),
                        None => this.default_call(
                            "bench get",
                            &format!("{prefix}{key}"),
                            "long long",
                            &items,
                        ),
                    }
                },
            );
            row.insert(probe, expected);
        };
        for (path, part) in self.parts(field, value) {
            match part {
                Part::Single(value) => {
                    let expected = self.single(value);
                    add(self, path, &[], expected);
                }
                Part::Set(elements) => {
                    add(self, format!("{path}.size"), &[], elements.len().to_string());
                    elements
                        .iter()
                        .for_each(|it| add(self, format!("{path}.has"), it, "1".to_owned()));
                }
            }
        }
    }
}
