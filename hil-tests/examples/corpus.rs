//! Sets the `hil` command against ProB's recorded figures in `../shared`, and lists what differs.

use hil_tests::corpus::{Row, has_shared, manifest};

/// Why `hil` refuses the row's model, if it does.
fn refusal(row: &Row, flags: &str) -> Option<String> {
    let checked = row.hil("check", flags);
    (checked.status != 0).then(|| format!("does not load: {}", checked.json()["error"]))
}

/// How the state space differs from the row's figures, if it does.
fn difference(row: &Row, flags: &str) -> Option<String> {
    let found = row.hil("explore", flags).json();
    if let Some(error) = found.get("error") {
        return Some(format!("is not explored: {error}"));
    }
    let differs = |column: &str| {
        let (ours, theirs) = (found[column].to_string(), row.cell(column)?);
        (ours != theirs).then(|| format!("{column} is {ours}, and {theirs} is recorded"))
    };
    let columns = ["states", "transitions", "deadlock", "invariant_violated"];
    let mut causes: Vec<String> = columns.into_iter().filter_map(differs).collect();
    if found["complete"] != true {
        causes.push(format!("a limit stopped it: {}", found["diagnostics"][0]["message"]));
    }
    (!causes.is_empty()).then(|| causes.join("; "))
}

/// Prints the share of `rows` with no `fault`, and each fault. Returns whether `goal` is met.
fn share(what: &str, goal: f64, rows: &[&Row], fault: impl Fn(&Row) -> Option<String>) -> bool {
    let faults: Vec<String> =
        rows.iter().filter_map(|row| Some(format!("  {}: {}", row.name(), fault(row)?))).collect();
    let good = rows.len() - faults.len();
    let percent = 100.0 * good as f64 / rows.len() as f64;
    println!("{what:<44} {good:>5} of {:<5} {percent:>6.2}%  goal: {goal}%", rows.len());
    faults.iter().for_each(|fault| println!("{fault}"));
    percent >= goal
}

fn main() {
    if !has_shared() {
        return;
    }
    let (corpus, quirks) = (manifest("corpus"), manifest("quirks"));
    let tiers = |tiers: &[&str]| -> Vec<&Row> {
        corpus.iter().filter(|row| tiers.contains(&row.cell("tier").unwrap_or_default())).collect()
    };
    let explored = |row: &Row| difference(row, "--bounds prob");
    let as_recorded = |row: &Row| match (refusal(row, ""), row.cell("loads") == Some("true")) {
        (None, true) => row.cell("states").and_then(|_| difference(row, "")),
        (None, false) => Some("loads, and must not".to_owned()),
        (refusal, must_load) => refusal.filter(|_| must_load),
    };
    let are_met = [
        share("models that load", 99.0, &tiers(&["load", "count", "controller"]), |row| {
            refusal(row, "--bounds prob")
        }),
        share("state spaces that match ProB's", 98.0, &tiers(&["count", "controller"]), explored),
        share(
            "controllers' state spaces that match ProB's",
            100.0,
            &tiers(&["controller"]),
            explored,
        ),
        share(
            "quirks that give their answer",
            100.0,
            &quirks.iter().collect::<Vec<_>>(),
            as_recorded,
        ),
    ];
    std::process::exit(are_met.contains(&false).into());
}
