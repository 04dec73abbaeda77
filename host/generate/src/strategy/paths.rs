//! Partitions by the operation's logic: cause-effect, and disjunctive normal form.

use hil_model::{Expr, ExprKind, Span};
use itertools::Itertools;

use super::{Child, Need, Parent, Subject};
use crate::partition::Branch;
use crate::partition::cases::disjoint_cases;
use crate::tuning::MAX_PATHS;

#[derive(Clone, Default)]
struct Path {
    conditions: Vec<Expr>,
    taken: Vec<Branch>,
    span: Option<Span>,
}

impl Subject<'_> {
    pub(super) fn cause_effect(&self, parent: &mut Parent) -> Vec<Child> {
        let mut paths = vec![Path::default()];
        for (index, decision) in self.body.decisions.iter().enumerate() {
            let branches = || decision.branches.iter().enumerate();
            let meets =
                |path: &Path| decision.within.is_none_or(|branch| path.taken.contains(&branch));
            let room = MAX_PATHS.saturating_sub(paths.len()) / decision.branches.len().max(1);
            let mut split = 0;
            paths = paths
                .into_iter()
                .flat_map(|path| {
                    if !meets(&path) || split > room {
                        return vec![path];
                    }
                    let taking = |(at, (conditions, span)): (usize, &(Vec<Expr>, Span))| Path {
                        conditions: path
                            .conditions
                            .iter()
                            .chain(conditions)
                            .unique()
                            .cloned()
                            .collect(),
                        taken: [&path.taken[..], &[(index, at)]].concat(),
                        span: Some(*span),
                    };
                    let longer = branches()
                        .map(taking)
                        .filter(|it| (parent.allows)(&it.conditions))
                        .collect_vec();
                    split += usize::from(longer.len() > 1);
                    longer
                })
                .collect();
        }
        let missed = self.branches_missed_by(&paths, parent);
        let span = |path: &Path| path.span.unwrap_or(self.operation.span);
        let aim = |path: &Path| {
            format!("a path through line {}", self.model.sources.place(span(path)).line)
        };
        let children = paths.iter().flat_map(|path| {
            let cases = self.result_cases(&path.conditions, parent);
            cases.into_iter().map(|it| Child::new(it, aim(path), span(path), Need::Expected))
        });
        children.chain(missed).unique_by(|child| child.options.clone()).collect()
    }

    /// A dead branch, or one that the limit left out. Only the root answers for these.
    fn branches_missed_by(&self, paths: &[Path], parent: &mut Parent) -> Vec<Child> {
        let is_taken = |branch: &Branch| paths.iter().any(|path| path.taken.contains(branch));
        let mut missed = Vec::new();
        for (index, decision) in self.body.decisions.iter().enumerate() {
            for (at, (conditions, span)) in decision.branches.iter().enumerate() {
                if is_taken(&(index, at)) || conditions.iter().any(|it| it.is_truth(false)) {
                    continue;
                }
                let is_dead = !(parent.allows)(conditions);
                if !is_dead || decision.within.as_ref().is_none_or(is_taken) {
                    let aim =
                        format!("the branch on line {}", self.model.sources.place(*span).line);
                    missed.push(Child::new(conditions.clone(), aim, *span, Need::Required));
                }
            }
        }
        missed
    }

    /// A result that is `bool(P)` is two effects.
    fn result_cases(&self, path: &[Expr], parent: &mut Parent) -> Vec<Vec<Expr>> {
        let mut factors = vec![vec![path.to_vec()]];
        for result in &self.operation.results {
            if let Some(Some(value)) = self.body.outcome.get(result)
                && let ExprKind::Bool(predicate) = value.kind()
            {
                factors.push(vec![predicate.conjuncts(), predicate.negated().conjuncts()]);
            }
        }
        super::product(&factors, parent)
    }

    pub(super) fn dnf(&self, parent: &mut Parent) -> Vec<Child> {
        let cases =
            disjoint_cases(self.instance, parent.conditions, parent.limit + 1, parent.allows);
        let child = |case: Vec<Expr>| {
            let mut own = case
                .into_iter()
                .unique()
                .filter(|it| !parent.conditions.contains(it))
                .collect_vec();
            for index in (0..own.len()).rev() {
                let dropped = own.remove(index);
                if (parent.allows)(&[&own[..], &[dropped.negated()]].concat()) {
                    own.insert(index, dropped);
                }
            }
            Child::new(own, "a case of its parent", self.operation.span, Need::Expected)
        };
        cases.into_iter().map(child).collect()
    }
}
