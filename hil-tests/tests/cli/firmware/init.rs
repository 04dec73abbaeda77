//! `hil init`.

use hil_tests::boards::repository;

use super::{Project, check_passes};

#[test]
fn no_file_is_overwritten_and_nothing_is_written_if_one_would_be() {
    let project = Project::empty();
    project.write("Makefile", "mine");
    project.write("ports", "a file where a folder would go");
    project.hil("init . --lang c").exits(2).says("would overwrite ./Makefile, ./ports");
    assert_eq!(project.path().read_dir().unwrap().count(), 2);
    assert_eq!(project.read("Makefile"), "mine");

    for _ in 0..2 {
        assert_eq!(project.hil("init 'a b' --json").exits(0).json()["model"], "door.mch");
    }
    project.edit("a b/door.mch", "MACHINE", "MACHINE ");
    project.hil("init 'a b'").exits(2).says("door.mch");
    project.hil("init c --lang c --board hifive1").exits(2).says("no C port for hifive1");
}

#[test]
fn the_users_model_comes_with_its_parts_and_settings_and_a_stub_that_runs_and_fails() {
    let (theirs, models) = (Project::empty(), repository().join("host/targets/bind/tests/awkward"));
    for name in ["awkward.mch", "Part.mch"] {
        theirs.write(name, &std::fs::read_to_string(models.join(name)).unwrap());
    }
    let settings = "[models.other]\nhidden = []\n\n[models.awkward]\nhidden = ['Big'] # no pin\n\
                    [models.awkward.set_sizes]\nOPTION = 2\n";
    theirs.write("hil.toml", settings);
    let flags = format!("--model '{}/awkward.mch'", theirs.path().display());
    for project in [Project::in_c(&flags), Project::in_rust(&flags)] {
        assert!(project.read("hil.toml").contains("hidden = ['Big'] # no pin"));
        assert!(!project.read("hil.toml").contains("other"));
        let run = project.hil("run awkward.mch --json").exits(1).json();
        assert_eq!(run["errors"], 0, "{run:#}");
    }
}

#[test]
#[ignore = "builds the library, and a project for every board"]
fn every_board_builds_in_every_language_that_it_has() {
    for (board, language, target) in [
        ("microbit", "rust", "microbit-qemu"),
        ("hifive1", "rust", "hifive1-qemu"),
        ("nucleo-f401re", "rust", "nucleo-f401re"),
        ("nrf52840-dk", "rust", "nrf52840-dk"),
        ("microbit-v2", "rust", "microbit-v2"),
        ("pico", "rust", "pico"),
        ("microbit", "c", "microbit-qemu"),
        ("nucleo-f401re", "c", "nucleo-f401re"),
    ] {
        let project = Project::empty().borrowing_target();
        project.hil(&format!("init . --example tank --lang {language} --board {board}")).exits(0);
        if target.ends_with("-qemu") {
            check_passes(project.hil(&format!("run tank.mch --json --target {target}")), 10);
            continue;
        }
        // It is only built: a test must not reach for a probe.
        let settings: toml::Table = project.read("hil.toml").parse().unwrap();
        let firmware = &settings["targets"][target]["firmware"]["tank"];
        let words = firmware["build"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        project.shell(&shell_words::join(words));
        project.hil(&format!("check-release {}", firmware["image"])).exits(1);
    }
}
