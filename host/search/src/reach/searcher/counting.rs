//! Counts with the solver, where each step needs just the right arguments.
//!
//! A buffer that takes only frames with the next sequence number is filled neither by sampled calls
//! nor within the depth of an unrolling. So the solver is asked, again and again, for the few steps
//! that take a counter further, and after each time whether the goal is now next door.

use std::collections::VecDeque;

use hil_model::{Comparison, Domain, Expr, ExprKind, Type, UnaryOp};
use hil_solver::{Answer, Budget, Goal, ProposedPath, Validity, Wanted};
use itertools::{Itertools, iproduct};

use super::Attempt;
use crate::reach::Search;
use crate::tuning::{DETOUR_DEPTHS, MAX_FILLED};

/// One counter on its way in one direction.
pub struct Count {
    /// By its index in a state.
    variable: usize,
    is_upward: bool,
    node: usize,
    /// What must stay true on the way.
    kept: Vec<Expr>,
    /// The depth at which it last moved, and by how much.
    stride: Option<(usize, i128)>,
}

impl Count {
    fn new(variable: usize, is_upward: bool, node: usize, kept: Vec<Expr>) -> Count {
        Count { variable, is_upward, node, kept, stride: None }
    }
}

impl Attempt<'_, '_> {
    pub(super) fn count(&mut self, budget: &mut Budget) -> Option<Search> {
        if self.counts.is_empty() {
            self.counts = self.new_counts()?;
        }
        while let Some(mut count) = self.counts.pop_front() {
            let found = self.run_out(&mut count, budget);
            if found.is_some() || budget.is_spent() {
                self.counts.push_back(count);
                return found;
            }
        }
        None
    }

    /// Fills each buffer, and takes each narrow counter to its top, for the sake of all goals.
    pub(super) fn fill(
        &mut self,
        counts: &mut Option<Vec<Count>>,
        budget: &mut Budget,
    ) -> Option<Search> {
        let counts = counts.get_or_insert_with(|| {
            let (instance, node) = (self.context.instance, self.graph.sound.minimum());
            let is_narrow =
                |&variable: &usize| match instance.domain(instance.model.variables[variable]) {
                    Domain::Int(range) => range.count().is_some_and(|it| it <= MAX_FILLED),
                    other => other.capacity().is_some_and(|it| it <= MAX_FILLED),
                };
            let counters = self.counters().into_iter().filter(is_narrow);
            counters.filter_map(|it| Some(Count::new(it, true, node?, Vec::new()))).collect()
        });
        let known = Some(self.graph.len()).filter(|_| !self.graph.is_exhausted())?;
        // One that needs more than this budget allows is kept for the next, which is larger.
        counts.retain_mut(|count| {
            loop {
                match self.advance(count, budget) {
                    Answer::Found(()) => {}
                    stuck => return !stuck.is_impossible(),
                }
            }
        });
        (self.graph.len() > known).then(|| self.scan())?
    }

    /// The variables that an operation with too many calls to try computes from themselves.
    fn counters(&self) -> Vec<usize> {
        let model = &self.context.instance.model;
        let accesses = self.graph.sampled_operations().map(|it| &self.context.uses.operations[it]);
        accesses
            .flat_map(|it| it.writes.iter().filter(|written| it.reads.contains(written)).copied())
            .filter(|it| self.graph.slice.variables.contains(it))
            .filter(|&it| matches!(model[model.variables[it]].ty, Type::Int | Type::Set(_)))
            .unique()
            .sorted_by_key(|it| !self.target.decisive.contains(it))
            .collect()
    }

    /// From the nearest known states. The goal's conditions on other variables are kept.
    fn new_counts(&mut self) -> Option<VecDeque<Count>> {
        let counters = self.counters();
        let (heuristic, seeds) = (!counters.is_empty()).then(|| self.heuristic())??;
        let deepest = heuristic.deep_seed(self.context, self.graph);
        let nodes = deepest.into_iter().chain(seeds.first().copied()).dedup().collect_vec();
        let count = |(is_upward, node, variable)| {
            let kept = self.target.on_state.iter().filter(|(condition, predicate)| {
                !self.context.variables_in(condition).contains(&variable)
                    && self.graph.holds_at(self.context, *predicate, node)
            });
            Count::new(variable, is_upward, node, kept.map(|it| it.0.clone()).collect())
        };
        Some(iproduct!([true, false], nodes, counters).map(count).collect())
    }

    fn run_out(&mut self, count: &mut Count, budget: &mut Budget) -> Option<Search> {
        loop {
            if let Some(found) = self.finish_within(DETOUR_DEPTHS[0], count.node, budget) {
                return Some(found);
            }
            if self.advance(count, budget).found().is_none() {
                let deepest = DETOUR_DEPTHS[DETOUR_DEPTHS.len() - 1];
                return self.finish_within(deepest, count.node, budget);
            }
        }
    }

    fn finish_within(&mut self, depth: usize, node: usize, budget: &mut Budget) -> Option<Search> {
        let path = self.path_from(node, self.target.goal, depth, budget).found()?;
        let end = self.replay(node, &path)?;
        self.arrive(end)
    }

    /// Moves as far as last time, or else as far as the fewest steps can.
    fn advance(&mut self, count: &mut Count, budget: &mut Budget) -> Answer<()> {
        let Some(before) = self.reading(count, count.node) else { return Answer::Impossible };
        // Several steps may have begun with one that only opens the way, and so moved too little.
        let again =
            count.stride.filter(|it| it.0 == DETOUR_DEPTHS[0]).and_then(|(depth, distance)| {
                let goal = self.further(count, before, distance);
                Some((depth, self.path_from(count.node, &goal, depth, budget).found()?))
            });
        let found = again.map_or_else(|| self.furthest(count, before, budget), Answer::Found);
        let Answer::Found((depth, path)) = found else { return found.map(drop) };
        let node = self.replay(count.node, &path).filter(|&it| self.graph.sound[it]);
        let moved = node.and_then(|node| Some((node, self.reading(count, node)? - before)));
        match moved.map(|(node, by)| (node, if count.is_upward { by } else { -by })) {
            Some((node, distance @ 1..)) => {
                (count.node, count.stride) = (node, Some((depth, distance)));
                Answer::Found(())
            }
            _ => Answer::Impossible,
        }
    }

    /// The fewest steps that move it at all, as far as they can, and their depth.
    /// The first move up makes the other counters large too, as one of them may be the limit.
    fn furthest(
        &mut self,
        count: &Count,
        from: i128,
        budget: &mut Budget,
    ) -> Answer<(usize, ProposedPath)> {
        let is_first = count.stride.is_none();
        let others = if count.is_upward && is_first { self.counters() } else { Vec::new() };
        let steered = [count.variable].into_iter().chain(others).unique().collect_vec();
        let (start, avoided) = (self.graph.state(count.node), self.graph.choosers());
        let goal = &self.further(count, from, 1);
        let wanted = Wanted { start: Some(&start), goal, avoided: &avoided };
        let mut answers = DETOUR_DEPTHS.into_iter().map(|depth| {
            let Some(unrolling) = self.solvers.unrolling(self.graph, depth, *budget) else {
                return Answer::OutOfBudget;
            };
            let path = unrolling.steered_path(wanted, &steered, &mut || count.is_upward, budget);
            path.map(|path| (depth, path))
        });
        answers.find(|it| !it.is_impossible()).unwrap_or(Answer::Impossible)
    }

    pub(super) fn path_from(
        &mut self,
        node: usize,
        goal: &Goal,
        depth: usize,
        budget: &mut Budget,
    ) -> Answer<ProposedPath> {
        let wanted = Wanted { start: Some(&self.graph.state(node)), goal, avoided: &[] };
        self.solvers.path(self.graph, wanted, depth, budget)
    }

    /// That the counter has moved by `distance`.
    fn further(&self, count: &Count, from: i128, distance: i128) -> Goal {
        let counter = self.measure(count);
        let (comparison, to) = match count.is_upward {
            true => (Comparison::AtLeast, from + distance),
            false => (Comparison::AtMost, from - distance),
        };
        let moved = counter.compare(comparison, &Expr::int(to, counter.span()));
        let conditions = count.kept.iter().cloned().chain([moved]).collect();
        Goal { operation: self.target.goal.operation, conditions, call: Validity::Invalid }
    }

    /// The variable itself, or its size.
    fn measure(&self, count: &Count) -> Expr {
        let model = &self.context.instance.model;
        let symbol = model.variables[count.variable];
        let name = Expr::symbol(symbol, model[symbol].span);
        match model[symbol].ty {
            Type::Int => name,
            _ => Expr::new(ExprKind::Unary(UnaryOp::Card, name), model[symbol].span),
        }
    }

    fn reading(&mut self, count: &Count, node: usize) -> Option<i128> {
        let measure = self.measure(count);
        let evaluator = &mut self.context.stepper.evaluator;
        evaluator.load_state(&self.graph.state(node));
        evaluator.evaluate(&measure).ok()?.as_int().to_i64().map(i128::from)
    }
}
