//! Drives each counter as far as it goes, so that every goal finds deep states already known.
//!
//! A counter is a number that some operation computes from itself, the size of such a set, or the
//! sum of the numbers in it. From the state with its latest new value, the search first repeats the
//! calls that led there, and otherwise looks round by [`Novelty`] for the next new value. Where one
//! call counts evenly, it leaps.

use std::collections::VecDeque;
use std::rc::Rc;

use fixedbitset::FixedBitSet;
use hil_model::{Type, Value};
use hil_solver::Budget;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::novelty::Novelty;
use crate::reach::context::{Context, Move};
use crate::reach::graph::Graph;
use crate::tuning::COUNTER_TURN_WORK;

pub struct CounterSearch {
    counters: VecDeque<Counter>,
}

struct Counter {
    column: usize,
    reading: fn(&Value) -> i64,
    /// The values of the column that have been read, what they gave, and how many nodes that covers.
    values: FixedBitSet,
    readings: FxHashSet<i64>,
    looked_at: usize,
    /// The node with the latest new reading, and the calls that led to it from the one before.
    latest: usize,
    cycle: Option<Vec<Rc<Move>>>,
    /// The search round that node.
    novelty: Novelty,
    nearby: VecDeque<usize>,
    /// Earlier nodes with a new reading, in case something else is possible just there.
    passed: Vec<usize>,
}

impl CounterSearch {
    pub fn new(context: &Context, graph: &Graph) -> CounterSearch {
        let model = &context.instance.model;
        let mut counters = VecDeque::new();
        for (column, variable) in graph.slice.variables.iter().enumerate() {
            let mut accesses =
                graph.slice.operations.iter().map(|&it| &context.uses.operations[it]);
            if !accesses.any(|it| it.reads.contains(variable) && it.writes.contains(variable)) {
                continue;
            }
            let readings: &[fn(&Value) -> i64] = match model[model.variables[*variable]].ty {
                Type::Set(_) => &[size, sum],
                Type::Int | Type::Pair(..) | Type::Record(_) => &[sum],
                _ => &[],
            };
            counters.extend(readings.iter().map(|&reading| Counter::new(column, reading)));
        }
        CounterSearch { counters }
    }

    pub fn advance(&mut self, context: &mut Context, graph: &mut Graph, budget: &mut Budget) {
        let mut idle = 0;
        while idle < self.counters.len() && !budget.is_spent() && !graph.is_full() {
            let counter = &mut self.counters[0];
            let steps = budget.lend(COUNTER_TURN_WORK, |budget| {
                std::iter::from_fn(|| counter.step(context, graph, budget)).count()
            });
            idle = if steps == 0 { idle + 1 } else { 0 };
            self.counters.rotate_left(1);
        }
    }
}

impl Counter {
    fn new(column: usize, reading: fn(&Value) -> i64) -> Counter {
        Counter {
            column,
            reading,
            values: FixedBitSet::new(),
            readings: FxHashSet::default(),
            looked_at: 0,
            latest: 0,
            cycle: None,
            novelty: Novelty::default(),
            nearby: VecDeque::new(),
            passed: Vec::new(),
        }
    }

    /// `None` if there is nothing to do, or no budget to do it with.
    fn step(
        &mut self,
        context: &mut Context,
        graph: &mut Graph,
        budget: &mut Budget,
    ) -> Option<()> {
        if budget.is_spent() {
            return None;
        }
        self.catch_up(graph);
        if let Some(cycle) = self.cycle.take() {
            // Nothing new lies a second leap along the same line.
            let times = cycle.iter().map(|call| call.times).sum();
            let is_one_line = times > cycle.len()
                && cycle.iter().all(|call| call.is_same_call(&cycle[0]))
                && graph.counts_on(context, self.latest, &cycle[0], times);
            let cycle = if is_one_line { vec![cycle[0].repeated(1)] } else { cycle };
            graph.repeat(context, self.latest, &cycle);
            for leap in graph.leaps(context, self.latest) {
                graph.add_step(context, self.latest, leap);
            }
            context.charge(2 * cycle.len() as u64, budget);
        } else if let Some(node) = self.nearby.pop_front() {
            if node == self.latest {
                self.novelty = Novelty::default();
                self.novelty.note(graph, node, None);
            }
            let next =
                graph.expand(context, node, budget).iter().map(|it| it.to as usize).collect_vec();
            let is_new = |&it: &usize| graph.sound[it] && self.novelty.note(graph, it, Some(node));
            self.nearby.extend(next.into_iter().filter(is_new));
        } else {
            graph.expand(context, self.passed.pop()?, budget);
        }
        Some(())
    }

    /// Moves to the latest new reading that any search has come upon.
    fn catch_up(&mut self, graph: &Graph) {
        let before = self.passed.len();
        for node in std::mem::replace(&mut self.looked_at, graph.len())..graph.len() {
            let (row, column) = (graph.row(node), self.column);
            if graph.sound[node] && !self.values.contains(row[column] as usize) {
                self.values.grow_and_insert(row[column] as usize);
                let is_new = self.readings.insert((self.reading)(graph.table.value(row, column)));
                self.passed.extend(is_new.then_some(node));
            }
        }
        if let Some(&latest) = self.passed[before..].last() {
            self.cycle = graph.calls_between(self.latest, latest);
            (self.latest, self.nearby) = (latest, VecDeque::from([latest]));
        }
    }
}

fn size(value: &Value) -> i64 {
    match value {
        Value::Set(set) => set.iter().map(|element| 1 + size(element)).sum(),
        Value::Pair(pair) => size(&pair.0) + size(&pair.1),
        Value::Record(fields) => fields.iter().map(|(_, field)| size(field)).sum(),
        _ => 0,
    }
}

/// Only tells values apart, so it may wrap.
fn sum(value: &Value) -> i64 {
    match value {
        Value::Int(number) => number.to_i64().unwrap_or(0),
        Value::Set(set) => set.iter().map(sum).fold(0, i64::wrapping_add),
        Value::Pair(pair) => sum(&pair.0).wrapping_add(sum(&pair.1)),
        Value::Record(fields) => fields.iter().map(|it| sum(&it.1)).fold(0, i64::wrapping_add),
        _ => 0,
    }
}
