//! Makes the chart's names identifiers of B, in which suites, test machines and oracles are written.

use std::collections::BTreeSet;

use hil_model::{BinaryOp, Builtin, Name, UnaryOp};

/// Every other character becomes `_`, or its code where a name could consist of nothing else.
pub fn identifier(name: &str) -> String {
    let spell = |character: char| match character {
        'a'..='z' | 'A'..='Z' | '0'..='9' => character.to_string(),
        'À'..='ɏ' if character.is_alphabetic() => character.to_string(),
        _ if character.is_alphanumeric() => format!("u{:04X}", u32::from(character)),
        _ => "_".to_owned(),
    };
    let spelt: String = name.chars().map(spell).collect();
    if spelt.starts_with(char::is_alphabetic) { spelt } else { format!("n{spelt}") }
}

fn is_predefined(name: &str) -> bool {
    hil_b::is_reserved(name)
        || ["TRUE", "FALSE", "succ", "pred"].contains(&name)
        || Builtin::from_text(name).is_some()
        || UnaryOp::from_text(name).is_some()
        || BinaryOp::from_text(name).is_some()
}

/// B has one namespace for sets, their elements, constants and variables.
#[derive(Clone)]
pub struct Names {
    /// The chart's own names. One that needs no change is kept for its owner.
    written: BTreeSet<String>,
    taken: BTreeSet<Name>,
}

impl Names {
    pub fn new<'a>(written: impl Iterator<Item = &'a str>) -> Names {
        Names { written: written.map(str::to_owned).collect(), taken: BTreeSet::new() }
    }

    /// For something that the chart names.
    pub fn own(&mut self, name: &str, kind: &str) -> Name {
        match identifier(name) == name && !is_predefined(name) && self.taken.insert(name.into()) {
            true => name.into(),
            false => self.derived(name, kind),
        }
    }

    /// `kind` is appended if the name is not free, and then a number.
    pub fn derived(&mut self, name: &str, kind: &str) -> Name {
        let stem = identifier(name);
        let numbered = (2..).map(|number| format!("{stem}_{kind}{number}"));
        let mut candidates = [stem.clone(), format!("{stem}_{kind}")].into_iter().chain(numbered);
        let free = candidates.find(|name| {
            !is_predefined(name)
                && !self.written.contains(name)
                && self.taken.insert((**name).into())
        });
        free.expect("the numbers do not run out").into()
    }
}
