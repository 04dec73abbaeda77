//! Failures are grouped, shrunk, saved and replayed.

use hil_tests::boards::Board;
use hil_tests::command::Folder;
use serde_json::{Value, json};

use crate::{REFUSE, tests};

fn findings(run: &Value) -> &[Value] {
    run["findings"].as_array().unwrap()
}

/// The only finding of the first soak that fails after 500 steps or more.
fn late_finding(folder: &Folder, model: &str) -> Value {
    let soak = |seed| {
        folder.hil(&format!("soak {model} --steps 500000 --seed {seed} --json")).exits(1).json()
    };
    let is_late = |soak: &Value| soak["findings"][0]["shrunk"]["from"].as_u64() >= Some(500);
    let soak = (1..20).map(soak).find(is_late).unwrap();
    assert_eq!(findings(&soak).len(), 1);
    soak["findings"][0]["shrunk"].clone()
}

fn calls(result: &Value) -> Vec<&str> {
    result["calls"].as_array().unwrap().iter().map(|call| call.as_str().unwrap()).collect()
}

fn trace(calls: &[(&str, Value)]) -> String {
    let list = calls.iter().map(|(name, params)| json!({ "name": name, "params": params }));
    json!({ "transitionList": list.collect::<Vec<_>>() }).to_string()
}

#[test]
fn a_fault_of_the_history_shrinks_from_500_steps_to_its_15_and_the_trace_replays() {
    let folder = Folder::with_target(Board::Microbit, "door", "tires-of-alarms", "");
    let shrunk = late_finding(&folder, "door.mch");
    let round = ["set_passenger_handle(TRUE)", "set_passenger_handle(FALSE)", "acknowledge_alarm"];
    assert_eq!(
        (calls(&shrunk["result"]), &shrunk["ending"]),
        (round.repeat(5), &json!("finished"))
    );

    let words = shell_words::split(shrunk["replay"].as_str().unwrap()).unwrap();
    let replay = shell_words::join(&words[1..]);
    let again = folder.hil(&format!("{replay} --json")).exits(1).json();
    assert_eq!(again["tests"][0]["differences"], shrunk["result"]["differences"]);
    folder.write("hil.toml", &Board::Native.toml("mended", "door", "door"));
    folder.hil(&replay).exits(0).says("PASSED").says("15 steps");
}

#[test]
fn a_fault_of_the_state_shrinks_to_the_fewest_calls_and_the_least_values() {
    let folder = Folder::with_target(Board::Native, "door", "door", "");
    let rare = "not(speed > 100 & mode = depot & evacuation = TRUE) & is_pulled = TRUE & platform";
    folder.edit("door.mch", "is_pulled = TRUE & platform", rare);
    let shrunk = late_finding(&folder, "door.mch");
    let mut calls = calls(&shrunk["result"]);
    assert_eq!(calls.pop(), Some("set_passenger_handle(TRUE)"));
    calls.sort();
    assert_eq!(
        calls,
        [
            "set_evacuation(TRUE)",
            "set_mode(depot)",
            "set_platform(left_platform)",
            "set_speed(101)"
        ]
    );
}

#[test]
fn many_small_steps_become_few_large_ones() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", "");
    folder.edit("tank.mch", "level < 10", "level < 10 or level = 57");
    let mut steps = vec![("fill", json!({ "litres": "1" })); 57];
    steps.push(("is_low", Value::Null));
    folder.write("long.prob2trace", &trace(&steps));
    folder
        .hil("replay tank.mch long.prob2trace --shrink --save short.prob2trace")
        .exits(1)
        .says("from 58 calls to 4");
    folder.hil("replay tank.mch short.prob2trace").exits(1).says("4 steps");
    folder
        .hil("replay tank.mch long.prob2trace --shrink --shrink-time 0s")
        .exits(1)
        .says("the time ran out");
}

#[test]
fn a_shrunk_trace_keeps_within_max_sizes() {
    let settings = "hidden = ['log']\nmax_sizes.log = 2";
    let folder = Folder::with_target(Board::Native, "tank", "tank", settings);
    for (old, new) in [
        ("VARIABLES level", "VARIABLES level, log"),
        ("level : 0..100", "level : 0..100 & log : seq(BOOL)"),
        ("INITIALISATION level := 0", "INITIALISATION level, log := 0, []"),
        ("level := level + litres", "level, log := level + litres, log <- TRUE"),
        ("low := bool(level < 10)", "low, log := bool(level < 10 or level = 57), []"),
    ] {
        folder.edit("tank.mch", old, new);
    }
    let round = [("fill", json!({ "litres": "19" })), ("is_low", Value::Null)];
    folder.write("long.prob2trace", &trace(&[&round[..]; 3].concat()));
    // Three fills in a row would be shorter still, but the log has room for two.
    folder.hil("replay tank.mch long.prob2trace --shrink").exits(1).says("from 6 calls to 5");
}

#[test]
fn a_broken_setter_that_spoils_many_preambles_is_one_finding() {
    let folder = Folder::with_target(Board::Native, "door", "door", "");
    folder.edit(
        "door.mch",
        "store_evacuation(switched_on) ||",
        "store_evacuation(switched_on) || sound_chime(door_lamp) ||",
    );
    folder.edit(
        "Closing.mch",
        "cab_close_left := down",
        "cab_close_left, obstacle_left := down, down",
    );
    let run = folder.hil("run door.mch --json").exits(1).json();
    let of =
        |name: &str| findings(&run).iter().find(|it| it["operations"] == json!([name])).unwrap();
    assert!(findings(&run).len() == 2 && of("set_evacuation") != of("set_cab_close_left"));
    let spoiled = findings(&run).iter().map(|it| it["tests"].as_array().unwrap().len());
    assert_eq!(run["failed"], spoiled.sum::<usize>());
    assert!(
        tests(&run, "fail")
            .iter()
            .any(|it| it["operation"] == "simultaneous_closing_all_doors_left")
    );
    assert_eq!(calls(&of("set_cab_close_left")["shrunk"]["result"]), ["set_cab_close_left(TRUE)"]);
}

#[test]
fn each_seeded_fault_is_one_finding_and_its_trace_fails_alike() {
    for (image, title) in [
        ("forgets-interlock", "traction_enabled is wrong after"),
        (
            "opens-at-speed",
            "simultaneous_opening_all_doors_right is mishandled where this is false",
        ),
        ("panics", "the controller crashed"),
        ("wrong-initial-state", "wrong after the reset"),
    ] {
        let folder = Folder::with_target(Board::Native, "door", image, "");
        let run = folder.hil("run door.mch --level quick").exits(1).says("FINDING 1: ").says(title);
        assert!(!run.stdout.contains("FINDING 2"), "{}", run.stdout);
        let replay =
            run.stdout.lines().find_map(|line| line.trim().strip_prefix("replay ")).unwrap();
        folder.hil(&replay[replay.find(" replay ").unwrap()..]).exits(1).says(title);
        folder.hil("report").exits(1).says(title).says("shrunk");
    }
}

#[test]
fn a_stored_failure_replays_by_its_id() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", REFUSE);
    folder.edit("tank.mch", "level < 10", "level < 11");
    let run = folder.hil("run tank.mch --shrink-time 0s --json").exits(1).json();
    assert!(run["findings"][0]["shrunk"].is_null());
    let id = tests(&run, "fail")[0]["id"].as_str().unwrap();
    folder
        .hil(&format!("replay tank.mch --test {id} --save saved.prob2trace"))
        .exits(1)
        .says("low: expected TRUE");
    folder.hil(&format!("replay tank.mch --test {id}0")).exits(2).says("did you mean");
    folder.edit("tank.mch", "level < 11", "level < 10");
    folder.hil("replay tank.mch saved.prob2trace").exits(0);
}

#[test]
fn traces_are_read_and_written_in_probs_form() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", REFUSE);
    let steps = [
        ("$initialise_machine", Value::Null),
        ("fill", json!({ "litres": "7" })),
        ("is_low", json!({})),
        ("draw", json!({ "litres": "21", "chosen": "1" })),
    ];
    folder.write("in.prob2trace", &format!("\u{feff}{}\r\n", trace(&steps)));
    folder.hil("replay tank.mch in.prob2trace --save out.prob2trace").exits(0).says("3 steps");
    let saved: Value = serde_json::from_str(&folder.read("out.prob2trace")).unwrap();
    assert_eq!(
        (&saved["metadata"]["fileType"], &saved["metadata"]["formatVersion"]),
        (&json!("Trace"), &json!(5))
    );
    let step = |name, params, results, state, kept| {
        json!({
            "name": name, "params": params, "results": results, "destState": state,
            "destStateNotChanged": kept, "preds": [], "postconditions": [], "description": "",
        })
    };
    assert_eq!(
        saved["transitionList"].as_array().unwrap()[..3],
        [
            step("$initialise_machine", json!({}), json!({}), json!({ "level": "0" }), json!([])),
            step("fill", json!({ "litres": "7" }), json!({}), json!({ "level": "7" }), json!([])),
            step("is_low", json!({}), json!({ "low": "TRUE" }), json!({}), json!(["level"])),
        ]
    );
    assert_eq!(saved["transitionList"][3]["params"], json!({ "litres": "21" }));

    folder.edit("hil.toml", REFUSE, "");
    folder.hil("replay tank.mch out.prob2trace").exits(3).says("NEEDS-ORACLE");
    folder.hil("replay tank.mch out.prob2trace --port ./ttyNONE").exits(3).says("NO VERDICT");
}

#[test]
fn probs_first_format_has_its_metadata_in_a_second_object() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", "");
    let calls = json!({ "transitionList": [
        { "name": "$initialise_machine" }, { "name": "fill", "params": { "litres": "3" } },
    ] });
    let metadata = json!({
        "Creation Date": "2 May 2019 09:30:00AM GMT+2",
        "ProB 2.0 kernel Version": "3.2.12", "ProB CLI Version": "1.8.2", "Model": "tank",
    });
    folder.write("old.prob2trace", &format!("{calls:#}{metadata:#}"));
    folder.hil("replay tank.mch old.prob2trace").exits(0).says("1 step");
    for rest in [calls.to_string(), format!("{metadata}{calls}")] {
        folder.write("two.prob2trace", &format!("{calls}{rest}"));
        folder.hil("replay tank.mch two.prob2trace").exits(2).says("is not a trace");
    }
}

#[test]
fn a_trace_that_does_not_fit_is_refused_with_its_place() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", "");
    let fill = |litres: &str| ("fill", json!({ "litres": litres }));
    for (text, cause) in [
        (trace(&[fill("1"), ("fil", Value::Null)]), "transition 2: `tank` has no operation"),
        (trace(&[("fill", Value::Null)]), "`litres` of `fill` has no value"),
        (trace(&[fill("TRUE")]), "the value of `litres` is wrong"),
        (trace(&[fill("level + 1")]), "depends on a variable"),
        (trace(&[fill("21"), fill("1")]), "call 1 of the trace, fill(21), is not valid"),
        (r#"{"transitionList": [], "metadata": {"formatVersion": 7}}"#.to_owned(), "has format 7"),
        ("[".repeat(100_000), "is not a trace"),
    ] {
        folder.write("bad.prob2trace", &text);
        folder.hil("replay tank.mch bad.prob2trace").exits(2).says(cause);
    }
}
