//! Proves that no call in a reachable state tells a mutant from the model.

use hil_model::{Expr, Instance};
use hil_search::tuning::QUERY_WORK;
use hil_solver::{Budget, Goal, Validity};
use itertools::Itertools;

use crate::Inspector;
use crate::mutant::Mutant;
use crate::partition::cases::may_be_undefined;
use crate::partition::logic::any;
use crate::partition::{Site, Usage};
use crate::strategy::Subject;

impl Inspector<'_> {
    /// False where that is not so, and where it could not be shown.
    pub fn is_equivalent(&mut self, mutant: &Mutant) -> bool {
        let instance = self.reach.instance();
        let Some(index) = mutant.operation else {
            let model = hil_model::Model {
                initialisation: mutant.action(&instance.model.initialisation),
                ..(*instance.model).clone()
            };
            let starts = |instance: &Instance| {
                instance.evaluator().initial_states().ok().filter(|it| it.complete)
            };
            let sets = instance.model.unsized_sets(&[], Some(&model.initialisation), false);
            return starts(instance).filter(|_| sets.is_empty()).is_some_and(|right| {
                Some(right) == starts(&Instance::new(model.into(), instance.constants.clone()))
            });
        };
        telling_calls(&Subject::new(instance, index), mutant).is_some_and(|goals| {
            goals.iter().all(|it| self.reach.decide(it, &mut Budget(QUERY_WORK)).is_impossible())
        })
    }
}

/// Goals that hold every call on which the mutant may differ; `None` if they cannot be stated.
fn telling_calls(subject: &Subject, mutant: &Mutant) -> Option<Vec<Goal>> {
    let sites = subject.body.sites.iter().filter(|site| mutant.is_in(&site.expr)).collect_vec();
    let goal = |call, conditions| Goal { operation: subject.index, conditions, call };
    let guard = subject.operation.inputs.conjuncts();
    let is_demanded = |site: &Site| matches!(site.usage, Usage::Demanded);
    if !sites.is_empty()
        && !sites.iter().any(|it| is_demanded(it))
        && let Some(differences) = subject.outcomes_differ(mutant)
    {
        return Some(vec![goal(Validity::Valid, any(differences, &mutant.old).conjuncts())]);
    }
    let (mut places, mut goals) = (0, Vec::new());
    subject.operation.body.walk(&mut |action| {
        action.expressions().into_iter().for_each(|it| {
            it.walk(&mut |node| places += usize::from(node.is_same_node(&mutant.old)))
        });
    });
    for site in &sites {
        let differs = site.path.with(&[mutant.difference(site, &site.expr)?]);
        let (own, others): (Vec<Expr>, Vec<Expr>) =
            guard.iter().cloned().partition(|it| it.is_same_node(&site.expr));
        let inner =
            subject.body.demands.iter().map(|it| {
                it.path.with(&[Expr::and(it.clauses.clone(), site.expr.span()).negated()])
            });
        // A called operation often demands the same again.
        let met = inner
            .clone()
            .map(|it| Expr::and(it, site.expr.span()).negated())
            .filter(|it| !may_be_undefined(it))
            .collect_vec();
        let failures = match own.first() {
            Some(clause) => vec![[vec![clause.negated()], met].concat()],
            None => inner.collect(),
        };
        goals.extend(
            failures
                .into_iter()
                .map(|failure| goal(Validity::Invalid, [&others[..], &failure, &differs].concat())),
        );
        goals.push(goal(Validity::Valid, differs));
    }
    (sites.len() == places && places > 0).then_some(goals)
}
