//! The types that a C header declares, and the tables that describe them to the library.

use std::fmt::Write;

use indoc::formatdoc;
use itertools::Itertools;

use super::words::{comment, members};
use crate::names::{Case, identifiers};
use crate::{Enumeration, Field, Float, Interface, Narrow, WireType};

const STRAY: &str = "int32_t stray; /* a number that no item could hold, or 0 */";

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

/// Whether C holds it as an integer.
fn is_number(ty: &WireType) -> bool {
    use WireType::*;
    matches!(ty, Bool | I32 | I64 | Narrow(_) | Enumerated(_) | Deferred { .. })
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
        // `größe` and `grösse` are the same in capitals.
        let folded = |name: &str| name.replace('ß', "ss").replace('ς', "σ").replace('ı', "i");
        let elements = elements.map(folded).collect_vec();
        types.constants = identifiers(elements.iter().map(String::as_str), Case::Snake, |_| false);
        types
    }

    /// A type with no name in the model is named after the first `owner` that has it.
    fn visit(&mut self, ty: &'a WireType, owner: &str) {
        if self.declared.iter().any(|(known, _)| *known == ty) {
            return;
        }
        let name = match ty {
            WireType::Bool | WireType::I32 | WireType::I64 | WireType::Narrow(_) => return,
            WireType::Float(_) | WireType::Text { .. } => owner,
            WireType::Sequence { item, .. } => {
                self.visit(item, &format!("{owner} item"));
                owner
            }
            WireType::Array { key, item, .. } => {
                self.visit(key, owner);
                self.visit(item, &format!("{owner} item"));
                owner
            }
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
            WireType::Narrow(Narrow { is_signed, bits }) => {
                format!("{}int{bits}_t", if *is_signed { "" } else { "u" })
            }
            WireType::Float(Float { bits: 32, .. }) => "float".to_owned(),
            WireType::Float(_) => "double".to_owned(),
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
                /* A set. Fill it with HIL_ADD. A relation or a partial function is a set of pairs. */
                typedef struct {{
                    uint32_t count;
                    {} items[{}];
                }} {name};

            ", self.spell(element), capacity.max(&1)},
            (WireType::Sequence { item, capacity }, name) => formatdoc! {"
                /* A sequence, with room for one item too many. Fill it with {}. */
                typedef struct {{
                    uint32_t length;
                    {} items[{capacity}];
                    {STRAY}
                }} {name};

            ", if is_number(item) { "HIL_COPY or HIL_APPEND" } else { "HIL_APPEND_ITEM" }, self.spell(item)},
            (WireType::Array { key, first, len, item }, name) => {
                let indexing = match key.is_integer() {
                    true => format!("whose key {first} has the index 0"),
                    false => format!("indexed by {}", self.spell(key)),
                };
                formatdoc! {"
                    /* A total function, {indexing}.{} */
                    typedef struct {{
                        {} items[{len}];
                        {STRAY}
                    }} {name};

                ", if is_number(item) { " Fill it with HIL_FILL or HIL_PUT." } else { "" }, self.spell(item)}
            }
            (WireType::Text { capacity }, name) => formatdoc! {"
                /* Text in UTF-8 that ends in a NUL, with room for one byte too many. */
                typedef char {name}[{}];

            ", capacity + 1},
            (WireType::Float(_), _) => String::new(),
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
        format!("    HIL_FIELD({owner}, {member}, {}),\n", self.description(ty))
    }

    /// The kind, count and parts of a `hil_field_t`.
    fn description(&self, ty: &WireType) -> String {
        let with_parts = |kind, count| format!("{kind}, {count}, hil_parts_{}", self.stem(ty));
        match ty {
            WireType::Bool => "HIL_BOOL, 0, NULL".to_owned(),
            WireType::I32 | WireType::I64 | WireType::Narrow(Narrow { is_signed: true, .. }) => {
                "HIL_SIGNED, 0, NULL".to_owned()
            }
            WireType::Deferred { .. } | WireType::Narrow(_) => "HIL_UNSIGNED, 0, NULL".to_owned(),
            WireType::Float(_) => with_parts("HIL_FLOAT", 0),
            WireType::Text { capacity } => format!("HIL_TEXT, {capacity}, NULL"),
            WireType::Sequence { capacity, .. } => with_parts("HIL_SEQUENCE", *capacity),
            WireType::Array { len, .. } => with_parts("HIL_ARRAY", *len),
            WireType::Enumerated(it) => with_parts("HIL_ENUM", it.elements.len() as u64),
            WireType::Pair(..) => with_parts("HIL_STRUCT", 2),
            WireType::Record(fields) => with_parts("HIL_STRUCT", fields.len() as u64),
            WireType::Set { capacity, .. } => with_parts("HIL_SET", *capacity),
        }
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
            let items = |item| {
                self.field(&owner, "items[0]", item) + &self.field(&owner, "stray", &WireType::I32)
            };
            let rows = match ty {
                WireType::Enumerated(enumeration) => {
                    let numbers = declared_order(enumeration).map(|it| it.0).join(", ");
                    return format!("static const uint32_t hil_parts_{stem}[] = {{{numbers}}};\n");
                }
                WireType::Pair(first, second) => {
                    self.field(&owner, "first", first) + &self.field(&owner, "second", second)
                }
                WireType::Set { element, .. } => self.field(&owner, "items[0]", element),
                WireType::Sequence { item, .. } => items(item),
                WireType::Array { key, item, .. } => {
                    format!("{}    {{0, 0, {}}},\n", items(item), self.description(key))
                }
                WireType::Float(float) => return scale(stem, &owner, *float),
                WireType::Record(fields) => self.fields(&owner, "", fields),
                _ => return String::new(),
            };
            format!("static const hil_field_t hil_parts_{stem}[] = {{\n{rows}}};\n")
        };
        self.declared.iter().map(table).collect()
    }
}

/// The `hil_scale_t` of a float of the C type `ty`. It does what `hil_harness::float` does in Rust.
fn scale(stem: &str, ty: &str, Float { unit: (above, below), .. }: Float) -> String {
    formatdoc! {"
        static int64_t hil_to_units_{stem}(const void *value)
        {{
            double units = (double)*(const {ty} *)value * {below}.0 / {above}.0;
            return units > -9e18 && units < 9e18 ? (int64_t)(units + (units < 0 ? -0.5 : 0.5)) : INT64_MIN;
        }}
        static void hil_from_units_{stem}(void *value, int64_t units)
        {{
            *({ty} *)value = ({ty})((double)units * {above}.0 / {below}.0);
        }}
        static const hil_scale_t hil_parts_{stem}[] = {{{{hil_to_units_{stem}, hil_from_units_{stem}}}}};
    "}
}
