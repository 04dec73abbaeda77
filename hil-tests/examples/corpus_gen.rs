//! Generates suites from the real models in `../shared`, and lists each that falls short.
//!
//! An argument keeps the rows whose path contains it.

use std::collections::BTreeSet;

use hil_tests::corpus::{Row, has_shared, manifest};
use hil_tests::generated::Generation;

fn tally(rows: &[&Row], door: &Generation) {
    let (mut cheap, mut complete, mut decided, mut crashed) = (0, 0, 0, 0);
    for row in rows {
        let generation = Generation::run_briefly(&row.path, "");
        let shortfalls = generation.shortfalls(&BTreeSet::new());
        let is_complete = generation.is_cheap(door) && shortfalls.is_empty();
        if !is_complete {
            println!("{}  {}: {}", generation.cost(door), row.name(), shortfalls.join("; "));
        }
        cheap += usize::from(generation.is_cheap(door));
        complete += usize::from(is_complete);
        decided += usize::from(is_complete && generation.has_decided_all());
        crashed += usize::from(generation.has_crashed());
    }
    println!(
        "of {}, {crashed} crash, and {cheap} get a suite within the goal for time and memory",
        rows.len()
    );
    println!(
        "{complete} of those decide each class, at least within a bound that the model does not state"
    );
    println!("{decided} of those have no class unknown");
}

fn main() {
    if !has_shared() {
        return;
    }
    let (corpus, filter) = (manifest("corpus"), std::env::args().nth(1).unwrap_or_default());
    let door = Generation::baseline();
    println!("goal: 99% in at most 10 times that time and 300 MB, with no class unknown");
    for (tier, label) in
        [("controller", "controllers"), ("count", "other machines with operations")]
    {
        let is_meant = |row: &&Row| {
            row.cell("tier") == Some(tier)
                && row.number("operations") > Some(0.0)
                && row.name().contains(&filter)
        };
        println!("\n{label}, at default bounds");
        tally(&Vec::from_iter(corpus.iter().filter(is_meant)), &door);
    }
}
