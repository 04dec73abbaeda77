//! The search itself: numbers the states, and keeps the first finding of each kind.

use std::ops::ControlFlow::{Break, Continue};

use hil_model::{Constant, EvalResult, Evaluator, Found, Model, State, watch};
use itertools::Itertools;

use crate::explore::codec::{Word, entry, pack, unpack};
use crate::explore::table::hash;
use crate::explore::worker::{Finding, Report, Shared, Worker};
use crate::explore::{Exploration, ExploreOptions, Failure, Limit, Trace, calls, threads};
use crate::tuning::BATCH_PER_THREAD;

/// What a state or a value takes beside its bytes: its end, its parent and its place in the index.
const OVERHEAD_BYTES: usize = 24;

/// The states that were reached.
pub struct Space<'a> {
    pub found: Exploration,
    pub(crate) shared: Shared<'a>,
    /// For each state, the one that first led to it. An initial state is its own.
    parents: Vec<u32>,
    /// The entries of the dictionary that some state holds. Only they count towards `bytes`, since
    /// what else is there depends on the threads.
    is_held: Vec<bool>,
    bytes: usize,
    options: ExploreOptions,
}

impl<'a> Space<'a> {
    pub fn explore(
        model: &'a Model,
        constants: Found<Vec<Constant>>,
        options: &ExploreOptions,
    ) -> EvalResult<Self> {
        let assertions = model.assertions.iter().map(|_| options.checks_assertions);
        let mut space = Space {
            found: Exploration {
                limit: (!constants.complete).then_some(Limit::Start),
                never_enabled: (0..model.operations.len()).collect(),
                ..Exploration::default()
            },
            shared: Shared {
                model,
                constants: constants.values,
                dictionary: Default::default(),
                states: Default::default(),
                is_checked: model.invariant.iter().map(|_| true).chain(assertions).collect(),
                is_full: false,
            },
            parents: Vec::new(),
            is_held: Vec::new(),
            bytes: 0,
            options: options.clone(),
        };
        space.start()?;
        let (threads, mut workers) = (threads::count(options.threads), Vec::new());
        let mut next = 0;
        while next < space.parents.len() as u32 && !space.is_refused() {
            watch::progress("exploring states", next as usize, None);
            let len =
                (space.parents.len() - next as usize).min(threads.saturating_mul(BATCH_PER_THREAD));
            let busy = threads.min(threads::worthwhile(len));
            workers.resize_with(workers.len().max(busy), || Worker::new(model));
            let reports =
                threads::visit(&space.shared, &mut workers[..busy], next..next + len as u32);
            next = space.merge(next, reports);
        }
        space.found.states = space.parents.len();
        Ok(space)
    }

    /// Without a clause of the invariant, the states are still the right ones.
    fn is_refused(&self) -> bool {
        matches!(self.found.limit, Some(Limit::Refused(_, Failure { call: Some(_), .. })))
    }

    fn start(&mut self) -> EvalResult<()> {
        let (mut evaluator, mut bytes) = (crate::explore::evaluator(self.shared.model), Vec::new());
        for index in 0..self.shared.constants.len() {
            evaluator.load_constants(&self.shared.constants[index]);
            let initial = evaluator.initial_states()?;
            if !initial.complete {
                let model = self.shared.model;
                let failure = calls::incomplete(model, &mut evaluator, model.initialisation.span);
                if !failure.is_sampled {
                    return Err(failure.error);
                }
                self.found.limit = Some(Limit::Start);
            }
            for state in initial.values {
                let words =
                    state.iter().map(|value| self.shared.dictionary.word(value, &mut bytes));
                let mut words = words.chain([index as Word]).collect_vec();
                pack(&words, &mut bytes);
                self.discover(&bytes, self.parents.len() as u32, &mut words);
                if self.shared.is_full {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Takes in the reports as far as they join up from state `next`, and returns where that ends.
    fn merge(&mut self, mut next: u32, reports: Vec<(u32, Report)>) -> u32 {
        let was_full = self.shared.is_full;
        let mut words = vec![0; self.shared.model.variables.len() + 1];
        for (start, Report { visits, successors }) in reports {
            if start != next {
                break;
            }
            let mut first = 0;
            for visit in visits {
                self.found.transitions += if was_full { 0 } else { visit.transitions };
                let checked = (!visit.findings.is_empty()).then(|| self.shared.is_checked.clone());
                visit.findings.into_iter().for_each(|finding| self.note(next, finding));
                if self.is_refused() {
                    return next;
                }
                for successor in first..visit.successors_end {
                    self.discover(successors.rows().get(successor), next, &mut words);
                }
                (first, next) = (visit.successors_end, next + 1);
                // The rest is visited again, as it would be if the batch had ended here.
                if self.shared.is_full != was_full
                    || checked.is_some_and(|it| it != self.shared.is_checked)
                {
                    return next;
                }
            }
        }
        next
    }

    fn discover(&mut self, packed: &[u8], parent: u32, words: &mut [Word]) {
        let hash = hash(packed);
        if self.shared.is_full || self.shared.states.find(packed, hash).is_some() {
            return;
        }
        let limit = (self.parents.len() >= self.options.max_states as usize)
            .then_some(Limit::States)
            .or((self.bytes > self.options.max_bytes).then_some(Limit::Memory));
        if limit.is_some() {
            (self.found.limit, self.shared.is_full) = (limit, true);
            return;
        }
        self.shared.states.add(packed, hash);
        self.parents.push(parent);
        unpack(packed, words);
        let values = &words[..words.len() - 1];
        // A word counts whole, since how well it packs depends on the threads.
        self.bytes += OVERHEAD_BYTES + size_of_val(values);
        for entry in values.iter().filter_map(|&word| entry(word)) {
            self.is_held.resize(self.is_held.len().max(entry as usize + 1), false);
            if !std::mem::replace(&mut self.is_held[entry as usize], true) {
                self.bytes += OVERHEAD_BYTES + self.shared.dictionary.bytes_of(entry);
            }
        }
    }

    fn note(&mut self, state: u32, finding: Finding) {
        let invariant = self.shared.model.invariant.len();
        match finding {
            Finding::Enabled(operation) => self.found.never_enabled.retain(|&it| it != operation),
            Finding::Deadlock if self.found.deadlock.is_none() => {
                self.found.deadlock = Some(self.trace_to(state));
            }
            Finding::Deadlock => {}
            Finding::FailedCall(failure) => self.note_failure(state, failure),
            Finding::False(index) | Finding::Unevaluated(index, _)
                if !self.shared.is_checked[index] => {}
            Finding::False(index) => {
                let fault = Some((self.trace_to(state), self.shared.clause(index).clone()));
                let (kept, kind) = match index < invariant {
                    true => (&mut self.found.violation, &mut self.shared.is_checked[..invariant]),
                    false => {
                        (&mut self.found.false_assertion, &mut self.shared.is_checked[invariant..])
                    }
                };
                *kept = fault;
                kind.fill(false);
            }
            Finding::Unevaluated(index, failure) => {
                let (is_limit, is_assertion) = (failure.error.is_limit(), index >= invariant);
                self.shared.is_checked[index] = !is_limit && !is_assertion;
                match is_limit && is_assertion {
                    true => self.found.unchecked_assertions.push(self.shared.clause(index).clone()),
                    false => self.note_failure(state, failure),
                }
            }
        }
    }

    fn note_failure(&mut self, state: u32, failure: Failure) {
        match (failure.error.is_limit(), failure.is_sampled) {
            (true, true) if self.found.limit.is_none() => {
                self.found.limit = Some(Limit::Sampled(self.trace_to(state), failure));
            }
            (true, false) if !self.is_refused() => {
                self.found.limit = Some(Limit::Refused(self.trace_to(state), failure));
            }
            (false, _) if self.found.ill_defined.is_none() => {
                self.found.ill_defined = Some((self.trace_to(state), failure));
            }
            _ => {}
        }
    }

    /// Loads a state, and returns it with the index of its constants.
    pub(crate) fn enter(&self, number: u32, evaluator: &mut Evaluator) -> (State, usize) {
        let Shared { model, dictionary, states, constants, .. } = &self.shared;
        let mut words = vec![0; model.variables.len() + 1];
        unpack(states.rows().get(number), &mut words);
        let value = |(&variable, &word): (&hil_model::SymbolId, _)| {
            dictionary.value(word, &model[variable].ty)
        };
        let (state, index): (State, _) = (
            model.variables.iter().zip(&words).map(value).collect(),
            words[words.len() - 1] as usize,
        );
        evaluator.load_constants(&constants[index]);
        evaluator.load_state(&state);
        (state, index)
    }

    pub(crate) fn is_initial(&self, number: u32) -> bool {
        self.parents[number as usize] == number
    }

    /// Only parents are stored, so each step is found again from its source.
    fn trace_to(&self, mut number: u32) -> Trace {
        let (model, mut steps) = (self.shared.model, Vec::new());
        let mut evaluator = crate::explore::evaluator(model);
        let (mut state, constants) = self.enter(number, &mut evaluator);
        while !self.is_initial(number) {
            number = self.parents[number as usize];
            let (source, _) = self.enter(number, &mut evaluator);
            calls::for_each_step(model, &mut evaluator, &source, |step| {
                if step.outcome.state != state {
                    return Continue(());
                }
                steps.push(step);
                Break(())
            });
            state = source;
        }
        steps.reverse();
        Trace { constants: self.shared.constants[constants].clone(), start: state, steps }
    }
}
