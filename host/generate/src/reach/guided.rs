//! Best-first search that steers by how far a state is from satisfying the goal.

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

/// A known node, and the edges from it to a state that has a member of the target.
pub fn search(
    stepper: &mut Stepper,
    graph: &mut Graph,
    target: &mut Target,
    budget: &mut Budget,
) -> Option<(usize, Vec<Edge>)> {
    let (weights, seeds) = seeds(stepper, graph, &target.on_state);
    let conditions = target.on_state.iter().cloned().zip(weights).collect_vec();
    let remoteness = |stepper: &mut Stepper, state: &State| {
        stepper.evaluator.load_state(state);
        let missed = |(condition, weight): &(Expr, u64)| match distance(
            &mut stepper.evaluator,
            condition,
            true,
        ) {
            0 => 0,
            gap => weight * MISS + gap.min(MISS / 64),
        };
        conditions.iter().map(missed).sum::<u64>()
    };
    let hints = landmarks(stepper, graph, target);
    let mut visited: IndexMap<State, Arrival, FxBuildHasher> = IndexMap::default();
    let mut queue = BinaryHeap::new();
    for node in seeds {
        queue.push(Reverse((remoteness(stepper, graph.state(node)), 0_u64, visited.len())));
        visited.insert(graph.state(node).clone(), Arrival::Known(node));
    }
    while let Some(Reverse((remaining, cost, index))) =
        queue.pop().filter(|_| !budget.is_spent() && visited.len() < MAX_VISITED)
    {
        let state = visited.get_index(index)?.0.clone();
        if !stepper.keeps(&state, graph.slice.invariant.iter().copied()) {
            continue;
        }
        if remaining == 0 && matches!(target.member(stepper, &state, budget), Answer::Found(_)) {
            return Some(way_to(&visited, index));
        }
        let usual = std::mem::replace(&mut stepper.evaluator.hints, hints.clone());
        let edges = graph.successors(stepper, &state, BREADTH).values;
        stepper.evaluator.hints = usual;
        stepper.charge(1 + edges.len() as u64, budget);
        for edge in edges {
            if let indexmap::map::Entry::Vacant(new) = visited.entry(edge.state.clone()) {
                let cost = cost + if edge.is_certain { 1 } else { 1 << 12 };
                queue.push(Reverse((remoteness(stepper, &edge.state), cost, new.index())));
                new.insert(Arrival::Step(index, edge));
            }
        }
    }
    None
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

/// Weighs each condition by how rarely it holds, since what is rare is hard to bring about, and
/// picks the known nodes that miss the least weight.
fn seeds(stepper: &mut Stepper, graph: &mut Graph, conditions: &[Expr]) -> (Vec<u64>, Vec<usize>) {
    let mut missed = vec![0; graph.len()];
    let mut weights = Vec::new();
    for condition in conditions {
        let satisfying = graph.satisfying(stepper, condition);
        let weight = 1 + u64::from((missed.len() / (satisfying.count_ones(..) + 1)).max(1).ilog2());
        satisfying.zeroes().for_each(|node| missed[node] += weight);
        weights.push(weight);
    }
    (
        weights,
        graph
            .sound
            .ones()
            .k_smallest_by_key(SEEDS, |&node| (missed[node], graph.cost(node), node))
            .collect(),
    )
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
