//! Tests that run from a reset, just as they were planned. What they show rests on every call.

use hil_model::{State, Stepper, TraceStep, Value, digest};
use hil_search::{Expected, Route};
use hil_suite::{ID_DIGITS, Kind, Test};
use itertools::Itertools;

use super::Sequencer;
use super::calls::Input;
use super::trace::Trace;
use crate::classify;

pub struct Experiment {
    /// That of the body.
    pub operation: usize,
    pub route: Route,
    pub identification: Vec<TraceStep>,
    pub aim: String,
}

impl Experiment {
    /// Its body is the first call of the step at `body`.
    pub fn valid(stepper: &mut Stepper, mut trace: Trace, body: usize, aim: String) -> Experiment {
        let mut identification = trace.steps.split_off(body);
        let first = stepper.expand(trace.state(), &identification[0]).next();
        let first = first.expect("a step has a call");
        identification[0].times -= 1;
        identification.retain(|step| step.times > 0);
        Experiment { operation: first.operation, route: trace.then(first), identification, aim }
    }

    /// Its body is a call that must be refused at the end of `trace`.
    pub fn refused(trace: Trace, (operation, arguments): Input, aim: String) -> Experiment {
        let Trace { start, steps: preamble } = trace;
        let route = Route { start, preamble, arguments, expected: Expected::Refusal };
        Experiment { operation, route, identification: Vec::new(), aim }
    }

    pub fn steps(&self) -> usize {
        self.route.preamble.len() + 1 + self.identification.len()
    }

    pub fn calls(&self) -> usize {
        self.route.preamble_calls() + 1 + TraceStep::count(&self.identification)
    }
}

impl Sequencer<'_, '_> {
    /// Says whether the suite lacked it.
    pub(super) fn add_experiment(&mut self, experiment: Experiment) -> bool {
        let Experiment { operation, route, identification, aim } = experiment;
        let kind = if route.outcome().is_some() { Kind::Valid } else { Kind::Invalid };
        let class = self.class_of(kind, route.last_state(), operation, &route.arguments);
        let printer = self.instance.model.printer();
        let text = |steps: &[TraceStep]| printer.calls(steps).counted().join(";");
        let body = printer.call(operation, &route.arguments);
        let calls = digest(&[text(&route.preamble), body, text(&identification)].join("\n"));
        let id = format!("{}.{}", self.suite.classes[class].id, &calls[..ID_DIGITS]);
        let is_new = self.ids.insert(id.clone());
        if is_new {
            self.suite.tests.push(Test {
                essential: route.preamble.len(),
                identification,
                aim: Some(aim),
                is_from_reset: true,
                ..Test::new(id, class, route)
            });
        }
        is_new
    }

    /// As [`classify::class_of`]. Many experiments have the same body.
    pub(super) fn class_of(
        &mut self,
        kind: Kind,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> usize {
        let Sequencer { classes, suite, stepper, .. } = self;
        *classes.entry((state.clone(), operation, arguments.to_vec())).or_insert_with(|| {
            classify::class_of(suite, stepper, kind, state, (operation, arguments))
        })
    }
}
