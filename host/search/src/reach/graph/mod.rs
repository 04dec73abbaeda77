//! The known states of a slice, each with the cheapest known path to it. Every search adds to it.

mod distance;
mod explore;
mod leaps;
mod memo;
mod predicates;
mod steps;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use fixedbitset::FixedBitSet;
use hil_model::{Expr, Found, Outcome, State, TraceStep};
use hil_solver::Slice;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::distance::Arguments;
use self::explore::FrontierEntry;
use self::leaps::Leaps;
pub use self::leaps::for_each_argument;
use self::predicates::CachedPredicate;
pub use self::predicates::PredicateId;
use self::steps::Caller;
pub use self::steps::Step;
use super::context::{Context, Move};
use crate::store::{Row, Table, Tree};
use crate::tuning::{BROKEN_COST, CHOICE_COST, FIRST_LOOK_BREADTH, MAX_PATH_CALLS, SURVEY_BREADTH};

/// What makes one path better than another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// As a preamble: within the invariant, then without choices, then short.
    Preamble,
    Length,
}

#[derive(Clone)]
pub struct Edge {
    call: Rc<Move>,
    pub to: u32,
    is_certain: bool,
}

pub struct Graph {
    pub slice: Slice,
    pub table: Table,
    measure: Measure,
    /// The most calls of one operation that a first look at a state takes in.
    breadth: usize,
    /// In the order of the slice's operations.
    callers: Vec<Caller>,
    predicates: IndexMap<Expr, CachedPredicate, FxBuildHasher>,
    /// For each column, the clauses of the invariant that mention it.
    clauses: Vec<Vec<PredicateId>>,
    pub nodes: Tree<Row, Rc<Move>>,
    /// By node, once it is expanded.
    edges: Vec<Option<Rc<[Edge]>>>,
    /// The rows again, column by column, as far as predicates have needed them.
    by_column: Vec<Vec<u32>>,
    costs: Vec<u64>,
    edge_count: usize,
    /// For each node at which paths begin, a whole state that it stands for.
    starts: FxHashMap<usize, State>,
    /// For a node, the last step into it that was replayed on whole states, and the state before that.
    replayed: FxHashMap<usize, (State, Rc<Move>, Outcome)>,
    /// The nodes that keep the invariant. They are called sound.
    pub sound: FixedBitSet,
    /// Those of which all edges are known, and of those the ones that have none, not even a loop.
    listed: FixedBitSet,
    pub dead: FixedBitSet,
    frontier: BinaryHeap<Reverse<FrontierEntry>>,
    /// Whether all starts are known, and all steps could be, so that exploration could finish.
    pub is_listable: bool,
    pub leaps: Leaps,
}

impl Graph {
    pub fn new(
        context: &mut Context,
        slice: &Slice,
        starts: &Found<State>,
        measure: Measure,
    ) -> Graph {
        let model = &context.instance.model;
        let table = Table::new(model, &slice.variables, starts.values[0].clone());
        context.stepper.evaluator.load_state(&starts.values[0]);
        let mut graph = Graph {
            slice: slice.clone(),
            measure,
            breadth: if measure == Measure::Length { SURVEY_BREADTH } else { FIRST_LOOK_BREADTH },
            callers: slice.operations.iter().map(|&it| Caller::new(context, &table, it)).collect(),
            table,
            predicates: IndexMap::default(),
            clauses: vec![Vec::new(); slice.variables.len()],
            nodes: Tree::default(),
            edges: Vec::new(),
            by_column: vec![Vec::new(); slice.variables.len()],
            costs: Vec::new(),
            edge_count: 0,
            starts: FxHashMap::default(),
            replayed: FxHashMap::default(),
            sound: FixedBitSet::new(),
            listed: FixedBitSet::new(),
            dead: FixedBitSet::new(),
            frontier: BinaryHeap::new(),
            is_listable: starts.complete,
            leaps: Leaps::default(),
        };
        for &clause in &slice.invariant {
            let predicate = graph.cache_predicate(context, &model.invariant[clause], None);
            graph
                .columns(predicate)
                .to_vec()
                .into_iter()
                .for_each(|it| graph.clauses[it].push(predicate));
        }
        for start in &starts.values {
            graph.add_start(context, start);
        }
        graph
    }

    pub fn len(&self) -> usize {
        self.nodes.size()
    }

    pub fn row(&self, node: usize) -> &Row {
        self.nodes.state(node)
    }

    pub fn state(&self, node: usize) -> State {
        self.table.state(self.row(node))
    }

    pub fn cost(&self, node: usize) -> u64 {
        self.costs[node]
    }

    pub fn add_start(&mut self, context: &mut Context, state: &State) -> usize {
        let row = self.table.row(state);
        let node = self.node(context, row, None);
        self.starts.entry(node).or_insert_with(|| state.clone());
        self.offer(node, 0, None);
        node
    }

    pub fn add_step(&mut self, context: &mut Context, from: usize, step: Step) -> usize {
        self.add_edge(context, from, step).to as usize
    }

    fn add_edge(&mut self, context: &mut Context, from: usize, step: Step) -> Edge {
        let Step { call, row, is_certain } = step;
        let edge = Edge { call, to: self.node(context, row, Some(from)) as u32, is_certain };
        self.relax(from, &edge);
        edge
    }

    /// Finds or makes the node. Of the invariant, only what differs from a sound neighbour is checked.
    fn node(&mut self, context: &mut Context, row: Row, neighbour: Option<usize>) -> usize {
        if let Some(known) = self.nodes.find(&row) {
            return known;
        }
        let before = neighbour.filter(|&it| self.sound[it]).map(|it| self.row(it));
        let changed =
            (0..row.len()).filter(|&it| before.is_none_or(|before| before[it] != row[it]));
        let mut clauses: Vec<PredicateId> =
            changed.flat_map(|it| &self.clauses[it]).copied().collect();
        clauses.sort_unstable();
        clauses.dedup();
        let is_sound = clauses.into_iter().all(|clause| self.gap(context, clause, &row) == 0);
        let (node, _) = self.nodes.add(row, None);
        self.edges.push(None);
        self.costs.push(u64::MAX);
        for nodes in [&mut self.sound, &mut self.listed, &mut self.dead] {
            nodes.grow(node + 1);
        }
        self.sound.set(node, is_sound);
        node
    }

    fn relax(&mut self, from: usize, edge: &Edge) {
        let is_plain = edge.is_certain || self.measure == Measure::Length;
        let cost = self.costs[from].saturating_add(if is_plain {
            edge.call.times as u64
        } else {
            CHOICE_COST
        });
        self.offer(edge.to as usize, cost, Some((from, &edge.call)));
    }

    /// Takes this path to `node` if it is the cheapest so far.
    fn offer(&mut self, node: usize, cost: u64, parent: Option<(usize, &Rc<Move>)>) {
        let is_plain = self.sound[node] || self.measure == Measure::Length;
        let cost = cost.saturating_add(if is_plain { 0 } else { BROKEN_COST }).min(u64::MAX - 1);
        if cost < self.costs[node] {
            self.costs[node] = cost;
            self.nodes.set_parent(node, parent.map(|(from, call)| (from, call.clone())));
            self.frontier.push(Reverse(FrontierEntry::first(node, cost)));
        }
    }

    /// Each call on the path to `node`, with the node in which it is made.
    pub fn path_to(&self, node: usize) -> Vec<(usize, Rc<Move>)> {
        let mut path: Vec<_> = self.nodes.path_back(node).cloned().collect();
        path.reverse();
        path
    }

    /// The calls from `from` to `to`, if the path to the one leads through the other.
    pub fn calls_between(&self, from: usize, to: usize) -> Option<Vec<Rc<Move>>> {
        let mut calls = Vec::new();
        for (node, call) in
            self.nodes.path_back(to).take_while(|it| self.cost(it.0) >= self.cost(from))
        {
            calls.push(call.clone());
            if *node == from {
                return Some(calls.into_iter().rev().collect());
            }
        }
        None
    }

    /// Makes `calls` from `node` on, as long as each is certain and keeps the invariant.
    pub fn repeat(
        &mut self,
        context: &mut Context,
        node: usize,
        calls: &[Rc<Move>],
    ) -> Option<usize> {
        calls.iter().try_fold(node, |node, call| {
            if call.times > 1 && self.cost(node).saturating_add(call.times as u64) > MAX_PATH_CALLS
            {
                return None;
            }
            let step = self.steps(context, &self.row(node).clone(), call).pop()?;
            let next = step.is_certain.then(|| self.add_step(context, node, step))?;
            self.sound[next].then_some(next)
        })
    }

    /// Replays the path to `node` on whole states. Nothing enters a suite without passing through here.
    pub fn trace(&mut self, context: &mut Context, node: usize) -> Option<(State, Vec<TraceStep>)> {
        let path = self.path_to(node);
        let start = self.starts[&path.first().map_or(node, |first| first.0)].clone();
        let (mut state, mut trace) = (start.clone(), Vec::with_capacity(path.len()));
        let targets = path.iter().skip(1).map(|(from, _)| *from).chain([node]);
        for ((_, call), to) in path.iter().zip(targets) {
            let known = self.replayed.get(&to);
            let outcome = match known.filter(|it| Rc::ptr_eq(&it.1, call) && it.0 == state) {
                Some((.., outcome)) => outcome.clone(),
                None => {
                    let is_planned = |it: &Outcome| self.table.stands_for(self.row(to), &it.state);
                    let outcome = context.outcome(&state, call, is_planned)?;
                    self.replayed.insert(to, (state, call.clone(), outcome.clone()));
                    outcome
                }
            };
            state = outcome.state.clone();
            let Move { operation, arguments, times, .. } = Move::clone(call);
            trace.push(TraceStep { operation, arguments, outcome, times });
        }
        Some((start, trace))
    }
}
