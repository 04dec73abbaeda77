//! Goals that no state meets, reachable or not.

use hil_model::{BinaryOp, Expr, ExprKind, Quantifier};
use hil_solver::{Answer, Budget, Condition, Goal, Validity, is_refuted_by_sums};

use super::overflow::always_overflows;
use super::{Depth, Reach};
use crate::tuning::QUERY_WORK;

impl Reach<'_> {
    /// Whether no state that keeps the invariant has such a call.
    pub fn is_contradictory(&mut self, goal: &Goal, budget: &mut Budget) -> bool {
        if let Validity::Breaking(clause) = &goal.call
            && has_a_sum(clause)
            && budget.lend(budget.0 * 3 / 4, |budget| {
                is_refuted_by_sums(self.instance(), &self.nearest(goal).interior(), goal, budget)
            })
        {
            return true;
        }
        if self.overflows(goal) {
            return true;
        }
        let (_, conditions) = self.within_invariant(goal);
        self.context.solver(goal.operation).solve(&conditions, budget) == Answer::Impossible
            && !self.is_met_regardless(goal)
    }

    /// If the goal is contradictory, the clauses that clash. `None` among them is the call's validity.
    pub fn clash(&mut self, goal: &Goal) -> Option<Vec<Option<Expr>>> {
        let (clauses, conditions) = self.within_invariant(goal);
        let mut budget = Budget(QUERY_WORK / 10 * self.budgets.effort);
        let solver = self.context.solver(goal.operation);
        if !solver.solve(&conditions, &mut budget).is_impossible() {
            let all = || goal.conditions.iter().cloned().map(Some).chain([None]).collect();
            return self.overflows(goal).then(all);
        }
        let clash = solver.clash(&conditions, &mut budget);
        let invariant = &self.instance().model.invariant;
        let clause = |index: usize| match index.checked_sub(goal.conditions.len()) {
            None => Some(goal.conditions[index].clone()),
            Some(index) => clauses.get(index).map(|&it| invariant[it].clone()),
        };
        (!self.is_met_regardless(goal)).then(|| clash.into_iter().map(clause).collect())
    }

    fn overflows(&self, goal: &Goal) -> bool {
        self.context.has_product[goal.operation]
            && !self.context.needs_broken_state(goal)
            && always_overflows(self.instance(), goal)
    }

    fn is_met_regardless(&mut self, goal: &Goal) -> bool {
        self.context.needs_broken_state(goal) && self.find(goal, Depth::Glance).route().is_some()
    }

    /// The clauses of the invariant that bear on the goal. Then, as the solver knows them, the
    /// goal's conditions, those clauses, and the validity of the call.
    fn within_invariant(&mut self, goal: &Goal) -> (Vec<usize>, Vec<Condition>) {
        let clauses = self.context.uses.clauses_on(self.context.deciding(goal));
        let solver = self.context.lean_solver(goal.operation);
        let mut conditions = solver.conditions(goal);
        let validity = conditions.pop();
        conditions
            .extend(clauses.iter().map(|&index| solver.invariant_clause(index)).chain(validity));
        (clauses, conditions)
    }
}

fn has_a_sum(clause: &Expr) -> bool {
    let mut has_one = false;
    clause.walk(&mut |part| {
        has_one |= matches!(
            part.kind(),
            ExprKind::Quantified(Quantifier::Sum, ..) | ExprKind::Binary(BinaryOp::Add, ..)
        )
    });
    has_one
}
