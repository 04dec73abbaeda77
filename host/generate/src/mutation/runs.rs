//! Runs a suite against mutants, as if each were the controller.

use hil_model::{Effect, Evaluator, Instance, Model, Operation, Outcome, State, Stepper, Value};
use hil_suite::{Call, Suite, Test};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Mutant;
use crate::tuning::{MAX_FOLLOWED, quick_stepper};

/// What has become of a faulty controller after some steps.
pub enum Divergence {
    /// The test has failed.
    Shown,
    /// It is in this wrong state, and nothing has shown that.
    Hidden(State),
    /// It is where it should be, or nothing can be said.
    Same,
}

/// The state before a step, its arguments, and its number of calls.
type Made = (State, Vec<Value>, usize);
/// The tests that make a call, each with the position of the call.
type Uses = Vec<(usize, usize)>;

pub struct MutantRuns<'a> {
    instance: &'a Instance,
    stepper: Stepper<'a>,
    /// By variable.
    is_hidden: Vec<bool>,
    /// By operation.
    calls: Vec<IndexMap<Made, Uses, FxBuildHasher>>,
}

impl<'a> MutantRuns<'a> {
    pub fn new(instance: &'a Instance, suite: &Suite) -> Self {
        let model = &instance.model;
        let mut calls = vec![IndexMap::<_, Uses, _>::default(); model.operations.len()];
        for (index, test) in suite.tests.iter().enumerate() {
            for (position, call) in suite.calls(test).enumerate() {
                let key = (call.before.clone(), call.arguments.to_vec(), call.times);
                calls[call.operation].entry(key).or_default().push((index, position));
            }
        }
        let is_hidden = (0..model.variables.len())
            .map(|it| suite.options.guidance.hidden.contains(&it))
            .collect();
        MutantRuns { instance, stepper: quick_stepper(instance), is_hidden, calls }
    }

    /// `Ok` if a test fails. Otherwise the tests at whose end the mutant is in a wrong hidden state.
    pub fn run(&mut self, suite: &Suite, mutant: &Mutant) -> Result<(), Vec<(usize, State)>> {
        let Some(index) = mutant.operation else { return self.run_from_start(suite, mutant) };
        let mutated = mutant.applied_to(&self.instance.model.operations[index]);
        let mut unnoticed = Vec::new();
        for at in 0..self.calls[index].len() {
            let uses = self.calls[index][at].iter().copied().take(MAX_FOLLOWED).collect::<Vec<_>>();
            for (test, position) in uses {
                let mut calls = suite.calls(&suite.tests[test]).skip(position).peekable();
                let Some(first) = calls.next() else { continue };
                let divergence = match self.step(first.before, first, Some(&mutated)) {
                    Divergence::Hidden(wrong) => self.follow(wrong, calls, Some((index, &mutated))),
                    Divergence::Shown => Divergence::Shown,
                    Divergence::Same => break,
                };
                match divergence {
                    Divergence::Shown => return Ok(()),
                    Divergence::Hidden(wrong) => unnoticed.push((test, wrong)),
                    Divergence::Same => {}
                }
            }
        }
        Err(unnoticed)
    }

    fn run_from_start(
        &mut self,
        suite: &Suite,
        mutant: &Mutant,
    ) -> Result<(), Vec<(usize, State)>> {
        let right = self.stepper.evaluator.initial_states().map_err(|_| Vec::new())?;
        let model = Model {
            initialisation: mutant.action(&self.instance.model.initialisation),
            ..Model::clone(&self.instance.model)
        };
        let mut evaluator = Evaluator::new(&model);
        evaluator.load_constants(&self.instance.constants);
        evaluator.breadth = self.stepper.evaluator.breadth;
        let wrong = match evaluator.initial_states() {
            Ok(wrong) => wrong.values,
            Err(error) => return if error.is_limit() { Err(Vec::new()) } else { Ok(()) },
        };
        if right.complete
            && !wrong.iter().any(|it| right.values.iter().any(|right| self.look_alike(it, right)))
        {
            return Ok(());
        }
        let ([wrong], [right]) = (&wrong[..], &right.values[..]) else { return Err(Vec::new()) };
        let mut unnoticed = Vec::new();
        for (index, test) in suite.tests.iter().enumerate().filter(|_| wrong != right) {
            match self.follow(wrong.clone(), suite.calls(test), None) {
                Divergence::Shown => return Ok(()),
                Divergence::Hidden(wrong) => unnoticed.push((index, wrong)),
                Divergence::Same => {}
            }
        }
        Err(unnoticed)
    }

    /// What a test's identification makes of a wrong state after its body.
    pub fn after_body(&mut self, suite: &Suite, test: &Test, wrong: State) -> Divergence {
        self.follow(wrong, suite.calls(test).skip(test.route.preamble.len() + 1), None)
    }

    fn follow<'t>(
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
        let allowed = match self.stepper.effect(call.before, call.operation, call.arguments) {
            Ok(Effect::Allowed(allowed)) if allowed.complete => allowed.values,
            _ => return Divergence::Same,
        };
        let passes = |got: &Outcome| {
            let agree = |(got, allowed): (&Option<Value>, &Option<Value>)| {
                got.is_none() || allowed.is_none() || got == allowed
            };
            allowed.iter().any(|it| {
                self.look_alike(&got.state, &it.state)
                    && got.results.iter().zip(&it.results).all(agree)
            })
        };
        match (&got[..], &allowed[..]) {
            _ if !got.iter().any(passes) => Divergence::Shown,
            ([got], [allowed]) if got.state != allowed.state => {
                Divergence::Hidden(got.state.clone())
            }
            _ => Divergence::Same,
        }
    }

    fn look_alike(&self, left: &State, right: &State) -> bool {
        left.iter()
            .zip(right.iter())
            .zip(&self.is_hidden)
            .all(|((left, right), is_hidden)| *is_hidden || left == right)
    }
}
