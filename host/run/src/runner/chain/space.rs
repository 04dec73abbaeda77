//! The model as the planner sees it: values and calls are numbers, and effects are remembered.

use hil_bind::Interface;
use hil_model::{Found, Instance, State, Stepper, SymbolId, Value};
use hil_search::store::{Row, Table};
use hil_suite::Suite;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::distance::rank;

/// A value of one variable.
pub type Id = u32;
/// An operation with its arguments.
pub type Move = u32;
pub type Call = (usize, Vec<Value>);

/// The transitions since the last reset that could change a hidden variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct History(usize);

impl History {
    pub const EMPTY: History = History(0);
    /// One that no test has.
    pub const OTHER: History = History(usize::MAX);
}

/// The variables of an operation, by their index.
pub struct Footprint {
    /// Those that it reads or writes.
    pub all: Vec<usize>,
    pub writes: Vec<usize>,
    pub reads_hidden: bool,
    pub writes_hidden: bool,
}

/// What the tests' own steps show of one variable.
#[derive(Default)]
pub struct Variable {
    pub is_hidden: bool,
    /// By value, the fewest steps from a reset in which it was reached.
    depths: Vec<usize>,
    rises: bool,
    falls: bool,
    /// The calls that were seen to give it each value.
    pub producers: FxHashMap<Id, Vec<Move>>,
}

impl Variable {
    fn see(&mut self, before: &Value, after: &Value) {
        self.rises |= rank(after) > rank(before);
        self.falls |= rank(after) < rank(before);
    }
}

/// Only a call with one outcome is of use, and a few tries show that there are more.
const BREADTH: usize = 64;
/// More calls that give a variable one value would seldom give a new path.
const MAX_PRODUCERS: usize = 4;
/// Of the calls of one operation.
const MAX_BORROWED: usize = 4;

pub struct Space<'a> {
    stepper: Stepper<'a>,
    table: Table,
    pub variables: Vec<Variable>,
    /// By the index of the operation.
    pub footprints: Vec<Footprint>,
    /// Each with the number of valid steps that make it.
    calls: IndexMap<Call, usize, FxBuildHasher>,
    /// By a move and then the values of its footprint: those that it writes, if it has one outcome.
    effects: FxHashMap<Vec<Id>, Option<Vec<Id>>>,
    key: Vec<Id>,
    histories: FxHashMap<(History, Move, usize, Vec<Id>), History>,
}

impl<'a> Space<'a> {
    pub fn new(instance: &'a Instance, interface: &Interface) -> Self {
        let model = &instance.model;
        let variable = |index| Variable {
            is_hidden: !interface.observable().contains(&index),
            ..Variable::default()
        };
        let mut space = Space {
            stepper: Stepper::new(instance, BREADTH),
            table: Table::whole(model),
            variables: (0..model.variables.len()).map(variable).collect(),
            footprints: Vec::new(),
            calls: IndexMap::default(),
            effects: FxHashMap::default(),
            key: Vec::new(),
            histories: FxHashMap::default(),
        };
        for operation in &model.operations {
            let (reads, writes) =
                (space.indices(operation.body.reads()), space.indices(operation.body.writes()));
            space.footprints.push(Footprint {
                all: reads.iter().merge(&writes).dedup().copied().collect(),
                reads_hidden: space.has_hidden(&reads),
                writes_hidden: space.has_hidden(&writes),
                writes,
            });
        }
        space
    }

    /// The indices of those of `symbols` that are variables, in order.
    pub fn indices(&self, symbols: std::collections::BTreeSet<SymbolId>) -> Vec<usize> {
        self.stepper
            .instance
            .model
            .variables
            .iter()
            .positions(|variable| symbols.contains(variable))
            .collect()
    }

    pub fn has_hidden(&self, variables: &[usize]) -> bool {
        variables.iter().any(|&index| self.variables[index].is_hidden)
    }

    pub fn number(&mut self, call: &Call) -> Move {
        let known = self.calls.get_index_of(call);
        known.unwrap_or_else(|| self.calls.insert_full(call.clone(), 0).0) as Move
    }

    pub fn moves(&self) -> impl Iterator<Item = Move> {
        0..self.calls.len() as Move
    }

    pub fn call(&self, call: Move) -> &Call {
        self.calls.get_index(call as usize).expect("a move is an index").0
    }

    pub fn uses(&self, call: Move) -> usize {
        self.calls[call as usize]
    }

    pub fn footprint(&self, call: Move) -> &Footprint {
        &self.footprints[self.call(call).0]
    }

    /// `depth` is taken if the value is new.
    fn id(&mut self, variable: usize, value: &Value, depth: usize) -> Id {
        let (id, depths) =
            (self.table.number(variable, value), &mut self.variables[variable].depths);
        depths.extend((id as usize == depths.len()).then_some(depth));
        id
    }

    pub fn value(&self, variable: usize, id: Id) -> &Value {
        self.table.numbered(variable, id)
    }

    pub fn depth(&self, variable: usize, id: Id) -> usize {
        self.variables[variable].depths[id as usize]
    }

    /// Whether the variable has ever been seen to move in that direction.
    pub fn may_go(&self, variable: usize, from: Id, to: Id) -> bool {
        let Variable { rises, falls, .. } = self.variables[variable];
        let [from, to] = [from, to].map(|id| rank(self.value(variable, id)));
        (rises || to <= from) && (falls || to >= from)
    }

    pub fn compact(&mut self, state: &State) -> Row {
        state.iter().enumerate().map(|(variable, value)| self.id(variable, value, 0)).collect()
    }

    pub fn expand(&self, state: &[Id]) -> State {
        self.table.state(state)
    }

    /// A value that has never come up matches none that has.
    pub fn project(&self, state: &State, variables: &[usize]) -> Vec<Id> {
        variables.iter().map(|&it| self.table.find(it, &state[it]).unwrap_or(Id::MAX)).collect()
    }

    /// Learns from a valid step that ends with the `depth`th call of a test.
    pub fn note(&mut self, call: Move, times: usize, before: &State, after: &State, depth: usize) {
        self.calls[call as usize] += times;
        let operation = self.call(call).0;
        for position in 0..self.footprints[operation].writes.len() {
            let index = self.footprints[operation].writes[position];
            if before[index] == after[index] {
                continue;
            }
            let id = self.id(index, &after[index], depth);
            let variable = &mut self.variables[index];
            variable.depths[id as usize] = variable.depths[id as usize].min(depth);
            variable.see(&before[index], &after[index]);
            let producers = variable.producers.entry(id).or_default();
            if producers.len() < MAX_PRODUCERS && !producers.contains(&call) {
                producers.push(call);
            }
        }
    }

    /// Learns calls from the bodies of other tests. A part of a suite seldom has those that undo its own.
    pub fn borrow_calls(&mut self, suite: &Suite) {
        let mut borrowed = vec![0; self.footprints.len()];
        for test in &suite.tests {
            let (operation, route) = (suite.classes[test.class].operation, &test.route);
            let before = route.preamble.last().map_or(&route.start, |step| &step.outcome.state);
            if borrowed[operation] < MAX_BORROWED
                && let Some(outcome) = route.outcome().filter(|it| it.state != *before)
                && let call = self.number(&(operation, route.arguments.clone()))
                && self.uses(call) == 0
            {
                self.note(call, 1, before, &outcome.state, route.preamble_calls() + 1);
                borrowed[operation] += 1;
            }
        }
    }

    /// The history once `call` has been made so many `times` from `state` on.
    pub fn after(&mut self, history: History, call: Move, times: usize, state: &State) -> History {
        let footprint = self.footprint(call);
        if !footprint.writes_hidden || history == History::OTHER {
            return history;
        }
        let (key, new) = (
            (history, call, times, self.project(state, &footprint.all)),
            History(self.histories.len() + 1),
        );
        *self.histories.entry(key).or_insert(new)
    }

    /// The state after `call`, if a test may make it, it has one outcome, and it changes something.
    pub fn apply(&mut self, state: &[Id], call: Move) -> Option<Row> {
        let operation = self.call(call).0;
        self.key.clear();
        self.key.push(call);
        self.key.extend(self.footprints[operation].all.iter().map(|&index| state[index]));
        if !self.effects.contains_key(&self.key) {
            let effect = self.evaluate(state, call);
            self.effects.insert(self.key.clone(), effect);
        }
        let (written, mut after) = (self.effects[&self.key].as_ref()?, Row::from(state));
        self.footprints[operation]
            .writes
            .iter()
            .zip(written)
            .for_each(|(&index, &id)| after[index] = id);
        Some(after)
    }

    fn evaluate(&mut self, state: &[Id], call: Move) -> Option<Vec<Id>> {
        let (before, (operation, arguments)) = (self.expand(state), self.call(call).clone());
        let outcomes = self.stepper.outcomes(&before, operation, &arguments);
        let after = outcomes.filter(Found::is_deterministic)?.values.swap_remove(0).state;
        let written = self.footprints[operation].writes.clone().into_iter();
        let id = |index: usize| {
            self.variables[index].see(&before[index], &after[index]);
            self.id(index, &after[index], self.depth(index, state[index]) + 1)
        };
        (after != before).then(|| written.map(id).collect())
    }

    /// The state after a part of a repeated step.
    pub fn after_calls(&mut self, state: &State, call: Move, times: usize) -> Option<State> {
        let (operation, arguments) = self.call(call).clone();
        let operation = &self.stepper.instance.model.operations[operation];
        Some(self.stepper.after_calls(state, operation, &arguments, times)?.state)
    }

    pub fn keeps_invariant(&mut self, state: &[Id]) -> bool {
        self.stepper.keeps_invariant(&self.table.state(state))
    }
}
