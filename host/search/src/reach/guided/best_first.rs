//! Best-first width search: among the states that are equally far from the goal, those that show
//! something new come first. Calls that have led nearer the goal are repeated while they do.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hil_solver::Budget;
use rustc_hash::{FxHashMap, FxHashSet};

use super::heuristic::Heuristic;
use super::novelty::Novelty;
use crate::reach::context::Context;
use crate::reach::graph::Graph;
use crate::reach::member::{Member, Target};
use crate::tuning::{MISS, PLAIN_TURN};

#[derive(Clone, Copy)]
struct Progress {
    estimate: u64,
    /// The latest node on the path here at which the search came nearer than it had been.
    anchor: usize,
}

/// Goes on from where its last budget ran out.
pub struct BestFirst {
    heuristic: Heuristic,
    progress: FxHashMap<usize, Progress>,
    expanded: FxHashSet<usize>,
    novelty: Novelty,
    /// The new nodes, and all of them, by estimate and cost.
    queues: [BinaryHeap<Reverse<(u64, u64, usize)>>; 2],
}

impl BestFirst {
    pub fn new(
        context: &mut Context,
        graph: &mut Graph,
        heuristic: Heuristic,
        seeds: &[usize],
    ) -> Self {
        let mut search = BestFirst {
            heuristic,
            progress: FxHashMap::default(),
            expanded: FxHashSet::default(),
            novelty: Novelty::default(),
            queues: Default::default(),
        };
        seeds.iter().for_each(|&seed| search.meet(context, graph, seed, None));
        search
    }

    pub fn advance(
        &mut self,
        context: &mut Context,
        graph: &mut Graph,
        target: &mut Target,
        budget: &mut Budget,
    ) -> Option<(usize, Member)> {
        while !budget.is_spent() && !graph.is_full() {
            let [new, all] = &mut self.queues;
            let is_plain = self.expanded.len().is_multiple_of(PLAIN_TURN) || new.is_empty();
            let Reverse((.., node)) = if is_plain { all.pop() } else { new.pop() }?;
            if !self.expanded.insert(node) {
                continue;
            }
            if let Some(member) = target.member_at(context, graph, node, budget).found() {
                return Some((node, member));
            }
            if self.repeat_progress(context, graph, node, budget) {
                continue;
            }
            let edges = graph.expand(context, node, budget);
            for edge in edges.iter() {
                self.meet(context, graph, edge.to as usize, Some(node));
                if !context.charge(0, budget) {
                    self.postpone(graph, node);
                    break;
                }
            }
            context.charge(edges.len() as u64 / 2, budget);
        }
        None
    }

    /// If `node` is nearer than its anchor, repeats the calls between them for as long as that leads
    /// nearer still. Returns whether it did, in which case the node will have another turn.
    fn repeat_progress(
        &mut self,
        context: &mut Context,
        graph: &mut Graph,
        node: usize,
        budget: &mut Budget,
    ) -> bool {
        let Progress { mut estimate, anchor } = self.progress[&node];
        let before = self.progress[&anchor].estimate;
        if (before..before + MISS / 2).contains(&estimate) {
            return false;
        }
        self.progress.insert(node, Progress { estimate, anchor: node });
        let cycle = graph.calls_between(anchor, node).filter(|_| estimate < before);
        let mut end = node;
        while let Some(cycle) = &cycle
            && context.charge(2 * cycle.len() as u64, budget)
            && let Some(next) = graph.repeat(context, end, cycle)
        {
            let nearer = self.heuristic.estimate(context, graph, &graph.row(next).clone());
            if nearer >= estimate {
                break;
            }
            (end, estimate) = (next, nearer);
        }
        if end != node {
            self.meet(context, graph, end, None);
            self.postpone(graph, node);
        }
        end != node
    }

    fn postpone(&mut self, graph: &Graph, node: usize) {
        self.expanded.remove(&node);
        self.queues[1].push(Reverse((self.progress[&node].estimate, graph.cost(node), node)));
    }

    fn meet(&mut self, context: &mut Context, graph: &mut Graph, node: usize, from: Option<usize>) {
        if !graph.sound[node] || self.progress.contains_key(&node) {
            return;
        }
        let estimate = self.heuristic.estimate(context, graph, &graph.row(node).clone());
        let anchor = from.map_or(node, |from| self.progress[&from].anchor);
        self.progress.insert(node, Progress { estimate, anchor });
        let peer = from.filter(|from| self.progress[from].estimate == estimate);
        let is_new = self.novelty.note(graph, estimate, node, peer);
        for queue in &mut self.queues[usize::from(!is_new)..] {
            queue.push(Reverse((estimate, graph.cost(node), node)));
        }
    }
}
