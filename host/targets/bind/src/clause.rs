//! The clauses of the invariant, and when each is checked in a control loop.

use std::fmt;

use hil_model::{Expr, Model, Role, SymbolId};
use itertools::Itertools;

/// A conjunct of the invariant that mentions an observable variable.
#[derive(Clone, Debug)]
pub struct Clause {
    pub predicate: Expr,
    /// In B.
    pub text: String,
    /// Those that cover all of it.
    pub labels: Vec<String>,
    /// It also mentions a hidden variable, whose value the model gives only at rest.
    pub is_partly_hidden: bool,
    /// The settings let it be false until a step's deadline.
    pub may_lag: bool,
}

impl Clause {
    /// `observable` has indices in a state.
    pub(crate) fn all(model: &Model, observable: &[usize]) -> Vec<Clause> {
        let shown = observable.iter().map(|&index| model.variables[index]).collect_vec();
        let clause = |predicate: Expr| {
            let symbols = predicate.free_symbols();
            let is_hidden = |it: SymbolId| model[it].role == Role::Variable && !shown.contains(&it);
            let labels = model.labels_over(predicate.span()).map(|label| label.text.clone());
            symbols.iter().any(|it| shown.contains(it)).then(|| Clause {
                text: model.printer().expr(&predicate),
                labels: labels.unique().collect(),
                is_partly_hidden: symbols.iter().copied().any(is_hidden),
                may_lag: false,
                predicate,
            })
        };
        model.invariant.iter().flat_map(Expr::conjuncts).filter_map(clause).collect()
    }

    /// Whether it must hold at every reading.
    pub fn is_watched(&self) -> bool {
        !self.is_partly_hidden && !self.may_lag
    }

    /// Whether `name` is one of its labels, or its text as the author or `hil` writes it.
    pub fn is_named(&self, name: &str, model: &Model) -> bool {
        let texts = [&*self.text, model.sources.text(self.predicate.span())];
        self.labels.iter().any(|label| label == name) || texts.map(bare).contains(&bare(name))
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.labels[..] {
            [] => write!(f, "`{}`", self.text),
            labels => write!(f, "`{}` ({})", self.text, labels.join(", ")),
        }
    }
}

/// Without white space, and without parentheses around the whole.
fn bare(text: &str) -> String {
    let text: String = text.split_whitespace().collect();
    let is_balanced = |text: &&str| {
        let depth = text.chars().try_fold(0_usize, |depth, character| match character {
            '(' => Some(depth + 1),
            ')' => depth.checked_sub(1),
            _ => Some(depth),
        });
        depth == Some(0)
    };
    let inner = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).filter(is_balanced);
    inner.map_or_else(|| text.clone(), bare)
}
