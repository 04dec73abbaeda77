//! Every walk up to a depth.

use hil_model::State;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::tuning::{BRANCH_DRAWS, FEW_CALLS};
use crate::walk::WalkOptions;
use crate::walk::as_tests::Walk;
use crate::walk::flowgraph::{Edge, Flowgraph};

/// A step, and the index of the one before it.
type Node = (Edge, Option<usize>);

/// The walks of the greatest depth at which all fit the steps and the work, and those that end
/// sooner. If even the first calls are too many, as many as fit.
pub fn walks(graph: &mut Flowgraph, start: &State, options: &WalkOptions) -> Vec<Walk> {
    let mut known = FxHashMap::default();
    let first = edges(graph, start).into_iter().take(options.steps * options.length.min(1));
    let mut tree: Vec<Node> = first.map(|edge| (edge, None)).collect();
    let (mut deepest, mut steps) = (0..tree.len(), tree.len());
    'deeper: for depth in 2..=options.length {
        for parent in deepest.clone() {
            let Edge { step, is_certain: true } = &tree[parent].0 else { continue };
            let state = step.outcome.state.clone();
            let onward: &Vec<Edge> = known.entry(state).or_insert_with_key(|it| edges(graph, it));
            // They take the place of the walk that ended at their parent.
            steps += (onward.len() * depth).saturating_sub(depth - 1);
            if steps > options.steps || graph.work_left == 0 {
                tree.truncate(deepest.end);
                break 'deeper;
            }
            tree.extend(onward.iter().map(|edge| (edge.clone(), Some(parent))));
        }
        deepest = deepest.end..tree.len();
        if deepest.is_empty() {
            break;
        }
    }
    to_leaves(&tree)
}

fn edges(graph: &mut Flowgraph, state: &State) -> Vec<Edge> {
    let mut edges = Vec::new();
    for operation in 0..graph.operations() {
        let (listed, is_complete) = graph.list_arguments(state, operation);
        let mut own = listed.iter().filter_map(|it| graph.edge(state, operation, it)).collect_vec();
        if !is_complete {
            own.extend((0..BRANCH_DRAWS).map_while(|_| graph.draw(state, operation)));
            own.reverse();
        }
        if !is_complete || own.len() > FEW_CALLS {
            own = own.into_iter().unique_by(|edge| graph.branch(state, &edge.step)).collect();
        }
        edges.extend(own);
    }
    edges
}

fn to_leaves(tree: &[Node]) -> Vec<Walk> {
    let mut is_leaf = vec![true; tree.len()];
    tree.iter().filter_map(|(_, parent)| *parent).for_each(|parent| is_leaf[parent] = false);
    let walk_to = |leaf| {
        let upward = std::iter::successors(Some(leaf), |&node: &usize| tree[node].1).collect_vec();
        upward.into_iter().rev().map(|node| tree[node].0.step.clone()).collect()
    };
    is_leaf.into_iter().positions(|is_leaf| is_leaf).map(walk_to).collect()
}
