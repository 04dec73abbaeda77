//! Random walks.
//!
//! Steps that are drawn evenly undo each other: a queue never fills, and a timer never runs out. So
//! each walk has habits of its own: operations that it favours or shuns, and bursts of one call.

use hil_model::{State, Value};

use crate::tuning::{OPERATION_WEIGHTS, RARITY, SHORTEST_WALK, STEPS_PER_BURST};
use crate::walk::WalkOptions;
use crate::walk::as_tests::Walk;
use crate::walk::flowgraph::{Edge, Flowgraph};

/// The habits of one walk.
pub struct RandomWalk {
    steps_left: usize,
    weights: Vec<usize>,
    has_bursts: bool,
    /// A call, and how many more times to make it.
    burst: Option<(usize, Vec<Value>, u64)>,
}

impl RandomWalk {
    /// The first walks are short, so that a shallow fault gets a short report. Later ones may be as
    /// long as the `steps_so_far` of all before them. None has more than `most` steps.
    pub fn new(graph: &mut Flowgraph, steps_so_far: u64, most: usize) -> RandomWalk {
        let (operations, random) = (graph.operations(), &mut graph.random);
        let length = SHORTEST_WALK + random.magnitude(steps_so_far.min(2 * most as u64)) as usize;
        RandomWalk {
            steps_left: length.min(most),
            weights: (0..operations)
                .map(|_| OPERATION_WEIGHTS[random.below(OPERATION_WEIGHTS.len())])
                .collect(),
            has_bursts: random.one_in(2),
            burst: None,
        }
    }

    /// `None` once the walk is long enough, or where it finds no way on.
    pub fn step(&mut self, graph: &mut Flowgraph, state: &State) -> Option<Edge> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        if let Some((operation, arguments, left @ 1..)) = self.burst.take()
            && let Some(edge) = graph.edge(state, operation, &arguments)
            && edge.step.outcome.state != *state
        {
            self.burst = Some((operation, arguments, left - 1));
            return Some(edge);
        }
        let shunned = self.weights.iter().map(|&weight| usize::from(weight == 0));
        let edge = rare_edge(graph, state)
            .or_else(|| any_edge(graph, state, self.weights.clone()))
            .or_else(|| any_edge(graph, state, shunned.collect()))?;
        if self.has_bursts && graph.random.one_in(STEPS_PER_BURST) {
            let length = graph.random.magnitude(2 * self.steps_left as u64);
            self.burst = Some((edge.step.operation, edge.step.arguments.clone(), length));
        }
        Some(edge)
    }
}

/// An operation that is seldom enabled must not wait for its turn when it is.
fn rare_edge(graph: &mut Flowgraph, state: &State) -> Option<Edge> {
    let is_rare = |&it: &usize| graph.odds[it].misses > RARITY * (graph.odds[it].hits + 1);
    let rare: Vec<usize> = (0..graph.operations()).filter(is_rare).collect();
    let operation = *graph.random.pick(&rare)?;
    graph.random.one_in(2).then(|| graph.draw(state, operation))?
}

/// A call of one of the operations that have a weight, if any of them can be called.
pub fn any_edge(graph: &mut Flowgraph, state: &State, mut weights: Vec<usize>) -> Option<Edge> {
    loop {
        let operation = graph.random.weighted(&weights)?;
        if let Some(edge) = graph.draw(state, operation) {
            graph.odds[operation].hits += 1;
            return Some(edge);
        }
        graph.odds[operation].misses += 1;
        weights[operation] = 0;
    }
}

pub fn walks(graph: &mut Flowgraph, start: &State, options: &WalkOptions) -> Vec<Walk> {
    let (mut walks, mut steps) = (Vec::new(), 0);
    loop {
        let most = options.length.min(options.steps - steps);
        let (mut random_walk, mut walk) = (RandomWalk::new(graph, steps as u64, most), Walk::new());
        while graph.work_left > 0
            && let Some(edge) =
                random_walk.step(graph, walk.last().map_or(start, |it| &it.outcome.state))
        {
            walk.push(edge.step);
            if !edge.is_certain {
                break;
            }
        }
        if walk.is_empty() {
            return walks;
        }
        steps += walk.len();
        walks.push(walk);
    }
}
