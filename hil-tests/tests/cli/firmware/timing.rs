//! Deadlines, hold times and tolerances. The harness owns the clock, so load cannot move a verdict.

use super::{Project, check_fails, check_passes};

const OPENING: &str = "simultaneous_opening_all_doors_right";

fn check_door(old: &str, new: &str, operation: &str, words: &[&str]) {
    let project = Project::in_c("--example door");
    project.edit("src/door.c", old, new);
    for target in ["native", "microbit-qemu"] {
        let flags = format!("--target {target} --operation {operation} --level quick");
        check_fails(project.hil(&format!("run door.mch --json {flags}")), words);
    }
}

#[test]
fn a_door_that_answers_too_late_fails() {
    let words = ["not there by its deadline of 250 ms", "door_lamp"];
    check_door("UNLOCKING_MS 200", "UNLOCKING_MS 250", OPENING, &words);
}

#[test]
fn a_door_that_closes_without_its_full_warning_fails() {
    let words = ["too early: the outcome came after 2990 ms, and must take 3000 ms"];
    check_door(
        "WARNING_MS 3000",
        "WARNING_MS 2980",
        "simultaneous_closing_all_doors_right",
        &words,
    );
}

#[test]
fn a_lamp_that_glitches_within_the_hold_time_fails() {
    let glitch =
        "static int lit;\nlit = any_open ? lit + 1 : 0;\nout->lamp = any_open && lit != 3;";
    let words = ["did not hold: it changed 230 ms after the call", "door_lamp"];
    check_door("out->lamp = any_open;", glitch, OPENING, &words);
}

#[test]
fn a_reading_passes_within_its_tolerance_and_fails_outside_it() {
    // The first is judged by the host, and the second on the target.
    for options in [".can_refuse = true", ".can_refuse = true, .period_us = 100000"] {
        let project = Project::in_c("--example tank");
        project.edit("src/glue.c", ".can_refuse = true", options);
        let noisy = "static int turn; state->level = tank.litres + (turn++ % 2 ? 2 : -2);";
        project.edit("src/glue.c", "state->level = tank.litres;", noisy);
        project.edit("src/tank.c", "*given;\n", "*given;\n    *given += 1;\n");
        project.set("[models.tank.binding.tolerance]\nlevel = 2\ngiven = 1");
        check_passes(project.hil("run tank.mch --json"), 10);
        project.edit("hil.toml", "given = 1", "given = 0");
        check_fails(project.hil("run tank.mch --json"), &[r#""differences":[{"name":"given""#]);
        project.edit("hil.toml", "level = 2", "level = 1");
        check_fails(project.hil("run tank.mch --json"), &[r#""name":"level""#]);
    }
}

#[test]
fn a_tolerance_holds_where_the_model_leaves_a_choice() {
    let project = Project::in_c("--example tank");
    project.edit("tank.mch", "INITIALISATION level := 0", "INITIALISATION level :: {0, 50}");
    project.edit("src/glue.c", "= tank.litres;", "= tank.litres + 1;");
    project.set("[models.tank.binding.tolerance]\nlevel = 1");
    // The controller never starts at 50, which leaves a test inconclusive.
    let run = project.hil("run tank.mch --json --no-strict").exits(0).json();
    assert!(run["passed"].as_u64().unwrap() >= 10);
}

#[test]
fn a_deadline_that_cannot_be_measured_or_met_is_refused() {
    let project = Project::in_c("--example tank");
    let settings = project.read("hil.toml");
    for (table, words) in [
        ("timing.deadline_ms = 5", "its firmware has no clock to measure them"),
        ("timing.hold_ms = -1", "this time is out of range"),
        ("timing.hold_ms = nan", "this time is out of range"),
        ("timing.operations.fill.earliest_ms = 1001", "after the deadline of 1000 ms"),
        ("timing.operations.fil.hold_ms = 1", "did you mean `fill`"),
        ("tolerance.low = 1", "no observable integer variable or integer result"),
    ] {
        project.write("hil.toml", &format!("{settings}\n[models.tank.binding]\n{table}\n"));
        project.hil("run tank.mch").exits(2).says(words);
    }
}
