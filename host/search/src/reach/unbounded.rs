//! Checks a proof against the bounds that the model does not state.
//!
//! Searches keep to the integers that a test can pass, and to the sizes that the sets were given.
//! So what they rule out is ruled out again, in [`Instance::unbounded`] and for sets of every size,
//! before it counts as proved.

use hil_model::{Instance, SetId};
use hil_solver::{Answer, Budget, Goal};
use itertools::Itertools;

use super::{Depth, Exclusion, Proof, Reach, Search};
use crate::Route;
use crate::tuning::QUERY_WORK;

/// What is left of a proof that nothing meets a goal.
pub enum Recheck {
    Stands,
    /// Some state has such a call, but none that is reached.
    Weakened(Proof),
    /// There is a path after all, which a test can take.
    Found(Route),
    Fails(UnstatedBound),
}

/// The unstated bound on which a proof may rest.
#[derive(Clone)]
pub enum UnstatedBound {
    Integers,
    Sizes(Vec<SetId>),
}

impl UnstatedBound {
    /// `Some` if there are any.
    pub fn of_sizes(sets: Vec<SetId>) -> Option<UnstatedBound> {
        (!sets.is_empty()).then_some(UnstatedBound::Sizes(sets))
    }

    /// Why a class is unknown, and what would settle it.
    pub fn reason(&self, instance: &Instance) -> String {
        let model = &*instance.model;
        match self {
            UnstatedBound::Integers => "it is ruled out only within a range of integers that \
                the model does not state: give the range in the model, or set `min_int` \
                and `max_int` in hil.toml"
                .to_owned(),
            UnstatedBound::Sizes(sets) => {
                let size = |&set: &SetId| {
                    format!("`card({}) = {}`", model[set].name, model[set].elements.len())
                };
                format!(
                    "it is ruled out only for {}, which the model does not state: give the size \
                     under `set_sizes` in hil.toml",
                    sets.iter().map(size).join(" and ")
                )
            }
        }
    }
}

impl<'a> Reach<'a> {
    /// The searches of [`Instance::unbounded`], unless that is this instance.
    pub fn unbounded(&mut self) -> Option<&mut Reach<'a>> {
        let own = self.instance();
        let instance = Some(own.unbounded()).filter(|&it| !std::ptr::eq(it, own))?;
        let new = || Reach::new(instance, self.starts.clone(), self.budgets.effort as u32).into();
        Some(self.unbounded.get_or_insert_with(new))
    }

    /// Whether a goal that is contradictory here is also so for integers of any size.
    pub fn stays_contradictory(&mut self, goal: &Goal) -> bool {
        self.unbounded().is_none_or(|reach| {
            reach.is_contradictory(goal, &mut Budget(QUERY_WORK * reach.budgets.effort))
        })
    }

    /// For a goal that has been proved contradictory, or else unreachable.
    pub fn recheck(&mut self, goal: &Goal, is_contradictory: bool, depth: Depth) -> Recheck {
        // With no initialisation nothing is reached, whatever the bounds are.
        if !is_contradictory && self.starts.are_none() {
            return Recheck::Stands;
        }
        let recheck = match is_contradictory && self.stays_contradictory(goal) {
            true => Recheck::Stands,
            false => match self.unbounded().map(|reach| reach.find(goal, depth)) {
                Some(Search::Unreachable(proof)) if is_contradictory => Recheck::Weakened(proof),
                Some(Search::Unreachable(_)) | None => Recheck::Stands,
                Some(Search::Found(route)) if route.is_carried(self.instance(), goal.operation) => {
                    return Recheck::Found(route);
                }
                Some(Search::Found(_)) => return Recheck::Fails(UnstatedBound::Integers),
                Some(Search::Unknown) => Recheck::Fails(UnstatedBound::Integers),
            },
        };
        let model = &*self.instance().model;
        let is_about_reachable = !is_contradictory || matches!(recheck, Recheck::Weakened(_));
        let body = Some(&model.operations[goal.operation].body);
        let sets = model.unsized_sets(&goal.conditions, body, is_about_reachable);
        let bound = match (recheck, UnstatedBound::of_sizes(sets)) {
            (Recheck::Fails(bound), _) | (_, Some(bound)) => bound,
            (proved, None) => return proved,
        };
        match self.rule_out(goal) {
            Some(Exclusion::Contradictory) if is_contradictory => Recheck::Stands,
            Some(_) => Recheck::Weakened(Proof::Induction),
            None => Recheck::Fails(bound),
        }
    }

    /// A path to the goal that is quickly found, or a proof that rests on no unstated bound.
    pub fn decide(&mut self, goal: &Goal, budget: &mut Budget) -> Answer<Route> {
        let is_contradictory = self.is_contradictory(goal, budget);
        match (!is_contradictory).then(|| self.find(goal, Depth::Shallow)) {
            Some(Search::Found(route)) => Answer::Found(route),
            Some(Search::Unknown) => Answer::OutOfBudget,
            _ => match self.recheck(goal, is_contradictory, Depth::Shallow) {
                Recheck::Found(route) => Answer::Found(route),
                Recheck::Fails(_) => Answer::OutOfBudget,
                Recheck::Stands | Recheck::Weakened(_) => Answer::Impossible,
            },
        }
    }
}
