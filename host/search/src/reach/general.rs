//! Proofs that hold for sets of every size, and for sets that have no bound.

use hil_model::{Expr, Model, Role, Type};
use hil_solver::{Goal, Situation, Validity, is_refuted_in_first_order};
use itertools::Itertools;

use super::Reach;
use crate::tuning::{MAX_CLAIMS, MAX_MODE_VALUES};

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
        if self.is_refuted_given(goal, &[]) {
            return Some(Exclusion::Contradictory);
        }
        // Claims are guessed from known states.
        (!self.starts.are_none() && self.is_never_met(goal)).then_some(Exclusion::Unreachable)
    }

    /// Whether claims that rule the goal out are inductive together (Flanagan and Leino's Houdini).
    fn is_never_met(&mut self, goal: &Goal) -> bool {
        let mut claims = self.claims_against(goal);
        claims.retain(|it| self.is_refuted(&[], Situation::BreachAtStart(it)));
        loop {
            let assumed = claims.clone();
            if claims.is_empty() || !self.is_refuted_given(goal, &assumed) {
                return false;
            }
            claims.retain(|claim| {
                self.lemmas.contains(claim)
                    || self.breaches(claim).iter().all(|it| self.is_refuted_given(it, &assumed))
            });
            if claims.len() == assumed.len() {
                self.lemmas.extend(claims);
                return true;
            }
        }
    }

    /// That some of the goal's conditions never hold together, or one never does in some mode. No
    /// known state contradicts them.
    fn claims_against(&mut self, goal: &Goal) -> Vec<Expr> {
        let (model, instance) = (&*self.instance().model, self.instance());
        let operation = &model.operations[goal.operation];
        let guard = operation.inputs.conjuncts().iter().filter(|_| goal.call != Validity::Invalid);
        let conditions = guard.chain(&goal.conditions).flat_map(Expr::conjuncts).unique();
        let conditions = conditions.collect_vec();
        let modes = self.context.deciding(goal).into_iter().flat_map(|position| {
            let variable = model.variables[position];
            let is_mode = match model[variable].ty {
                Type::Given(set) => !model.is_unsized(set),
                ref other => *other == Type::Bool,
            };
            let values = instance.domain(variable).values(MAX_MODE_VALUES).filter(|_| is_mode);
            let is = move |value| Expr::equations(&[variable], [&value], operation.span);
            values.into_iter().flatten().flat_map(is)
        });
        let in_modes = conditions.iter().cloned().cartesian_product(modes.collect_vec());
        let parts = (1..=2).flat_map(|count| conditions.iter().cloned().combinations(count));
        let parts = parts
            .chain([conditions.clone()])
            .chain(in_modes.map(|(condition, mode)| vec![condition, mode]));
        let (region, mut unseen) = (self.nearest(goal), Vec::<Vec<Expr>>::new());
        for part in parts.take(MAX_CLAIMS.0) {
            let is_implied = unseen.iter().any(|known| known.iter().all(|it| part.contains(it)));
            let (searcher, context, ..) = self.parts(region.clone());
            if !is_implied && !searcher.has_seen(context, &for_some_arguments(model, &part)) {
                unseen.push(part);
            }
        }
        unseen.iter().take(MAX_CLAIMS.1).map(|it| for_some_arguments(model, it).negated()).collect()
    }

    /// Whether `clause` of the invariant holds at first, and no step that is reached while the
    /// invariant holds breaks it.
    pub fn is_kept_in_general(&mut self, clause: &Expr) -> bool {
        self.is_refuted(&[], Situation::BreachAtStart(clause))
            && self.breaches(clause).iter().all(|goal| self.rule_out(goal).is_some())
    }

    /// A call that makes `claim` false, of each operation that writes what it mentions.
    fn breaches(&self, claim: &Expr) -> Vec<Goal> {
        let writers = self.context.uses.writers_of(self.context.variables_in(claim));
        let call = Validity::Breaking(claim.clone());
        let breach = |operation| Goal { operation, conditions: Vec::new(), call: call.clone() };
        writers.into_iter().map(breach).collect()
    }

    /// Whether there is no such call where the invariant and `claims` hold. Each fact brings
    /// instances, so the clauses about the goal's own variables are then tried alone.
    fn is_refuted_given(&mut self, goal: &Goal, claims: &[Expr]) -> bool {
        let (uses, own) = (self.context.uses, self.context.deciding(goal));
        let tied = uses.clauses_on(own.iter().copied());
        let mut near = tied.clone();
        near.retain(|&clause| uses.clauses[clause].iter().all(|it| own.contains(it)));
        [tied, near].into_iter().dedup().any(|clauses| {
            let clauses = clauses.into_iter().map(|it| &self.instance().model.invariant[it]);
            self.is_refuted(&clauses.chain(claims).cloned().collect_vec(), Situation::Call(goal))
        })
    }

    /// Whether `situation` never arises where `facts` hold.
    pub fn is_refuted(&mut self, facts: &[Expr], situation: Situation) -> bool {
        let instance = self.instance();
        self.budgets
            .prove_in_general(|it| is_refuted_in_first_order(instance, facts, situation, it))
    }
}

/// That some arguments meet all of `conditions`.
fn for_some_arguments(model: &Model, conditions: &[Expr]) -> Expr {
    let all = Expr::and(conditions.iter().cloned(), model.span);
    let mut parameters = all.free_symbols();
    parameters.retain(|&it| model[it].role == Role::Parameter);
    if parameters.is_empty() { all } else { Expr::exists(parameters.into_iter().collect(), all) }
}
