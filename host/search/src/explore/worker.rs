//! What one thread does: checks a run of states, and lists their successors that are new.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;

use hil_model::{ActionKind, Constant, Evaluator, Expr, Model, Problem, SymbolId};
use itertools::Itertools;

use crate::explore::codec::{Dictionary, Word, pack, unpack};
use crate::explore::memo::{Mask, Memo, mask, positions};
use crate::explore::table::{Table, hash};
use crate::explore::{Failure, calls};
use crate::tuning::{
    ASSERTION_WORK, DEADLOCK_BREADTH, EXPLORE_BREADTH, MAX_SUCCESSOR_BYTES, MEMO_BYTES,
};

/// What all threads read.
pub struct Shared<'a> {
    pub model: &'a Model,
    pub constants: Vec<Vec<Constant>>,
    pub dictionary: Dictionary,
    /// A word for each variable, and then the index of the constants; packed.
    pub states: Table<u8>,
    /// For each clause of the invariant, then each assertion, whether it is still checked.
    pub is_checked: Vec<bool>,
    /// Whether states are only checked, since there is no room for their successors.
    pub is_full: bool,
}

impl Shared<'_> {
    pub fn clause(&self, index: usize) -> &Expr {
        let model = self.model;
        model
            .invariant
            .get(index)
            .unwrap_or_else(|| &model.assertions[index - model.invariant.len()])
    }
}

pub enum Finding {
    /// By the index of the clause.
    False(usize),
    Unevaluated(usize, Failure),
    FailedCall(Failure),
    Deadlock,
    /// This worker had not seen the operation enabled in this batch.
    Enabled(usize),
}

/// What became of one state.
pub struct Visit {
    pub transitions: usize,
    pub findings: Vec<Finding>,
    /// Where its successors end in [`Report::successors`].
    pub successors_end: u32,
}

#[derive(Default)]
pub struct Report {
    /// For the first states of the run; for all, unless they have too many successors.
    pub visits: Vec<Visit>,
    /// Packed states that were not known when the batch began.
    pub successors: Table<u8>,
}

struct Operation {
    /// An answer is the number of transitions, then each distinct list of words for the outputs.
    memo: Memo,
    /// The positions of the variables that it may assign.
    outputs: Vec<usize>,
}

/// An evaluator that decodes a word only when it is needed and has changed.
struct Loader<'a> {
    evaluator: Evaluator<'a>,
    loaded: Vec<Option<Word>>,
}

impl Loader<'_> {
    fn load(&mut self, shared: &Shared, state: &[Word], positions: &[usize]) {
        // A constant that is kept as a formula may read any other.
        for &at in positions.iter().chain(&[state.len() - 1]) {
            if self.loaded[at].replace(state[at]) == Some(state[at]) {
                continue;
            }
            match shared.model.variables.get(at) {
                Some(&variable) => {
                    let value = shared.dictionary.value(state[at], &shared.model[variable].ty);
                    self.evaluator.load(&[variable], &[value]);
                }
                None => self.evaluator.load_constants(&shared.constants[state[at] as usize]),
            }
        }
    }
}

pub struct Worker<'a> {
    loader: Loader<'a>,
    operations: Vec<Operation>,
    /// They remember only where a clause holds.
    clauses: Vec<Memo>,
    is_checked: Vec<bool>,
    was_enabled: Vec<bool>,
    answer: Vec<Word>,
    successor: Vec<Word>,
    bytes: Vec<u8>,
}

impl<'a> Worker<'a> {
    pub fn new(model: &'a Model) -> Self {
        let clauses = || model.invariant.iter().chain(&model.assertions);
        let share = MEMO_BYTES / (model.operations.len() + clauses().count()).max(1);
        let operation = |operation: &hil_model::Operation| {
            let (writes, body) = (operation.body.writes(), &operation.body);
            // What is only sometimes assigned is otherwise kept, and so read.
            let kept = writes.iter().copied().filter(|&symbol| !body.always_writes(symbol));
            let mut reads: BTreeSet<SymbolId> = body.reads().into_iter().chain(kept).collect();
            // A called operation can read a result before it assigns it, and so its receiver.
            body.walk(&mut |action| {
                if let ActionKind::Call { receivers, .. } = &action.kind {
                    reads.extend(receivers);
                }
            });
            Operation { memo: Memo::new(model, &reads, share), outputs: positions(model, &writes) }
        };
        let loaded = vec![None; model.variables.len() + 1];
        Worker {
            loader: Loader { evaluator: crate::explore::evaluator(model), loaded },
            operations: model.operations.iter().map(|it| operation(it)).collect(),
            clauses: clauses().map(|it| Memo::new(model, &it.free_symbols(), share)).collect(),
            is_checked: Vec::new(),
            was_enabled: vec![false; model.operations.len()],
            answer: Vec::new(),
            successor: Vec::new(),
            bytes: Vec::new(),
        }
    }

    /// Within a batch a worker takes runs in rising order, so it need say each thing only once.
    pub fn begin_batch(&mut self, shared: &Shared) {
        self.is_checked.clone_from(&shared.is_checked);
        self.was_enabled.fill(false);
    }

    pub fn visit(&mut self, shared: &Shared, run: Range<u32>) -> Report {
        let mut report = Report::default();
        let mut state = vec![0; shared.model.variables.len() + 1];
        let (first, mut previous) = (run.start, state.clone());
        for number in run {
            std::mem::swap(&mut state, &mut previous);
            unpack(shared.states.rows().get(number), &mut state);
            let changed = mask((0..state.len()).filter(|&at| state[at] != previous[at]));
            let changed = if number == first { Mask::MAX } else { changed };
            self.clauses.iter_mut().for_each(|memo| memo.leave(changed));
            self.operations.iter_mut().for_each(|operation| operation.memo.leave(changed));
            let (mut findings, mut transitions) = (Vec::new(), 0);
            self.check(shared, &state, &mut findings);
            let mut is_stuck = true;
            for index in 0..self.operations.len() {
                if let Some([0]) = self.operations[index].memo.recall(&state) {
                    continue;
                }
                let (count, failures) = self.expand(shared, &state, index, &mut report.successors);
                is_stuck &= count == 0 && !failures.iter().any(|it| it.error.is_limit());
                let is_news = |it: &Failure| !(shared.is_full && it.error.is_limit());
                findings.extend(failures.into_iter().filter(is_news).map(Finding::FailedCall));
                transitions += count;
                if count > 0 && !std::mem::replace(&mut self.was_enabled[index], true) {
                    findings.push(Finding::Enabled(index));
                }
                if shared.is_full && !is_stuck {
                    break;
                }
            }
            findings.extend(is_stuck.then_some(Finding::Deadlock));
            let successors = report.successors.rows();
            let is_last = findings.iter().any(
                |it| matches!(it, Finding::FailedCall(it) if it.error.is_limit() && !it.is_sampled),
            );
            report.visits.push(Visit {
                transitions,
                findings,
                successors_end: successors.len() as u32,
            });
            if is_last || successors.bytes() > MAX_SUCCESSOR_BYTES {
                break;
            }
        }
        report
    }

    /// A later clause of the invariant may be well defined only where the earlier ones hold.
    fn check(&mut self, shared: &Shared, state: &[Word], findings: &mut Vec<Finding>) {
        let invariant = shared.model.invariant.len();
        let mut indices = 0..self.clauses.len();
        while let Some(index) = indices.next() {
            let memo = &mut self.clauses[index];
            if !self.is_checked[index] || memo.recall(state).is_some() {
                continue;
            }
            self.loader.load(shared, state, &memo.inputs);
            let evaluator = &mut self.loader.evaluator;
            let usual = evaluator.work_limit;
            if index >= invariant && memo.inputs.first().is_some_and(|&at| at + 1 < state.len()) {
                evaluator.work_limit = ASSERTION_WORK;
            }
            let holds = evaluator.holds(shared.clause(index));
            evaluator.work_limit = usual;
            let is_limit = holds.as_ref().is_err_and(|error| error.is_limit());
            findings.push(match holds {
                Ok(true) => {
                    memo.remember(&[]);
                    continue;
                }
                Ok(false) => Finding::False(index),
                Err(error) => Finding::Unevaluated(index, Failure::of(error, None)),
            });
            if is_limit || index >= invariant {
                self.is_checked[index] = false;
            } else {
                indices.start = invariant;
            }
        }
    }

    /// Adds the new successors by one operation, and counts its transitions.
    fn expand(
        &mut self,
        shared: &Shared,
        state: &[Word],
        index: usize,
        successors: &mut Table<u8>,
    ) -> (usize, Vec<Failure>) {
        let Operation { memo, outputs } = &mut self.operations[index];
        let mut failures = Vec::new();
        match memo.recall(state) {
            Some(answer) => answer.clone_into(&mut self.answer),
            None => {
                self.loader.load(shared, state, &memo.inputs);
                let call = Call { shared, state, index, outputs };
                failures =
                    call.answer(&mut self.loader.evaluator, &mut self.answer, &mut self.bytes);
                if failures.is_empty() && !shared.is_full {
                    memo.remember(&self.answer);
                }
            }
        }
        state.clone_into(&mut self.successor);
        for words in self.answer[1..].chunks(outputs.len().max(1)).filter(|_| !shared.is_full) {
            outputs.iter().zip(words).for_each(|(&at, &word)| self.successor[at] = word);
            pack(&self.successor, &mut self.bytes);
            let (packed, hash) = (&self.bytes[..], hash(&self.bytes));
            if shared.states.find(packed, hash).or_else(|| successors.find(packed, hash)).is_none()
            {
                successors.add(packed, hash);
            }
        }
        (self.answer[0] as usize, failures)
    }
}

/// One operation in one state.
struct Call<'c> {
    shared: &'c Shared<'c>,
    state: &'c [Word],
    index: usize,
    outputs: &'c [usize],
}

impl Call<'_> {
    fn answer(
        &self,
        evaluator: &mut Evaluator,
        answer: &mut Vec<Word>,
        bytes: &mut Vec<u8>,
    ) -> Vec<Failure> {
        let Shared { model, dictionary, is_full, .. } = self.shared;
        let (operation, width) = (&model.operations[self.index], self.outputs.len());
        answer.clear();
        answer.push(0);
        let mut size = 0;
        evaluator.breadth = if *is_full { DEADLOCK_BREADTH } else { EXPLORE_BREADTH };
        let mut failures = calls::for_each(model, evaluator, self.index, |_, paths| {
            if *is_full {
                answer[0] = 1;
                return Break(());
            }
            let start = answer.len();
            for (path, &at) in paths.iter().cartesian_product(self.outputs) {
                let value = calls::written(path, model.variables[at]);
                answer.push(value.map_or(self.state[at], |value| {
                    let word = dictionary.word(value, bytes);
                    size += bytes.len();
                    word
                }));
            }
            let outcome = |(row, path)| {
                let results = operation.results.iter().map(|&result| calls::written(path, result));
                (&answer[start + row * width..][..width], results.collect_vec())
            };
            answer[0] += match paths {
                [_] => 1,
                _ => {
                    paths.iter().enumerate().map(outcome).sorted_unstable().dedup().count() as Word
                }
            };
            size += paths.len() * size_of::<Word>() * (width + 1);
            if size > MAX_SUCCESSOR_BYTES { Break(()) } else { Continue(()) }
        });
        if size > MAX_SUCCESSOR_BYTES {
            let error = Problem::TooBig.at(operation.span);
            failures.push(Failure::of(error, Some((self.index, Vec::new()))));
        }
        failures
    }
}
