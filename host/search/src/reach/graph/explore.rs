//! Exploration: expands the cheapest nodes first.
//!
//! A first look at a state takes only a sample of the calls of an operation that has many, so that
//! wide arguments do not keep the search shallow. The rest follow when nothing else is left.

use std::cmp::Reverse;
use std::rc::Rc;

use hil_solver::Budget;
use itertools::Itertools;

use super::{Edge, Graph, Step};
use crate::reach::context::Context;
use crate::tuning::{BROKEN_COST, MAX_GRAPH_BYTES};

/// What a node takes besides its row, with a guess at the numbers that it alone has.
const NODE_BYTES: usize = 160;
const EDGE_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FrontierEntry {
    is_past_a_fault: bool,
    is_second_look: bool,
    cost: u64,
    node: usize,
}

impl FrontierEntry {
    pub fn first(node: usize, cost: u64) -> FrontierEntry {
        FrontierEntry { is_past_a_fault: cost >= BROKEN_COST, is_second_look: false, cost, node }
    }
}

impl Graph {
    pub fn is_full(&self) -> bool {
        let node_bytes = NODE_BYTES + size_of::<u32>() * self.slice.variables.len();
        self.len() * node_bytes + self.edge_count * EDGE_BYTES + self.table.bytes()
            >= MAX_GRAPH_BYTES
    }

    pub fn explore(&mut self, context: &mut Context, budget: &mut Budget) {
        while !self.is_full()
            && !budget.is_spent()
            && let Some(Reverse(entry)) = self.frontier.pop()
        {
            let node = entry.node;
            if entry.cost > self.cost(node) {
                continue;
            }
            match self.edges[node].clone() {
                _ if entry.is_second_look => self.look_again(context, node, budget),
                Some(edges) => edges.iter().for_each(|edge| self.relax(node, edge)),
                None => drop(self.expand(context, node, budget)),
            }
            if !self.listed[node] && self.is_listable {
                self.frontier.push(Reverse(FrontierEntry { is_second_look: true, ..entry }));
            }
        }
    }

    /// The edges from `node` to other nodes, as far as a first look finds them.
    pub fn expand(
        &mut self,
        context: &mut Context,
        node: usize,
        budget: &mut Budget,
    ) -> Rc<[Edge]> {
        if let Some(known) = &self.edges[node] {
            budget.spend(1 + known.len() as u64 / 8);
            return known.clone();
        }
        let (row, mut steps, mut is_complete) = (self.row(node).clone(), Vec::new(), true);
        for caller in 0..self.callers.len() {
            if !self.sample(context, &row, caller, &mut steps) {
                is_complete = false;
                // Knowing early that the states cannot all be listed saves the work of trying.
                if !std::mem::replace(&mut self.callers[caller].is_sampled, true)
                    && self.is_listable
                {
                    self.is_listable = self.list(context, &row, caller, &mut Vec::new());
                }
            }
        }
        steps.extend(self.leaps(context, node));
        self.record(context, node, steps, is_complete, budget)
    }

    fn look_again(&mut self, context: &mut Context, node: usize, budget: &mut Budget) {
        let (row, mut steps) = (self.row(node).clone(), Vec::new());
        for caller in 0..self.callers.len() {
            if self.listed[node] || !self.is_listable {
                return;
            }
            self.is_listable = self.list(context, &row, caller, &mut steps);
        }
        self.record(context, node, steps, self.is_listable, budget);
    }

    fn record(
        &mut self,
        context: &mut Context,
        node: usize,
        steps: Vec<Step>,
        is_complete: bool,
        budget: &mut Budget,
    ) -> Rc<[Edge]> {
        self.listed.set(node, is_complete);
        self.dead.set(node, is_complete && steps.is_empty());
        context.charge(1 + (self.callers.len() / 16 + steps.len() / 2) as u64, budget);
        let mut edges =
            steps.into_iter().map(|step| self.add_edge(context, node, step)).collect_vec();
        edges.sort_by_key(|edge| (edge.to, !edge.is_certain));
        edges.dedup_by_key(|edge| edge.to);
        edges.retain(|edge| edge.to as usize != node);
        context.charge(0, budget);
        self.edge_count += edges.len();
        self.edges[node].insert(edges.into()).clone()
    }

    /// Those that have more calls than searches try.
    pub fn sampled_operations(&self) -> impl Iterator<Item = usize> {
        self.callers.iter().filter(|caller| caller.is_sampled).map(|caller| caller.operation)
    }

    /// Whether the graph holds every reachable state.
    pub fn is_exhausted(&self) -> bool {
        self.is_listable && self.frontier.is_empty()
    }

    /// Whether it holds every state that is reached while the invariant holds.
    pub fn is_exhausted_while_sound(&self) -> bool {
        self.is_listable && self.frontier.peek().is_none_or(|Reverse(next)| next.is_past_a_fault)
    }

    /// Whether exploration has been everywhere that is cheaper to reach than `node`.
    pub fn has_cheapest_path_to(&self, node: usize) -> bool {
        let is_behind = |Reverse(next): &Reverse<FrontierEntry>| {
            !next.is_second_look && self.cost(node) <= next.cost
        };
        self.is_exhausted() || self.frontier.peek().is_some_and(is_behind)
    }

    /// Whether no step from `node` can break the invariant.
    pub fn is_safe(&self, node: usize) -> bool {
        let edges = self.edges[node].iter().flat_map(|edges| edges.iter());
        self.listed[node] && self.sound[node] && edges.clone().all(|it| self.sound[it.to as usize])
    }

    /// How many of the slice's operations have been seen to have an outcome.
    pub fn enabled_operations(&self) -> usize {
        self.callers.iter().filter(|caller| caller.is_enabled).count()
    }
}
