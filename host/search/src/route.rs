//! A path to a call, as a search finds it.

use hil_model::{Instance, Model, Outcome, State, TraceStep, Value};
use itertools::Itertools;

/// A path from a starting state to a member of a class, confirmed by the evaluator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub start: State,
    pub preamble: Vec<TraceStep>,
    pub arguments: Vec<Value>,
    pub expected: Expected,
}

impl Route {
    /// The last call, with the variables that its operation reads: `open(left) where speed = 3`.
    pub fn witness(&self, model: &Model, operation: usize) -> String {
        let (printer, reads) = (model.printer(), model.operations[operation].body.reads());
        let read =
            model.variables.iter().zip(self.last_state().iter()).filter(|it| reads.contains(it.0));
        let state = read
            .map(|(&variable, value)| {
                format!("{} = {}", printer.name(variable), printer.value_of(variable, value))
            })
            .join(", ");
        printer.call(operation, &self.arguments)
            + if state.is_empty() { "" } else { " where " }
            + &state
    }

    /// Whether the interface can carry every value on it.
    pub fn is_carried(&self, instance: &Instance, operation: usize) -> bool {
        let operation = &instance.model.operations[operation];
        instance.carries_state(&self.start)
            && self.preamble.iter().all(|step| is_carried(instance, step))
            && instance.carries(&operation.parameters, &self.arguments)
            && self.outcome().is_none_or(|it| instance.carries_outcome(operation, it))
    }

    /// How many calls come before the last. A step of the preamble may stand for many.
    pub fn preamble_calls(&self) -> usize {
        TraceStep::count(&self.preamble)
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        if let Expected::Outcome(outcome) = &self.expected { Some(outcome) } else { None }
    }

    /// The state in which the operation under test is called.
    pub fn last_state(&self) -> &State {
        self.preamble.last().map_or(&self.start, |step| &step.outcome.state)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expected {
    /// One of the outcomes that the model allows.
    Outcome(Outcome),
    Refusal,
    /// The model promises nothing.
    Unspecified,
}

pub fn is_carried(instance: &Instance, step: &TraceStep) -> bool {
    let operation = &instance.model.operations[step.operation];
    instance.carries(&operation.parameters, &step.arguments)
        && instance.carries_outcome(operation, &step.outcome)
}
