//! The types that a binding declares: given sets, records, and the results of an operation.

use std::collections::BTreeSet;

use hil_model::Name;
use indoc::formatdoc;
use itertools::Itertools;

use super::reserving;
use crate::names::{Case, identifiers, quoted};
use crate::wire_type::in_wire_order;
use crate::{Enumeration, Field, Float, Interface, Signature, WireType};

/// What the module declares or uses, and what `use binding::*` must not take from the prelude.
const RESERVED: &str = "Adapter C Controller Default Deserialize Err Glue Harness None Ok Option \
    OwnEvent Refused Result Serialize Set Some State";

const DERIVES: &str = "Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize";
const DERIVES_WITH_FLOATS: &str = "Debug, PartialEq, Serialize, Deserialize";
const SERDE_PATH: &str = r#"#[serde(crate = "hil_harness::serde")]"#;

#[derive(PartialEq)]
enum Subject<'a> {
    Type(&'a WireType),
    /// Several results are a struct, since a tuple would let the glue swap them unnoticed.
    ResultsOf(&'a Name, &'a [Field]),
}

pub struct Types<'a> {
    declared: Vec<(Subject<'a>, String)>,
    /// What the module takes from the harness for its glue.
    pub exported: BTreeSet<&'static str>,
}

impl<'a> Types<'a> {
    pub fn of(interface: &'a Interface) -> Self {
        let mut types = Self { declared: Vec::new(), exported: BTreeSet::from(["Refused"]) };
        interface.fields().for_each(|field| types.visit(&field.ty, &field.name));
        for Signature { name, results, .. } in interface.operations() {
            if results.len() > 1 {
                types.declared.push((Subject::ResultsOf(name, results), format!("{name} results")));
            }
        }
        types.declared.sort_by(|a, b| a.1.cmp(&b.1));
        let wanted = types.declared.iter().map(|(_, name)| name.as_str());
        let names =
            identifiers(wanted, Case::UpperCamel, reserving(&RESERVED.split(' ').collect_vec()));
        types.declared.iter_mut().zip(names).for_each(|((_, wanted), name)| *wanted = name);
        types
    }

    /// A record has no name in the model, so it is named after the first `owner` of that type.
    fn visit(&mut self, ty: &'a WireType, owner: &str) {
        let name = match ty {
            WireType::Bool | WireType::I32 | WireType::I64 => return,
            WireType::Narrow(_) | WireType::Float(_) => return,
            WireType::Text { .. } => return self.exported.extend(["heapless"]),
            WireType::Sequence { item, .. } => {
                self.exported.insert("heapless");
                return self.visit(item, owner);
            }
            WireType::Array { key, item, .. } => {
                self.visit(key, owner);
                return self.visit(item, owner);
            }
            WireType::Pair(left, right) => {
                self.visit(left, owner);
                return self.visit(right, owner);
            }
            WireType::Set { element, .. } => {
                self.exported.insert("Set");
                return self.visit(element, owner);
            }
            WireType::Enumerated(enumeration) => enumeration.name.to_string(),
            WireType::Deferred { name, .. } => name.to_string(),
            WireType::Record(fields) => {
                fields.iter().for_each(|field| self.visit(&field.ty, &field.name));
                format!("{owner} record")
            }
        };
        if self.declared.iter().all(|(subject, _)| *subject != Subject::Type(ty)) {
            self.declared.push((Subject::Type(ty), name));
        }
    }

    pub fn spell(&self, ty: &WireType) -> String {
        match ty {
            WireType::Bool | WireType::I32 | WireType::I64 | WireType::Narrow(_) => ty.to_string(),
            WireType::Float(float) => format!("f{}", float.bits),
            WireType::Text { capacity } => format!("heapless::String<{capacity}>"),
            WireType::Sequence { item, capacity } => {
                format!("heapless::Vec<{}, {capacity}>", self.spell_item(item))
            }
            WireType::Array { len, item, .. } => format!("[{}; {len}]", self.spell_item(item)),
            WireType::Pair(left, right) => {
                format!("({}, {})", self.spell_item(left), self.spell_item(right))
            }
            WireType::Set { element, capacity } => {
                format!("Set<{}, {capacity}>", self.spell_item(element))
            }
            _ => self.name(&Subject::Type(ty)),
        }
    }

    /// Inside another type, where no attribute can reach it, a value is in its wrapper.
    fn spell_item(&self, ty: &WireType) -> String {
        self.wrapper(ty).map_or_else(|| self.spell(ty), |it| it.replace("::<", "<"))
    }

    /// The harness's type in which a value is sent, if serde would not send it so.
    pub fn wrapper(&self, ty: &WireType) -> Option<String> {
        let name = match ty {
            WireType::Float(Float { bits, unit: (above, below), .. }) => {
                format!("float::Scaled::<f{bits}, {above}, {below}>")
            }
            WireType::Text { capacity } => format!("Text::<{capacity}>"),
            WireType::Sequence { item, capacity } => {
                format!("Sequence::<{}, {capacity}>", self.spell_item(item))
            }
            WireType::Array { len, item, .. } => {
                format!("Array::<{}, {len}>", self.spell_item(item))
            }
            _ => return None,
        };
        Some(format!("hil_harness::{name}"))
    }

    pub fn spell_results(&self, operation: &Signature) -> String {
        match operation.results.as_slice() {
            [] => "()".to_owned(),
            [only] => self.spell(&only.ty),
            several => self.name(&Subject::ResultsOf(&operation.name, several)),
        }
    }

    fn name(&self, wanted: &Subject<'_>) -> String {
        let found = self.declared.iter().find(|(subject, _)| subject == wanted);
        found.expect("`of` visited the whole interface").1.clone()
    }

    pub fn declarations(&self) -> String {
        self.declared.iter().map(|(subject, name)| self.declare(subject, name) + "\n").collect()
    }

    fn declare(&self, subject: &Subject<'_>, name: &str) -> String {
        match subject {
            Subject::Type(WireType::Enumerated(enumeration)) => {
                let elements = enumeration.elements.iter().map(|(element, _)| &**element);
                let variants = elements.zip(variants(enumeration));
                let variants = variants.format_with("", |(element, variant), write| {
                    write(&format_args!("    /// {}\n    {variant},\n", quoted(element)))
                });
                formatdoc! {"
                    /// The set {}.
                    #[derive(Clone, Copy, {DERIVES})]
                    {SERDE_PATH}
                    pub enum {name} {{
                    {variants}}}
                ", quoted(&enumeration.name)}
            }
            Subject::Type(WireType::Deferred { name: set, size, .. }) => formatdoc! {"
                /// An element of the deferred set {}, numbered from 1 to {size}.
                #[derive(Clone, Copy, {DERIVES})]
                {SERDE_PATH}
                pub struct {name}(pub u32);
            ", quoted(set)},
            Subject::Type(WireType::Record(fields)) => self.structure("A record.", name, fields),
            Subject::Type(_) => unreachable!("`visit` names no other type"),
            Subject::ResultsOf(operation, fields) => {
                let fields = in_wire_order(fields).map(|(_, field)| field.clone()).collect_vec();
                self.structure(&format!("The results of {}.", quoted(operation)), name, &fields)
            }
        }
    }

    /// A value of the struct `name`, for a line that is indented so far.
    pub fn literal(&self, name: &str, fields: &[Field], indent: usize) -> String {
        let line = |(field, member): (&Field, String)| {
            format!("{:indent$}    {member}: {},\n", "", self.some_value(&field.ty, indent + 4))
        };
        let lines = fields.iter().zip(members(fields)).map(line).join("");
        format!("{name} {{\n{lines}{:indent$}}}", "")
    }

    fn some_value(&self, ty: &WireType, indent: usize) -> String {
        let wrapped = |part| match (self.wrapper(part), self.some_value(part, indent)) {
            (Some(wrapper), value) => format!("{wrapper}({value})"),
            (None, value) => value,
        };
        match ty {
            WireType::Bool => "false".to_owned(),
            WireType::I32 | WireType::I64 | WireType::Narrow(_) => "0".to_owned(),
            WireType::Float(_) => "0.0".to_owned(),
            WireType::Text { .. } => "heapless::String::new()".to_owned(),
            WireType::Sequence { .. } => "heapless::Vec::new()".to_owned(),
            WireType::Array { item, .. } => format!("core::array::from_fn(|_| {})", wrapped(item)),
            WireType::Enumerated(it) => format!("{}::{}", self.spell(ty), variants(it)[0]),
            WireType::Deferred { .. } => format!("{}(1)", self.spell(ty)),
            WireType::Pair(left, right) => {
                format!("({}, {})", wrapped(left), wrapped(right))
            }
            WireType::Record(fields) => self.literal(&self.spell(ty), fields, indent),
            WireType::Set { .. } => "Set::new()".to_owned(),
        }
    }

    pub fn structure(&self, summary: &str, name: &str, fields: &[Field]) -> String {
        let names = members(fields);
        let member = |(at, Field { name, ty }): (usize, &Field)| {
            let attribute = self.wrapper(ty).map_or_else(String::new, |it| {
                format!(
                    "    #[serde(serialize_with = \"{it}::write\")]\n    \
                     #[serde(deserialize_with = \"{it}::read\")]\n"
                )
            });
            let (name, indexing) = (quoted(name), self.indexing(ty));
            format!(
                "    /// {name}{indexing}\n{attribute}    pub {}: {},\n",
                names[at],
                self.spell(ty)
            )
        };
        let members = fields.iter().enumerate().map(member).join("");
        let has_floats = fields.iter().any(|field| field.ty.float().is_some());
        let derives = if has_floats { DERIVES_WITH_FLOATS } else { DERIVES };
        formatdoc! {"
            /// {summary}
            #[derive(Clone, {derives})]
            {SERDE_PATH}
            pub struct {name} {{
            {members}}}
        "}
    }

    /// How an array's indices stand for the model's keys.
    fn indexing(&self, ty: &WireType) -> String {
        match ty {
            WireType::Array { key, .. } if !key.is_integer() => {
                format!(", indexed by `{} as usize`", self.spell(key))
            }
            WireType::Array { first, .. } => format!(", whose key {first} has the index 0"),
            _ => String::new(),
        }
    }
}

fn members(fields: &[Field]) -> Vec<String> {
    identifiers(fields.iter().map(|field| &*field.name), Case::Snake, reserving(&[]))
}

fn variants(enumeration: &Enumeration) -> Vec<String> {
    let elements = enumeration.elements.iter().map(|(element, _)| &**element);
    identifiers(elements, Case::UpperCamel, reserving(&[]))
}
