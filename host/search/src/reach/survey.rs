//! A short breadth-first look at the whole model, for what is wrong with it a few steps in.

use hil_model::{Expr, Instance, TraceStep};
use hil_solver::{Budget, Slice};

use super::graph::{Graph, Measure};
use super::starts::Starts;
use super::stepper::Stepper;

pub struct Survey<'a> {
    stepper: Stepper<'a>,
    graph: Graph,
}

impl<'a> Survey<'a> {
    /// `None` if there is no initial state.
    pub fn new(instance: &'a Instance) -> Option<Self> {
        let (whole, mut stepper) = (Slice::whole(&instance.model), Stepper::new(instance));
        let starts = Starts::initial(instance).ok().filter(|it| !it.are_none())?;
        let graph = Graph::new(&mut stepper, &whole, &starts.states, Measure::Length);
        Some(Survey { stepper, graph })
    }

    /// Stops early once it has seen `enough`.
    pub fn explore(&mut self, budget: &mut Budget, enough: impl Fn(&Self) -> bool) {
        const STRETCH: u64 = 1_000;
        for _ in 0..budget.0.div_ceil(STRETCH) {
            if !enough(self) {
                budget.lend(STRETCH, |budget| self.graph.explore(&mut self.stepper, budget));
            }
        }
    }

    pub fn enabled_operations(&self) -> usize {
        self.graph.enabled_operations()
    }

    pub fn has_deadlock(&self) -> bool {
        !self.graph.dead.is_clear()
    }

    /// The shortest way that was seen to a state in which no operation has an outcome.
    pub fn deadlock(&mut self) -> Option<Vec<TraceStep>> {
        let node = self.graph.dead.ones().min_by_key(|&node| self.graph.cost(node))?;
        Some(self.graph.trace(&mut self.stepper, node)?.1)
    }

    /// The shortest way that was seen on which `clause` is among the first to break.
    pub fn breach(&mut self, clause: &Expr) -> Option<Vec<TraceStep>> {
        let Survey { stepper, graph } = self;
        let (gauge, sound) = (graph.gauge(stepper, clause, None), graph.sound.clone());
        let mut broken: Vec<usize> =
            sound.zeroes().filter(|&node| !graph.holds_at(stepper, gauge, node)).collect();
        broken.sort_by_key(|&node| graph.cost(node));
        let is_first = |&node: &usize| graph.way_back(node).all(|(from, _)| sound[*from]);
        let node = broken.into_iter().find(is_first)?;
        Some(graph.trace(stepper, node)?.1)
    }
}
