//! Condition coverage, MC/DC and multiple-condition coverage.

use itertools::Itertools;

use super::{Child, Need, Parent, Subject};
use crate::partition::{Part, Usage};
use crate::tuning::MAX_COMBINED_CONDITIONS;

impl Subject<'_> {
    pub(super) fn conditions(&self, parent: &Parent, must_decide: bool) -> Vec<Child> {
        let conditions = self.parts(parent).into_iter().filter(|(_, part)| part.is_condition());
        let child = |((site, part), truth): ((_, Part), bool)| {
            let (fact, aim) =
                ([part.expr.with_truth(truth)], format!("{} is {truth}", self.text(&part.expr)));
            if must_decide {
                return Child::at(site, &part, &fact, aim + ", and decides");
            }
            Child::new(site.reaching(&part, &fact), aim, part.expr.span(), Need::Expected)
        };
        conditions.cartesian_product([true, false]).map(child).collect()
    }

    pub(super) fn multiple_conditions(&self, parent: &mut Parent) -> Vec<Child> {
        let mut children = Vec::new();
        for site in self.sites(parent).filter(|site| !matches!(site.usage, Usage::Passed)) {
            let parts = site
                .parts()
                .into_iter()
                .filter(|it| it.is_condition() && !self.model.is_constant(&it.expr));
            let sides = |part: Part| {
                [true, false].map(|truth| site.path.with(&[part.expr.with_truth(truth)])).into()
            };
            let factors = parts
                .unique_by(|part| part.expr.clone())
                .take(MAX_COMBINED_CONDITIONS)
                .map(sides)
                .collect_vec();
            if !factors.is_empty() {
                let aim = format!("a combination of the conditions in {}", self.text(&site.expr));
                let child = |row| Child::new(row, aim.clone(), site.expr.span(), Need::Expected);
                children.extend(super::product(&factors, parent).into_iter().map(child));
            }
        }
        children
    }
}
