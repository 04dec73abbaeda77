//! The engineer's own sequences of calls. The model says what each step must give.

use hil_model::{Diagnostic, Effect, TraceStep};
use hil_suite::{Class, Kind, Origin, Scenario, Status};

use super::Sequencer;
use super::trace::Trace;
use crate::tuning::quick_stepper;

impl Sequencer<'_, '_> {
    pub(super) fn add_scenarios(&mut self) -> Result<(), Diagnostic> {
        for scenario in self.suite.options.guidance.scenarios.clone() {
            let mut trace = self.replay(&scenario)?;
            let Some(body) = trace.steps.pop() else { continue };
            let (class, essential) = (self.class_of(&trace, &body), trace.steps.len());
            self.add(
                class,
                trace.then(body),
                essential,
                format!("the scenario {:?}", scenario.name),
            );
        }
        Ok(())
    }

    fn replay(&mut self, scenario: &Scenario) -> Result<Trace, Diagnostic> {
        let starts = quick_stepper(self.instance)
            .evaluator
            .initial_states()
            .map_err(|error| error.diagnostic())?;
        let start =
            self.traces.first().map(|it| it.start.clone()).or(starts.values.first().cloned());
        let start = start.ok_or_else(|| {
            Diagnostic::error("no initial state was found").at(self.instance.model.span)
        })?;
        let mut trace = Trace { start, steps: Vec::new() };
        for (position, call) in scenario.calls.iter().enumerate() {
            let (operation, mut evaluator) = (call.operation, self.instance.evaluator());
            evaluator.load_state(trace.state());
            let arguments: Result<Vec<_>, _> =
                call.arguments.iter().map(|it| evaluator.evaluate(it)).collect();
            let arguments = arguments.map_err(|error| error.diagnostic())?;
            let effect = self.stepper.effect(trace.state(), operation, &arguments);
            let effect = effect.map_err(|error| error.diagnostic())?;
            let error = |what: &str| {
                let (number, name, text) = (position + 1, &scenario.name, &call.text);
                Diagnostic::error(format!(
                    "step {number} of the scenario {name:?}, `{text}`, {what}"
                ))
            };
            let outcome = match self.stepper.within_room(operation, &arguments, effect) {
                Effect::Allowed(outcomes) if outcomes.values.is_empty() => {
                    return Err(error("needs more room than `max_sizes` gives")
                        .help("raise the size if the controller has the room, or drop the call"));
                }
                Effect::Allowed(mut outcomes) => outcomes.values.swap_remove(0),
                Effect::Refused(clause) | Effect::Unspecified(clause) => {
                    return Err(error("is not a valid call")
                        .label(clause, "false there")
                        .help("`hil animate` shows which calls are valid after each step"));
                }
            };
            trace.steps.push(TraceStep { operation, arguments, outcome });
        }
        Ok(trace)
    }

    /// A tested class that the call lies in; the valid input space if there is no other.
    fn class_of(&mut self, trace: &Trace, body: &TraceStep) -> usize {
        let holds = |class: &Class| {
            (class.operation, class.kind, class.status)
                == (body.operation, Kind::Valid, Status::Tested)
                && self.stepper.holds(
                    &class.predicate(),
                    trace.state(),
                    body.operation,
                    &body.arguments,
                )
        };
        if let Some(class) = self.suite.classes.iter().position(holds) {
            return class;
        }
        let count = self.suite.classes.len();
        let root = self
            .suite
            .templates
            .iter_mut()
            .find(|it| it.operation == body.operation && it.origin == Origin::Root);
        let root = root.expect("every operation has a root");
        let index = *root.class.get_or_insert(count);
        let class = Class {
            status: Status::Tested,
            ..Class::new(
                &self.instance.model,
                body.operation,
                Kind::Valid,
                root.conditions.clone(),
                root.aims[0].1,
            )
        };
        // The search may have given up on the operation, which the scenario then reaches.
        self.suite.classes.splice(index..count.min(index + 1), [class]);
        index
    }
}
