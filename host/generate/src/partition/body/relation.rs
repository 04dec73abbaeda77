//! Reads the predicate of a choice as a program: `P => x = e` is a branch with an assignment.

use hil_model::{Comparison, Expr, ExprKind};
use itertools::Itertools;

use super::{Body, Context};
use crate::partition::logic::all;
use crate::partition::site::{Path, Site, Usage, Values, read, shortest_of};

/// A site of the predicate, with the values that it gives to chosen symbols.
pub struct Case {
    pub site: usize,
    pub values: Values,
}

impl Context {
    /// `expr` in terms of the inputs, unless it depends on a choice.
    fn given(&self, expr: &Expr) -> Option<Expr> {
        self.read(expr).filter(|it| !self.path.depends_on_choice(it))
    }
}

impl Body {
    pub(super) fn relation(&mut self, predicate: &Expr, context: &Context) -> Vec<Case> {
        let is_given = context.given(predicate).is_some();
        let mut cases = Vec::new();
        match predicate.kind() {
            ExprKind::And(parts) => {
                cases.extend(parts.iter().flat_map(|part| self.relation(part, context)))
            }
            _ if is_given && context.has_alternative => self.note_decisive(predicate, context),
            _ if is_given => self.note_demanded(std::slice::from_ref(predicate), context),
            ExprKind::Implies(left, right) => {
                let Some(condition) = context.given(left) else { return cases };
                let site = self.sites.len();
                self.note_decisive(left, context);
                let decision = self.decide(context);
                self.branch(decision, vec![condition.negated()], left.span(), context);
                let inner = self.branch(decision, vec![condition], left.span(), context);
                cases = guarded(site, self.relation(right, &inner));
            }
            ExprKind::Or(parts) => {
                let decision = self.decide(context);
                for part in parts {
                    let (guards, rest): (Vec<Expr>, Vec<Expr>) =
                        part.conjuncts().into_iter().partition(|it| context.given(it).is_some());
                    let (site, span) = (self.sites.len(), part.span());
                    self.note_decisive(&Expr::and(guards.clone(), span), context);
                    let guards = guards.iter().filter_map(|it| context.given(it)).collect();
                    let inner = self.branch(decision, guards, span, context);
                    let inner = Context { has_alternative: true, ..inner };
                    cases.extend(guarded(site, self.relation(&Expr::and(rest, span), &inner)));
                }
            }
            ExprKind::Compare(Comparison::Equal, left, right) => {
                for (side, other) in [(left, right), (right, left)] {
                    let Some(value) = context.given(side) else { continue };
                    let values = Values::from_iter(other.as_symbol().map(|it| (it, Some(value))));
                    cases.push(Case { site: self.sites.len(), values });
                    self.note(side, Usage::Passed, context);
                }
            }
            _ => {}
        }
        cases
    }
}

/// The cases behind a guard, and the guard itself with the values that they give.
fn guarded(site: usize, mut cases: Vec<Case>) -> Vec<Case> {
    let values = cases.iter().flat_map(|case| case.values.clone()).collect();
    cases.push(Case { site, values });
    cases
}

/// When one of `sites` assigns something that was chosen on `path`, if that is only on some branches.
/// On the others, a wrong choice may not show.
pub fn stored_when(sites: &[Site], path: &Path, at: &Expr) -> Option<Expr> {
    let stores = |site: &&Site| {
        matches!(site.usage, Usage::Assigned(_))
            && read(&site.values, &site.expr).is_some_and(|it| path.depends_on_choice(&it))
            && site.path.chosen == path.chosen
    };
    let further = |site: &Site| all(site.path.conditions[path.conditions.len()..].to_vec(), at);
    let ways = sites.iter().filter(stores).map(further).unique().collect_vec();
    let is_conditional = !ways.is_empty() && !ways.iter().any(|way| way.is_truth(true));
    is_conditional.then(|| shortest_of(ways, at))
}
