//! Proofs that hold for sets of every size, and for sets that have no bound.

use hil_model::{Expr, Role};
use hil_solver::{Goal, Situation, Validity, is_refuted_in_first_order};
use itertools::Itertools;

use super::Reach;

pub enum Exclusion {
    /// No state that keeps the invariant has such a call.
    Contradictory,
    /// None that is reached while it holds has.
    Unreachable,
}

impl Reach<'_> {
    /// Why there is no such call, if first-order logic shows that.
    pub fn rule_out(&mut self, goal: &Goal) -> Option<Exclusion> {
        if self.context.needs_broken_state(goal) {
            return None;
        }
        if self.is_refuted_given(goal, None) {
            return Some(Exclusion::Contradictory);
        }
        self.is_never_met(goal).then_some(Exclusion::Unreachable)
    }

    /// Whether one of the goal's conditions never comes true, or they never do together.
    fn is_never_met(&mut self, goal: &Goal) -> bool {
        let operation = &self.instance().model.operations[goal.operation];
        let guard = operation.inputs.conjuncts().iter().filter(|_| goal.call != Validity::Invalid);
        let conditions = guard.chain(&goal.conditions).flat_map(Expr::conjuncts).unique();
        let conditions = conditions.collect_vec();
        let together = Expr::and(conditions.clone(), operation.span);
        conditions.into_iter().chain([together]).dedup().any(|condition| {
            let mut parameters = condition.free_symbols();
            parameters.retain(|&it| self.instance().model[it].role == Role::Parameter);
            let never = match parameters.is_empty() {
                true => condition.negated(),
                false => Expr::exists(parameters.into_iter().collect(), condition).negated(),
            };
            self.is_inductive(&never)
        })
    }

    /// Whether `clause` of the invariant holds at first, and no step that is reached while the
    /// invariant holds breaks it.
    pub fn is_kept_in_general(&mut self, clause: &Expr) -> bool {
        self.is_refuted(&[], Situation::BreachAtStart(clause))
            && self.breaches(clause).iter().all(|goal| self.rule_out(goal).is_some())
    }

    /// Whether `claim` holds at first, and every step keeps it where the invariant holds.
    fn is_inductive(&mut self, claim: &Expr) -> bool {
        if let Some(&known) = self.claims.get(claim) {
            return known;
        }
        let is_inductive = self.is_refuted(&[], Situation::BreachAtStart(claim))
            && self.breaches(claim).iter().all(|goal| self.is_refuted_given(goal, Some(claim)));
        *self.claims.entry(claim.clone()).or_insert(is_inductive)
    }

    /// A call that makes `claim` false, of each operation that writes what it mentions.
    fn breaches(&self, claim: &Expr) -> Vec<Goal> {
        let writers = self.context.uses.writers_of(self.context.variables_in(claim));
        let call = Validity::Breaking(claim.clone());
        let breach = |operation| Goal { operation, conditions: Vec::new(), call: call.clone() };
        writers.into_iter().map(breach).collect()
    }

    /// Whether there is no such call where the invariant and `claim` hold. Each fact brings
    /// instances, so the clauses about the goal's own variables are then tried alone.
    fn is_refuted_given(&mut self, goal: &Goal, claim: Option<&Expr>) -> bool {
        let (uses, own) = (self.context.uses, self.context.deciding(goal));
        let tied = uses.clauses_on(own.iter().copied());
        let mut near = tied.clone();
        near.retain(|&clause| uses.clauses[clause].iter().all(|it| own.contains(it)));
        [tied, near].into_iter().dedup().any(|clauses| {
            let clauses = clauses.into_iter().map(|it| &self.instance().model.invariant[it]);
            self.is_refuted(&clauses.chain(claim).cloned().collect_vec(), Situation::Call(goal))
        })
    }

    /// Whether `situation` never arises where `facts` hold.
    pub fn is_refuted(&mut self, facts: &[Expr], situation: Situation) -> bool {
        let instance = self.instance();
        self.budgets
            .prove_in_general(|it| is_refuted_in_first_order(instance, facts, situation, it))
    }
}
