//! A way in which a model breaks its own invariant, in words that need no model to read.

use hil_model::{Expr, Model, Runs, State};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::runner::{Call, Line};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelFault {
    /// In B.
    pub clause: String,
    pub place: Line,
    /// The labels on the clause.
    pub requirements: Vec<String>,
    /// The reachable state that the calls start from. `None` is the initial one.
    pub start: Option<String>,
    pub calls: Vec<String>,
}

impl ModelFault {
    /// `clause` is false after `calls`.
    pub fn new(
        model: &Model,
        clause: &Expr,
        start: Option<&State>,
        calls: &Runs<Call>,
    ) -> ModelFault {
        let (printer, span) = (model.printer(), clause.span());
        let labels =
            model.labels.iter().filter(|it| it.span.contains(span) || span.contains(it.span));
        let equations = |state: &State| {
            let values = model.variables.iter().zip(state.iter());
            values
                .map(|(&it, value)| {
                    format!("{} = {}", printer.name(it), printer.value_of(it, value))
                })
                .join(" & ")
        };
        ModelFault {
            clause: printer.expr(clause),
            place: model.sources.place(span).into(),
            requirements: labels.map(|label| label.text.clone()).unique().collect(),
            start: start.map(equations),
            calls: calls.map(|call| printer.call(call.0, &call.1)).listed(),
        }
    }
}
