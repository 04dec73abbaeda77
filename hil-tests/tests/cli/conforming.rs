//! Correct controllers pass.

use std::collections::BTreeSet;

use hil_tests::boards::{Board, repository};
use hil_tests::command::{Folder, hil};

use crate::tests;

fn the_door_passes_on(board: Board) {
    let flags = format!("--target {} --strict --json", board.target_name());
    let run = hil(repository(), &format!("run models/door.mch {flags}")).exits(0).json();
    let operations = |kind: &str| -> BTreeSet<&str> {
        let passed = tests(&run, "pass").into_iter().filter(|test| test["kind"] == kind);
        passed.map(|test| test["operation"].as_str().unwrap()).collect()
    };
    assert_eq!(operations("valid").len(), 19);
    assert_eq!(
        operations("invalid").iter().filter(|name| name.starts_with("simultaneous")).count(),
        4
    );
    assert_eq!(run["passed"], run["tests"].as_array().unwrap().len());
    let invalid =
        tests(&run, "pass").iter().filter(|test| test["kind"] == "invalid").count() as u64;
    assert!(run["steps"].as_u64() <= Some(5_000) && run["resets"].as_u64() <= Some(invalid + 1));
    for measure in ["operations", "branches", "classes"].map(|name| &run["coverage"][name]) {
        assert!(measure["covered"] == measure["total"] && measure["total"] != 0, "{measure}");
    }
    let timed = run["coverage"]["by_operation"].as_array().unwrap();
    assert!(timed.iter().all(|operation| operation["round_trip_micros"][0].is_u64()));
    assert_eq!(
        (&run["unknown_classes"], &run["target"]["emulated"]),
        (&0.into(), &(board != Board::Native).into())
    );
}

#[test]
fn the_door_passes_natively() {
    the_door_passes_on(Board::Native);
}

#[test]
fn the_door_passes_on_the_microbit() {
    the_door_passes_on(Board::Microbit);
}

#[test]
fn the_door_passes_behind_the_probe() {
    the_door_passes_on(Board::MicrobitProbe);
}

#[test]
fn the_door_passes_on_the_hifive1() {
    the_door_passes_on(Board::Hifive1);
}

#[test]
fn the_validator_shows_all_its_state_and_passes_in_a_thousand_steps() {
    let run = hil(repository(), "run models/validator.mch --target native --json").exits(0).json();
    assert!(run["steps"].as_u64().unwrap() <= 1_000, "{}", run["steps"]);
}

#[test]
fn the_readme_shows_what_the_demo_prints() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let shown = readme.split("$ scripts/demo\n").nth(1).unwrap().split("```").next().unwrap();
    let lines = shown
        .lines()
        .filter(|line| !line.contains('…'))
        .map(|line| line.rsplit_once(" in ").map_or(line, |(untimed, _)| untimed));
    lines.fold(hil(repository(), "run models/door.mch").exits(0), |run, line| run.says(line));
}

#[test]
fn without_a_policy_invalid_tests_need_an_oracle() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", "");
    folder
        .hil("run tank.mch")
        .exits(1)
        .says("17 needs-oracle")
        .says("bench (a host process, no board)");
    folder
        .hil("run tank.mch --strict --verbose")
        .exits(1)
        .says("the controller refused and changed nothing");
    folder.edit("hil.toml", "[models.tank]", "[models.tank.operations.draw]\ninvalid = 'safe'");
    assert_eq!(folder.hil("run tank.mch --json").exits(1).json()["needs_oracle"], 10);
}

#[test]
fn chaining_can_be_turned_off() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", crate::REFUSE);
    let suite = folder.hil("gen tank.mch --out out --json").exits(0).json();
    let costs = |flags: &str| {
        let run = folder.hil(&format!("run tank.mch --json {flags}")).exits(0).json();
        [run["steps"].clone(), run["resets"].clone()]
    };
    let unchained = [suite["steps"].clone(), suite["tests"].clone()];
    assert!(costs("")[1].as_u64() < unchained[1].as_u64());
    assert_eq!(costs("--no-chain"), unchained);
    folder.edit("hil.toml", "[models.tank]", "[models.tank]\nchain = false");
    assert_eq!(costs(""), unchained);
}

#[test]
fn filters_select_tests_and_a_slip_is_an_error() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", crate::REFUSE);
    let run = folder.hil("run tank.mch --operation is_low --json").exits(0).json();
    assert!(tests(&run, "pass").iter().all(|test| test["operation"] == "is_low"));
    let id = run["tests"][0]["id"].as_str().unwrap();
    assert_eq!(
        folder.hil(&format!("run tank.mch --test {id} --json")).exits(0).json()["passed"],
        1
    );
    folder
        .hil(&format!("run tank.mch --test {id} --operation fill"))
        .exits(3)
        .says("no test to run");
    folder.hil("run tank.mch --operation fil").exits(2).says("did you mean `fill`?");
    folder.hil("run tank.mch --test nothing").exits(2).says("has no test");
}
