//! The types that a binding declares: given sets, records, and the results of an operation.

use hil_model::Name;
use indoc::formatdoc;
use itertools::Itertools;

use super::reserving;
use crate::names::{Case, identifiers, quoted};
use crate::{Enumeration, Field, Interface, Signature, WireType};

/// What the module declares or uses, and what `use binding::*` must not take from the prelude.
const RESERVED: &str = "Adapter C Controller Default Deserialize Err Glue Harness None Ok Option \
    Refused Result Serialize Set Some State";

const DERIVES: &str = "Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize";
const SERDE_PATH: &str = r#"#[serde(crate = "hil_harness::serde")]"#;

#[derive(PartialEq)]
enum Subject<'a> {
    Type(&'a WireType),
    /// Several results are a struct, since a tuple would let the glue swap them unnoticed.
    ResultsOf(&'a Name, &'a [Field]),
}

pub struct Types<'a> {
    declared: Vec<(Subject<'a>, String)>,
    pub has_sets: bool,
}

impl<'a> Types<'a> {
    pub fn of(interface: &'a Interface) -> Self {
        let mut types = Self { declared: Vec::new(), has_sets: false };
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
            WireType::Pair(left, right) => {
                self.visit(left, owner);
                return self.visit(right, owner);
            }
            WireType::Set { element, .. } => {
                self.has_sets = true;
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
            WireType::Bool | WireType::I32 | WireType::I64 => ty.to_string(),
            WireType::Pair(left, right) => format!("({}, {})", self.spell(left), self.spell(right)),
            WireType::Set { element, capacity } => {
                format!("Set<{}, {capacity}>", self.spell(element))
            }
            _ => self.name(&Subject::Type(ty)),
        }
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
                self.structure(&format!("The results of {}.", quoted(operation)), name, fields)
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
        match ty {
            WireType::Bool => "false".to_owned(),
            WireType::I32 | WireType::I64 => "0".to_owned(),
            WireType::Enumerated(it) => format!("{}::{}", self.spell(ty), variants(it)[0]),
            WireType::Deferred { .. } => format!("{}(1)", self.spell(ty)),
            WireType::Pair(left, right) => {
                format!("({}, {})", self.some_value(left, indent), self.some_value(right, indent))
            }
            WireType::Record(fields) => self.literal(&self.spell(ty), fields, indent),
            WireType::Set { .. } => "Set::new()".to_owned(),
        }
    }

    pub fn structure(&self, summary: &str, name: &str, fields: &[Field]) -> String {
        let members =
            fields.iter().zip(members(fields)).format_with("", |(field, member), write| {
                let (name, ty) = (quoted(&field.name), self.spell(&field.ty));
                write(&format_args!("    /// {name}\n    pub {member}: {ty},\n"))
            });
        formatdoc! {"
            /// {summary}
            #[derive(Clone, {DERIVES})]
            {SERDE_PATH}
            pub struct {name} {{
            {members}}}
        "}
    }
}

fn members(fields: &[Field]) -> Vec<String> {
    identifiers(fields.iter().map(|field| &*field.name), Case::Snake, reserving(&[]))
}

fn variants(enumeration: &Enumeration) -> Vec<String> {
    let elements = enumeration.elements.iter().map(|(element, _)| &**element);
    identifiers(elements, Case::UpperCamel, reserving(&[]))
}
