//! What the Tab key offers.

use hil_model::Model;
use itertools::Itertools;

use crate::animate::command::COMMANDS;

pub struct Vocabulary {
    commands: Vec<String>,
    /// With a `(` where they take arguments.
    operations: Vec<String>,
    names: Vec<String>,
}

impl Vocabulary {
    pub fn of(model: &Model) -> Vocabulary {
        let operations = model.operations.iter().map(|operation| {
            format!("{}{}", operation.name, if operation.parameters.is_empty() { "" } else { "(" })
        });
        let symbols = model.constants.iter().chain(&model.variables).map(|&it| &*model[it].name);
        let sets = model.sets.iter().flat_map(|set| set.elements.iter().chain([&set.name]));
        let names = symbols.chain(sets.map(|name| &**name)).chain(["TRUE", "FALSE"]);
        Vocabulary {
            commands: COMMANDS.iter().map(|command| command.0.to_owned()).collect(),
            operations: operations.collect(),
            names: names.map(str::to_owned).collect(),
        }
    }

    /// Where the word that `typed` ends in starts, and the words that it may become.
    pub fn complete(&self, typed: &str) -> (usize, Vec<String>) {
        let before = typed.trim_end_matches(|it: char| it.is_alphanumeric() || "_.".contains(it));
        let lists = match before.rsplit(';').next().unwrap_or_default().trim() {
            "" => vec![&self.operations, &self.commands, &self.names],
            ":" => vec![&self.commands],
            "ops" | "invalid" | ":ops" | ":invalid" => vec![&self.operations],
            _ => vec![&self.names],
        };
        let fitting =
            lists.into_iter().flatten().filter(|it| it.starts_with(&typed[before.len()..]));
        (before.len(), fitting.unique().cloned().collect())
    }
}
