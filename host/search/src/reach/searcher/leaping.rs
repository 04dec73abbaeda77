//! Leaps along the counts that the graph knows, to the very value that a goal asks for.

use hil_model::Expr;
use hil_solver::{Budget, Validity};
use itertools::Itertools;

use super::Attempt;
use crate::reach::Search;
use crate::reach::graph::{PredicateId, for_each_argument};
use crate::reach::guided::Heuristic;
use crate::tuning::MAX_PATH_CALLS;

impl Attempt<'_, '_> {
    pub(super) fn leap(&mut self, budget: &mut Budget) -> Option<Search> {
        if self.graph.leaps.counts.is_empty() || self.graph.is_exhausted() {
            return None;
        }
        let heuristic = Heuristic::new(self.context, self.graph, &self.target);
        let seeds = heuristic.seeds(self.context, self.graph);
        let conditions = self.conditions();
        let origins = self.graph.leaps.counts.iter().map(|count| count.0);
        for start in seeds.into_iter().chain(origins).unique().collect_vec() {
            let mut node = start;
            while self.context.charge(1, budget)
                && let Some(further) = self.meet_another(node, &conditions)
            {
                node = further;
            }
            // What is left is seldom about a count, and near.
            if node != start {
                node = budget.lend(budget.0 / 4, |budget| {
                    heuristic.descend(self.context, self.graph, node, budget)
                });
                if let Some(found) = self.arrive(node) {
                    return Some(found);
                }
            }
        }
        None
    }

    /// The calls with which counting meets the goal's conditions, if a path may not have so many.
    pub fn excess_calls(&mut self) -> Option<u64> {
        let conditions = self.conditions().into_iter().map(|it| it.0);
        let all = Expr::and(conditions, self.context.instance.model.span);
        self.graph.counted_calls(self.context, &all).filter(|&calls| calls > MAX_PATH_CALLS)
    }

    /// Those of the goal on the state, and that some arguments meet the others, if they are few.
    fn conditions(&mut self) -> Vec<(Expr, PredicateId)> {
        let (instance, goal) = (self.context.instance, self.target.goal);
        let operation = &instance.model.operations[goal.operation];
        let guard = operation.inputs.conjuncts().iter().filter(|_| goal.call != Validity::Invalid);
        let others = guard.chain(&goal.conditions).flat_map(Expr::conjuncts).filter(|it| {
            self.target.on_state.iter().all(|known| known.0 != *it)
                && !for_each_argument(instance, it).is_empty()
        });
        let each = for_each_argument(instance, &Expr::and(others, operation.span));
        let some = Expr::or(each, operation.span);
        let is_about_state = !self.context.variables_in(&some).is_empty();
        let some = is_about_state
            .then(|| (some.clone(), self.graph.cache_predicate(self.context, &some, None)));
        self.target.on_state.iter().cloned().chain(some).collect()
    }

    /// A leap from `node` after which one more of `conditions` holds.
    fn meet_another(&mut self, node: usize, conditions: &[(Expr, PredicateId)]) -> Option<usize> {
        let (met, missed): (Vec<_>, Vec<_>) =
            conditions.iter().partition(|it| self.graph.holds_at(self.context, it.1, node));
        let calls = self.graph.leaps.counts.iter().map(|count| count.1.clone());
        let calls = calls.unique_by(|it| (it.operation, it.arguments.clone())).collect_vec();
        missed.into_iter().find_map(|(wanted, predicate)| {
            let writers = self.graph.writers(self.graph.columns(*predicate));
            let kept = met.iter().map(|it| it.0.clone());
            let all = Expr::and([wanted.clone()].into_iter().chain(kept), wanted.span());
            let mut useful = calls.iter().filter(|call| writers.contains(&call.operation));
            useful.find_map(|call| self.graph.leap_until(self.context, node, call, &all))
        })
    }
}
