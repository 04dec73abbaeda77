//! A hash of what a model says, which ignores comments, layout and the order of its declarations.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::{Action, ActionKind, Expr, Model, Operation, SymbolId};

/// The SHA-256 of `text`, in hexadecimal.
pub fn digest(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Model {
    /// Stored suites carry this, so the text that is hashed must never change for a given model.
    pub fn fingerprint(&self) -> String {
        let printer = self.printer();
        let clauses = |kind: &str, clauses: &[Expr]| {
            clauses.iter().map(|clause| format!("{kind} {}", printer.expr(clause))).collect_vec()
        };
        let lines = [
            vec![
                format!("integers {}..{}", self.bounds.min_int, self.bounds.max_int),
                format!(
                    "constants {}",
                    self.constants.iter().map(|&symbol| &self[symbol].name).sorted().join(",")
                ),
                format!(
                    "variables {}",
                    self.variables.iter().map(|&symbol| &self[symbol].name).sorted().join(",")
                ),
                format!("initialisation {}", self.outline(&self.initialisation)),
            ],
            self.sets
                .iter()
                .map(|set| format!("set {} {}", set.name, set.elements.join(",")))
                .collect(),
            clauses("property", &self.properties),
            clauses("invariant", &self.invariant),
            self.operations
                .iter()
                .map(|operation| format!("operation {}", self.signed(operation)))
                .collect(),
        ];
        digest(&lines.concat().iter().sorted().join("\n"))
    }

    fn names(&self, symbols: &[SymbolId]) -> String {
        symbols.iter().map(|&symbol| &self[symbol].name).join(",")
    }

    /// Text that is the same for two operations which say the same.
    pub fn signed(&self, operation: &Operation) -> String {
        let (results, parameters) =
            (self.names(&operation.results), self.names(&operation.parameters));
        format!("{results}<--{}({parameters})={}", operation.name, self.outline(&operation.body))
    }

    /// As [`signed`](Self::signed), for an action.
    pub fn outline(&self, action: &Action) -> String {
        let mut inside = action.children().into_iter().map(|child| self.outline(child));
        let (word, inside) = match &action.kind {
            ActionKind::Assign(..) => ("assign", String::new()),
            ActionKind::Parallel(_) => ("parallel", inside.sorted().join(";")),
            ActionKind::Choice(_) => ("choice", inside.sorted().join(";")),
            ActionKind::Sequence(_) => ("sequence", inside.join(";")),
            ActionKind::Require(..) => ("require", inside.join(";")),
            ActionKind::Guard(..) => ("guard", inside.join(";")),
            ActionKind::If(..) => ("if", inside.join(";")),
            ActionKind::While { .. } => ("while", inside.join(";")),
            ActionKind::Any(binder, _) => {
                ("any", format!("{}:{}", self.names(binder.symbols()), inside.join(";")))
            }
            ActionKind::Local(locals, _) => {
                ("local", format!("{}:{}", self.names(locals), inside.join(";")))
            }
            ActionKind::Call { operation, .. } => ("call", self.signed(operation)),
        };
        let expressions =
            action.expressions().into_iter().map(|expr| self.printer().expr(expr)).join(";");
        format!("{word}[{}][{expressions}][{inside}]", self.names(action.targets()))
    }
}
