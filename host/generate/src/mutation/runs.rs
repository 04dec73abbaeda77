//! Runs a suite against mutants, as if each were the controller.

use hil_model::{Evaluator, Instance, Model, State, Value};
use hil_suite::Suite;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::observer::{Divergence, Observer};
use crate::mutant::Mutant;
use crate::tuning::MAX_FOLLOWED;

/// The state before a step, its arguments, and its number of calls.
type Made = (State, Vec<Value>, usize);
/// The tests that make a call, each with the position of the call.
type Uses = Vec<(usize, usize)>;

pub struct MutantRuns<'a> {
    instance: &'a Instance,
    suite: &'a Suite,
    observer: Observer<'a>,
    /// By operation.
    calls: Vec<IndexMap<Made, Uses, FxBuildHasher>>,
}

impl<'a> MutantRuns<'a> {
    pub fn new(instance: &'a Instance, suite: &'a Suite) -> Self {
        let mut calls = vec![IndexMap::<_, Uses, _>::default(); instance.model.operations.len()];
        for (index, test) in suite.tests.iter().enumerate() {
            for (position, call) in suite.calls(test).enumerate() {
                let key = (call.before.clone(), call.arguments.to_vec(), call.times);
                calls[call.operation].entry(key).or_default().push((index, position));
            }
        }
        let observer = Observer::new(instance, &suite.options.guidance.hidden);
        MutantRuns { instance, suite, observer, calls }
    }

    /// Whether a test fails.
    pub fn kills(&mut self, mutant: &Mutant) -> bool {
        let Some(index) = mutant.operation else { return self.kills_from_start(mutant) };
        let mutated = mutant.applied_to(&self.instance.model.operations[index]);
        for uses in self.calls[index].values() {
            for &(test, position) in uses.iter().take(MAX_FOLLOWED) {
                let mut calls = self.suite.calls(&self.suite.tests[test]).skip(position);
                let Some(first) = calls.next() else { continue };
                let divergence = match self.observer.step(first.before, first, Some(&mutated)) {
                    Divergence::Hidden(wrong) => {
                        self.observer.follow(wrong, calls, Some((index, &mutated)))
                    }
                    Divergence::Shown => Divergence::Shown,
                    Divergence::Same => break,
                };
                if matches!(divergence, Divergence::Shown) {
                    return true;
                }
            }
        }
        false
    }

    fn kills_from_start(&mut self, mutant: &Mutant) -> bool {
        let Ok(right) = self.observer.stepper.evaluator.initial_states() else { return false };
        let model = Model {
            initialisation: mutant.action(&self.instance.model.initialisation),
            ..Model::clone(&self.instance.model)
        };
        let mut evaluator = Evaluator::new(&model);
        evaluator.load_constants(&self.instance.constants);
        evaluator.breadth = self.observer.stepper.evaluator.breadth;
        let wrong = match evaluator.initial_states() {
            Ok(wrong) => wrong.values,
            Err(error) => return !error.is_limit(),
        };
        let looks_right = |wrong| right.values.iter().any(|it| self.observer.look_alike(wrong, it));
        if right.complete && !wrong.iter().any(looks_right) {
            return true;
        }
        let ([wrong], [right]) = (&wrong[..], &right.values[..]) else { return false };
        self.suite.tests.iter().filter(|_| wrong != right).any(|test| {
            matches!(
                self.observer.follow(wrong.clone(), self.suite.calls(test), None),
                Divergence::Shown
            )
        })
    }
}
