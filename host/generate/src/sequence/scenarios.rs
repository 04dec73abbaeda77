//! The engineer's own sequences of calls. The model says what each step must give.

use hil_model::{Diagnostic, Effect, MAX_REPEAT, State, TraceStep};
use hil_suite::{Kind, Scenario, ScenarioCall};

use super::Sequencer;
use super::trace::Trace;
use crate::tuning::quick_stepper;

/// The most steps that one line of a scenario may become, where its calls cannot be one step.
const MAX_DIFFERENT_REPEATS: usize = 100_000;

impl Sequencer<'_, '_> {
    pub(super) fn add_scenarios(&mut self) -> Result<(), Diagnostic> {
        for scenario in self.suite.options.guidance.scenarios.clone() {
            let mut trace = self.replay(&scenario)?;
            let Some(body) = trace.steps.pop() else { continue };
            let (class, essential) = (
                self.class_of(Kind::Valid, trace.state(), body.operation, &body.arguments),
                trace.steps.len(),
            );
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
            let error = |made: usize, what: &str| {
                let (number, name, text) = (position + 1, &scenario.name, &call.text);
                let which = (made > 0).then(|| format!(", at call {} of them", made + 1));
                Diagnostic::error(format!(
                    "step {number} of the scenario {name:?}, `{text}`, {what}{}",
                    which.unwrap_or_default()
                ))
            };
            if !(1..=MAX_REPEAT).contains(&call.times) {
                let help = format!("give a count from 1 to {MAX_REPEAT}");
                return Err(error(0, "has a count that is out of range").help(help));
            }
            let (first, mut made, mut may_join) = (trace.steps.len(), 0, false);
            while made < call.times {
                // The last call stands alone, as it may be the body.
                let most = (call.times - made - 1).max(1);
                let (step, is_certain) =
                    self.take(trace.state(), call, most, |it| error(made, it))?;
                made += step.times;
                match std::mem::replace(&mut may_join, is_certain) && made < call.times {
                    true => step.add_to(&mut trace.steps),
                    false => trace.steps.push(step),
                }
                if trace.steps.len() - first > MAX_DIFFERENT_REPEATS {
                    return Err(error(0, "is too long").help(format!(
                        "a call whose arguments change, or whose outcome is a choice, can be made {MAX_DIFFERENT_REPEATS} times"
                    )));
                }
            }
        }
        Ok(trace)
    }

    /// Makes `call` at least once and at `most` so often. Also says whether it has one next state.
    fn take(
        &mut self,
        state: &State,
        call: &ScenarioCall,
        most: usize,
        error: impl Fn(&str) -> Diagnostic,
    ) -> Result<(TraceStep, bool), Diagnostic> {
        let (operation, mut evaluator) = (call.operation, self.instance.evaluator());
        evaluator.load_state(state);
        let arguments: Result<Vec<_>, _> =
            call.arguments.iter().map(|it| evaluator.evaluate(it)).collect();
        let arguments = arguments.map_err(|error| error.diagnostic())?;
        let is_same = call.arguments.iter().all(|it| self.instance.model.is_constant(it));
        if most > 1
            && is_same
            && let Some(stretch) = self.stepper.stretch(state, operation, &arguments)
        {
            let times = stretch.times.min(most);
            return Ok((
                TraceStep { operation, arguments, outcome: stretch.outcome(times), times },
                true,
            ));
        }
        let effect = self.stepper.effect(state, operation, &arguments);
        let effect = effect.map_err(|error| error.diagnostic())?;
        let is_certain = matches!(&effect, Effect::Allowed(all) if all.is_deterministic());
        match self.stepper.within_room(operation, &arguments, effect) {
            Effect::Allowed(outcomes) if outcomes.values.is_empty() => {
                Err(error("needs more room than `max_sizes` gives")
                    .help("raise the size if the controller has the room, or drop the call"))
            }
            Effect::Allowed(mut outcomes) => Ok((
                TraceStep::once(operation, arguments, outcomes.values.swap_remove(0)),
                is_certain,
            )),
            Effect::Refused(clause) | Effect::Unspecified(clause) => {
                Err(error("is not a valid call")
                    .label(clause, "false there")
                    .help("`hil animate` shows which calls are valid after each step"))
            }
        }
    }
}
