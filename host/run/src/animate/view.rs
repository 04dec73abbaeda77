//! All of a session at once, for a front end that shows it rather than prints it.

use hil_b::FormulaReader;
use hil_model::{Constant, Diagnostic, Effect, Found, Runs, State, SymbolId, TraceStep, Value};
use itertools::Itertools;
use serde_json::json;

use crate::animate::board::Departure;
use crate::animate::outcomes::Move;
use crate::animate::suggest::{self, Obstacle};
use crate::animate::{Blame, Failure, Session};
use crate::runner::{Line, Signal};

/// The most steps that are shown on each side of the current one.
const MAX_HISTORY: usize = 200;
const MAX_OUTCOMES: usize = 20;

impl Session<'_> {
    /// Starts over with `calls` in the model alone, as far as it allows them, and undoes all but the
    /// first `kept`. A controller has made none of them, so with one they are all undone.
    pub fn resume(&mut self, calls: &[String], kept: usize) {
        let board = self.board.take();
        self.path.steps.clear();
        self.path.undone.clear();
        let _ = calls.iter().try_for_each(|call| self.execute("history", call).map(drop));
        let kept = if board.is_some() { 0 } else { kept };
        self.path.undo(self.path.steps.len().saturating_sub(kept));
        self.board = board;
    }

    /// The calls so far, and those that were undone. A long run of one is one line.
    pub fn calls(&self) -> [Vec<String>; 2] {
        let listed = |steps: &mut dyn Iterator<Item = &TraceStep>| {
            let runs = steps.dedup_by_with_count(|a, b| {
                (a.operation, &a.arguments) == (b.operation, &b.arguments)
            });
            Runs::from_iter(runs.map(|(times, step)| (self.call_text(step), times))).listed()
        };
        [listed(&mut self.path.steps.iter()), listed(&mut self.path.undone.iter().rev())]
    }

    fn call_text(&self, step: &TraceStep) -> String {
        self.model.printer().call(step.operation, &step.arguments)
    }

    /// A valid call of the operation of which `predicates` hold, as it would be typed.
    pub fn call_where(&mut self, name: &str, predicates: &[String]) -> Result<String, Failure> {
        let unknown = || Diagnostic::error(format!("there is no operation `{name}`"));
        let index = self.model.operation_named(name).ok_or_else(unknown)?;
        let mut model = hil_model::Model::clone(&self.instance.model);
        let mut reader = FormulaReader::new(&mut model);
        let read = |text: &String| {
            let unplaced = |error| Diagnostic { labels: Vec::new(), ..error };
            reader.predicate("predicate", text, index).map_err(unplaced)
        };
        let conditions = predicates.iter().map(read).try_collect()?;
        let instance = self.instance.with_model(model.into());
        let arguments = suggest::call_where(&instance, self.path.state(), index, conditions);
        let call = arguments.map(|it| self.model.printer().call(index, &it));
        call.ok_or_else(|| {
            let with = predicates.iter().map(|it| format!(" with {it}")).join(" and");
            Blame::Model.because(Diagnostic::error(format!("{name} is not enabled{with}")))
        })
    }

    fn departure(&self) -> Option<&Departure> {
        self.board.as_ref()?.departure.as_ref()
    }

    /// The current state. After a step that the controller has failed, it is the nearest one that
    /// the model allows there.
    pub fn expected(&self) -> State {
        let (before, shown) = (self.path.state(), self.shown());
        let step = match self.departure().map(|it| &it.call) {
            None => return before.clone(),
            Some(None) => Move::Start,
            Some(Some((operation, arguments))) => {
                Move::Call { before, operation: *operation, arguments }
            }
        };
        let Ok(Effect::Allowed(outcomes)) = step.effect(self.instance) else {
            return before.clone();
        };
        let distance = |state: &State| shown.iter().filter(|(at, it)| state[*at] != *it).count();
        let states = outcomes.values.into_iter().map(|it| it.state);
        states.min_by_key(distance).unwrap_or_else(|| before.clone())
    }

    /// What the controller showed after its last step, by the index of the variable.
    pub fn shown(&self) -> &[(usize, Value)] {
        self.board.as_ref().map_or(&[], |board| board.lockstep.shown())
    }

    /// The number of the first of the last `moments`, and the variables that change in them.
    pub fn signals(&self, moments: usize) -> (usize, Vec<Signal>) {
        let steps = (self.path.steps.len() + 1).saturating_sub(moments)..=self.path.steps.len();
        let signal = |(index, &symbol): (usize, &SymbolId)| {
            let values = steps.clone().map(|step| &self.path.after(step)[index]);
            (!values.clone().all_equal()).then(|| Signal {
                name: self.model[symbol].name.to_string(),
                values: values
                    .map(|it| Some(self.model.printer().value_of(symbol, it).into()))
                    .collect(),
            })
        };
        (*steps.start(), self.model.variables.iter().enumerate().filter_map(signal).collect())
    }

    /// The state beside the controller's, each operation with its calls or its obstacles, the
    /// history, and what else the last step could have done.
    pub fn view(&self) -> serde_json::Value {
        let (path, printer) = (&self.path, self.model.printer());
        let constant = |(&symbol, constant): (&SymbolId, &Constant)| {
            let value = match constant {
                Constant::Value(value) => printer.value_of(symbol, value),
                Constant::Formula(formula) => printer.expr(formula),
            };
            json!({ "name": printer.name(symbol), "value": value })
        };
        let constants = self.model.constants.iter().zip(&self.instance.constants).map(constant);
        let first = path.steps.len().saturating_sub(MAX_HISTORY);
        let steps = path.steps[first..].iter().chain(path.undone.iter().rev().take(MAX_HISTORY));
        let step = |(step, number): (&TraceStep, usize)| {
            let results =
                self.model.operations[step.operation].results.iter().zip(&step.outcome.results);
            let results =
                results.filter_map(|(&symbol, it)| Some(printer.value_of(symbol, it.as_ref()?)));
            json!({ "number": number, "call": self.call_text(step), "results": results.collect_vec() })
        };
        let departure = |Departure { call, differences }: &Departure| {
            let call = call.as_ref().map(|(operation, it)| printer.call(*operation, it));
            json!({ "call": call, "differences": differences })
        };
        let broken = self.fault().map(|fault| {
            let place = fault.labels.first().map(|it| self.model.sources.place(it.span));
            json!({ "message": fault.message, "place": place.map(Line::from) })
        });
        json!({
            "position": path.steps.len(),
            "length": path.steps.len() + path.undone.len(),
            "history": steps.zip(first + 1..).map(step).collect_vec(),
            "variables": self.variables(),
            "constants": constants.collect_vec(),
            "operations": (0..self.model.operations.len()).map(|it| self.offer(it)).collect_vec(),
            "outcomes": self.other_outcomes(),
            "broken": broken,
            "board": self.board.as_ref().map(|board| json!({
                "is_in_step": board.lockstep.is_in_step(),
                "departure": self.departure().map(departure),
            })),
        })
    }

    fn variables(&self) -> Vec<serde_json::Value> {
        let (expected, printer) = (self.expected(), self.model.printer());
        let before = self.departure().map_or(self.before_last(), |_| Some(self.path.state()));
        let differences = self.departure().map_or(&[][..], |it| &it.differences);
        let variable = |(index, &symbol): (usize, &SymbolId)| {
            let (name, value) = (printer.name(symbol), &expected[index]);
            let shown = self.shown().iter().find(|it| it.0 == index);
            json!({
                "name": name,
                "value": printer.value_of(symbol, value),
                "was": before.map(|it| &it[index]).filter(|it| *it != value).map(|it| printer.value_of(symbol, it)),
                "shown": shown.map(|it| printer.value_of(symbol, &it.1)),
                "differs": differences.iter().any(|it| it.name == name),
            })
        };
        self.model.variables.iter().enumerate().map(variable).collect()
    }

    fn offer(&self, index: usize) -> serde_json::Value {
        let (model, state) = (&self.model, self.path.state());
        let (operation, printer) = (&model.operations[index], model.printer());
        let obstacle = |Obstacle { text, span, variables, is_over_arguments }: Obstacle| {
            let value = |at: usize| self.equation(model.variables[at], &state[at]);
            json!({
                "text": text,
                "place": Line::from(model.sources.place(span)),
                "values": variables.into_iter().map(value).collect_vec(),
                "is_over_arguments": is_over_arguments,
            })
        };
        let found = suggest::suggested(self.instance, state, index);
        let (calls, complete) =
            found.as_ref().map_or((&[][..], false), |it| (&it.values, it.complete));
        let obstacles = match calls.is_empty() && complete {
            true => suggest::obstacles(self.instance, state, index),
            false => Vec::new(),
        };
        let arguments = |call: &Vec<Value>| {
            operation
                .parameters
                .iter()
                .zip(call)
                .map(|(&symbol, it)| printer.value_of(symbol, it))
                .join(", ")
        };
        json!({
            "name": &*operation.name,
            "parameters": operation.parameters.iter().map(|&it| printer.name(it)).collect_vec(),
            "arguments": calls.iter().map(arguments).collect_vec(),
            "is_complete": complete,
            "obstacles": obstacles.into_iter().map(obstacle).collect_vec(),
            "error": found.as_ref().err().map(ToString::to_string),
        })
    }

    /// There are none where the step had no choice, or the controller has made it.
    fn other_outcomes(&self) -> Vec<serde_json::Value> {
        let all = self.board.is_none().then(|| self.alternatives().ok()).flatten();
        let Some(Found { values, .. }) = all.filter(|it| it.values.len() > 1) else {
            return Vec::new();
        };
        let results = self.path.steps.last().map_or(&[][..], |it| &it.outcome.results);
        let outcome = |it: &hil_model::Outcome| {
            json!({
                "changes": self.changes(self.before_last(), it),
                "is_chosen": it.state == *self.path.state() && it.results == results,
            })
        };
        values.iter().take(MAX_OUTCOMES).map(outcome).collect()
    }
}
