//! A model as a Mealy machine: its reachable states, and what each of some calls does in each.

use std::collections::VecDeque;

use hil_model::{Outcome, State, TraceStep, Value};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::sequence::calls::{Calls, Input, Response};

/// Indices in [`Mealy::inputs`].
pub type Word = Vec<usize>;

pub enum Edge {
    /// With the index of the next state.
    Step(Outcome, usize),
    Refused,
    /// No test may make this call here.
    Open,
}

/// Why a model is no such machine.
pub enum Obstacle {
    Size,
    /// In this operation.
    Choice(usize),
}

#[derive(Default)]
pub struct Mealy {
    /// The first is the initial one.
    pub states: IndexSet<State, FxBuildHasher>,
    /// Every call of an operation that has few. Of any other, one for each path in each state, and
    /// those on the thresholds in the initial state.
    pub inputs: IndexSet<Input, FxBuildHasher>,
    /// By state, then by input.
    pub edges: Vec<Vec<Edge>>,
    /// By state, a number for what can be observed of it.
    pub looks: Vec<usize>,
    /// An edge is open though the model says what its call does.
    pub lacks_calls: bool,
}

/// What one input does to two states.
pub enum Comparison {
    Separates,
    Leads(usize, usize),
    /// No word that goes on with it tells them apart.
    Ends,
}

impl Mealy {
    pub fn of(
        calls: &mut Calls,
        start: &State,
        hidden: &[usize],
        (max_states, max_edges): (usize, usize),
    ) -> Result<Mealy, Obstacle> {
        let states = IndexSet::from_iter([start.clone()]);
        let mut machine = Mealy { states, ..Mealy::default() };
        // A state may bring new inputs, and those new states.
        let is_short = |it: &Mealy| it.edges.iter().position(|row| row.len() < it.inputs.len());
        loop {
            let is_new = machine.edges.len() < machine.states.len();
            let next = is_new.then_some(machine.edges.len()).or_else(|| is_short(&machine));
            let Some(state) = next else { break };
            if is_new {
                machine.edges.push(Vec::new());
                machine.add_inputs(calls, state);
            }
            if machine.states.len() > max_states
                || machine.states.len() * machine.inputs.len() > max_edges
            {
                return Err(Obstacle::Size);
            }
            machine.add_edges(calls, state)?;
        }
        let look = |state: &State| {
            let shown = (0..state.len()).filter(|index| !hidden.contains(index));
            shown.map(|index| state[index].clone()).collect::<Vec<Value>>()
        };
        machine.looks = numbered(machine.states.iter().map(look));
        Ok(machine)
    }

    fn add_inputs(&mut self, calls: &mut Calls, index: usize) {
        let state = self.states[index].clone();
        for (operation, parameters) in calls.parameters.clone().iter().enumerate() {
            if parameters.is_all_narrow {
                let new = parameters.combinations.iter().filter(|_| index == 0);
                self.inputs.extend(new.map(|arguments| (operation, arguments.clone())));
                continue;
            }
            let mut paths = Vec::new();
            for (_, arguments) in self.inputs.iter().filter(|it| it.0 == operation) {
                if let Response::Step(_) = calls.respond(&state, operation, arguments) {
                    paths.push(calls.path(&state, operation, arguments));
                }
            }
            for step in &calls.responses(&state, operation).steps {
                let path = calls.path(&state, operation, &step.arguments);
                if index == 0 || !paths.contains(&path) {
                    paths.push(path);
                    self.inputs.insert((operation, step.arguments.clone()));
                }
            }
        }
    }

    fn add_edges(&mut self, calls: &mut Calls, index: usize) -> Result<(), Obstacle> {
        let (state, model) = (self.states[index].clone(), &calls.stepper.instance.model);
        for (operation, arguments) in self.inputs.iter().skip(self.edges[index].len()) {
            if model.operations[*operation].body.may_choose()
                && (calls.stepper.outcomes(&state, *operation, arguments))
                    .is_some_and(|all| !all.complete || all.values.len() > 1)
            {
                return Err(Obstacle::Choice(*operation));
            }
            self.edges[index].push(match calls.respond(&state, *operation, arguments) {
                Response::Step(TraceStep { outcome, .. }) => {
                    let (next, _) = self.states.insert_full(outcome.state.clone());
                    Edge::Step(outcome, next)
                }
                Response::Refused => Edge::Refused,
                Response::Unspecified => Edge::Open,
                Response::Unusable => {
                    self.lacks_calls = true;
                    Edge::Open
                }
            });
        }
        Ok(())
    }

    pub fn next(&self, state: usize, input: usize) -> Option<usize> {
        if let Edge::Step(_, next) = self.edges[state][input] { Some(next) } else { None }
    }

    /// For each state, a shortest word that leads to it.
    pub fn state_cover(&self) -> Vec<Word> {
        let mut words = vec![None; self.states.len()];
        let mut open = VecDeque::from([(0, Word::new())]);
        while let Some((state, word)) = open.pop_front() {
            if words[state].is_none() {
                let longer =
                    |input| Some((self.next(state, input)?, [&word[..], &[input]].concat()));
                open.extend((0..self.inputs.len()).filter_map(longer).unique_by(|it| it.0));
                words[state] = Some(word);
            }
        }
        words.into_iter().flatten().collect()
    }

    /// For each state, the first that behaves in every way as it does (Moore's algorithm).
    pub fn representatives(&self) -> Vec<usize> {
        let mut blocks = self.looks.clone();
        loop {
            let behaviour = |state: usize| {
                let edges = self.edges[state].iter().map(|edge| match edge {
                    Edge::Step(outcome, next) => Ok((&outcome.results, blocks[*next])),
                    other => Err(matches!(other, Edge::Refused)),
                });
                (blocks[state], edges.collect_vec())
            };
            let finer = numbered((0..self.states.len()).map(behaviour));
            if finer == blocks {
                return blocks;
            }
            blocks = finer;
        }
    }

    pub fn compare(&self, (one, other): (usize, usize), input: usize) -> Comparison {
        match (&self.edges[one][input], &self.edges[other][input]) {
            (Edge::Step(ours, one), Edge::Step(theirs, other)) => {
                // A result that the model leaves unassigned may be anything.
                let differ =
                    |(a, b): (&Option<Value>, &Option<Value>)| a.is_some() && b.is_some() && a != b;
                match self.looks[*one] != self.looks[*other]
                    || ours.results.iter().zip(&theirs.results).any(differ)
                {
                    true => Comparison::Separates,
                    false => Comparison::Leads(*one, *other),
                }
            }
            (Edge::Step(..), Edge::Refused) | (Edge::Refused, Edge::Step(..)) => {
                Comparison::Separates
            }
            _ => Comparison::Ends,
        }
    }
}

/// For each item, the position of the first that equals it.
fn numbered<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> Vec<usize> {
    let mut first = FxHashMap::default();
    items.enumerate().map(|(index, item)| *first.entry(item).or_insert(index)).collect()
}
