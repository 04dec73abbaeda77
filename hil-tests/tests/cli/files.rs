//! What `hil` reads and writes: models, settings, suites and bindings.

use hil_tests::boards::{Board, repository};
use hil_tests::command::{Finished, Folder, command, hil};

use crate::REFUSE;

#[test]
fn check_counts_and_points_at_mistakes() {
    let folder = Folder::with_models();
    let counts = folder.hil("check door.mch --json").exits(0).json();
    assert_eq!([&counts["operations"], &counts["variables"]], [19, 29]);
    folder.edit("Closing.mch", "chime := sounding", "chime := soundin");
    let failed = folder
        .hil("check door.mch --json")
        .exits(2)
        .says("Closing.mch:24:")
        .says("chime := soundin END")
        .says("did you mean `sounding`?");
    assert_eq!(failed.json()["diagnostics"][0]["line"], 24);
    folder.hil("check nothing.mch").exits(2).says("cannot read nothing.mch");
}

#[test]
fn explore_finds_the_shortest_way_to_a_fault() {
    let folder = Folder::with_models();
    assert_eq!(folder.hil("explore tank.mch --json").exits(0).json()["states"], 101);
    assert_eq!(
        folder.hil("explore tank.mch --max-states 7 --json").exits(0).json()["complete"],
        false
    );
    folder.edit("tank.mch", "level + litres <= 100", "level <= 100");
    let found =
        folder.hil("explore tank.mch --json").exits(1).says("the invariant is broken by").json();
    assert_eq!(found["counterexample"].as_array().unwrap().len(), 6);
    folder.hil("gen tank.mch --out out").exits(0).says("the model breaks its own invariant");
}

#[test]
fn two_generations_are_the_same_bytes_whatever_the_environment() {
    let folder = Folder::with_models();
    folder.hil("gen door.mch --out first").exits(0).says("0 unknown").says("these clash");
    let mut again = command(folder.path(), "gen door.mch --out second");
    Finished::from(again.envs([("CADICAL_PHASE", "0"), ("CADICAL_SEED", "7")]).output().unwrap())
        .exits(0);
    for file in ["suite.json", "door_valid.mch", "door_invalid.mch"] {
        assert!(
            folder.read(&format!("first/{file}")) == folder.read(&format!("second/{file}")),
            "{file}"
        );
    }
    folder.hil("check first/door_valid.mch").exits(0);
    folder.hil("check first/door_invalid.mch").exits(0);
}

#[test]
fn millions_of_states_of_coupled_flags_leave_no_class_unknown() {
    for seed in 0..3 {
        let folder = Folder::with_coupled_model(seed);
        let classes = &folder.hil("gen Coupled.mch --out out --json").exits(0).json()["classes"];
        assert!(classes["unknown"] == 0 && classes["tested"].as_u64() > Some(200), "{classes}");
    }
}

#[test]
fn a_run_that_never_starts_leaves_no_old_report() {
    let folder = Folder::with_models();
    folder.write("results.xml", "all green");
    folder.hil("run missing.mch --junit results.xml").exits(2);
    assert!(folder.read("results.xml").contains("errors=\"1\""));
}

#[test]
fn a_stored_suite_runs_for_as_long_as_the_model_means_the_same() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", REFUSE);
    let tests =
        folder.hil("gen tank.mch --out kept --level quick --json").exits(0).json()["tests"].clone();
    let (check, run) =
        ("gen tank.mch --out kept --check", "run tank.mch --suite kept/suite.json --json");
    folder.edit("tank.mch", "OPERATIONS", "/* reviewed */\r\nOPERATIONS");
    folder.write(
        "kept/suite.json",
        &format!("\u{feff}{}", folder.read("kept/suite.json").replace('\n', "\r\n")),
    );
    folder.hil(check).exits(0).says("is current");
    assert_eq!(folder.hil(run).exits(0).json()["passed"], tests);

    folder.edit("tank.mch", "level < 10", "level < 11");
    folder.hil(check).exits(1).says("the model has changed");
    folder.hil(run).exits(2).says("has changed since it was generated");
    folder.write("kept/suite.json", "{\"format\": 1,");
    folder.hil(run).exits(2).says("line 1 column");
}

#[test]
fn bind_writes_the_interface_and_says_when_it_is_out_of_date() {
    let folder = Folder::with_models();
    let printed = folder.hil("bind tank.mch").exits(0).stdout;
    folder.hil("bind tank.mch --out src/tank.rs").exits(0);
    assert_eq!(folder.read("src/tank.rs"), printed);
    folder.edit("tank.mch", "level < 10", "level < 11");
    folder.hil("bind tank.mch --out src/tank.rs --check").exits(0);
    folder.edit("tank.mch", "is_low", "is_empty");
    folder.hil("bind tank.mch --out src/tank.rs --check").exits(1);
}

#[test]
fn mistakes_in_the_settings_have_their_line() {
    let folder = Folder::with_models();
    let mistakes = [
        ("[models.tank]\nlevle = 'quick'", "unknown field `levle`"),
        ("[models.tank]\ninvalid = 'ignore'", "unknown variant `ignore`"),
        ("\n[models.Tank]", "capitals matter"),
        ("\n[models.tank.operations.drew]", "did you mean `draw`?"),
        ("[models.tank.constants]\nsize = 3", "no constant or parameter"),
        ("[targets.a]\nport = \"C:\\bench\\x\"", "single quotes"),
        ("\nformat = 2", "reads settings of format 1"),
    ];
    for (settings, cause) in mistakes {
        folder.write("hil.toml", settings);
        folder.hil("check tank.mch").exits(2).says("hil.toml:2:").says(cause);
    }
    hil(repository(), "run models/tank.mch --target natve").exits(2).says("did you mean `native`?");
    Folder::with_models().hil("run tank.mch").exits(2).says("--port");
}

#[test]
fn files_as_other_editors_save_them_give_the_same_suite() {
    let folder = Folder::with_models();
    let (model, settings) =
        (folder.read("tank.mch") + "// fin\n", "[models.tank]\nlevel = 'quick'\n");
    let encodings: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.replace("smallest", "\u{e9}").chars().map(|latin1| latin1 as u8).collect(),
    ];
    let suites = encodings.map(|encode| {
        std::fs::write(folder.path().join("tank.mch"), encode(&model)).unwrap();
        std::fs::write(folder.path().join("hil.toml"), encode(settings)).unwrap();
        folder.hil("gen tank.mch --out out").exits(0);
        folder.read("out/suite.json")
    });
    assert!(
        suites.iter().all(|suite| *suite == suites[0] && suite.contains("\"level\": \"quick\""))
    );
}

#[test]
fn text_from_a_model_cannot_steer_the_terminal() {
    let folder = Folder::with_models();
    folder.write("evil\u{1b}[2J.mch", "MACHINE m PROPERTIES 1 = /* \u{1b}[31m */ TRUE END");
    assert!(!folder.hil("check evil\u{1b}[2J.mch").exits(2).stderr.contains('\u{1b}'));
}
