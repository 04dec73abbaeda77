//! Settings of time that cannot be meant.

use super::Bench;
use super::events::SENDER;
use super::timeouts::{GLUE, LINK, TICK};

#[test]
fn mistakes_are_refused_with_their_line() {
    let time = |operation| {
        format!("tolerance_ms = 1\ntime = {{ operation = '{operation}', unit_ms = 1 }}")
    };
    for (timing, words) in [
        (&*time("tock"), "did you mean `tick`"),
        (&time("give_up"), "this cannot stand for time"),
        (&(time("tick") + "\nevents = ['tick']"), "this stands for time"),
        (&time("tick").replace("unit_ms = 1", "unit_ms = 0"), "this is too short"),
        ("time = { operation = 'tick', unit_ms = 1 }", "give `tolerance_ms`"),
        ("events = ['packet']", "give `tolerance_ms`"),
        ("tolerance_ms = 1", "this applies to nothing"),
        ("tolerance_ms = -1\nevents = ['packet']", "out of range"),
        ("events = ['packet']\ninternal = ['packet']", "listed twice"),
        ("internal = ['give_up']", "nothing would check its results"),
        ("events = ['packet']\noptional = ['abort']", "not the controller's own"),
        ("operations.abort.after = ['stort']", "did you mean `start`"),
        ("reset.after = ['start']", "a reset comes after nothing"),
        ("delays = true", "the model has no delays"),
    ] {
        Bench::new(SENDER, "", timing, "")
            .folder
            .hil("run m.mch")
            .exits(2)
            .says(words)
            .says("hil.toml:");
    }
}

#[test]
fn time_needs_a_clock_and_a_host() {
    let bench = Bench::new(LINK, "'age'", TICK, GLUE);
    bench.run(&[(", .period_us = 1000", "")]).exits(2).says("no clock");
    bench.folder.hil("self-test m.mch --lang c --out suite.h").exits(2).says("only `hil run`");
}

#[test]
fn a_test_that_would_take_too_long_is_left_open() {
    let bench = Bench::new(LINK, "'age'", &format!("{TICK}\nlongest_ms = 100"), GLUE);
    let run = bench.run(&[]).exits(1).says("raise `longest_ms`").json();
    assert_eq!(run["failed"], 0, "{run:#}");
}
