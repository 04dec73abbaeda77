//! The calls that an operation's tests already make. A class that one of them lies in needs no other.

use fixedbitset::FixedBitSet;
use hil_model::{Evaluator, Expr, Instance, Operation, State, Value};
use hil_search::Route;
use rustc_hash::FxHashMap;

use crate::tuning::quick_stepper;

pub struct Bodies<'a> {
    evaluator: Evaluator<'a>,
    operation: &'a Operation,
    /// Each with the index of its test.
    calls: Vec<(usize, State, Vec<Value>)>,
    /// For each conjunct, the calls on which it has been evaluated, and those on which it holds.
    truths: FxHashMap<Expr, (FixedBitSet, FixedBitSet)>,
}

impl<'a> Bodies<'a> {
    pub fn new(instance: &'a Instance, operation: &'a Operation) -> Self {
        Bodies {
            evaluator: quick_stepper(instance).evaluator,
            operation,
            calls: Vec::new(),
            truths: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, test: usize, route: &Route) {
        self.calls.push((test, route.last_state().clone(), route.arguments.clone()));
    }

    pub fn clear(&mut self) {
        self.calls.clear();
        self.truths.clear();
    }

    /// The tests whose bodies satisfy `conditions`.
    pub fn lying_in(&mut self, conditions: &[Expr]) -> Vec<usize> {
        let mut candidates: Vec<usize> = (0..self.calls.len()).collect();
        for condition in conditions {
            if candidates.is_empty() {
                break;
            }
            let (known, holds) = self.truths.entry(condition.clone()).or_default();
            candidates.retain(|&call| {
                if !known.contains(call) {
                    let (_, state, arguments) = &self.calls[call];
                    self.evaluator.load_state(state);
                    self.evaluator.load(&self.operation.parameters, arguments);
                    known.grow_and_insert(call);
                    if self.evaluator.holds(condition) == Ok(true) {
                        holds.grow_and_insert(call);
                    }
                }
                holds.contains(call)
            });
        }
        candidates.into_iter().map(|call| self.calls[call].0).collect()
    }
}
