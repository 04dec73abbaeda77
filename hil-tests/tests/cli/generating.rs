//! `hil gen` on a large model, and on sets that only the settings bound.

use std::collections::BTreeSet;

use hil_tests::command::Folder;
use hil_tests::generated::Generation;
use hil_tests::train::{Coupling, machine};

const NOTHING: [String; 0] = [];

#[test]
#[ignore = "takes a minute"]
fn ten_coupled_doors_get_a_complete_suite() {
    let folder = Folder::with_models();
    folder.write("Train.mch", &machine(Coupling::Interlocks));
    let sizes = folder.hil("check Train.mch --json").exits(0).json();
    assert_eq!((&sizes["operations"], &sizes["variables"]), (&190.into(), &290.into()));
    let wrapped =
        BTreeSet::from(["car3_set_evacuation".to_owned(), "car9.acknowledge_alarm".to_owned()]);
    assert_eq!(Generation::run(&folder.path().join("Train.mch"), "").shortfalls(&wrapped), NOTHING);
}

#[test]
fn the_settings_bound_a_set_that_the_model_does_not() {
    let folder = Folder::with_models();
    folder.write(
        "log.mch",
        "MACHINE log VARIABLES entries INVARIANT entries : seq(0..9) INITIALISATION entries := []
        OPERATIONS add(p) = PRE p : 0..9 THEN entries := entries <- p END;
            check = PRE size(entries) = 3 or size(entries) = 4 THEN skip END END",
    );
    folder.hil("bind log.mch").exits(2).says("nothing limits the size");
    folder.write("hil.toml", "[models.log]\nmax_sizes = { entires = 3 }");
    folder.hil("check log.mch").exits(2).says("entries");
    folder.edit("hil.toml", "entires", "entries");
    folder.hil("bind log.mch").exits(0).says("heapless::Vec<u8, 4>");

    let counts = folder.hil("gen log.mch --out . --level thorough --json").exits(0).json();
    assert_eq!(counts["classes"]["unknown"], 0);
    let suite: serde_json::Value = serde_json::from_str(&folder.read("suite.json")).unwrap();
    let steps =
        suite["tests"].as_array().unwrap().iter().flat_map(|it| it["steps"].as_array().unwrap());
    let lengths = steps.filter_map(|it| Some(it["state"]["entries"].as_str()?.split(',').count()));
    assert_eq!(lengths.max(), Some(3));
    folder
        .hil("gen log.mch --out . --scenario 'add(1); add(2); add(3); add(4)'")
        .exits(2)
        .says("`add(4)`, needs more room than `max_sizes` gives");
}
