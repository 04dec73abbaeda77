//! What changed, and with which build.

use hil_run::store::{Change, Finding};

use super::*;

/// Each finding in short. Runs are oldest first.
#[track_caller]
fn check(window: usize, nights: impl IntoIterator<Item = Night>, expected: &[&str]) {
    let short = |Finding { test, change }: &Finding| match change {
        Change::NewlyFailing { first_failure, .. } => {
            format!("{test} new in {}", first_failure.build)
        }
        Change::StillFailing { first_failure, last_pass } => {
            let good = last_pass.as_ref().map_or("none", |pass| &pass.build);
            format!("{test} since {}, after {good}", first_failure.build)
        }
        Change::Fixed { by } => format!("{test} fixed by {}", by.build),
        Change::Flaky { last } => format!("{test} flaky in run {}", last.run),
        Change::Slower { usual_micros, micros } => format!("{test} {usual_micros} to {micros}"),
    };
    let history = Shelf::with(nights).open().history(&[], window).unwrap();
    assert_eq!(history[0].findings.iter().map(short).collect::<Vec<_>>(), expected);
}

#[test]
fn each_kind_of_change() {
    let nights = [night("a", "p p p p p p"), night("b", "p p f f fp p"), night("c", "p f f p p s")];
    let expected = [
        "t1 new in c",
        "t2 since b, after a",
        "t3 fixed by c",
        "t4 flaky in run 2",
        "t5 50000 to 90000",
    ];
    check(10, nights, &expected);
}

#[test]
fn the_first_failing_build_is_found_beyond_the_window_and_across_gaps() {
    let builds = [("a", "p"), ("b", "f"), ("c", "e"), ("d", "-"), ("e", "f"), ("f", "f")];
    check(2, builds.map(|(build, script)| night(build, script)), &["t0 since b, after a"]);
}

#[test]
fn passing_again_with_nothing_changed_is_no_fix() {
    check(10, [night("a", "f"), night("a", "p")], &["t0 flaky in run 1"]);
}

#[test]
fn a_changed_oracle_can_fix_a_test() {
    let mut later = night("a", "p");
    later.job.oracle_hash = "other".to_owned();
    check(10, [night("a", "f"), later], &["t0 fixed by a"]);
}

#[test]
fn a_test_that_has_left_the_suite_is_not_failing() {
    let mut later = night("b", "p");
    later.job.suite_hash = "other".to_owned();
    check(10, [night("a", "p f"), later], &[]);
}

#[test]
fn a_time_that_has_been_seen_before_is_not_slower() {
    check(10, ["s", "p", "p", "s"].map(|script| night("a", script)), &[]);
}
