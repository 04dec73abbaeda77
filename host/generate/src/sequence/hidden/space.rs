//! The states of a model as finitely many classes, and the moves that lead from class to class.
//!
//! A class is a vector of features: the phase of each component, and how near each threshold is. A
//! move is one call, or a run of the same call that lasts until a feature changes.

use std::collections::BTreeSet;
use std::rc::Rc;

use hil_model::{Expr, Model, State, TraceStep, Value};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::component::{Component, measure};
use crate::sequence::calls::{Calls, Parameters};
use crate::sequence::thresholds::evaluate;
use crate::strategy::Subject;
use crate::tuning::{MAX_RUN, MAX_STRETCHES};

pub type Features = Rc<[u64]>;

pub struct Space<'c, 'a> {
    pub calls: &'c mut Calls<'a>,
    /// Of the hidden variables, and of those that bear on them or on what shows them.
    pub components: Vec<Component>,
    /// The operations that write one of those, or read a hidden one.
    pub operations: Vec<usize>,
    /// See [`state_thresholds`].
    thresholds: Vec<(Expr, i128)>,
    features: FxHashMap<State, Features>,
    moves: FxHashMap<State, Rc<[TraceStep]>>,
}

impl<'c, 'a> Space<'c, 'a> {
    /// Nothing reads the hidden variables in `unread`, which `hidden` does not list.
    pub fn new(
        calls: &'c mut Calls<'a>,
        subjects: &[Subject],
        start: &State,
        hidden: &[usize],
        unread: &[usize],
    ) -> Self {
        let (instance, model) = (calls.stepper.instance, &*calls.stepper.instance.model);
        let (mut variables, operations) = slice(model, hidden);
        variables.retain(|it| !unread.contains(it));
        let components = variables.iter().flat_map(|&variable| {
            Component::of_variable(instance, subjects, &calls.parameters, start, variable)
        });
        let thresholds =
            operations.iter().flat_map(|&it| state_thresholds(model, it, &calls.parameters[it]));
        let is_read =
            |it: &Expr| unread.iter().all(|&at| !it.free_symbols().contains(&model.variables[at]));
        let thresholds = thresholds.filter(|it| is_read(&it.0)).unique().collect();
        Space {
            components: components.collect(),
            calls,
            operations,
            thresholds,
            features: FxHashMap::default(),
            moves: FxHashMap::default(),
        }
    }

    /// Those of the components come first, in their order.
    pub fn features(&mut self, state: &State) -> Features {
        if let Some(known) = self.features.get(state) {
            return known.clone();
        }
        let features = self.features_of(state);
        self.features.entry(state.clone()).or_insert(features).clone()
    }

    fn features_of(&mut self, state: &State) -> Features {
        let evaluator = &mut self.calls.stepper.evaluator;
        evaluator.load_state(state);
        let nearness = |&(ref threshold, near): &(Expr, i128)| {
            evaluate(evaluator, threshold).map_or(0, |it| (it.clamp(-near, near) + near + 1) as u64)
        };
        let phases = self.components.iter().map(|it| it.phase(state));
        phases.chain(self.thresholds.iter().map(nearness)).collect()
    }

    /// The single calls, then the runs.
    pub fn moves(&mut self, state: &State) -> Rc<[TraceStep]> {
        if let Some(known) = self.moves.get(state) {
            return known.clone();
        }
        let mut moves = Vec::new();
        for &operation in &self.operations {
            moves.extend(self.calls.responses(state, operation).steps.iter().cloned());
        }
        // Of the calls that move the same components the same way, the slowest and the fastest run.
        let paced = moves.iter().map(|step| {
            let pace = self.pace(state, &step.outcome.state);
            let narrow = self.calls.parameters[step.operation].narrow.iter();
            let narrow = narrow.map(|&at| step.arguments[at].clone()).collect_vec();
            let directions = pace.iter().map(|it| it.signum()).collect_vec();
            let speed = pace.iter().map(|it| it.unsigned_abs()).fold(0, u128::saturating_add);
            ((step.operation, narrow, directions), speed, step)
        });
        let paced = paced.filter(|it| it.1 > 0).sorted_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
        let paced = paced.collect_vec();
        let ends = paced.chunk_by(|a, b| a.0 == b.0).flat_map(|it| [it[0].2, it[it.len() - 1].2]);
        let runs = ends.dedup().filter_map(|step| self.run(state, step)).collect_vec();
        moves.extend(runs);
        self.moves.entry(state.clone()).or_insert(moves.into()).clone()
    }

    /// By how much each component that counts changes.
    fn pace(&self, before: &State, after: &State) -> Vec<i128> {
        let change =
            |it: &Component| measure(it.value(after))?.checked_sub(measure(it.value(before))?);
        self.components.iter().map(|it| change(it).unwrap_or(0)).collect()
    }

    fn run(&mut self, state: &State, step: &TraceStep) -> Option<TraceStep> {
        let alike = self.calls_alike(state, step.operation, &step.arguments)?;
        let mut times = [alike + 1, alike].into_iter().filter(|_| alike > 1);
        times.find_map(|it| self.calls.stepper.repeat(state, step.operation, &step.arguments, it))
    }

    /// For how many calls in a row the features stay as the first leaves them, and the calls take
    /// its path. `None` if that has no end in reach.
    pub fn calls_alike(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> Option<usize> {
        let operation = &self.calls.stepper.instance.model.operations[operation];
        let (mut state, mut total, mut first) = (state.clone(), 0, None);
        // Where no stretch can be proved, as for a timer in a table, each is one call.
        while total < MAX_STRETCHES
            && let Some(stretch) = self.calls.stepper.stretch_of(&state, operation, arguments)
        {
            let after = stretch.outcome(1).state;
            if after == state {
                return (total > 0).then_some(total);
            }
            let own = (self.features_of(&after), self.pace(&state, &after));
            if *first.get_or_insert_with(|| own.clone()) != own || own.1.iter().all(|&it| it == 0) {
                break;
            }
            if stretch.times > 1 {
                let most = stretch.times.min(MAX_RUN);
                let (mut alike, mut unlike, mut tried) = (1, most + 1, most);
                while tried > alike {
                    match self.features_of(&stretch.outcome(tried).state) == own.0 {
                        true => alike = tried,
                        false => unlike = tried,
                    }
                    tried = alike.midpoint(unlike);
                }
                return (alike < MAX_RUN).then_some(total + alike);
            }
            (state, total) = (after, total + 1);
        }
        Some(total)
    }
}

/// The variables and the operations that bear on the hidden variables, or on what shows them.
fn slice(model: &Model, hidden: &[usize]) -> (Vec<usize>, Vec<usize>) {
    let mut symbols: BTreeSet<_> = hidden.iter().map(|&it| model.variables[it]).collect();
    let uses = model.operations.iter().map(|it| (it.body.reads(), it.body.writes())).collect_vec();
    let mut operations: BTreeSet<usize> =
        uses.iter().positions(|(reads, _)| !reads.is_disjoint(&symbols)).collect();
    // What those write is how a value shows, and may have to be cleared first.
    symbols.extend(operations.iter().flat_map(|&it| &uses[it].1));
    loop {
        let known = symbols.len();
        operations.extend(uses.iter().positions(|(_, writes)| !writes.is_disjoint(&symbols)));
        symbols.extend(operations.iter().flat_map(|&it| &uses[it].0));
        if symbols.len() == known {
            let variables = model.variables.positions(symbols).into_iter();
            return (variables.collect(), operations.into_iter().collect());
        }
    }
}

/// Those of an operation's thresholds that are over the state alone once its narrow parameters have
/// values, each with how far from it the classes of states go on differing. With the wide ones at an
/// end too, a threshold says whether one call can get there.
fn state_thresholds(model: &Model, operation: usize, own: &Parameters) -> Vec<(Expr, i128)> {
    let symbols = &model.operations[operation].parameters;
    let is_of_state = |it: &Expr| it.free_symbols().iter().all(|it| !symbols.contains(it));
    let mut all = Vec::new();
    for (threshold, values) in own.thresholds.iter().cartesian_product(&own.combinations) {
        let literal = |value| Expr::literal(value, threshold.span());
        let threshold = threshold.substitute(&|symbol| {
            let at = own.narrow.iter().position(|&it| symbols[it] == symbol)?;
            Some(literal(values[at].clone()))
        });
        let at_end = |is_high: bool| {
            threshold.substitute(&|symbol| {
                let (low, high) = own.wide.iter().find(|it| symbols[it.position] == symbol)?.range;
                Some(literal(Value::int(if is_high { high } else { low })))
            })
        };
        match is_of_state(&threshold) {
            true => all.push((threshold, 2)),
            false => all.extend([false, true].map(|it| (at_end(it), 1))),
        }
    }
    all.retain(|(it, _)| is_of_state(it) && !model.is_constant(it));
    all
}
