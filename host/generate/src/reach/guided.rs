//! Searches that steer by how far a state is from satisfying the goal.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hil_model::{Comparison, Evaluator, Expr, ExprKind, State, Type, Value};
use hil_solver::{Answer, Budget, Hints};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::graph::{Edge, Graph};
use super::member::Target;
use super::stepper::Stepper;

/// The known states nearest the goal, from which the search sets out.
const SEEDS: usize = 4;
/// The most arguments of one call that are tried in full.
const BREADTH: usize = 24;
/// The most numbers of the goal that are tried as arguments.
const MAX_LANDMARKS: usize = 12;
/// A condition that is false outweighs any number's distance from its target.
const MISS: u64 = 1 << 24;
/// The most states that one search holds.
const MAX_VISITED: usize = 60_000;

enum Arrival {
    Known(usize),
    Step(usize, Edge),
}

/// Knows how far any state is from one target.
pub struct Compass {
    /// The target's conditions on the state, the hardest first.
    bearings: Vec<Bearing>,
    /// The known nodes nearest the target.
    pub seeds: Vec<usize>,
    landmarks: Hints,
}

struct Bearing {
    condition: Expr,
    /// Grows as fewer known states satisfy the condition, since what is rare is hard to bring about.
    weight: u64,
    /// The operations that write what it mentions.
    writers: Vec<usize>,
}

impl Compass {
    pub fn new(stepper: &mut Stepper, graph: &mut Graph, target: &Target) -> Compass {
        let mut missed = vec![0; graph.len()];
        let mut bearings = Vec::new();
        for condition in &target.on_state {
            let satisfying = graph.satisfying(stepper, condition);
            let weight =
                1 + u64::from((missed.len() / (satisfying.count_ones(..) + 1)).max(1).ilog2());
            satisfying.zeroes().for_each(|node| missed[node] += weight);
            let mentioned = condition.free_symbols();
            let writers = graph
                .slice
                .operations
                .iter()
                .copied()
                .filter(|&it| !stepper.writes[it].is_disjoint(&mentioned));
            bearings.push(Bearing {
                condition: condition.clone(),
                weight,
                writers: writers.collect(),
            });
        }
        bearings.sort_by_key(|bearing| Reverse(bearing.weight));
        let seeds = graph
            .sound
            .ones()
            .k_smallest_by_key(SEEDS, |&node| (missed[node], graph.cost(node), node));
        Compass { bearings, seeds: seeds.collect(), landmarks: landmarks(stepper, graph, target) }
    }

    /// The conditions that hold in `state` and the hardest one that does not, if there is one.
    pub fn next_stage(&self, stepper: &mut Stepper, state: &State) -> Option<Vec<Expr>> {
        let conditions = self.bearings.iter().map(|bearing| bearing.condition.clone());
        let (mut met, missed): (Vec<Expr>, Vec<Expr>) =
            conditions.partition(|it| stepper.truth(state, it) != Some(false));
        met.push(missed.into_iter().next()?);
        Some(met)
    }

    fn remoteness(&self, stepper: &mut Stepper, state: &State) -> u64 {
        stepper.evaluator.load_state(state);
        let missed =
            |bearing: &Bearing| match distance(&mut stepper.evaluator, &bearing.condition, true) {
                0 => 0,
                gap => bearing.weight * MISS + gap.min(MISS / 64),
            };
        self.bearings.iter().map(missed).sum()
    }

    fn successors(
        &mut self,
        stepper: &mut Stepper,
        graph: &Graph,
        state: &State,
        operations: &[usize],
        budget: &mut Budget,
    ) -> Vec<Edge> {
        std::mem::swap(&mut stepper.evaluator.hints, &mut self.landmarks);
        let edges = graph.successors(stepper, state, operations, BREADTH).values;
        std::mem::swap(&mut stepper.evaluator.hints, &mut self.landmarks);
        stepper.charge(1 + edges.len() as u64, budget);
        edges
    }

    /// Takes certain steps for as long as one leads nearer the target.
    pub fn descend(
        &mut self,
        stepper: &mut Stepper,
        graph: &Graph,
        state: &State,
        budget: &mut Budget,
    ) -> Vec<Edge> {
        let mut edges: Vec<Edge> = Vec::new();
        'nearer: while !budget.is_spent() {
            let state = edges.last().map_or(state, |edge| &edge.state).clone();
            let remaining = self.remoteness(stepper, &state);
            let missed = self
                .bearings
                .iter()
                .filter(|it| stepper.evaluator.holds(&it.condition) != Ok(true));
            for operation in missed.flat_map(|it| it.writers.iter().copied()).unique().collect_vec()
            {
                let certain = self
                    .successors(stepper, graph, &state, &[operation], budget)
                    .into_iter()
                    .filter(|edge| edge.is_certain);
                let nearest = certain
                    .map(|edge| (self.remoteness(stepper, &edge.state), edge))
                    .min_by_key(|(left, _)| *left);
                if let Some((_, edge)) = nearest.filter(|(left, _)| *left < remaining)
                    && stepper.keeps(&edge.state, graph.slice.invariant.iter().copied())
                {
                    edges.push(edge);
                    continue 'nearer;
                }
            }
            break;
        }
        edges
    }

    /// Best first: a known node, and the edges from it to a state that has a member of the target.
    pub fn search(
        &mut self,
        stepper: &mut Stepper,
        graph: &Graph,
        target: &mut Target,
        budget: &mut Budget,
    ) -> Option<(usize, Vec<Edge>)> {
        let mut visited: IndexMap<State, Arrival, FxBuildHasher> = IndexMap::default();
        let mut queue = BinaryHeap::new();
        for &node in &self.seeds {
            queue.push(Reverse((self.remoteness(stepper, graph.state(node)), 0, visited.len())));
            visited.insert(graph.state(node).clone(), Arrival::Known(node));
        }
        while !budget.is_spent() && visited.len() < MAX_VISITED {
            let Reverse((remaining, cost, index)) = queue.pop()?;
            let state = visited.get_index(index)?.0.clone();
            if !stepper.keeps(&state, graph.slice.invariant.iter().copied()) {
                continue;
            }
            if remaining == 0 && matches!(target.member(stepper, &state, budget), Answer::Found(_))
            {
                return Some(way_to(&visited, index));
            }
            for edge in self.successors(stepper, graph, &state, &graph.slice.operations, budget) {
                if let indexmap::map::Entry::Vacant(new) = visited.entry(edge.state.clone()) {
                    queue.push(Reverse((
                        self.remoteness(stepper, &edge.state),
                        cost + edge.cost(),
                        new.index(),
                    )));
                    new.insert(Arrival::Step(index, edge));
                }
            }
        }
        None
    }
}

fn way_to(
    visited: &IndexMap<State, Arrival, FxBuildHasher>,
    mut index: usize,
) -> (usize, Vec<Edge>) {
    let mut edges = Vec::new();
    loop {
        match &visited[index] {
            Arrival::Known(node) => return (*node, edges.into_iter().rev().collect()),
            Arrival::Step(from, edge) => {
                edges.push(edge.clone());
                index = *from;
            }
        }
    }
}

/// The numbers that the goal mentions and their neighbours, as candidates for integer parameters.
fn landmarks(stepper: &Stepper, graph: &Graph, target: &Target) -> Hints {
    let model = &stepper.instance.model;
    let mut numbers = Vec::new();
    for condition in &target.goal.conditions {
        condition.walk(&mut |part| {
            if let ExprKind::Literal(Value::Int(number)) = part.kind() {
                numbers.extend(
                    number
                        .to_i64()
                        .into_iter()
                        .flat_map(|it| [0, 1, -1].map(|step| i128::from(it) + step)),
                );
            }
        });
    }
    let numbers = numbers.into_iter().unique().take(MAX_LANDMARKS).map(Value::int).collect_vec();
    let parameters = graph
        .slice
        .operations
        .iter()
        .flat_map(|&operation| &model.operations[operation].parameters);
    parameters.filter(|&&it| model[it].ty == Type::Int).map(|&it| (it, numbers.clone())).collect()
}

/// 0 if `predicate` has the `wanted` truth value in the loaded state, and more the further it is from that.
fn distance(evaluator: &mut Evaluator, predicate: &Expr, wanted: bool) -> u64 {
    let combine = |distances: &mut dyn Iterator<Item = u64>, needs_all: bool| match needs_all {
        true => distances.fold(0, u64::saturating_add),
        false => distances.min().unwrap_or(1),
    };
    match predicate.kind() {
        ExprKind::Not(inner) => distance(evaluator, inner, !wanted),
        ExprKind::And(parts) => {
            combine(&mut parts.iter().map(|part| distance(evaluator, part, wanted)), wanted)
        }
        ExprKind::Or(parts) => {
            combine(&mut parts.iter().map(|part| distance(evaluator, part, wanted)), !wanted)
        }
        _ if evaluator.holds(predicate) == Ok(wanted) => 0,
        ExprKind::Compare(comparison, left, right) if comparison.mirrored().is_some() => {
            let is_equality = (*comparison == Comparison::Equal) == wanted;
            1 + match (evaluator.evaluate(left), evaluator.evaluate(right)) {
                (Ok(Value::Int(left)), Ok(Value::Int(right))) => {
                    (&left - &right).to_i64().map_or(MISS, i64::unsigned_abs)
                }
                (Ok(Value::Set(left)), Ok(Value::Set(right))) if is_equality => {
                    (left.len() + right.len()
                        - 2 * left.iter().filter(|it| right.contains(it)).count())
                        as u64
                }
                _ => 0,
            }
        }
        _ => 1,
    }
}
