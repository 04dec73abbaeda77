//! `hil check-board`. Every board here is emulated.

use std::os::unix::fs::symlink;

use hil_tests::boards::Board;
use serde_json::Value;

use super::Project;

const CHECKS: &str =
    "flash, link, safe state, silence, reset, end, flash, mismatch, crash, watchdog, end";

fn bench(board: &str) -> Project {
    let project = Project::empty().borrowing_target();
    let folder = project.path().join(format!(".hil/check-{board}"));
    std::fs::create_dir_all(&folder).unwrap();
    symlink(project.path().join("target"), folder.join("target")).unwrap();
    project
}

/// The names of the checks that have this status.
fn checks(record: &Value, status: &str) -> String {
    let all = record["findings"].as_array().unwrap().iter();
    let own = all
        .filter(|it| it["status"] == status && it["topic"].as_str().unwrap().ends_with("firmware"));
    own.map(|it| it["message"].as_str().unwrap().split(':').next().unwrap())
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn a_board_that_cannot_be_reached_as_it_is_given_is_refused_before_any_build() {
    let project = Project::empty();
    project.hil("check-board nucleo-f401re").exits(2).says("--port");
    project.hil("check-board pico --port p").exits(2).says("needs no port");
    project.hil("check-board pico --emulated").exits(2).says("no emulator");
    project
        .hil("check-board microbit --emulated --allow-erase")
        .exits(2)
        .says("only a debug probe");
}

#[test]
#[ignore = "slow: builds a project, and waits for a board to miss its host"]
fn a_sound_board_passes_every_check_and_the_record_says_that_it_was_emulated() {
    for board in ["microbit", "hifive1"] {
        let project = bench(board);
        let said = project.hil(&format!("check-board {board} --emulated --json")).exits(0).json();
        assert_eq!(checks(&said, "ok"), CHECKS);
        assert_eq!((&said["emulated"], &said["format"]), (&true.into(), &1.into()));
        assert_eq!(serde_json::from_str::<Value>(&project.read("board-check.json")).unwrap(), said);
    }
}

#[test]
#[ignore = "slow: builds a project, and waits for a board to miss its host"]
fn a_reset_that_does_nothing_is_found() {
    let project = bench("microbit");
    let target = Board::Microbit.toml("bench", "other", "door");
    project.write("hil.toml", &target.replacen("qemu =", "reset = ['true']\nqemu =", 1));
    let said = project.hil("check-board microbit --target bench --json").exits(3).json();
    assert_eq!((checks(&said, "problem").as_str(), &said["passed"]), ("reset", &false.into()));
}
