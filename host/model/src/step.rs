//! The one way to take a step, and what makes a step fit for a test.
//!
//! Each of these asks more of a call than the one before:
//!
//! | [`Stepper`] | Gives |
//! |---|---|
//! | `effect` | what the model says |
//! | `within_room` | that, less the outcomes that the controller has no room for |
//! | `outcomes` | those, if the call is valid and the interface carries all of them |
//! | `step` | the outcome, if there is only one next state and it keeps the invariant |
//!
//! `max_sizes` is the controller's room. A controller cannot choose an outcome that needs more, and
//! no test makes a call that leaves it none to choose.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::{
    Binder, Effect, EvalResult, Evaluator, Expr, Found, Instance, Operation, Outcome, State,
    SymbolId, TraceStep, Value,
};

/// Values for parameters and choices, which are tried where there are too many to try all.
pub type Hints = BTreeMap<SymbolId, Vec<Value>>;

/// Makes calls of an instance. An operation is given by its index in the model.
pub struct Stepper<'a> {
    pub instance: &'a Instance,
    pub evaluator: Evaluator<'a>,
    /// The last state that kept the invariant. Of the next, only what differs is checked.
    sound: Option<State>,
}

impl<'a> Stepper<'a> {
    /// It tries at most `breadth` values for a parameter or a choice.
    pub fn new(instance: &'a Instance, breadth: usize) -> Self {
        let mut evaluator = instance.evaluator();
        evaluator.breadth = breadth;
        Stepper { instance, evaluator, sound: None }
    }

    /// It tries as many values as the evaluator does by default.
    pub fn thorough(instance: &'a Instance) -> Self {
        Stepper { instance, evaluator: instance.evaluator(), sound: None }
    }

    /// Gives up on a call after this much work.
    pub fn with_work_limit(mut self, work: u64) -> Self {
        self.evaluator.work_limit = work;
        self
    }

    pub fn effect(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> EvalResult<Effect> {
        self.effect_of(state, &self.instance.model.operations[operation], arguments)
    }

    /// For an operation that need not be the model's own, such as a mutant.
    pub fn effect_of(
        &mut self,
        state: &State,
        operation: &Operation,
        arguments: &[Value],
    ) -> EvalResult<Effect> {
        self.evaluator.load_state(state);
        self.evaluator.call(operation, arguments)
    }

    /// As [`effect`](Self::effect), trying `hints` where there are too many choices to try all.
    pub fn effect_with(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
        hints: &Hints,
    ) -> EvalResult<Effect> {
        self.evaluator.load_state(state);
        let operation = &self.instance.model.operations[operation];
        outcomes_with(&mut self.evaluator, operation, arguments, hints)
    }

    /// A valid call may be left with no outcome.
    pub fn within_room(&self, operation: usize, arguments: &[Value], mut effect: Effect) -> Effect {
        let operation = &self.instance.model.operations[operation];
        if let Effect::Allowed(outcomes) = &mut effect {
            outcomes.values.retain(|it| self.instance.has_room_for(operation, arguments, it));
        }
        effect
    }

    /// At least one, if a test may make this call.
    pub fn outcomes(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> Option<Found<Outcome>> {
        let effect = self.effect(state, operation, arguments).ok()?;
        self.outcomes_of(operation, arguments, effect)
    }

    fn outcomes_of(
        &self,
        operation: usize,
        arguments: &[Value],
        effect: Effect,
    ) -> Option<Found<Outcome>> {
        let Effect::Allowed(outcomes) = self.within_room(operation, arguments, effect) else {
            return None;
        };
        (!outcomes.values.is_empty() && self.carries(operation, arguments, &outcomes.values))
            .then_some(outcomes)
    }

    /// Whether the interface can carry a call, whichever of `outcomes` it has.
    pub fn carries(&self, operation: usize, arguments: &[Value], outcomes: &[Outcome]) -> bool {
        let operation = &self.instance.model.operations[operation];
        self.instance.carries(&operation.parameters, arguments)
            && outcomes.iter().all(|it| self.instance.carries_outcome(operation, it))
    }

    /// A step that further steps can be planned on.
    pub fn step(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> Option<TraceStep> {
        let effect = self.effect(state, operation, arguments).ok()?;
        self.step_of(state, operation, arguments, effect)
    }

    /// The same for a call whose `effect` is known.
    pub fn step_of(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
        effect: Effect,
    ) -> Option<TraceStep> {
        let outcomes = self.outcomes_of(operation, arguments, effect);
        let outcome = outcomes.filter(Found::is_deterministic)?.values.swap_remove(0);
        (outcome.state == *state || self.keeps_invariant(&outcome.state))
            .then(|| TraceStep::once(operation, arguments.into(), outcome))
    }

    /// False also where that cannot be told.
    pub fn keeps_invariant(&mut self, state: &State) -> bool {
        self.evaluator.load_state(state);
        let (instance, evaluator) = (self.instance, &mut self.evaluator);
        let mut holds =
            |clause: usize| evaluator.holds(&instance.model.invariant[clause]) == Ok(true);
        let is_kept = match &self.sound {
            Some(sound) => {
                instance.dependencies().clauses_of(state.differences(sound)).into_iter().all(holds)
            }
            None => (0..instance.model.invariant.len()).all(&mut holds),
        };
        if is_kept {
            self.sound = Some(state.clone());
        }
        is_kept
    }

    /// Loads a call without making it, so that the evaluator can be asked about it.
    pub fn load_call(&mut self, state: &State, operation: usize, arguments: &[Value]) {
        self.evaluator.load_state(state);
        self.evaluator.load(&self.instance.model.operations[operation].parameters, arguments);
    }

    /// Whether `predicate` is true of a call.
    pub fn holds(
        &mut self,
        predicate: &Expr,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> bool {
        self.load_call(state, operation, arguments);
        self.evaluator.holds(predicate) == Ok(true)
    }

    /// The solutions in the loaded state, with a breadth of their own.
    pub fn solutions(&mut self, binder: &Binder, breadth: usize) -> EvalResult<Found<Vec<Value>>> {
        let usual = std::mem::replace(&mut self.evaluator.breadth, breadth);
        let found = self.evaluator.solutions(binder);
        self.evaluator.breadth = usual;
        found
    }
}

impl Found<Outcome> {
    /// Whether the controller has no choice of the next state.
    pub fn is_deterministic(&self) -> bool {
        self.complete && self.values.iter().map(|it| &it.state).all_equal()
    }
}

/// Calls an operation in the loaded state, trying `hints` where there are too many choices to try all.
pub fn outcomes_with(
    evaluator: &mut Evaluator,
    operation: &Operation,
    arguments: &[Value],
    hints: &Hints,
) -> EvalResult<Effect> {
    let usual = std::mem::replace(&mut evaluator.hints, hints.clone());
    let mut effect = evaluator.call(operation, arguments);
    // Choices that are each few, but many together, are cut off before the hinted ones come up.
    if !hints.is_empty()
        && !matches!(
            effect,
            Ok(Effect::Allowed(Found { complete: true, .. })
                | Effect::Refused(_)
                | Effect::Unspecified(_))
        )
    {
        let breadth = std::mem::replace(&mut evaluator.breadth, 1);
        effect = match (evaluator.call(operation, arguments), effect) {
            (Ok(Effect::Allowed(hinted)), Ok(Effect::Allowed(mut sample))) => {
                sample.values.extend(hinted.values);
                Ok(Effect::Allowed(sample))
            }
            (Ok(hinted), Err(_)) => Ok(hinted),
            (_, effect) => effect,
        };
        evaluator.breadth = breadth;
    }
    evaluator.hints = usual;
    effect
}

/// The initial states that the hinted choices give, and a few others.
pub fn initial_states_with(evaluator: &Evaluator, hints: &Hints) -> EvalResult<Found<State>> {
    let mut evaluator = evaluator.clone();
    (evaluator.hints, evaluator.breadth) = (hints.clone(), 1);
    evaluator.initial_states()
}
