//! Makes the calls of a test on a faulty controller, and says whether the test would notice.

use hil_model::{Effect, Instance, Operation, Outcome, State, Stepper, Value};
use hil_suite::{Call, Test};

use crate::tuning::quick_stepper;

/// What has become of a faulty controller after some steps.
pub enum Divergence {
    /// The test has failed.
    Shown,
    /// It is in this wrong state, and nothing has shown that.
    Hidden(State),
    /// It is where it should be, or nothing can be said.
    Same,
}

/// `after`, if the call had left `variable` as it was in `before`, and that is wrong.
pub fn stale(before: &State, after: &State, variable: usize) -> Option<State> {
    (before[variable] != after[variable]).then(|| after.with([(variable, &before[variable])]))
}

/// The same for the body of a test.
pub fn stale_after(test: &Test, variable: usize) -> Option<State> {
    stale(test.route.last_state(), &test.route.outcome()?.state, variable)
}

pub struct Observer<'a> {
    instance: &'a Instance,
    pub stepper: Stepper<'a>,
    /// By variable.
    is_hidden: Vec<bool>,
}

impl<'a> Observer<'a> {
    pub fn new(instance: &'a Instance, hidden: &[usize]) -> Self {
        let is_hidden =
            (0..instance.model.variables.len()).map(|it| hidden.contains(&it)).collect();
        Observer { instance, stepper: quick_stepper(instance), is_hidden }
    }

    pub fn follow<'t>(
        &mut self,
        mut wrong: State,
        calls: impl Iterator<Item = Call<'t>>,
        mutated: Option<(usize, &Operation)>,
    ) -> Divergence {
        for call in calls {
            match self.step(
                &wrong,
                call,
                mutated.filter(|it| it.0 == call.operation).map(|it| it.1),
            ) {
                Divergence::Hidden(next) => wrong = next,
                decided => return decided,
            }
        }
        Divergence::Hidden(wrong)
    }

    /// Makes `call` from the state that the controller is really in.
    pub fn step(&mut self, state: &State, call: Call, mutated: Option<&Operation>) -> Divergence {
        let operation = &*self.instance.model.operations[call.operation];
        let (mut right, mut wrong, mut left) = (call.before.clone(), state.clone(), call.times);
        while left > 1 {
            let Some(own) = self.stepper.stretch_of(&right, operation, call.arguments) else {
                return Divergence::Same;
            };
            let other =
                self.stepper.stretch_of(&wrong, mutated.unwrap_or(operation), call.arguments);
            let first = own.outcome(1);
            let single = Call { before: &right, outcome: Some(&first), times: 1, ..call };
            wrong = match self.step_once(&wrong, single, mutated) {
                Divergence::Hidden(next) => next,
                Divergence::Same if mutated.is_some() => first.state.clone(),
                decided => return decided,
            };
            // Two lines that agree at the first call and at the last agree at all between.
            let both = other.as_ref().map_or(1, |it| it.times).min(own.times).min(left);
            let made = (both - 1).max(1);
            wrong = other.filter(|_| made > 1).map_or(wrong, |it| it.outcome(made).state);
            (right, left) = (own.outcome(made).state, left - made);
        }
        self.step_once(&wrong, Call { before: &right, times: 1, ..call }, mutated)
    }

    fn step_once(&mut self, state: &State, call: Call, mutated: Option<&Operation>) -> Divergence {
        let operation = &self.instance.model.operations[call.operation];
        let effect = self.stepper.effect_of(state, mutated.unwrap_or(operation), call.arguments);
        let (got, planned) = match (effect, call.outcome) {
            (Ok(Effect::Allowed(got)), Some(planned)) if got.complete => (got.values, planned),
            (Ok(Effect::Allowed(_)), Some(_))
            | (Ok(Effect::Refused(_) | Effect::Unspecified(_)), None) => {
                return Divergence::Same;
            }
            // A crash that only a wrong state causes may be no crash in the controller.
            (Err(error), _) if error.is_limit() || mutated.is_none() => {
                return Divergence::Same;
            }
            _ => return Divergence::Shown,
        };
        if got.contains(planned) {
            return Divergence::Same;
        }
        match self.stepper.effect(call.before, call.operation, call.arguments) {
            Ok(Effect::Allowed(allowed)) if allowed.complete => self.compare(&allowed.values, &got),
            _ => Divergence::Same,
        }
    }

    /// Of the outcomes that the model allows, and those that the controller may have.
    pub fn compare(&self, allowed: &[Outcome], got: &[Outcome]) -> Divergence {
        let passes = |got: &Outcome| {
            let agree = |(got, allowed): (&Option<Value>, &Option<Value>)| {
                got.is_none() || allowed.is_none() || got == allowed
            };
            allowed.iter().any(|it| {
                self.look_alike(&got.state, &it.state)
                    && got.results.iter().zip(&it.results).all(agree)
            })
        };
        match (got, allowed) {
            _ if !got.iter().any(passes) => Divergence::Shown,
            ([got], [allowed]) if got.state != allowed.state => {
                Divergence::Hidden(got.state.clone())
            }
            _ => Divergence::Same,
        }
    }

    pub fn look_alike(&self, left: &State, right: &State) -> bool {
        left.differences(right).all(|it| self.is_hidden[it])
    }
}
