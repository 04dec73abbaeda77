//! Strategies that aim at faults: an assignment that is missing, and the model's mutants.

use hil_model::{Comparison, Expr, Role, Type, Value};
use itertools::Itertools;

use super::{Child, Need, Parent, Subject};
use crate::mutant::Mutant;
use crate::mutation::mutants_of;
use crate::partition::logic::{differ, simplified};
use crate::partition::{Body, Part, Site, Usage, read, shortest_of};
use crate::tuning::MAX_SITES_REWALKED;

impl Subject<'_> {
    pub(super) fn effects(&self) -> Vec<Child> {
        let mut children = Vec::new();
        for site in &self.body.sites {
            let Usage::Assigned(target) = site.usage else { continue };
            let (name, span) = (self.name(target), site.expr.span());
            let Some((old, new)) = read(&site.values, &name).zip(read(&site.values, &site.expr))
            else {
                continue;
            };
            if self.model[target].role != Role::Variable || !self.is_input(target) {
                continue;
            }
            let is = |it: &Expr, truth| {
                simplified(&it.compare(Comparison::Equal, &Expr::literal(Value::Bool(truth), span)))
            };
            let changes = match self.model[target].ty {
                Type::Bool => {
                    [true, false].map(|truth| vec![is(&old, !truth), is(&new, truth)]).into()
                }
                _ => vec![vec![differ(&new, &old)]],
            };
            let aim = format!("{} changes", self.text(&name));
            let child = |change: Vec<Expr>| {
                Child::new(site.path.with(&change), aim.clone(), span, Need::Expected)
            };
            children.extend(changes.into_iter().map(child));
        }
        children
    }

    pub(super) fn mutation(&self, parent: &Parent) -> Vec<Child> {
        let sites = self.sites(parent).map(|site| (site, Site::parts_of(&site.expr))).collect_vec();
        let is_wanted = |mutant: &&Mutant| {
            parent.negated.is_none() || sites.iter().any(|it| mutant.is_in(&it.0.expr))
        };
        let mut children = Vec::new();
        for mutant in self
            .mutants
            .get_or_init(|| mutants_of(self))
            .iter()
            .filter(is_wanted)
            .take(parent.limit * 8)
        {
            for (site, parts) in &sites {
                let Some((part, difference)) = infection(site, parts, mutant) else { continue };
                let can_be_stated = |it: &Expr| {
                    it.free_symbols().into_iter().all(|it| self.model[it].role != Role::Bound)
                };
                let fact = mutant
                    .needs(site)
                    .into_iter()
                    .filter(can_be_stated)
                    .chain([difference])
                    .collect_vec();
                let local = site.deciding(&part, &fact);
                let is_masked = !site.is_final && !matches!(site.usage, Usage::Demanded);
                let overall = is_masked.then(|| self.outcomes_differ(mutant)).flatten();
                let overall = overall.map(|it| {
                    [site.path.with(&[]), shortest_of(it, &site.expr).conjuncts()].concat()
                });
                let (aim, span) =
                    (format!("it is not {}", mutant.describe(self.model)), mutant.old.span());
                children.push(Child::new(overall.unwrap_or(local), aim, span, Need::Wanted));
            }
        }
        children
    }

    /// For each variable and result, when the mutant gives it another value; `None` unless that is
    /// all that can differ.
    pub fn outcomes_differ(&self, mutant: &Mutant) -> Option<Vec<Expr>> {
        let other = (self.body.sites.len() <= MAX_SITES_REWALKED)
            .then(|| Body::of(&mutant.applied_to(self.operation)))?;
        let demanded = |body: &Body| {
            let open = body.demands.iter().filter(|it| !it.clauses.is_empty());
            open.map(|it| it.path.with(&it.clauses)).collect_vec()
        };
        let shown = self.body.outcome.keys().filter(|&&it| {
            self.model[it].role == Role::Variable || self.operation.results.contains(&it)
        });
        let difference = |symbol| {
            Some(differ(self.body.outcome[symbol].as_ref()?, other.outcome.get(symbol)?.as_ref()?))
        };
        (demanded(&self.body) == demanded(&other)).then(|| shown.map(difference).collect())?
    }
}

/// The innermost part that a mutant changes, in terms of the inputs, and when its value differs.
fn infection(site: &Site, parts: &[Part], mutant: &Mutant) -> Option<(Part, Expr)> {
    let part =
        mutant.is_in(&site.expr).then(|| parts.iter().rfind(|part| mutant.is_in(&part.expr)))??;
    let known = |expr: &Expr| read(&site.values, expr);
    let each = |conditions: &[Expr]| conditions.iter().map(known).collect::<Option<Vec<Expr>>>();
    let part_now =
        Part { expr: known(&part.expr)?, before: each(&part.before)?, after: each(&part.after)? };
    Some((part_now, mutant.difference(site, &part.expr)?))
}
