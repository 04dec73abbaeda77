//! Finds distinguishing sequences: calls after which a wrong hidden state shows, in a result or an
//! observable variable.
//!
//! The search is breadth-first, and keeps only a pair of states that has something new: a value of
//! one variable, or at width 2 of two. That is enough to pass a login, or to run a counter down,
//! while the number of pairs stays polynomial (Lipovetzky and Geffner).

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::rc::Rc;

use hil_model::{Instance, State, Stepper, TraceStep, Value};
use hil_search::store::PathFinder;
use hil_suite::Call;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::transition::Transition;
use crate::mutation::{Divergence, MutantRuns};
use crate::tuning::{
    DISTINGUISHING_SEARCHES, DISTINGUISHING_STATES, FEW_VALUES, SEQUENCES_KEPT, quick_stepper,
};

pub struct Distinguisher<'a> {
    instance: &'a Instance,
    pub runs: MutantRuns<'a>,
    stepper: Stepper<'a>,
    pub transitions: Vec<Transition>,
    successors: FxHashMap<State, Rc<[TraceStep]>>,
    /// Sequences that have shown something, the latest first. Most show the next fault too.
    sequences: VecDeque<Vec<TraceStep>>,
    states_left: usize,
}

impl<'a> Distinguisher<'a> {
    pub fn new(instance: &'a Instance, suite: &hil_suite::Suite, paths: &[usize]) -> Self {
        let mut stepper = quick_stepper(instance);
        let transitions =
            paths.iter().map(|&class| Transition::new(&mut stepper, suite, class)).collect();
        let (runs, states_left) = (
            MutantRuns::new(instance, suite),
            DISTINGUISHING_STATES * suite.options.effort as usize,
        );
        Distinguisher {
            instance,
            runs,
            stepper,
            transitions,
            successors: FxHashMap::default(),
            sequences: VecDeque::new(),
            states_left,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.states_left == 0
    }

    /// By what has worked before, or else in one step.
    pub fn recall(&mut self, right: &State, wrong: &State) -> Option<Vec<TraceStep>> {
        let sequences = self.sequences.clone();
        let known = sequences
            .iter()
            .filter_map(|sequence| self.replay(sequence, right, wrong))
            .min_by_key(Vec::len);
        known.or_else(|| self.search(right, wrong, (1, 1, 1)))
    }

    pub fn find(&mut self, right: &State, wrong: &State) -> Option<Vec<TraceStep>> {
        self.recall(right, wrong).or_else(|| {
            let mut searches = DISTINGUISHING_SEARCHES.into_iter();
            searches.find_map(|limits| self.search(right, wrong, limits))
        })
    }

    fn divergence(&mut self, right: &State, wrong: &State, step: &TraceStep) -> Divergence {
        let call = Call {
            before: right,
            operation: step.operation,
            arguments: &step.arguments,
            outcome: Some(&step.outcome),
            times: step.times,
        };
        self.runs.step(wrong, call, None)
    }

    /// The calls of `sequence` that are valid here and do something, if they show the fault.
    fn replay(
        &mut self,
        sequence: &[TraceStep],
        right: &State,
        wrong: &State,
    ) -> Option<Vec<TraceStep>> {
        let (mut right, mut wrong, mut steps) = (right.clone(), wrong.clone(), Vec::new());
        for known in sequence {
            let Some(step) =
                self.stepper.repeat(&right, known.operation, &known.arguments, known.times)
            else {
                continue;
            };
            match self.divergence(&right, &wrong, &step) {
                Divergence::Shown => return Some([steps, vec![step]].concat()),
                Divergence::Hidden(next) if (&next, &step.outcome.state) == (&wrong, &right) => {}
                Divergence::Hidden(next) => {
                    (right, wrong) = (step.outcome.state.clone(), next);
                    steps.push(step);
                }
                Divergence::Same => return None,
            }
        }
        None
    }

    fn search(
        &mut self,
        right: &State,
        wrong: &State,
        (width, max_steps, max_states): (usize, usize, usize),
    ) -> Option<Vec<TraceStep>> {
        let mut seen = FxHashSet::default();
        is_new(&mut seen, right, wrong, width);
        let mut finder = PathFinder::new((right.clone(), wrong.clone()));
        for _ in 0..max_states {
            let node = finder.pop().filter(|&it| finder.depth(it) < max_steps)?;
            let (right, wrong) = finder.state(node).clone();
            if max_steps > 1 {
                self.states_left = self.states_left.checked_sub(1)?;
            }
            for step in self.successors(&right).iter() {
                let after = &step.outcome.state;
                match self.divergence(&right, &wrong, step) {
                    Divergence::Shown => {
                        let steps = finder.steps_through(node, step);
                        self.sequences.push_front(steps.clone());
                        self.sequences.truncate(SEQUENCES_KEPT);
                        return Some(steps);
                    }
                    Divergence::Hidden(next) if is_new(&mut seen, after, &next, width) => {
                        finder.push(node, step.clone(), (after.clone(), next));
                    }
                    _ => {}
                }
            }
        }
        None
    }

    /// For each transition, each combination of its narrow arguments, with the wide ones at both ends.
    fn successors(&mut self, state: &State) -> Rc<[TraceStep]> {
        if let Some(known) = self.successors.get(state) {
            return known.clone();
        }
        let mut steps = Vec::new();
        for transition in &self.transitions {
            let parameters = &self.instance.model.operations[transition.operation].parameters;
            let narrow = |arguments: &Vec<Value>| {
                let is_narrow = |it: &(_, &Value)| {
                    self.instance.domain(it.0).count().is_some_and(|count| count <= FEW_VALUES)
                };
                parameters
                    .iter()
                    .copied()
                    .zip(arguments)
                    .filter(is_narrow)
                    .map(|it| it.1.clone())
                    .collect_vec()
            };
            let all = transition
                .arguments(&mut self.stepper, state)
                .into_iter()
                .sorted_by_cached_key(|it| (narrow(it), it.clone()))
                .collect_vec();
            for alike in all.chunk_by(|a, b| narrow(a) == narrow(b)) {
                let ends = [&alike[0], &alike[alike.len() - 1]].into_iter().dedup();
                steps.extend(ends.filter_map(|arguments| {
                    self.stepper.step(state, transition.operation, arguments)
                }));
            }
        }
        self.successors.entry(state.clone()).or_insert(steps.into()).clone()
    }
}

/// Notes the values of each `width` variables together, and says whether any of those was new.
fn is_new(seen: &mut FxHashSet<(u64, u64)>, right: &State, wrong: &State, width: usize) -> bool {
    let atoms = right
        .iter()
        .zip(wrong.iter())
        .enumerate()
        .map(|it| FxBuildHasher.hash_one(it))
        .collect_vec();
    let known = seen.len();
    seen.extend(atoms.iter().map(|&it| (it, it)));
    if width > 1 {
        seen.extend(atoms.iter().copied().tuple_combinations::<(u64, u64)>());
    }
    seen.len() > known
}
