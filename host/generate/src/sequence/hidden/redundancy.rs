//! Proves that a controller need not make a change of a hidden variable, though that is read later.
//!
//! Each proof follows the right state and the stale one in step. Until they merge or what differs
//! is dead, some equations hold, under which no call tells the two apart.

use std::collections::BTreeSet;

use hil_model::{ActionKind, Expr, Model, Role, State, SymbolId};
use hil_search::reach::Reach;

use super::liveness::{Dead, is_impossible};
use crate::partition::logic::differ;
use crate::partition::read;
use crate::strategy::Subject;

/// The calls of one operation that meet `conditions`, with the states round one of them.
pub struct Change<'c> {
    pub operation: usize,
    pub conditions: &'c [Expr],
    pub before: &'c State,
    pub after: &'c State,
    /// The index in a state.
    pub variable: usize,
}

pub struct Redundancy<'r, 'a, 's> {
    pub reach: &'r mut Reach<'a>,
    /// The model's [`alternatives`](super::liveness::alternatives).
    pub subjects: &'r [Subject<'s>],
    /// By the index in a state of each hidden variable.
    pub dead: Vec<(usize, &'r Dead)>,
}

impl Redundancy<'_, '_, '_> {
    pub fn covers(&mut self, change: &Change) -> bool {
        let model = &*self.reach.instance().model;
        let own = self.subjects.iter().filter(|it| it.index == change.operation);
        let mut facts = Expr::equations(&model.variables, change.after, model.span);
        facts.retain(|fact| own.clone().all(|it| self.leads_to(it, change.conditions, fact)));
        self.is_harmless_twice(change, facts.clone()) || self.is_latched(change, facts)
    }

    /// As for a timer that stops at its limit, and does there what it could do again. The stale
    /// value is one number, and stays so.
    fn is_harmless_twice(&mut self, change: &Change, mut facts: Vec<Expr>) -> bool {
        let (model, subjects) = (&*self.reach.instance().model, self.subjects);
        let differing =
            Differing { variables: BTreeSet::from([change.variable]), values: change.before };
        let name = Expr::symbol(model.variables[change.variable], model.span);
        let old = differing.stale(model, &name);
        let mut own = subjects.iter().filter(|it| it.index == change.operation);
        if !own.all(|it| is_impossible(self.reach, it, change.conditions, &differ(&name, &old))) {
            return false;
        }
        while self.drop_unkept(&mut facts, &differing) {}
        self.affected(&facts, &differing).is_some_and(|it| it.is_empty())
            && subjects.iter().all(|subject| {
                let left = read(&subject.body.outcome, &name).map(|it| differing.stale(model, &it));
                let apart = [&facts[..], &self.apart(subject, &differing)].concat();
                left.is_some_and(|it| {
                    is_impossible(self.reach, subject, &apart, &differ(&it, &old))
                })
            })
    }

    /// As after a fault that stays until a reset. The stale value may spread to other hidden
    /// variables, and nothing that shows depends on any of them.
    fn is_latched(&mut self, change: &Change, mut facts: Vec<Expr>) -> bool {
        let instance = self.reach.instance();
        let mut differing =
            Differing { variables: BTreeSet::from([change.variable]), values: change.after };
        loop {
            let is_shared = |fact: &Expr| {
                instance
                    .model
                    .variables
                    .mentioned_in(fact)
                    .iter()
                    .all(|it| !differing.variables.contains(it))
            };
            facts.retain(is_shared);
            let Some(affected) = self.affected(&facts, &differing) else { return false };
            if affected.is_empty() && !self.drop_unkept(&mut facts, &differing) {
                // The solver takes the invariant to hold, which a stale state need not keep.
                return differing
                    .variables
                    .iter()
                    .all(|&it| instance.dependencies().tied_to(it) == [it]);
            }
            differing.variables.extend(affected);
        }
    }

    /// The other variables that can come to differ. `None` unless they are all hidden.
    fn affected(&mut self, facts: &[Expr], differing: &Differing) -> Option<Vec<usize>> {
        let (model, mut affected) = (&*self.reach.instance().model, Vec::new());
        for subject in self.subjects {
            let mut symbols = differing.variables.iter().map(|&it| model.variables[it]);
            symbols.all(|it| has_plain_outcome(subject, it)).then_some(())?;
            for (&symbol, value) in &subject.body.outcome {
                let position = model.variables.position(symbol);
                let is_other = model[symbol].role != Role::Local
                    && position.is_none_or(|it| !differing.variables.contains(&it));
                if let Some(value) = value.as_ref().filter(|_| is_other)
                    && !is_impossible(
                        self.reach,
                        subject,
                        facts,
                        &differ(value, &differing.stale(model, value)),
                    )
                {
                    affected.push(position.filter(|&at| self.dead.iter().any(|it| it.0 == at))?);
                }
            }
        }
        Some(affected)
    }

    /// True of the calls after which the two states may still differ in what is not dead.
    fn apart(&self, subject: &Subject, differing: &Differing) -> Vec<Expr> {
        let model = subject.model;
        let is_shared = |condition: &&Expr| {
            model
                .variables
                .mentioned_in(condition)
                .iter()
                .all(|it| !differing.variables.contains(it))
        };
        let own = self.dead.iter().filter(|it| differing.variables.contains(&it.0));
        let each = own.map(|&(variable, dead)| {
            let name = Expr::symbol(model.variables[variable], model.span);
            let dead =
                Dead { conditions: dead.conditions.iter().filter(is_shared).cloned().collect() };
            let new = read(&subject.body.outcome, &name);
            let differs = new.map(|it| differ(&it, &differing.stale(model, &it)));
            Expr::and(differs.into_iter().chain([dead.is_alive_after(subject)]), model.span)
        });
        Expr::or(each, model.span).conjuncts()
    }

    /// Drops one of `facts` that a call can make false while the states stay apart, if there is one.
    fn drop_unkept(&mut self, facts: &mut Vec<Expr>, differing: &Differing) -> bool {
        let unkept = facts.iter().position(|fact| {
            self.subjects.iter().any(|it| {
                !self.leads_to(it, &[&facts[..], &self.apart(it, differing)].concat(), fact)
            })
        });
        unkept.map(|at| facts.remove(at)).is_some()
    }

    /// Whether `fact` holds after each call that meets `conditions`.
    fn leads_to(&mut self, subject: &Subject, conditions: &[Expr], fact: &Expr) -> bool {
        read(&subject.body.outcome, fact)
            .is_some_and(|after| is_impossible(self.reach, subject, conditions, &after.negated()))
    }
}

/// The variables in which the two states may differ, by their indices.
struct Differing<'s> {
    variables: BTreeSet<usize>,
    /// What is compared with the right state has these values for them.
    values: &'s State,
}

impl Differing<'_> {
    fn stale(&self, model: &Model, expr: &Expr) -> Expr {
        expr.substitute(&|symbol| {
            let position =
                model.variables.position(symbol).filter(|it| self.variables.contains(it))?;
            Some(Expr::literal(self.values[position].clone(), expr.span()))
        })
    }
}

/// Whether `variable` can only bear on values that are known as expressions, and on no refusal.
fn has_plain_outcome(subject: &Subject, variable: SymbolId) -> bool {
    let (body, mut guards_it) = (&subject.operation.body, false);
    body.walk(&mut |action| {
        guards_it |= matches!(action.kind, ActionKind::Guard(..) | ActionKind::Any(..))
            && (action.expressions().iter().any(|it| it.free_symbols().contains(&variable))
                || !subject.body.demands.is_empty());
    });
    let is_untouched = !body.reads().contains(&variable) && !body.writes().contains(&variable);
    is_untouched
        || (!guards_it
            && !body.may_choose()
            && subject.body.skipped.is_empty()
            && subject.body.outcome.values().all(Option::is_some))
}
