//! A state space small enough to draw: as it is, or seen through some expressions.

use std::ops::ControlFlow::{Break, Continue};

use hil_model::{EvalError, Evaluator, Expr, Value};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::explore::{Limit, Space, calls};

/// Graphviz takes minutes over more, and nobody can read the result.
pub const MAX_NODES: usize = 1_000;
const MAX_EDGES: usize = 30 * MAX_NODES;

pub struct Graph {
    /// What the nodes show the values of.
    pub shown: Vec<Expr>,
    pub nodes: IndexMap<Vec<Value>, Node>,
    pub edges: IndexSet<Edge>,
}

/// Each holds of some state that the node stands for.
#[derive(Default)]
pub struct Node {
    pub is_initial: bool,
    pub breaks_invariant: bool,
    pub is_deadlock: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Edge {
    /// Indices in [`Graph::nodes`].
    pub ends: (usize, usize),
    pub operation: usize,
    /// Empty in a projection, as are the results.
    pub arguments: Vec<Value>,
    pub results: Vec<Value>,
}

#[derive(Debug)]
pub enum GraphError {
    TooBig,
    Unevaluated(EvalError),
}

impl Graph {
    /// The node of the loaded state.
    fn node(&mut self, evaluator: &mut Evaluator) -> Result<usize, GraphError> {
        let values = self.shown.iter().map(|expr| evaluator.evaluate(expr)).try_collect();
        let entry = self.nodes.entry(values.map_err(GraphError::Unevaluated)?);
        let index = entry.index();
        entry.or_default();
        if index < MAX_NODES && self.edges.len() < MAX_EDGES {
            Ok(index)
        } else {
            Err(GraphError::TooBig)
        }
    }
}

impl Space<'_> {
    /// Merges the states in which `projection` has the same values; or none, if it is empty.
    pub fn graph(&self, projection: &[Expr]) -> Result<Graph, GraphError> {
        let (model, constants) = (self.shared.model, &self.shared.constants);
        let varies = |at: &usize| !constants.iter().map(|values| &values[*at]).all_equal();
        let varying = (0..model.constants.len()).filter(varies).map(|at| &model.constants[at]);
        let whole = varying.chain(&model.variables).map(|&it| Expr::symbol(it, model[it].span));
        let is_whole = projection.is_empty();
        let shown = if is_whole { whole.collect() } else { projection.to_vec() };
        let mut graph = Graph { shown, nodes: IndexMap::new(), edges: IndexSet::new() };
        let (mut evaluator, mut viewer) =
            (crate::explore::evaluator(model), crate::explore::evaluator(model));
        for number in 0..self.found.states as u32 {
            let (state, index) = self.enter(number, &mut evaluator);
            viewer.load_constants(&constants[index]);
            let source = graph.node(&mut evaluator)?;
            let (mut is_stuck, mut failure) = (true, None);
            calls::for_each_step(model, &mut evaluator, &state, |mut step| {
                is_stuck = false;
                viewer.load_state(&step.outcome.state);
                let Ok(target) = graph.node(&mut viewer).map_err(|error| failure = Some(error))
                else {
                    return Break(());
                };
                step.arguments.retain(|_| is_whole);
                graph.edges.insert(Edge {
                    ends: (source, target),
                    operation: step.operation,
                    arguments: step.arguments,
                    results: step
                        .outcome
                        .results
                        .into_iter()
                        .flatten()
                        .filter(|_| is_whole)
                        .collect(),
                });
                Continue(())
            });
            failure.map_or(Ok(()), Err)?;
            let node = &mut graph.nodes[source];
            node.is_initial |= self.is_initial(number);
            node.is_deadlock |= is_stuck
                && !matches!(self.found.limit, Some(Limit::Sampled(..) | Limit::Refused(..)));
            node.breaks_invariant |= self.found.violation.is_some()
                && evaluator.broken_clause().is_ok_and(|clause| clause.is_some());
        }
        Ok(graph)
    }
}
