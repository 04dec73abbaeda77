//! What a session says.

use hil_model::{Constant, Effect, Found, Outcome, State, SymbolId, Value};
use itertools::Itertools;
use serde_json::{Map, json};

use crate::animate::{Session, enabled};

/// The calls that are listed for each of all operations, and for a single one.
const FEW: usize = 4;
const MANY: usize = 50;

impl Session<'_> {
    pub(crate) fn equation(&self, symbol: SymbolId, value: &Value) -> String {
        format!("{} = {}", self.model[symbol].name, self.model.printer().value_of(symbol, value))
    }

    pub(crate) fn state(&self) -> String {
        let constants =
            self.model.constants.iter().zip(&self.instance.constants).map(|(&symbol, constant)| {
                let text = match constant {
                    Constant::Value(value) => self.model.printer().value_of(symbol, value),
                    Constant::Formula(formula) => self.model.printer().expr(formula),
                };
                format!("  {} = {text} (constant)\n", self.model[symbol].name)
            });
        let variables = self.model.variables.iter().zip(self.path.state());
        variables
            .map(|(&symbol, value)| format!("  {}\n", self.equation(symbol, value)))
            .chain(constants)
            .collect()
    }

    /// The results of the last step, if `outcome` is of that, and the variables that differ from `before`.
    pub(crate) fn changes(&self, before: Option<&State>, outcome: &Outcome) -> Vec<String> {
        let results = self
            .path
            .steps
            .last()
            .into_iter()
            .flat_map(|it| &self.model.operations[it.operation].results);
        let results = results.zip(&outcome.results).map(|(&symbol, value)| match value {
            Some(value) => self.equation(symbol, value),
            None => format!("{} is left open", self.model[symbol].name),
        });
        let changed = (0..outcome.state.len())
            .filter(|&at| before.is_none_or(|it| it[at] != outcome.state[at]));
        results
            .chain(changed.map(|at| self.equation(self.model.variables[at], &outcome.state[at])))
            .collect()
    }

    pub(crate) fn before_last(&self) -> Option<&State> {
        self.path.steps.len().checked_sub(1).map(|steps| self.path.after(steps))
    }

    /// The last step, and what it did.
    pub(crate) fn last_step(&self) -> String {
        let (call, outcome) = match self.path.steps.last() {
            Some(step) => {
                (self.model.printer().call(step.operation, &step.arguments), step.outcome.clone())
            }
            None => (
                "INITIALISATION".to_owned(),
                Outcome { state: self.path.start.clone(), results: Vec::new() },
            ),
        };
        let changes = self.changes(self.before_last(), &outcome);
        let mut text = format!("{}: {call}\n", self.path.steps.len());
        text.extend(changes.iter().map(|change| format!("  {change}\n")));
        if changes.is_empty() && !self.path.steps.is_empty() {
            text += "  nothing changes\n";
        }
        if let Ok(Effect::Allowed(Found { values, complete })) =
            self.path.last_move().effect(self.instance)
            && (values.len() > 1 || !complete)
        {
            let count = if complete { values.len().to_string() } else { "many".to_owned() };
            let who = if self.board.is_some() {
                "the controller chose it"
            } else {
                "see `outcomes` and `choose`"
            };
            text += &format!("  one of {count} outcomes: {who}\n");
        }
        text
    }

    pub(crate) fn outcomes(&self, outcomes: &Found<Outcome>) -> String {
        let row = |(number, outcome): (usize, &Outcome)| {
            let changes = self.changes(self.before_last(), outcome).join(", ");
            format!(
                "{number:>3}  {}\n",
                if changes.is_empty() { "nothing changes" } else { &changes }
            )
        };
        let is_cut = outcomes.values.len() > MANY || !outcomes.complete;
        (1..).zip(&outcomes.values).take(MANY).map(row).collect::<String>()
            + if is_cut { "     … and more: pick one with `choose PREDICATE`\n" } else { "" }
    }

    /// The enabled calls of one operation or of all, which can then be taken by their numbers.
    pub fn operations(&mut self, only: Option<usize>) -> String {
        let (printer, mut text) = (self.instance.model.printer(), String::new());
        self.listed.clear();
        let indices =
            (0..self.model.operations.len()).filter(|&it| only.is_none_or(|only| only == it));
        for index in indices {
            let name = &self.model.operations[index].name;
            match enabled::calls(
                self.instance,
                self.path.state(),
                index,
                only.map_or(FEW, |_| MANY),
            ) {
                Err(error) => text += &format!("     {name}: {error}\n"),
                Ok(Found { values, complete: false }) if values.is_empty() => {
                    text += &format!("     {name} may be enabled: its calls are too many to try\n");
                }
                Ok(Found { values, .. }) if values.is_empty() => {}
                Ok(Found { values, complete }) => {
                    for arguments in values {
                        text += &format!(
                            "{:>3}  {}",
                            self.listed.len() + 1,
                            printer.call(index, &arguments)
                        );
                        self.listed.push((index, arguments));
                        text.push(if only.is_some() { '\n' } else { ' ' });
                    }
                    text = text.trim_end().to_owned() + if complete { "\n" } else { "  …\n" };
                }
            }
        }
        match only {
            _ if !text.is_empty() => text,
            None => "no operation is enabled: this is a deadlock\n".to_owned(),
            Some(_) => "it is not enabled\n".to_owned(),
        }
    }

    /// A script that takes the steps so far again.
    pub(crate) fn trace(&self) -> String {
        let printer = self.model.printer();
        let calls =
            self.path.steps.iter().map(|step| printer.call(step.operation, &step.arguments));
        let invalid = self.invalid.iter().map(|((operation, arguments), _)| {
            format!("invalid {}", printer.call(*operation, arguments))
        });
        ["INITIALISATION".to_owned()]
            .into_iter()
            .chain(calls)
            .chain(invalid)
            .map(|line| line + "\n")
            .collect()
    }

    /// The steps so far, with values as B text.
    pub fn json(&self) -> serde_json::Value {
        let model = &self.model;
        let named =
            |symbols: &[SymbolId], values: &mut dyn Iterator<Item = Option<&Value>>| -> Map<_, _> {
                let entry = |(&symbol, value): (&SymbolId, Option<&Value>)| {
                    let text = value.map(|it| model.printer().value_of(symbol, it));
                    (model[symbol].name.to_string(), json!(text))
                };
                symbols.iter().zip(values).map(entry).collect()
            };
        let state = |state: &State| named(&model.variables, &mut state.iter().map(Some));
        let steps = self.path.steps.iter().map(|step| {
            let operation = &model.operations[step.operation];
            json!({
                "operation": &*operation.name,
                "arguments": named(&operation.parameters, &mut step.arguments.iter().map(Some)),
                "results": named(&operation.results, &mut step.outcome.results.iter().map(Option::as_ref)),
                "state": state(&step.outcome.state),
            })
        });
        json!({ "format": 1, "initial": state(&self.path.start), "steps": steps.collect_vec(), "state": state(self.path.state()) })
    }
}
