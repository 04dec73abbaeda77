//! Says which choices the invariant and an operation's conditions allow together.

use fixedbitset::FixedBitSet;
use hil_model::Expr;
use hil_search::tuning::QUERY_WORK;
use hil_solver::{Answer, Budget, CallSolver, Condition, Validity};
use itertools::Itertools;

use super::Planner;
use crate::covering::Pick;
use crate::partition::Factor;
use crate::tuning::COMBINING_WORK;

pub(super) struct Feasibility<'a> {
    solver: CallSolver<'a>,
    always: Vec<Condition>,
    choices: Vec<Vec<Vec<Condition>>>,
    /// For each choice, the solutions so far that meet it. Most questions are answered from these.
    met_by: Vec<Vec<FixedBitSet>>,
    solutions: usize,
    budget: Budget,
}

impl<'a> Feasibility<'a> {
    pub(super) fn new(planner: &Planner<'_, 'a>, parent: &[Expr], factors: &[Factor]) -> Self {
        let clauses = planner.relevance.clauses();
        let mut solver = CallSolver::new(planner.instance, &clauses);
        let always =
            solver.conditions(&planner.goal(Validity::Valid, [&clauses[..], parent].concat()));
        let mut encode = |conditions: &[Expr]| {
            conditions.iter().map(|it| solver.condition(planner.index, it)).collect_vec()
        };
        let choices = factors
            .iter()
            .map(|factor| factor.iter().map(|choice| encode(&choice.conditions)).collect())
            .collect();
        let met_by = factors.iter().map(|factor| vec![FixedBitSet::new(); factor.len()]).collect();
        Feasibility {
            solver,
            always,
            choices,
            met_by,
            solutions: 0,
            budget: Budget(COMBINING_WORK),
        }
    }

    pub(super) fn allows(&mut self, picks: &[Pick]) -> bool {
        let met_by = picks.iter().map(|&(factor, choice)| self.met_by[factor][choice].clone());
        if met_by.reduce(|common, next| &common & &next).is_some_and(|common| !common.is_clear()) {
            return true;
        }
        let conditions = picks
            .iter()
            .flat_map(|&(factor, choice)| &self.choices[factor][choice])
            .chain(&self.always)
            .copied()
            .collect_vec();
        let answer =
            self.budget.lend(QUERY_WORK / 10, |budget| self.solver.solve(&conditions, budget));
        if answer != Answer::Found(()) {
            return answer == Answer::OutOfBudget;
        }
        let all = self.choices.iter().flatten();
        let mut truths = self.solver.met(all.clone().flatten().copied()).into_iter();
        for (conditions, met_by) in all.zip(self.met_by.iter_mut().flatten()) {
            if truths.by_ref().take(conditions.len()).filter(|&is_met| !is_met).count() == 0 {
                met_by.grow_and_insert(self.solutions);
            }
        }
        self.solutions += 1;
        true
    }

    /// Whether every valid call satisfies `conditions`.
    pub(super) fn demands(&mut self, planner: &Planner, conditions: &[Expr]) -> bool {
        let opposite = Expr::and(conditions.iter().cloned(), planner.operation.span).negated();
        let conditions =
            [&self.always[..], &[self.solver.condition(planner.index, &opposite)]].concat();
        self.budget
            .lend(QUERY_WORK / 10, |budget| self.solver.solve(&conditions, budget))
            .is_impossible()
    }
}
