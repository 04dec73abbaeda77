//! The types that a C header declares, and the tables that describe them to the library.

use std::fmt::Write;

use indoc::formatdoc;
use itertools::Itertools;

use super::words::{comment, members};
use crate::names::{Case, identifiers};
use crate::{Enumeration, Field, Interface, WireType};

/// Each comes after those that it is made of.
pub struct Types<'a> {
    declared: Vec<(&'a WireType, String)>,
    /// Of every enumeration in turn, each in the model's order.
    constants: Vec<String>,
}

/// The elements in the model's order, which C follows, each with its number on the wire.
fn declared_order(enumeration: &Enumeration) -> impl Iterator<Item = (usize, &str)> {
    let numbered = enumeration.elements.iter().enumerate();
    numbered.sorted_by_key(|(_, (_, index))| index).map(|(number, (name, _))| (number, &**name))
}

impl<'a> Types<'a> {
    pub fn of(interface: &'a Interface) -> Self {
        let mut types = Self { declared: Vec::new(), constants: Vec::new() };
        interface.fields().for_each(|field| types.visit(&field.ty, &field.name));
        let wanted = types.declared.iter().map(|(_, name)| name.as_str());
        let names = identifiers(wanted, Case::Snake, |name| name == "state");
        for ((_, wanted), name) in types.declared.iter_mut().zip(names) {
            *wanted = name;
        }
        let enumerations = types.declared.iter().filter_map(|(ty, _)| match ty {
            WireType::Enumerated(enumeration) => Some(enumeration),
            _ => None,
        });
        let elements = enumerations.flat_map(declared_order).map(|(_, name)| name);
        types.constants = identifiers(elements, Case::Snake, |_| false);
        types
    }

    /// A type with no name in the model is named after the first `owner` that has it.
    fn visit(&mut self, ty: &'a WireType, owner: &str) {
        if self.declared.iter().any(|(known, _)| *known == ty) {
            return;
        }
        let name = match ty {
            WireType::Bool | WireType::I32 | WireType::I64 => return,
            WireType::Enumerated(Enumeration { name, .. }) | WireType::Deferred { name, .. } => {
                name
            }
            WireType::Pair(first, second) => {
                self.visit(first, &format!("{owner} first"));
                self.visit(second, &format!("{owner} second"));
                owner
            }
            WireType::Record(fields) => {
                fields.iter().for_each(|field| self.visit(&field.ty, &field.name));
                owner
            }
            WireType::Set { element, .. } => {
                self.visit(element, &format!("{owner} item"));
                owner
            }
        };
        self.declared.push((ty, name.to_owned()));
    }

    fn stem(&self, ty: &WireType) -> &str {
        let found = self.declared.iter().find(|(known, _)| *known == ty);
        &found.expect("`of` visited the whole interface").1
    }

    pub fn spell(&self, ty: &WireType) -> String {
        match ty {
            WireType::Bool => "bool".to_owned(),
            WireType::I32 => "int32_t".to_owned(),
            WireType::I64 => "int64_t".to_owned(),
            _ => format!("glue_{}_t", self.stem(ty)),
        }
    }

    pub fn declarations(&self) -> String {
        let mut constants = self.constants.iter();
        let declare = |(ty, _): &(&WireType, String)| match (ty, self.spell(ty)) {
            (WireType::Enumerated(enumeration), name) => {
                let elements = declared_order(enumeration).zip(&mut constants);
                let lines = elements.map(|((_, element), constant)| {
                    format!("    GLUE_{}, {}\n", constant.to_uppercase(), comment("", element))
                });
                let summary = comment("The set ", &enumeration.name);
                format!("{summary}\ntypedef enum {{\n{}}} {name};\n\n", lines.format(""))
            }
            (WireType::Deferred { name: set, size, .. }, name) => {
                let summary = comment(&format!("From 1 to {size}: an element of "), set);
                format!("{summary}\ntypedef uint32_t {name};\n\n")
            }
            (WireType::Pair(first, second), name) => formatdoc! {"
                /* A pair. */
                typedef struct {{
                    {} first;
                    {} second;
                }} {name};

            ", self.spell(first), self.spell(second)},
            (WireType::Set { element, capacity }, name) => formatdoc! {"
                /* A set. Fill it with HIL_ADD. A sequence is the set of its (position, item). */
                typedef struct {{
                    uint32_t count;
                    {} items[{}];
                }} {name};

            ", self.spell(element), capacity.max(&1)},
            (WireType::Record(fields), name) => self.structure("A record.", &name, fields) + "\n",
            _ => unreachable!("`visit` names no other type"),
        };
        self.declared.iter().map(declare).collect()
    }

    pub fn structure(&self, summary: &str, name: &str, fields: &[Field]) -> String {
        let mut body = String::new();
        for (field, member) in fields.iter().zip(members(fields)) {
            let origin =
                if member == *field.name { String::new() } else { comment("", &field.name) };
            let line = format!("    {} {member}; {origin}", self.spell(&field.ty));
            let _ = writeln!(body, "{}", line.trim_end());
        }
        if fields.is_empty() {
            body += "    char none; /* C has no empty struct */\n";
        }
        format!("/* {summary} */\ntypedef struct {{\n{body}}} {name};\n")
    }

    /// The `hil_field_t` of `member` in the struct `owner`.
    pub fn field(&self, owner: &str, member: &str, ty: &WireType) -> String {
        let with_parts = |kind, count| format!("{kind}, {count}, hil_parts_{}", self.stem(ty));
        let description = match ty {
            WireType::Bool => "HIL_BOOL, 0, NULL".to_owned(),
            WireType::I32 | WireType::I64 => "HIL_SIGNED, 0, NULL".to_owned(),
            WireType::Deferred { .. } => "HIL_UNSIGNED, 0, NULL".to_owned(),
            WireType::Enumerated(it) => with_parts("HIL_ENUM", it.elements.len() as u64),
            WireType::Pair(..) => with_parts("HIL_STRUCT", 2),
            WireType::Record(fields) => with_parts("HIL_STRUCT", fields.len() as u64),
            WireType::Set { capacity, .. } => with_parts("HIL_SET", *capacity),
        };
        format!("    HIL_FIELD({owner}, {member}, {description}),\n")
    }

    /// The same for each of `fields`, whose members' names follow `path`.
    pub fn fields(&self, owner: &str, path: &str, fields: &[Field]) -> String {
        let named = fields.iter().zip(members(fields));
        named.map(|(it, member)| self.field(owner, &format!("{path}{member}"), &it.ty)).collect()
    }

    /// The parts of each declared type.
    pub fn tables(&self) -> String {
        let table = |(ty, stem): &(&WireType, String)| {
            let owner = self.spell(ty);
            let rows = match ty {
                WireType::Enumerated(enumeration) => {
                    let numbers = declared_order(enumeration).map(|it| it.0).join(", ");
                    return format!("static const uint32_t hil_parts_{stem}[] = {{{numbers}}};\n");
                }
                WireType::Pair(first, second) => {
                    self.field(&owner, "first", first) + &self.field(&owner, "second", second)
                }
                WireType::Set { element, .. } => self.field(&owner, "items[0]", element),
                WireType::Record(fields) => self.fields(&owner, "", fields),
                _ => return String::new(),
            };
            format!("static const hil_field_t hil_parts_{stem}[] = {{\n{rows}}};\n")
        };
        self.declared.iter().map(table).collect()
    }
}
