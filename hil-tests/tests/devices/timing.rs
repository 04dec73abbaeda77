//! Deadlines, hold times, the invariant between two states, and tolerances.
//!
//! The bridge here moves on once for each reading, so no verdict depends on how busy this computer is.

use std::fs::File;

use hil_tests::command::{Finished, command};

use crate::shell::{MAPPING, Shell, Tank};
use crate::{SETTINGS, bench, run_tank};

const BRIDGE: &str = "MACHINE bridge VARIABLES high, low
INVARIANT high : BOOL & low : BOOL & not(high = TRUE & low = TRUE)
INITIALISATION high, low := FALSE, TRUE
OPERATIONS raise = high, low := TRUE, FALSE END";

/// After the call, each reading shows the next of `pins`, and then the last for ever.
fn raise(pins: &'static [&'static str], timing: &str) -> Finished {
    let mut readings = None;
    let shell = Shell::plain(move |line| {
        match line {
            "reset" => readings = None,
            "raise" => readings = Some(0),
            _ => {
                return Some(
                    readings
                        .as_mut()
                        .map_or("01", |it| pins[std::mem::replace(it, *it + 1).min(pins.len() - 1)])
                        .to_owned(),
                );
            }
        }
        Some(String::new())
    });
    let folder = bench(
        "format = 1\nprotocol = 'console'\nprompt = '> '\nreset = { send = 'reset' }\noperations.raise = { send = 'raise' }
        variables.high = { send = 'pins', reply = '^(.).$' }\nvariables.low = { send = 'pins', reply = '^.(.)$' }",
    );
    folder.write("bridge.mch", BRIDGE);
    let table = if timing.is_empty() {
        ""
    } else {
        "[models.bridge.binding.timing]\nreset = { deadline_ms = 2000, hold_ms = 0 }"
    };
    folder.write("hil.toml", &format!("[models.bridge]\ndeadline_ms = 10000\n{table}\n{timing}"));
    folder.write("raise.txt", "raise\n");
    let mut animate = command(
        folder.path(),
        &format!("animate bridge.mch --mapping device.toml --port {}", shell.address),
    );
    animate.stdin(File::open(folder.path().join("raise.txt")).unwrap()).output().unwrap().into()
}

#[test]
fn an_outcome_may_come_late_but_must_come_and_hold() {
    raise(&["01", "00", "10"], "deadline_ms = 60000\nhold_ms = 20").exits(0);
    raise(&["01"], "deadline_ms = 50").exits(1).says("not there by its deadline of 50 ms");
    raise(&["01", "10", "00", "10"], "deadline_ms = 60000\nhold_ms = 60000")
        .exits(1)
        .says("did not hold");
    raise(&["10"], "operations.raise = { earliest_ms = 50000, deadline_ms = 60000 }")
        .exits(1)
        .says("too early");
}

#[test]
fn each_reading_must_keep_the_invariant() {
    raise(&["01", "11", "10"], "deadline_ms = 60000")
        .exits(1)
        .says("breaks `not(high = TRUE & low = TRUE)`");
}

#[test]
fn with_no_deadline_the_outcome_is_due_with_the_reply() {
    raise(&["01", "01", "10"], "").exits(1).says("give it a deadline");
}

#[test]
fn a_fraction_passes_only_within_a_tolerance() {
    let off_by = |fraction: &'static str| {
        let mut tank = Tank::RIGHT;
        Shell::plain(move |line| {
            Some(
                tank.answer(line)
                    + if line == "status" && tank.level == 20 { fraction } else { "" },
            )
        })
        .address
    };
    let folder = bench(&MAPPING.replace("(?<level>\\d+)", "(?<level>\\S+)"));
    run_tank(&folder, &off_by(".000")).exits(0);
    run_tank(&folder, &off_by(".4")).exits(1).says("20.4, which is no whole number");
    folder.write("hil.toml", &format!("{SETTINGS}binding.tolerance.level = 1"));
    run_tank(&folder, &off_by(".9")).exits(0);
    run_tank(&folder, &off_by("0")).exits(1).says("observed 200");
}
