//! Charts given as text, and what their models do.

mod editors;
mod expressions;
mod mistakes;
mod peer;
mod random;
mod semantics;
mod shape;

use std::path::Path;
use std::sync::Arc;

use hil_b::Lowered;
use hil_model::{Constant, Effect, Instance, Rejected, State, Value};
use hil_scxml::ChartOptions;
use itertools::Itertools;

fn document(inside: &str) -> String {
    let attributes =
        r#"xmlns="http://www.w3.org/2005/07/scxml" version="1.0" datamodel="ecmascript""#;
    format!("<scxml {attributes}>\n{inside}\n</scxml>")
}

fn lower(bytes: &[u8], options: &ChartOptions) -> Result<Lowered, Rejected> {
    hil_scxml::parse(Path::new("chart.scxml"), &|_| Ok(bytes.to_vec()))?.lower(options)
}

/// A model in one of its states.
struct Running {
    instance: Instance,
    state: State,
}

/// What one event did.
struct Step {
    sent: Vec<String>,
    results: Vec<String>,
    passed: Vec<usize>,
}

impl Running {
    fn of(inside: &str) -> Running {
        let lowered = lower(document(inside).as_bytes(), &ChartOptions::default());
        let Lowered { model, warnings, .. } = lowered.map_err(|it| it.diagnostics).unwrap();
        assert!(warnings.iter().all(|it| it.message.contains("never taken")), "{warnings:?}");
        Running::new(model)
    }

    fn new(model: hil_model::Model) -> Running {
        let value = |property: &hil_model::Expr| {
            Constant::Value(
                hil_model::Evaluator::new(&model).evaluate(property.children()[1]).unwrap(),
            )
        };
        let constants = model.properties.iter().map(value).collect();
        let instance = Instance::new(Arc::new(model), constants);
        let states = instance.evaluator().initial_states().unwrap().values;
        Running { state: states.into_iter().exactly_one().unwrap(), instance }
    }

    /// `None` where the model promises nothing.
    fn fire(&mut self, event: &str, arguments: &[Value]) -> Option<Step> {
        let (model, mut evaluator) = (&self.instance.model, self.instance.evaluator());
        let index = model.operation_named(event).unwrap_or_else(|| panic!("no event {event}"));
        let operation = &model.operations[index];
        let arguments = &arguments[..operation.parameters.len()];
        evaluator.load_state(&self.state);
        let Effect::Allowed(found) = evaluator.call(operation, arguments).unwrap() else {
            return None;
        };
        let outcome = found.values.into_iter().exactly_one().unwrap();
        let passed = model.points_passed(&mut evaluator, index, arguments).unwrap();
        evaluator.load_state(&outcome.state);
        assert_eq!(evaluator.broken_clause().unwrap().map(|it| model.printer().expr(it)), None);
        self.state = outcome.state;
        let mut results =
            operation.results.iter().zip(outcome.results.into_iter().map(Option::unwrap));
        let name = |(_, item): (&Value, &Value)| model.printer().value(item);
        let sent = results
            .next()
            .map_or(Vec::new(), |(_, sent)| sent.as_set().pairs().map(name).collect());
        let result = |(&symbol, value): (&hil_model::SymbolId, Value)| {
            format!("{}={}", model[symbol].name, model.printer().value(&value))
        };
        Some(Step { sent, results: results.map(result).collect(), passed })
    }

    fn get(&self, variable: &str) -> String {
        let model = &self.instance.model;
        let index =
            model.variable_named(variable).unwrap_or_else(|| panic!("no variable {variable}"));
        model.printer().value(&self.state[index])
    }

    /// The active children of the states that have several.
    fn active(&self) -> Vec<String> {
        let model = &self.instance.model;
        let names = model.variables.iter().map(|&variable| &model[variable].name);
        let values = names.filter(|name| name.ends_with("state")).map(|name| self.get(name));
        values.filter(|value| !value.ends_with("none")).collect()
    }

    fn events(&self) -> String {
        self.instance.model.operations.iter().map(|operation| &operation.name).join(" ")
    }
}
