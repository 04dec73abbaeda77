//! `hil soak`.

use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::Duration;

use hil_tests::boards::{Board, repository};
use hil_tests::command::{Finished, Folder, command, hil};
use serde_json::Value;

use crate::tests;

const HIDDEN: &str = "hidden = ['contents', 'pending', 'codes', 'tries', 'puk_tries', 'verified']";

fn tank() -> Folder {
    Folder::with_target(Board::Native, "tank", "tank", "")
}

/// Soaks until a walk fails, and checks that the saved walk fails in the same way. Returns that.
#[track_caller]
fn failure_that_reruns(folder: &Folder, model: &str) -> Value {
    let soak = folder.hil(&format!("soak {model} --steps 200000 --seed 1 --json")).exits(1).json();
    let saved = soak["saved"].as_str().unwrap();
    let rerun = folder.hil(&format!("replay {model} '{saved}' --json")).exits(1).json();
    let (found, again) = (&soak["findings"][0]["shrunk"]["result"], tests(&rerun, "fail")[0]);
    for field in ["operation", "calls", "is_crash", "differences"] {
        assert_eq!(found[field], again[field], "{field}");
    }
    found.clone()
}

#[test]
fn each_example_passes_and_has_every_operation_called() {
    for machine in ["door", "tank", "triangle", "wiper", "validator", "smartcard"] {
        let soak = format!("soak models/{machine}.mch --target native --steps 20000 --seed 1");
        let soak = hil(repository(), &format!("{soak} --strict --json")).exits(0).json();
        assert_eq!(soak["steps"], 20_000, "{machine}");
        assert!(soak["calls"].as_object().unwrap().values().all(|calls| calls != 0), "{soak:#}");
    }
}

#[test]
fn the_time_ends_a_soak_and_its_seed_repeats_it() {
    let folder = tank();
    let first = folder.hil("soak tank.mch --time 300ms --json --junit soak.xml").exits(0);
    let (soak, seed) = (first.json(), first.json()["seed"].clone());
    first.says(&format!("seed {seed}"));
    assert!(soak["milliseconds"].as_u64().unwrap() >= 300);
    assert_eq!(folder.read("soak.xml").matches("<testcase ").count(), 1);

    let replay = format!("soak tank.mch --seed {seed} --steps {} --json", soak["steps"]);
    let again = folder.hil(&replay).exits(0).json();
    assert_eq!((&again["calls"], &again["passed"]), (&soak["calls"], &soak["passed"]));
}

#[test]
fn the_report_gives_commands_that_fail_again() {
    let folder = tank();
    folder.edit("tank.mch", "level < 10", "level < 11");
    let soak = folder.hil("soak tank.mch --junit soak.xml").exits(1);
    for label in ["replay ", "again:"] {
        let line = soak.stdout.lines().find(|line| line.contains(label)).unwrap();
        let words = shell_words::split(line.split_once(label).unwrap().1).unwrap();
        folder.hil(&shell_words::join(&words[1..])).exits(1).says("low: expected TRUE");
    }
    assert!(folder.read("soak.xml").contains("<failure"));
}

#[test]
fn a_crash_fails_and_so_does_a_wrong_reset() {
    let folder = Folder::with_target(Board::Native, "door", "panics", "");
    let failure = failure_that_reruns(&folder, "door.mch");
    assert!(failure["message"].as_str().unwrap().contains("crashed"));

    let folder = tank();
    folder.edit("tank.mch", "INITIALISATION level := 0", "INITIALISATION level := 1");
    let failure = failure_that_reruns(&folder, "tank.mch");
    assert!(failure["message"].as_str().unwrap().contains("after a reset"));
}

/// Whether `fill` is valid depends on what the controller chose to give.
#[test]
fn walks_follow_the_choices_of_the_controller() {
    let folder = tank();
    folder.edit("tank.mch", "INITIALISATION level := 0", "INITIALISATION level :: 0..100");
    folder.edit(
        "tank.mch",
        "given, level := litres, level - litres",
        "ANY some WHERE some : 0..litres THEN given, level := some, level - some END",
    );
    let soak = folder.hil("soak tank.mch --steps 3000 --seed 1 --strict --json").exits(0).json();
    assert_eq!(soak["steps"], 3_000);
    assert!(
        soak["passed"].as_u64().unwrap() < 100 && soak["calls"]["draw"].as_u64().unwrap() > 100
    );
}

#[test]
fn a_saved_walk_agrees_with_a_hidden_choice_that_showed_only_later() {
    let folder = Folder::with_target(Board::Native, "smartcard", "smartcard", HIDDEN);
    folder.edit("smartcard.mch", "tries := KEY * {MAX_TRIES}", "tries :: KEY --> 1..MAX_TRIES");
    folder.hil("soak smartcard.mch --steps 3000 --seed 1 --strict").exits(0);
    folder.edit("smartcard.mch", "status := blocked", "status := denied");
    let failure = failure_that_reruns(&folder, "smartcard.mch");
    assert_eq!(failure["differences"][0]["observed"], "blocked");
}

#[test]
fn a_soak_that_makes_no_call_does_not_pass() {
    let folder = tank();
    folder.hil("soak tank.mch --port ./ttyNONE --junit soak.xml").exits(3).says("NO VERDICT");
    assert!(folder.read("soak.xml").contains("<error"));
    for limit in ["--time 0s", "--time 10", "--steps 0", "--walk-steps 0"] {
        folder.hil(&format!("soak tank.mch {limit}")).exits(2);
    }
    for _ in ["fill", "draw"] {
        folder.edit("tank.mch", "PRE litres : 1..20", "PRE level > 0 & litres : 1..20");
    }
    folder.edit("tank.mch", "low := bool(level < 10)", "PRE level > 0 THEN low := TRUE END");
    folder.hil("soak tank.mch").exits(3).says("no valid call");
}

#[test]
fn calls_that_break_the_invariant_fail_a_soak_and_are_not_made() {
    let folder = tank();
    folder.edit("tank.mch", " & level + litres <= 100", "");
    let soak = folder.hil("soak tank.mch --steps 2000 --seed 1 --json").exits(1).json();
    assert!(soak["failed"] == 0 && soak["reasons"][0]["kind"] == "broken-invariant", "{soak:#}");
}

#[test]
fn ctrl_c_ends_a_soak_in_good_order() {
    let folder = tank();
    let interrupted_after = |wait| {
        let soak = "soak tank.mch --time 10m --json --junit soak.xml";
        let mut hil = command(folder.path(), soak).spawn().unwrap();
        // By the time that it prints the seed, it listens for the signal.
        BufReader::new(hil.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        std::thread::sleep(wait);
        assert!(
            Command::new("kill").args(["-INT", &hil.id().to_string()]).status().unwrap().success()
        );
        let soak = Finished::from(hil.wait_with_output().unwrap()).exits(3).json();
        assert_eq!((&soak["interrupted"], &soak["failed"]), (&true.into(), &0.into()));
        assert!(folder.read("soak.xml").contains("<skipped"));
        soak
    };
    // On a loaded machine, the first signal may come before the first step.
    let mut waits = (0..8).map(|attempt| Duration::from_millis(200 << attempt));
    assert!(waits.any(|wait| interrupted_after(wait)["passed"] != 0));
}
