//! ProB opens what we ship and what we write.

use std::path::{Path, PathBuf};
use std::process::Command;

use hil_tests::boards::repository;
use hil_tests::command::{Finished, Folder};
use hil_tests::prob::{machines_in, refusals};

/// Each name is one that `hil` allows and ProB does not.
const LIFT: &str = r#"MACHINE lift
SETS REAL = {real, closure, succ}; FLOAT = {`size`, étage}
CONSTANTS ceiling PROPERTIES ceiling = 3
VARIABLES floor, btrue, call
INVARIANT floor : 0..ceiling & btrue : REAL & call : struct(floor : FLOAT)
INITIALISATION floor, btrue, call := 0, real, rec(floor : étage)
OPERATIONS
    go(bfalse) = PRE bfalse : 0..ceiling & btrue /= closure & call'floor /= `size` &
        !pred.(pred : 1..bfalse => pred /= floor) THEN floor := bfalse END
END"#;

fn with_lift() -> Folder {
    let folder = Folder::empty();
    folder.write("lift.mch", LIFT);
    folder.hil("gen lift.mch --out suite").exits(0);
    folder
}

/// The tracked files that match one of Git's `patterns`.
fn shipped(patterns: &[&str]) -> Vec<PathBuf> {
    let mut git = Command::new("git");
    git.arg("ls-files").args(patterns).arg(":!*/tests/*").current_dir(repository());
    let listed = Finished::from(git.output().unwrap()).exits(0).stdout;
    listed.lines().map(|name| repository().join(name)).collect()
}

fn test_machines(folder: &Folder, model: &Path, flags: &str) -> Vec<PathBuf> {
    let out = tempfile::tempdir_in(folder.path()).unwrap().keep();
    let arguments = format!("gen '{}' --out '{}' {flags}", model.display(), out.display());
    folder.hil(&arguments).exits(0);
    assert_eq!(machines_in(&out).len(), 2, "{}", model.display());
    machines_in(&out)
}

#[test]
fn a_test_machine_quotes_probs_keywords_and_a_suite_does_not() {
    let folder = with_lift();
    let machine = folder.read("suite/lift_valid.mch");
    for text in ["`REAL` = {`real`, `closure`, `succ`}", "`floor` : 0..`ceiling`", "call'`floor`"] {
        assert!(machine.contains(text), "no {text} in {machine}");
    }
    folder.hil("check suite/lift_valid.mch").exits(0);
    // Class ids and stored oracles rest on this text.
    assert!(folder.read("suite/suite.json").contains("btrue /= closure"));
}

#[test]
#[ignore = "slow: runs ProB's parser"]
fn prob_refuses_what_it_should() {
    let folder = with_lift();
    folder.write("m.mch", r#"MACHINE m OPERATIONS /*@label "R" */ idle = skip END"#);
    assert_eq!(refusals(&machines_in(folder.path())).len(), 2);
    assert_eq!(refusals(&machines_in(&folder.path().join("suite"))), [""; 0]);
}

#[test]
#[ignore = "slow: runs ProB's parser"]
fn prob_accepts_every_model_that_we_ship_or_print() {
    let (mut machines, folder) = (shipped(&["*.mch", "*.ref", "*.imp"]), Folder::empty());
    let tracked = machines.len();
    for page in shipped(&["*.md"]) {
        let text = std::fs::read_to_string(page).unwrap();
        let blocks = text.split("```").skip(1).step_by(2).filter_map(|it| it.split_once('\n'));
        for (_, block) in
            blocks.filter(|it| it.1.trim_end().ends_with("END") && !it.1.contains('…'))
        {
            let Some(header) = block.lines().find_map(|it| it.strip_prefix("MACHINE ")) else {
                continue;
            };
            let name = format!("{}.mch", header.split([' ', '(']).next().unwrap());
            machines.push(tempfile::tempdir_in(folder.path()).unwrap().keep().join(name));
            std::fs::write(machines.last().unwrap(), block).unwrap();
        }
    }
    assert!(tracked >= 10 && machines.len() > tracked);
    assert_eq!(refusals(&machines), [""; 0]);
}

#[test]
#[ignore = "slow: runs ProB's parser"]
fn prob_accepts_the_test_machines_of_every_example() {
    let (models, folder) = (shipped(&["*.mch", "*.tex", "*.scxml"]), Folder::empty());
    let machines = models.iter().flat_map(|model| test_machines(&folder, model, ""));
    assert_eq!(refusals(&machines.collect::<Vec<_>>()), [""; 0]);
}

mod needs_shared {
    mod slow {
        use hil_tests::corpus::manifest;

        use super::super::*;

        #[test]
        #[ignore = "needs ../shared, and is slow"]
        fn prob_accepts_the_test_machines_of_every_real_controller() {
            let (mut rows, folder) = (manifest("corpus"), Folder::empty());
            rows.retain(|row| row.cell("tier") == Some("controller"));
            let machines =
                rows.iter().flat_map(|it| test_machines(&folder, &it.path, "--bounds prob"));
            assert_eq!(refusals(&machines.collect::<Vec<_>>()), [""; 0]);
        }
    }
}
