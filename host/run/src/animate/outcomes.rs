//! What a call, or the initialisation, may lead to. Here `max_sizes` plays no part.

use hil_model::{
    Effect, EvalResult, Found, Instance, Outcome, State, Stepper, Value, initial_states_with,
};
use hil_solver::{Budget, CallSolver, Hints};

use crate::animate::enabled::{BREADTH, SOLVER_WORK, witness};

/// The initialisation, or a call in a state.
#[derive(Clone, Copy)]
pub enum Move<'m> {
    Start,
    Call { before: &'m State, operation: usize, arguments: &'m [Value] },
}

impl Move<'_> {
    /// Where the outcomes are too many to list and no sample hits one, the solver finds one.
    pub fn effect(self, instance: &Instance) -> EvalResult<Effect> {
        let effect = self.with(instance, &Hints::new());
        let is_missed = match &effect {
            Ok(Effect::Allowed(outcomes)) => outcomes.values.is_empty() && !outcomes.complete,
            effect => effect.as_ref().is_err_and(|error| error.is_limit()),
        };
        match self {
            _ if !is_missed => effect,
            Move::Start => self
                .aiming(instance, &vec![None; instance.model.variables.len()], &[])
                .map_or(effect, |it| Ok(Effect::Allowed(it))),
            Move::Call { before, operation, arguments } => {
                witness(instance, before, operation, Some(arguments))
                    .found()
                    .map_or(effect, |hints| self.with(instance, &hints))
            }
        }
    }

    /// Outcomes among which is one with these variables and results, if the solver finds it.
    pub fn aiming(
        self,
        instance: &Instance,
        after: &[Option<Value>],
        results: &[Option<Value>],
    ) -> Option<Found<Outcome>> {
        let budget = &mut Budget(SOLVER_WORK);
        let hints = match self {
            Move::Start => {
                CallSolver::new(instance.unbounded(), &[]).explain_start(after, None, budget)
            }
            Move::Call { before, operation, arguments } => hil_solver::explain_call(
                instance, operation, arguments, before, after, results, budget,
            ),
        };
        match self.with(instance, &hints.found()?) {
            Ok(Effect::Allowed(outcomes)) => Some(outcomes),
            _ => None,
        }
    }

    fn with(self, instance: &Instance, hints: &Hints) -> EvalResult<Effect> {
        let mut stepper = Stepper::new(instance, BREADTH);
        let Move::Call { before, operation, arguments } = self else {
            let Found { values, complete } = match hints.is_empty() {
                true => stepper.evaluator.initial_states(),
                false => initial_states_with(&stepper.evaluator, hints),
            }?;
            let values = values.into_iter().map(|state| Outcome { state, results: Vec::new() });
            return Ok(Effect::Allowed(Found { values: values.collect(), complete }));
        };
        stepper.effect_with(before, operation, arguments, hints)
    }
}
