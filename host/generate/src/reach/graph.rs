//! The known states of a slice, each with the cheapest known way to it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use hil_model::{Expr, Found, State};
use hil_solver::{Budget, Slice};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::stepper::{BREADTH, Move, Stepper};

/// A step costs 1. One whose outcome the controller may choose is worth a long detour to avoid,
/// and a state that breaks the invariant any detour at all.
const CHOICE_COST: u64 = 1 << 12;
const BROKEN_COST: u64 = 1 << 44;
/// Exploration stops at this many values in all states together: about 64 MB.
const MAX_VALUES: usize = 1 << 22;
/// The rest of a node takes as much room as this many values.
const NODE_OVERHEAD: usize = 10;

struct Node {
    cost: u64,
    parent: Option<(usize, Move)>,
    is_expanded: bool,
}

/// A step from a state. The state after it is projected onto the slice.
#[derive(Clone)]
pub struct Edge {
    pub call: Move,
    pub state: State,
    pub is_certain: bool,
}

impl Edge {
    pub fn cost(&self) -> u64 {
        if self.is_certain { 1 } else { CHOICE_COST }
    }
}

pub struct Graph {
    pub slice: Slice,
    /// Variables outside the slice keep their values from here, so that they never tell states apart.
    blank: State,
    nodes: IndexMap<State, Node, FxBuildHasher>,
    /// For each node at which ways begin, a whole state that it stands for.
    starts: FxHashMap<usize, State>,
    /// The nodes that keep the invariant.
    pub sound: FixedBitSet,
    frontier: BinaryHeap<Reverse<(u64, usize)>>,
    /// Whether no start and no step of an expanded node has been missed.
    is_exact: bool,
    /// For each predicate, the nodes in which it may hold, as far as they have been looked at.
    truths: FxHashMap<Expr, FixedBitSet>,
}

impl Graph {
    pub fn new(stepper: &mut Stepper, slice: &Slice, starts: &Found<State>) -> Graph {
        let mut graph = Graph {
            slice: slice.clone(),
            blank: starts.values[0].clone(),
            nodes: IndexMap::default(),
            starts: FxHashMap::default(),
            sound: FixedBitSet::new(),
            frontier: BinaryHeap::new(),
            is_exact: starts.complete,
            truths: FxHashMap::default(),
        };
        for start in &starts.values {
            graph.add_start(stepper, start);
        }
        graph
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn state(&self, node: usize) -> &State {
        self.nodes.get_index(node).expect("nodes are never removed").0
    }

    pub fn cost(&self, node: usize) -> u64 {
        self.nodes[node].cost
    }

    pub fn project(&self, state: &State) -> State {
        if self.slice.variables.len() == state.len() {
            return state.clone();
        }
        let mut projected = self.blank.to_vec();
        self.slice.variables.iter().for_each(|&index| projected[index].clone_from(&state[index]));
        projected.into()
    }

    pub fn add_start(&mut self, stepper: &mut Stepper, state: &State) -> usize {
        let node = self.add(stepper, self.project(state), 0, None);
        self.starts.entry(node).or_insert_with(|| state.clone());
        node
    }

    /// The whole state behind a node that [`way_to`](Self::way_to) gives as a start.
    pub fn start(&self, node: usize) -> &State {
        &self.starts[&node]
    }

    pub fn add_edge(&mut self, stepper: &mut Stepper, from: usize, edge: Edge) -> usize {
        let cost = self.cost(from).saturating_add(edge.cost());
        self.add(stepper, edge.state, cost, Some((from, edge.call)))
    }

    fn add(
        &mut self,
        stepper: &mut Stepper,
        state: State,
        cost: u64,
        parent: Option<(usize, Move)>,
    ) -> usize {
        let entry = self.nodes.entry(state);
        let index = entry.index();
        if let indexmap::map::Entry::Vacant(new) = &entry {
            self.sound.grow(index + 1);
            self.sound.set(index, stepper.keeps(new.key(), self.slice.invariant.iter().copied()));
        }
        let cost =
            cost.saturating_add(if self.sound[index] { 0 } else { BROKEN_COST }).min(u64::MAX - 1);
        let node = entry.or_insert(Node { cost: u64::MAX, parent: None, is_expanded: false });
        if cost < node.cost {
            // What follows a node that turns out to be reached soundly is reached soundly too.
            node.is_expanded &= node.cost < BROKEN_COST || cost >= BROKEN_COST;
            (node.cost, node.parent) = (cost, parent);
            self.frontier.extend((!node.is_expanded).then_some(Reverse((cost, index))));
        }
        index
    }

    /// The edges of one call in the loaded state, and whether they are all that it has.
    pub fn edges(&self, stepper: &mut Stepper, call: Move, into: &mut Vec<Edge>) -> bool {
        let outcomes = stepper.outcomes(&call);
        let mut states =
            outcomes.values.iter().map(|outcome| self.project(&outcome.state)).collect_vec();
        states.sort();
        states.dedup();
        let is_certain = outcomes.complete && states.len() == 1;
        into.extend(states.into_iter().map(|state| Edge { call: call.clone(), state, is_certain }));
        outcomes.complete
    }

    /// The edges of `operations` from `state`, when at most `breadth` arguments are tried in full.
    pub fn successors(
        &self,
        stepper: &mut Stepper,
        state: &State,
        operations: &[usize],
        breadth: usize,
    ) -> Found<Edge> {
        let mut found = Found { values: Vec::new(), complete: true };
        stepper.evaluator.load_state(state);
        for &operation in operations {
            let usual = std::mem::replace(&mut stepper.evaluator.breadth, breadth);
            let inputs =
                stepper.evaluator.solutions(&stepper.instance.model.operations[operation].inputs);
            stepper.evaluator.breadth = usual;
            // An ill-defined guard ends the enumeration, and so may hide good arguments.
            found.complete &= inputs.as_ref().map_or_else(
                |error| {
                    !error.is_limit()
                        && stepper.instance.model.operations[operation].parameters.is_empty()
                },
                |inputs| inputs.complete,
            );
            for arguments in inputs.into_iter().flat_map(|inputs| inputs.values) {
                found.complete &= self.edges(
                    stepper,
                    Move { operation, arguments, hints: None },
                    &mut found.values,
                );
            }
        }
        found
    }

    /// Expands the cheapest nodes first.
    pub fn explore(&mut self, stepper: &mut Stepper, budget: &mut Budget) {
        while self.len() * (self.blank.len() + NODE_OVERHEAD) < MAX_VALUES
            && !budget.is_spent()
            && let Some(Reverse((_, node))) = self.frontier.pop()
        {
            if std::mem::replace(&mut self.nodes[node].is_expanded, true) {
                continue;
            }
            let edges = self.successors(stepper, self.state(node), &self.slice.operations, BREADTH);
            self.is_exact &= edges.complete;
            let count = edges.values.len() as u64;
            for edge in edges.values {
                self.add_edge(stepper, node, edge);
            }
            stepper.charge(1 + count, budget);
        }
    }

    /// Whether the graph holds every reachable state.
    pub fn is_exhausted(&self) -> bool {
        self.is_exact && self.frontier.is_empty()
    }

    /// Whether it holds every state that is reached while the invariant holds.
    pub fn is_exhausted_while_sound(&self) -> bool {
        self.is_exact && self.frontier.peek().is_none_or(|Reverse((cost, _))| *cost >= BROKEN_COST)
    }

    /// The nodes in which a predicate over the state may hold.
    pub fn satisfying(&mut self, stepper: &mut Stepper, predicate: &Expr) -> &FixedBitSet {
        let truths = self.truths.entry(predicate.clone()).or_default();
        let known = truths.len();
        truths.grow(self.nodes.len());
        if known < truths.len() {
            let (variables, mentioned) =
                (&stepper.instance.model.variables, predicate.free_symbols());
            let needed = variables.iter().positions(|it| mentioned.contains(it)).collect_vec();
            for (index, (state, _)) in (known..).zip(&self.nodes.as_slice()[known..]) {
                needed
                    .iter()
                    .for_each(|&at| stepper.evaluator.load(&variables[at..=at], &state[at..=at]));
                truths.set(
                    index,
                    stepper.evaluator.holds(predicate).unwrap_or_else(|error| error.is_limit()),
                );
            }
        }
        truths
    }

    /// The start from which `node` is reached, and each call with the state after it.
    pub fn way_to(&self, mut node: usize) -> (usize, Vec<(Move, State)>) {
        let mut way = Vec::new();
        while let Some((parent, call)) = &self.nodes[node].parent {
            way.push((call.clone(), self.state(node).clone()));
            node = *parent;
        }
        way.reverse();
        (node, way)
    }
}
