//! Looks for events after which the chart never comes to rest.

use std::sync::Arc;

use hil_model::{Constant, Diagnostic, Effect, Instance, Model, Range, Span, State, Value};
use indexmap::IndexMap;
use itertools::Itertools;

use crate::chart::Chart;
use crate::run::MAX_MICROSTEPS;

/// The evaluator's steps, and the tries of one event in one state.
const SEARCH_WORK: u64 = 10_000_000;
const MAX_ARGUMENTS: usize = 64;
/// Of a longer path, only the last events are shown.
const MAX_SHOWN: usize = 12;
const HELP: &str =
    "make sure that each round of the loop changes what its conditions read, and that it is short";

/// An operation whose microsteps could not be shown to end.
pub struct Overrun {
    operation: usize,
    span: Span,
    limit: usize,
}

impl Overrun {
    pub fn new(chart: &Chart, operation: usize, transition: usize) -> Overrun {
        let limit = MAX_MICROSTEPS + chart.transitions.len();
        Overrun { operation, span: chart.transitions[transition].span, limit }
    }

    pub fn error(&self, when: &str) -> Diagnostic {
        Diagnostic::error(format!(
            "{when}, the chart does not come to rest within {} microsteps",
            self.limit
        ))
        .label(self.span, "this is still being taken")
        .help(HELP)
    }
}

/// An error if a path to one of the overruns is found, and a warning for each if the search is cut short.
pub fn examine(
    model: &Model,
    constants: Vec<Value>,
    overruns: &[Overrun],
) -> Result<Vec<Diagnostic>, Diagnostic> {
    if overruns.is_empty() {
        return Ok(Vec::new());
    }
    let instance = Instance::new(
        Arc::new(model.clone()),
        constants.into_iter().map(Constant::Value).collect(),
    );
    let mut evaluator = instance.evaluator();
    let (calls, mut is_complete) = calls(&instance);
    let starts = evaluator.initial_states().map_err(|error| error.diagnostic())?.values;
    // Each with the state and the call that lead to it.
    let mut known: IndexMap<State, Option<(usize, usize)>> =
        starts.into_iter().map(|it| (it, None)).collect();
    let (mut next, mut work) = (0, 0);
    while let Some((state, _)) = known.get_index(next).filter(|_| work < SEARCH_WORK) {
        evaluator.load_state(state);
        for (call, (operation, arguments)) in calls.iter().enumerate() {
            match (
                evaluator.call(&model.operations[*operation], arguments),
                overruns.iter().find(|it| it.operation == *operation),
            ) {
                (Ok(Effect::Allowed(found)), _) => {
                    for outcome in found.values {
                        known.entry(outcome.state).or_insert(Some((next, call)));
                    }
                }
                (Ok(Effect::Unspecified(_)), Some(overrun)) => {
                    let path =
                        std::iter::successors(Some((next, call)), |&(state, _)| known[state]);
                    let path = path
                        .map(|(_, call)| model.printer().call(calls[call].0, &calls[call].1))
                        .collect_vec();
                    let earlier = if path.len() > MAX_SHOWN { "…, " } else { "" };
                    let shown =
                        path.iter().take(MAX_SHOWN).rev().map(|it| format!("`{it}`")).join(", ");
                    return Err(overrun.error(&format!("after {earlier}{shown}")));
                }
                _ => is_complete = false,
            }
            work += evaluator.take_steps() + 32;
        }
        next += 1;
    }
    let warning = |overrun: &Overrun| {
        let event = &model.operations[overrun.operation].name;
        Diagnostic::warning(format!(
            "after `{event}`, the chart may not come to rest within {} microsteps",
            overrun.limit
        ))
        .label(overrun.span, "where this is still being taken, the model promises nothing")
        .help(HELP)
    };
    Ok(if is_complete && next == known.len() {
        Vec::new()
    } else {
        overruns.iter().map(warning).collect()
    })
}

/// The calls to try, and whether they are all that there are.
fn calls(instance: &Instance) -> (Vec<(usize, Vec<Value>)>, bool) {
    let (mut calls, mut are_all) = (Vec::new(), true);
    for (index, operation) in instance.model.operations.iter().enumerate() {
        let mut samples = |&parameter| {
            let domain = instance.domain(parameter);
            domain.values(MAX_ARGUMENTS as u64).unwrap_or_else(|| {
                are_all = false;
                let range @ Range { min, max } = domain.range();
                let numbers = [min, Some(0), Some(1), max]
                    .into_iter()
                    .flatten()
                    .filter(|&it| range.contains(it));
                numbers.map(Value::int).collect()
            })
        };
        let samples = operation.parameters.iter().map(&mut samples).collect_vec();
        let arguments =
            samples.into_iter().multi_cartesian_product().take(MAX_ARGUMENTS + 1).collect_vec();
        are_all &= arguments.len() <= MAX_ARGUMENTS;
        calls.extend(arguments.into_iter().map(|arguments| (index, arguments)));
    }
    (calls, are_all)
}
