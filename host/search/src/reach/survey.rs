//! A short breadth-first look at the whole model, for what is wrong with it a few steps in.

use hil_model::{Expr, Instance, TraceStep};
use hil_solver::{Budget, Slice};

use super::context::Context;
use super::graph::{Graph, Measure};
use super::starts::Starts;
use crate::tuning::SURVEY_STRETCH;

pub struct Survey<'a> {
    context: Context<'a>,
    graph: Graph,
}

impl<'a> Survey<'a> {
    /// `None` if there is no initial state.
    pub fn new(instance: &'a Instance) -> Option<Self> {
        let (whole, mut context) = (Slice::whole(&instance.model), Context::new(instance));
        let starts = Starts::initial(instance).ok().filter(|it| !it.are_none())?;
        let graph = Graph::new(&mut context, &whole, &starts.states, Measure::Length);
        Some(Survey { context, graph })
    }

    /// Stops early once it has seen `enough`.
    pub fn explore(&mut self, budget: &mut Budget, enough: impl Fn(&Self) -> bool) {
        for _ in 0..budget.0.div_ceil(SURVEY_STRETCH) {
            if !enough(self) {
                budget.lend(SURVEY_STRETCH, |budget| self.graph.explore(&mut self.context, budget));
            }
        }
    }

    pub fn enabled_operations(&self) -> usize {
        self.graph.enabled_operations()
    }

    pub fn has_deadlock(&self) -> bool {
        !self.graph.dead.is_clear()
    }

    /// The shortest path that was seen to a state in which no operation has an outcome.
    pub fn deadlock(&mut self) -> Option<Vec<TraceStep>> {
        let node = self.graph.dead.ones().min_by_key(|&node| self.graph.cost(node))?;
        Some(self.graph.trace(&mut self.context, node)?.1)
    }

    /// The shortest path that was seen on which `clause` is among the first to break.
    pub fn breach(&mut self, clause: &Expr) -> Option<Vec<TraceStep>> {
        let Survey { context, graph } = self;
        let (predicate, sound) =
            (graph.cache_predicate(context, clause, None), graph.sound.clone());
        let mut broken: Vec<usize> =
            sound.zeroes().filter(|&node| !graph.holds_at(context, predicate, node)).collect();
        broken.sort_by_key(|&node| graph.cost(node));
        let is_first = |&node: &usize| graph.nodes.path_back(node).all(|(from, _)| sound[*from]);
        let node = broken.into_iter().find(is_first)?;
        Some(graph.trace(context, node)?.1)
    }
}
