//! Proves where the value of a hidden variable has no visible effect: it is overwritten before
//! anything that shows depends on it.
//!
//! The proof is an induction over a disjunction of simple conditions on the other variables. It
//! starts from those under which nothing reads the variable, and drops each from which a call can
//! lead outside the rest with the variable as it was. A precondition is no reader, since a
//! controller need not check it.

use std::collections::BTreeSet;

use hil_model::{Action, ActionKind, Expr, Model, Operation, Role, SymbolId};
use hil_search::reach::{Exclusion, Reach};
use hil_search::tuning::QUERY_WORK;
use hil_solver::{Budget, Goal, Validity};
use itertools::Itertools;

use crate::partition::logic::any;
use crate::partition::{Site, read};
use crate::strategy::Subject;
use crate::tuning::{FEW_VALUES, MAX_DEAD_CONDITIONS};

/// Where one variable is dead.
pub struct Dead {
    /// Any one of these is enough.
    pub conditions: Vec<Expr>,
}

/// The operations, with each `SELECT … WHEN` that is a whole body as one operation for each of its
/// alternatives, since only those say what they assign. Each has the index of the one that it is from.
pub fn alternatives(model: &Model) -> Vec<(usize, Operation)> {
    fn of(body: &Action) -> Vec<Action> {
        let within = |wrap: fn(Expr, Box<Action>) -> ActionKind, condition: &Expr, inner| {
            let wrapped = |it: Action| Action { kind: wrap(condition.clone(), it.into()), ..*body };
            of(inner).into_iter().map(wrapped).collect()
        };
        match &body.kind {
            ActionKind::Choice(parts) => parts.iter().flat_map(of).collect(),
            ActionKind::Guard(condition, inner) => within(ActionKind::Guard, condition, inner),
            ActionKind::Require(condition, inner) => within(ActionKind::Require, condition, inner),
            _ => vec![body.clone()],
        }
    }
    let each = model.operations.iter().enumerate().flat_map(|(index, whole)| {
        of(&whole.body).into_iter().map(move |body| {
            let Operation { name, span, parameters, results, .. } = Operation::clone(whole);
            (index, Operation::new(name, span, parameters, results, body))
        })
    });
    each.collect()
}

/// Conjuncts that are true of every call in which something is read.
type Reading = Vec<Expr>;

/// For each of `hidden`. The subjects are the model's [`alternatives`].
pub fn prove(reach: &mut Reach, subjects: &[Subject], hidden: &[SymbolId]) -> Vec<Dead> {
    let mut unread: BTreeSet<SymbolId> = hidden.iter().copied().collect();
    while let Some(&read) = unread
        .iter()
        .find(|&&it| subjects.iter().any(|subject| !readings(subject, it, &unread).is_empty()))
    {
        unread.remove(&read);
    }
    let span = reach.instance().model.span;
    let dead = |&variable: &SymbolId| match unread.contains(&variable) {
        true => Dead { conditions: vec![Expr::truth(true, span)] },
        false => Dead::of(reach, subjects, variable, &unread),
    };
    hidden.iter().map(dead).collect()
}

impl Dead {
    fn of(
        reach: &mut Reach,
        subjects: &[Subject],
        variable: SymbolId,
        unread: &BTreeSet<SymbolId>,
    ) -> Dead {
        let (instance, model) = (reach.instance(), &reach.instance().model);
        let all = subjects.iter().flat_map(|subject| {
            readings(subject, variable, unread).into_iter().map(move |it| (subject, it))
        });
        let all = all.collect_vec();
        let guards = all.iter().flat_map(|it| &it.1).unique();
        let modes = guards.clone().flat_map(Expr::free_symbols).unique().flat_map(|symbol| {
            let values = instance.domain(symbol).values(FEW_VALUES).unwrap_or_default();
            Expr::equations(&vec![symbol; values.len()], &values, model.span)
        });
        let is_of_state = |condition: &Expr| {
            condition.free_symbols().into_iter().all(|it| {
                matches!(model[it].role, Role::Variable | Role::Constant) && !unread.contains(&it)
            })
        };
        let candidates = modes.chain(guards.map(Expr::negated)).filter(is_of_state).unique();
        let mut dead = Dead { conditions: candidates.take(MAX_DEAD_CONDITIONS).collect() };
        dead.conditions.retain(|condition| {
            all.iter().all(|(subject, reading)| is_impossible(reach, subject, reading, condition))
        });
        while let Some(at) = dead.conditions.iter().position(|condition| {
            subjects.iter().any(|subject| dead.may_revive(reach, subject, variable, condition))
        }) {
            dead.conditions.remove(at);
        }
        dead
    }

    /// Whether a call under `condition` may leave the variable both alive and as it was.
    fn may_revive(
        &self,
        reach: &mut Reach,
        subject: &Subject,
        variable: SymbolId,
        condition: &Expr,
    ) -> bool {
        let mut keepings = match subject.body.outcome.get(&variable) {
            Some(Some(value)) => mentions(value, variable),
            _ => vec![Vec::new()],
        };
        !condition.free_symbols().is_disjoint(&subject.operation.body.writes())
            && keepings.iter_mut().any(|keeping| {
                keeping.retain(|it| !it.free_symbols().contains(&variable));
                keeping.push(condition.clone());
                !self.follows(reach, subject, keeping)
            })
    }

    /// Whether it is dead after every call of an alternative that meets `conditions`.
    pub fn follows(&self, reach: &mut Reach, subject: &Subject, conditions: &[Expr]) -> bool {
        let conditions = [conditions, subject.operation.inputs.conjuncts()].concat();
        is_impossible(reach, subject, &conditions, &self.is_alive_after(subject))
    }

    /// True of every call of an alternative after which it is not known to be dead.
    pub fn is_alive_after(&self, subject: &Subject) -> Expr {
        let after = self.conditions.iter().filter_map(|it| read(&subject.body.outcome, it));
        any(after, subject.operation.inputs.predicate()).negated()
    }
}

pub fn is_impossible(
    reach: &mut Reach,
    subject: &Subject,
    conditions: &[Expr],
    more: &Expr,
) -> bool {
    // A wrong value may also get a call accepted that should be refused.
    let mut calls =
        [Validity::Valid].into_iter().chain(may_refuse(subject).then_some(Validity::Invalid));
    let conditions = [conditions, &more.conjuncts()].concat();
    conditions.iter().any(|it| it.is_truth(false))
        || calls.all(|call| {
            let goal = Goal { operation: subject.index, conditions: conditions.clone(), call };
            reach.is_contradictory(&goal, &mut Budget(QUERY_WORK / 10))
                && reach.stays_contradictory(&goal)
                && (subject.model.unsized_sets(&conditions, None, false).is_empty()
                    || matches!(reach.rule_out(&goal), Some(Exclusion::Contradictory)))
        })
}

fn may_refuse(subject: &Subject) -> bool {
    subject.operation.body.may_choose()
        || subject.operation.body.has(|it| matches!(it, ActionKind::Guard(..)))
}

/// The ways in which something that shows, or another variable that is not `unread`, can come to
/// depend on `variable`. None of them mentions it.
fn readings(subject: &Subject, variable: SymbolId, unread: &BTreeSet<SymbolId>) -> Vec<Reading> {
    let (operation, body) = (subject.operation, &subject.body);
    if !operation.body.reads().contains(&variable) {
        return Vec::new();
    }
    let shown = body.outcome.iter().filter(|&(&symbol, _)| {
        symbol != variable && !unread.contains(&symbol) && subject.model[symbol].role != Role::Local
    });
    // The sites say nothing of what is in a loop or after it, or of what limits a choice.
    let is_opaque = !body.skipped.is_empty()
        || operation.body.may_choose()
        || operation.body.has(|it| matches!(it, ActionKind::While { .. }));
    let mut all: Vec<Reading> = match shown.map(|it| it.1.as_ref()).collect::<Option<Vec<_>>>() {
        _ if is_opaque => vec![Vec::new()],
        Some(values) if !may_refuse(subject) => {
            values.into_iter().flat_map(|value| mentions(value, variable)).collect()
        }
        _ => body.sites.iter().flat_map(|site| at_site(site, variable)).collect(),
    };
    for reading in &mut all {
        reading.extend(operation.inputs.conjuncts().iter().cloned());
        reading.retain(|it| !it.free_symbols().contains(&variable));
    }
    all.into_iter().unique().collect()
}

/// Any use of the variable counts here, whatever it goes into. What is assigned from it has been
/// such a use already.
fn at_site(site: &Site, variable: SymbolId) -> Vec<Reading> {
    let own = match read(&site.values, &site.expr) {
        Some(expr) => mentions(&expr, variable),
        None => Vec::from_iter(site.expr.free_symbols().contains(&variable).then(Vec::new)),
    };
    own.into_iter().map(|it| [site.path.with(&[]), it].concat()).collect()
}

/// For each part of `expr` that has the variable in it, when that part decides the whole.
fn mentions(expr: &Expr, variable: SymbolId) -> Vec<Reading> {
    let parts = Site::parts_of(expr).into_iter().filter(|it| it.is_condition() || it.is_term());
    let parts = parts.filter(|part| part.expr.free_symbols().contains(&variable));
    parts
        .map(|part| part.before.iter().chain(&part.after).flat_map(Expr::conjuncts).collect())
        .collect()
}
