//! Fills buffers with the solver, where each step needs just the right arguments.
//!
//! A buffer that takes only frames with the next sequence number is filled neither by sampled calls
//! nor within the depth of an unrolling. So the solver is asked, again and again, for the few steps
//! that take a counter further.

use hil_model::{Comparison, Domain, Expr, ExprKind, Type, UnaryOp};
use hil_solver::{Answer, Budget, Goal, ProposedPath, Validity, Wanted};
use itertools::Itertools;

use super::Attempt;
use crate::reach::Search;
use crate::tuning::{DETOUR_DEPTHS, MAX_FILLED};

/// One counter on its way up.
pub struct Count {
    /// By its index in a state.
    variable: usize,
    node: usize,
    /// The depth at which it last moved, and by how much.
    stride: Option<(usize, i128)>,
}

impl Attempt<'_, '_> {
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
            counters
                .filter_map(|variable| Some(Count { variable, node: node?, stride: None }))
                .collect()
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
        match moved {
            Some((node, distance @ 1..)) => {
                (count.node, count.stride) = (node, Some((depth, distance)));
                Answer::Found(())
            }
            _ => Answer::Impossible,
        }
    }

    /// The fewest steps that move it at all, as far as they can, and their depth.
    /// The first move makes the other counters large too, as one of them may be the limit.
    fn furthest(
        &mut self,
        count: &Count,
        from: i128,
        budget: &mut Budget,
    ) -> Answer<(usize, ProposedPath)> {
        let others = if count.stride.is_none() { self.counters() } else { Vec::new() };
        let steered = [count.variable].into_iter().chain(others).unique().collect_vec();
        let (start, avoided) = (self.graph.state(count.node), self.graph.choosers());
        let goal = &self.further(count, from, 1);
        let wanted = Wanted { start: Some(&start), goal, avoided: &avoided };
        let mut answers = DETOUR_DEPTHS.into_iter().map(|depth| {
            let Some(unrolling) = self.solvers.unrolling(self.graph, depth, *budget) else {
                return Answer::OutOfBudget;
            };
            let path = unrolling.steered_path(wanted, &steered, &mut || true, budget);
            path.map(|path| (depth, path))
        });
        answers.find(|it| !it.is_impossible()).unwrap_or(Answer::Impossible)
    }

    /// That the counter has moved by `distance`.
    fn further(&self, count: &Count, from: i128, distance: i128) -> Goal {
        let counter = self.measure(count);
        let moved =
            counter.compare(Comparison::AtLeast, &Expr::int(from + distance, counter.span()));
        Goal {
            operation: self.target.goal.operation,
            conditions: vec![moved],
            call: Validity::Invalid,
        }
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
