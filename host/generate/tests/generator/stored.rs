//! Stored suites, and constants.

use std::path::Path;

use hil_search::choose_constants;
use hil_suite::{Status, StoredSuite};
use serde_json::{Value, json};

use crate::{Generated, from_text, generate_by};

fn generate(text: &str) -> Generated {
    generate_by("pairs", text)
}

const LIFT: &str = "MACHINE M SETS SIDE = {left, right} VARIABLES speed, doors INVARIANT speed : 0..9 & doors <: SIDE
    INITIALISATION speed, doors := 0, {} OPERATIONS
    set_speed(kmh) = PRE kmh : 0..9 THEN speed := kmh END;
    open(side) = PRE side : SIDE & speed <= 6 THEN doors := doors \\/ {side} END;
    count <-- shut = SELECT #s.(s : doors) THEN doors := {} || IF speed = 0 THEN count := card(doors) END END END";

fn stored() -> Value {
    let generated = generate(LIFT);
    serde_json::from_str(&StoredSuite::new(&generated.instance, &generated.suite).to_json())
        .unwrap()
}

fn load(suite: &Value, model: &str) -> Result<hil_suite::Suite, String> {
    let stored = StoredSuite::from_json("suite.json", suite.to_string().as_bytes());
    stored
        .and_then(|it| it.load("suite.json", &from_text(model)))
        .map(|(_, suite)| suite)
        .map_err(|error| error.message)
}

#[test]
fn the_format_is_as_promised() {
    let suite = stored();
    let class = suite["classes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["predicate"] == "speed > 6")
        .unwrap();
    // The id is pinned: oracles and results refer to it.
    let id = "open-d2222b638b";
    assert_eq!(
        *class,
        json!({"id": id, "operation": "open", "kind": "invalid", "predicate": "speed > 6", "status": "tested"})
    );
    let test = json!({"id": id, "operation": "open", "kind": "invalid", "classes": [id],
        "initial": {"speed": "0", "doors": "{}"},
        "steps": [{"role": "preamble", "operation": "set_speed", "arguments": {"kmh": "7"}, "results": {}, "state": {"speed": "7", "doors": "{}"}},
                  {"role": "body", "operation": "open", "arguments": {"side": "left"}}]});
    assert!(suite["tests"].as_array().unwrap().contains(&test));
    assert!(
        suite
            .to_string()
            .contains(r#"{"role":"body","operation":"shut","arguments":{},"expect":"refuse"}"#)
    );
    assert_eq!(
        (&suite["format"], &suite["model"]["hash"]),
        (&json!(1), &json!("20cd8ab3f1dea8b3e40ab95585ba79ab4f06dfef8f3f1951cdfd66bac1b06de9"))
    );
}

#[test]
fn a_suite_reads_back_as_it_was_written() {
    let Generated { instance, suite: generated } = crate::generate(LIFT);
    let stored = serde_json::from_str(&StoredSuite::new(&instance, &generated).to_json()).unwrap();
    let loaded = load(&stored, LIFT).unwrap();
    assert!(
        loaded
            .tests
            .iter()
            .map(|it| (&it.id, &it.route, &it.also, &it.aim))
            .eq(generated.tests.iter().map(|it| (&it.id, &it.route, &it.also, &it.aim)))
    );
    assert!(
        loaded
            .classes
            .iter()
            .map(|it| (&it.id, it.status))
            .eq(generated.classes.iter().map(|it| (&it.id, it.status)))
    );
}

#[test]
fn a_suite_that_does_not_fit_the_model_is_refused() {
    assert!(
        load(&stored(), &LIFT.replace("speed := kmh", "speed := 9 - kmh"))
            .unwrap_err()
            .contains("has changed")
    );
    let edits = [
        ("/format", json!(2), "has format 2"),
        ("/tests/0/steps/0/state/speed", json!("5"), "the model says otherwise"),
        ("/tests/0/initial/speed", json!("TRUE"), "expected INTEGER, found BOOL"),
        ("/tests/0/steps", json!([]), "exactly one body"),
    ];
    for (pointer, value, cause) in edits {
        let mut suite = stored();
        *suite.pointer_mut(pointer).unwrap() = value;
        assert!(load(&suite, LIFT).unwrap_err().contains(cause), "{pointer}");
    }
}

#[test]
fn a_test_that_was_struck_out_leaves_its_class_unknown() {
    let mut suite = stored();
    suite["tests"].as_array_mut().unwrap().remove(0);
    assert_eq!(load(&suite, LIFT).unwrap().count(Status::Unknown), 1);
}

#[test]
fn only_what_tests_depend_on_and_the_model_leaves_open_is_a_guess() {
    let text = "MACHINE M(limit) CONSTRAINTS limit : NAT SETS USED; SPARE; SIZED CONSTANTS root, half, spare
        PROPERTIES root : NAT & root * 7 = 7000007 & half = root / 2 & spare : NAT & card(SIZED) = 2
        VARIABLES x, u, s INVARIANT x : 0..limit + half & u <: USED & s <: SIZED INITIALISATION x, u, s := 0, {}, {} END";
    let project = hil_b::parse(Path::new("M.mch"), &|_| Ok(text.into())).unwrap();
    let chosen = choose_constants(project.lower(&Default::default()).unwrap().model, &[]).unwrap();
    let model = &chosen.instance.model;
    let constants = chosen.guessed_constants.iter().map(|&it| &*model[it].name);
    assert_eq!(
        constants.chain(chosen.guessed_sets.iter().map(|&it| &*model[it].name)).collect::<Vec<_>>(),
        ["limit", "USED"]
    );
}

#[test]
fn a_fault_of_the_model_is_still_known_when_its_suite_is_read_back() {
    let faulty = LIFT.replace("speed := kmh", "speed := kmh + 1");
    let Generated { instance, suite } = generate(&faulty);
    let text = StoredSuite::new(&instance, &suite).to_json();
    let stored = StoredSuite::from_json("suite.json", text.as_bytes()).unwrap();
    let read =
        hil_generate::load_current(&stored, "suite.json", &instance, &suite.options.guidance);
    let faults = read.unwrap().1.faults;
    assert_eq!((faults.len(), &faults[0].trace), (1, &suite.faults[0].trace));
}
