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
    serde_json::from_str(&StoredSuite::json(&generated.instance, &generated.suite)).unwrap()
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
        "steps": [{"role": "preamble", "operation": "set_speed", "arguments": {"kmh": "7"}, "results": {}, "state": {"speed": "7"}},
                  {"role": "body", "operation": "open", "arguments": {"side": "left"}}]});
    assert!(suite["tests"].as_array().unwrap().contains(&test));
    assert_eq!(suite["initial"], json!({"speed": "0", "doors": "{}"}));
    assert!(
        suite
            .to_string()
            .contains(r#"{"role":"body","operation":"shut","arguments":{},"expect":"refuse"}"#)
    );
    assert_eq!(
        (&suite["format"], &suite["model"]["hash"]),
        (&json!(2), &json!("20cd8ab3f1dea8b3e40ab95585ba79ab4f06dfef8f3f1951cdfd66bac1b06de9"))
    );
}

#[test]
fn a_suite_reads_back_as_it_was_written() {
    let Generated { instance, suite: generated } = crate::generate(LIFT);
    let stored = serde_json::from_str(&StoredSuite::json(&instance, &generated)).unwrap();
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
        ("/format", json!(3), "has format 3"),
        ("/tests/0/steps/0/state", json!({"speed": "5"}), "the model says otherwise"),
        ("/tests/0/steps/0/state", json!({"sped": "5"}), "no variable \"sped\""),
        ("/initial/speed", json!("TRUE"), "expected INTEGER, found BOOL"),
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
    let text = StoredSuite::json(&instance, &suite);
    let stored = StoredSuite::from_json("suite.json", text.as_bytes()).unwrap();
    let read =
        hil_generate::load_current(&stored, "suite.json", &instance, &suite.options.guidance);
    let faults = read.unwrap().1.faults;
    assert_eq!((faults.len(), &faults[0].trace), (1, &suite.faults[0].trace));
}

const TIMER: &str = include_str!("stored/Timer.mch");

/// As release 0.1.0 wrote it.
fn format_1() -> Value {
    serde_json::from_str(include_str!("stored/format-1.json")).unwrap()
}

#[test]
fn a_suite_of_format_1_opens_whole_and_means_the_same_in_format_2() {
    let old = load(&format_1(), TIMER).unwrap();
    assert_eq!((old.tests.len(), old.steps(), old.count(Status::Tested)), (4, 12, 4));
    let written = serde_json::from_str(&StoredSuite::json(&from_text(TIMER), &old)).unwrap();
    let new = load(&written, TIMER).unwrap();
    assert!(new.tests.iter().map(|it| &it.route).eq(old.tests.iter().map(|it| &it.route)));
}

/// A suite whose one test is this step, as the body, of the class in which the timer runs.
fn with_ticks(repeat: Value, now: &str, state: Value) -> Result<hil_suite::Suite, String> {
    let mut suite = format_1();
    let mut test = suite["tests"][0].take();
    suite["initial"] = test.as_object_mut().unwrap().remove("initial").unwrap();
    test["steps"] = json!([{"role": "body", "operation": "tick", "arguments": {}, "repeat": repeat,
        "results": {"now": now}, "state": state}]);
    (suite["format"], suite["tests"]) = (json!(2), json!([test]));
    load(&suite, TIMER)
}

#[test]
fn a_repeated_step_has_the_results_of_its_last_call_and_the_state_after_it() {
    let suite = with_ticks(json!(3), "1", json!({"left": "0"})).unwrap();
    assert_eq!((suite.steps(), suite.tests[0].route.preamble[0].times), (3, 2));
    let long = with_ticks(json!(99_000_000), "0", json!({"left": "0", "ringing": "TRUE"})).unwrap();
    assert_eq!((long.steps(), long.distinct_steps()), (99_000_000, 99_000_000));
    let written = serde_json::from_str(&StoredSuite::json(&from_text(TIMER), &long)).unwrap();
    assert_eq!(load(&written, TIMER).unwrap().tests[0].route, long.tests[0].route);

    for (repeat, now, cause) in [
        (json!(3), "3", "the model says otherwise"),
        (json!(2), "1", "the model says otherwise"),
        (json!(0), "1", "`repeat` is 0, and must be from 1 to"),
        (json!(u64::MAX), "1", "must be from 1 to"),
        (json!(-1), "1", "is not a suite"),
    ] {
        let error = with_ticks(repeat, now, json!({"left": "0"})).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
