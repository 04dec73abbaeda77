//! The engineer's own sequences of calls. The model says what each step must give.

use hil_model::{Diagnostic, Effect, TraceStep};
use hil_suite::{Class, Kind, Origin, Scenario, Status};

use super::{Sequencer, Trail};

impl Sequencer<'_, '_> {
    pub(super) fn add_scenarios(&mut self) -> Result<(), Diagnostic> {
        for scenario in self.suite.options.guidance.scenarios.clone() {
            let mut trail = self.replay(&scenario)?;
            let Some(body) = trail.steps.pop() else { continue };
            let (class, essential) = (self.class_of(&trail, &body), trail.steps.len());
            self.add(
                class,
                trail.then(body),
                essential,
                format!("the scenario {:?}", scenario.name),
            );
        }
        Ok(())
    }

    fn replay(&mut self, scenario: &Scenario) -> Result<Trail, Diagnostic> {
        let starts = super::bounded_evaluator(self.instance)
            .initial_states()
            .map_err(|error| error.diagnostic())?;
        let start =
            self.trails.first().map(|it| it.start.clone()).or(starts.values.first().cloned());
        let start = start.ok_or_else(|| {
            Diagnostic::error("no initial state was found").at(self.instance.model.span)
        })?;
        let mut trail = Trail { start, steps: Vec::new() };
        for (position, call) in scenario.calls.iter().enumerate() {
            let (operation, mut evaluator) = (call.operation, self.instance.evaluator());
            evaluator.load_state(trail.state());
            let arguments: Result<Vec<_>, _> =
                call.arguments.iter().map(|it| evaluator.evaluate(it)).collect();
            let arguments = arguments.map_err(|error| error.diagnostic())?;
            let outcome = match self
                .mover
                .effect(trail.state(), operation, &arguments)
                .map_err(|error| error.diagnostic())?
            {
                Effect::Allowed(mut outcomes) => outcomes.values.swap_remove(0),
                Effect::Refused(clause) | Effect::Unspecified(clause) => {
                    let text = &call.text;
                    return Err(Diagnostic::error(format!(
                        "step {} of the scenario {:?}, `{text}`, is not a valid call",
                        position + 1,
                        scenario.name
                    ))
                    .label(clause, "false there")
                    .help("`hil animate` shows which calls are valid after each step"));
                }
            };
            trail.steps.push(TraceStep { operation, arguments, outcome });
        }
        Ok(trail)
    }

    /// A tested class that the call lies in; the valid input space if there is no other.
    fn class_of(&mut self, trail: &Trail, body: &TraceStep) -> usize {
        let holds = |class: &Class| {
            (class.operation, class.kind, class.status)
                == (body.operation, Kind::Valid, Status::Tested)
                && self.mover.holds(
                    &class.predicate(),
                    trail.state(),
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
