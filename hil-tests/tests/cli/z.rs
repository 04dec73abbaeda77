//! Z specifications, through the same commands as B machines.

use hil_tests::boards::{Board, repository};
use hil_tests::command::{Folder, hil};

use crate::tests;

#[test]
fn the_triangle_gives_the_papers_26_templates() {
    let classes = "classes models/triangle_z.tex --config models/triangle.paper.toml --json";
    let tree = hil(repository(), classes).exits(0).json();
    let templates = tree["templates"].as_array().unwrap().iter();
    let classes = templates.filter(|it| it["kind"] == "valid" && !it["status"].is_null());
    assert!(classes.clone().all(|it| it["status"] == "tested"));
    let count =
        |kind| classes.clone().filter(|it| it["oracle"].as_str().unwrap().ends_with(kind)).count();
    assert_eq!(
        [":= EQUILATERAL", ":= ISOSCELES", ":= SCALENE", ":= INVALID"].map(count),
        [1, 3, 6, 16]
    );
    assert_eq!(classes.count(), 26);
}

#[test]
fn the_triangle_runs_against_the_controller_and_a_changed_schema_fails_at_its_line() {
    let bind = "bind models/triangle_z.tex --out boards/glue/src/bindings/triangle_z.rs --check";
    hil(repository(), bind).exits(0);
    let run = hil(repository(), "run models/triangle_z.tex --strict --json").exits(0).json();
    assert!(run["target"]["emulated"] == true && tests(&run, "pass").len() >= 26);

    let folder = Folder::with_target(Board::Native, "triangle_z", "triangle_z", "");
    folder.edit("triangle_z.tex", "z < x + y", r"z \leq x + y");
    folder.hil("run triangle_z.tex").exits(1).says("observed INVALID").says("triangle_z.tex:");
}

#[test]
fn every_command_takes_a_specification() {
    let folder = Folder::with_target(Board::Native, "triangle_z", "triangle_z", "");
    for command in [
        "check",
        "explore --bounds prob",
        "mutate",
        "gen --out suite",
        "oracle list",
        "diff triangle_z.tex",
    ] {
        folder.hil(&format!("{command} triangle_z.tex")).exits(0);
    }
    folder.hil("check suite/triangle_z_valid.mch").exits(0);
    folder.hil("run triangle_z.tex --suite suite/suite.json").exits(1).says("needs-oracle");
}
