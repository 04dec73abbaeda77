//! Generates suites from the real models in `../shared`, and lists each that falls short.
//!
//! An argument keeps the rows whose path contains it; `1/N` keeps every Nth row that is no controller.

use std::time::Duration;

use hil_tests::corpus::{Row, has_shared, manifest};
use hil_tests::generated::{Generation, enabled_operations};

const CONTROLLER_TIME: Duration = Duration::from_secs(30);
const ROW_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
struct Tally {
    in_time: usize,
    complete: usize,
    crashed: usize,
    timed_out: usize,
    slowest: Duration,
}

fn tally(rows: &[&Row], flags: &str, limit: Duration) -> Tally {
    let mut tally = Tally::default();
    for row in rows {
        let generation = Generation::run_briefly(&row.path, flags);
        let shortfalls = generation.shortfalls(&enabled_operations(row));
        let is_in_time = generation.has_suite() && generation.time <= limit;
        if !is_in_time || !shortfalls.is_empty() {
            println!("  {}: {:.1?}; {}", row.name(), generation.time, shortfalls.join("; "));
        }
        tally.in_time += usize::from(is_in_time);
        tally.complete += usize::from(shortfalls.is_empty());
        tally.crashed += usize::from(generation.has_crashed());
        tally.timed_out += usize::from(generation.has_timed_out);
        tally.slowest = tally.slowest.max(generation.time);
    }
    let Tally { in_time, complete, crashed, timed_out, slowest } = tally;
    println!(
        "  of {}: {in_time} within {limit:?} (the slowest in {slowest:.1?}), {complete} with no class \
         unknown and each enabled operation tested, {crashed} crashed, {timed_out} timed out",
        rows.len()
    );
    tally
}

fn main() {
    if !has_shared() {
        return;
    }
    let (corpus, filter) = (manifest("corpus"), std::env::args().nth(1).unwrap_or_default());
    let stride = filter.strip_prefix("1/").and_then(|it| it.parse().ok()).filter(|&it| it > 0);
    let tier = |tier: &str| -> Vec<&Row> {
        let rows = corpus.iter().filter(|row| stride.is_some() || row.name().contains(&filter));
        rows.filter(|row| row.cell("tier") == Some(tier) && row.number("operations") > Some(0.0))
            .collect()
    };
    let controllers = tier("controller");
    let others: Vec<&Row> = tier("count").into_iter().step_by(stride.unwrap_or(1)).collect();
    let mut is_met = true;
    for (bounds, flags) in [("ProB's bounds", "--bounds prob"), ("default bounds", "")] {
        println!("hil gen on controllers, with {bounds}; goal: all in time and complete");
        let own = tally(&controllers, flags, CONTROLLER_TIME);
        println!("hil gen on the other rows, with {bounds}; goal: 95% in time");
        let rest = tally(&others, flags, ROW_TIME);
        // The rows were recorded with ProB's bounds. With others, many are infinite.
        let is_good = own.in_time.min(own.complete) == controllers.len()
            && rest.in_time * 100 >= others.len() * 95;
        is_met &= own.crashed + rest.crashed == 0 && (is_good || flags.is_empty());
    }
    std::process::exit((!is_met).into());
}
