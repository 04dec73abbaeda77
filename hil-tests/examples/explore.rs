//! Times `hil explore` on the controllers in `../shared`, beside the times that ProB recorded.

use std::process::Stdio;
use std::time::Instant;

use hil_tests::corpus::{Row, has_shared, manifest};
use wait4::Wait4;

/// The median of this many is reported.
const REPEATS: usize = 5;
const MIN_STATES: f64 = 1_000.0;

/// The median milliseconds of the whole command, start-up included, and its most megabytes.
fn measure(row: &Row, flags: &str) -> (f64, f64) {
    let flags = format!("--bounds prob {flags}");
    let found = row.hil("explore", &flags).exits(0).json();
    assert_eq!(found["states"].as_f64(), row.number("states"), "{}", row.name());
    let once = |_| {
        let mut command = row.command("explore", &flags);
        let started = Instant::now();
        let used = command.stdout(Stdio::null()).spawn().and_then(|mut hil| hil.wait4());
        (started.elapsed(), used.expect("hil runs").rusage.maxrss)
    };
    let mut runs: Vec<_> = (0..REPEATS).map(once).collect();
    runs.sort();
    let memory = runs.iter().map(|run| run.1).max().unwrap_or(0);
    (runs[REPEATS / 2].0.as_secs_f64() * 1e3, memory as f64 / 1e6)
}

fn main() {
    if !has_shared() {
        return;
    }
    let mut rows = manifest("corpus");
    rows.retain(|row| {
        row.cell("tier") == Some("controller") && row.number("states") >= Some(MIN_STATES)
    });
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    println!(
        "ProB's times are recorded ones, net of start-up, from another machine (2.7 GHz Xeon)"
    );
    println!(
        "{:<34} {:>7} {:>9} {:>10} {:>9} {:>7} {:>7}",
        "",
        "states",
        "ProB",
        "1 thread",
        format!("{cores} cores"),
        "memory",
        "faster"
    );
    let ratio = |row: &Row| {
        let ((single, _), (all, memory)) = (measure(row, "--threads 1"), measure(row, ""));
        let [states, prob] =
            ["states", "prob_ms"].map(|column| row.number(column).expect("it is recorded"));
        let ratio = prob / all;
        println!(
            "{:<34} {states:>7} {prob:>6} ms {single:>7.1} ms {all:>6.1} ms {memory:>4.0} MB {ratio:>6.0}x",
            row.name()
        );
        ratio.ln()
    };
    let mean = (rows.iter().map(ratio).sum::<f64>() / rows.len() as f64).exp();
    println!("geometric mean: {mean:.0} times faster  goal: 30; CAN_BUS under 2 s and 200 MB");
}
