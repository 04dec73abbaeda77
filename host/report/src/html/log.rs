//! The check of a log, as a page.

use hil_run::log::{Excerpt, Objection};
use hil_run::runner::Ratio;
use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Value, context};

use super::diagram;
use crate::log::Report;

pub fn facts(report: &Report) -> Value {
    let (checked, coverage) = (report.checked, &report.checked.coverage);
    let finding = |(objection, Excerpt { rows, focus, signals }): &(Objection, Excerpt)| {
        let labels = rows.iter().map(u64::to_string).collect_vec();
        let diagram = diagram::draw(signals, &objection.differences, "row", &labels, *focus);
        context! { objection => Serde(objection), diagram }
    };
    let ratio = |(name, ratio): (&str, Ratio)| context! { name, ratio => Serde(ratio) };
    context! {
        verdict => checked.conclusion().headline(),
        summary => report.summary(),
        origin => report.origin,
        notes => report.notes(),
        finding => checked.objection.as_ref().map(finding),
        ratios => coverage.ratios().map(ratio).collect_vec(),
        operations => Serde(&coverage.by_operation),
        missed => Serde(coverage.points.iter().filter(|it| it.hits == 0).collect_vec()),
    }
}
