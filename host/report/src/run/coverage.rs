//! What a run has covered, in brief.

use hil_run::runner::{Coverage, Ratio};
use itertools::Itertools;

pub fn brief(coverage: &Coverage) -> String {
    let ratios = ratios(coverage);
    format!(
        "covered: {ratios}, {} pairs of classes\n{}",
        coverage.class_pairs,
        round_trips(coverage)
    )
}

pub fn ratios(coverage: &Coverage) -> String {
    let ratio = |(name, Ratio { covered, total })| format!("{covered}/{total} {name}");
    coverage.ratios().map(ratio).join(", ")
}

/// An operation's best time is the one least disturbed by the link and the host.
fn round_trips(coverage: &Coverage) -> String {
    let best = coverage
        .by_operation
        .iter()
        .filter_map(|it| Some((*it.round_trip_micros.iter().min()?, &it.name)));
    let Some(((least, _), (most, slowest))) = best.minmax().into_option() else {
        return String::new();
    };
    let [least, most] = [least, most].map(|micros| micros as f64 / 1000.0);
    crate::text::inert(&format!(
        "a call, link included: {least:.2} ms to {most:.2} ms ({slowest})\n"
    ))
}
