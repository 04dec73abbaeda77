//! VisB's format, as ProB's users write it.

use hil_tests::command::Folder;

use super::*;

const LIFT: &str = r#"MACHINE lift
DEFINITIONS VISB_JSON_FILE == "look.json"; TOP == 3; HEIGHT(f) == (TOP - f) /* rows */ * 10
VARIABLES floor, calls
INVARIANT floor : 0..TOP & calls : 0..TOP --> BOOL
INITIALISATION floor, calls := 1, (0..TOP) * {FALSE}
OPERATIONS
    call(at) = PRE at : 0..TOP & at /= floor THEN calls(at) := TRUE END;
    weigh(grams) = PRE grams : 0..2000000 THEN floor := grams mod 4 END
END"#;

fn lift(visb: &Value) -> (Folder, Workbench) {
    let folder = Folder::empty();
    folder.write("lift.mch", LIFT);
    folder.write("look.json", &format!("\u{feff}{visb:#}").replace('\n', "\r\n"));
    folder.write(
        "base.json",
        r#"{ "svg": "absent.svg", "items": [{ "id": "car", "attr": "x", "value": "1" }] }"#,
    );
    let workbench = Workbench::start(folder.path(), "lift.mch");
    (folder, workbench)
}

#[test]
fn a_value_is_b_with_what_prob_adds_for_text() {
    let cases = [
        ("floor * 10", "10"),
        ("floor > 0", "TRUE"),
        (r#"IF floor = 0 THEN "a" ELSIF floor = 1 THEN "b^(" ELSE "c" END"#, "b^("),
        (r#""translate(0," ^ TO_STRING(HEIGHT(floor)) ^ ")""#, "translate(0,20)"),
        (
            r#"IF floor = 0 THEN "none" ELSIF floor = 1 THEN "at " ^ TO_STRING(floor) ELSE "up" END"#,
            "at 1",
        ),
        (r#"STRING_APPEND("a,", STRING_APPEND(TO_STRING(calls(0)), "\""))"#, "a,FALSE\""),
        ("```${floor} of ${card({0, 1} \\/ {TOP})}```", "1 of 3"),
        ("100.0 - 2.5 * real(floor + 1) - -1.5", "96.5"),
        ("IF floor = 1 THEN 0.25 ELSE 1.0 END", "0.25"),
        ("twice + 1", "41"),
    ];
    let items = Vec::from_iter(
        cases.iter().map(|(value, _)| json!({ "id": "car", "attr": "text", "value": value })),
    );
    let (_folder, workbench) = lift(
        &json!({ "definitions": [{ "name": "twice", "value": "HEIGHT(floor) + HEIGHT(floor)" }], "items": items }),
    );
    let shown = workbench.until("animation", is_there)["picture"].take();
    assert_eq!(workbench.get("animator")["picture"]["problems"], json!([]));
    assert_eq!(shown["values"], json!(cases.map(|(_, text)| ["car", "text", text])));
}

#[test]
fn loops_includes_and_clicks_work_and_a_wrong_item_spoils_no_other() {
    let (_folder, workbench) = lift(&json!({
        "include": "base.json",
        "definitions": [{ "name": "endless", "value": "endless + endless" }],
        "svg_objects": [{ "svg_class": "rect", "id": "shaft", "fill": "grey", "height": "TOP * 10" }],
        "items": [
            { "id": "car", "x": "floor + 1", "comment": "Over the included one." },
            { "for": { "from": 0, "to": 2, "step": 2 }, "id": "lamp%0", "attr": "fill", "value": "calls(%0)" },
            { "id": "car", "attr": "y", "value": "flor" },
            { "id": "car", "attr": "r", "value": "endless" },
            { "id": "car", "attr": "width", "value": "1 / (floor - 1)" },
            { "id": "car", "attr": "height", "value": "nonsense", "ignore": "true" },
        ],
        "events": [
            { "repeat": [["one", 1], ["two", 2]], "id": "%0", "event": "call", "predicates": ["at = %1", "%shiftKey = FALSE"] },
            { "id": "scale", "event": "weigh", "predicates": ["grams * 2 = 2469134"] },
        ],
    }));
    let click = |id: &str| workbench.post("animation", json!({ "click": id }));
    assert!(
        click("one")["message"]["text"]
            .as_str()
            .unwrap()
            .starts_with("call is not enabled with at = 1")
    );
    let shown = click("two")["picture"].take();
    let values = [
        ["shaft", "fill", "grey"],
        ["shaft", "height", "30"],
        ["car", "x", "1"],
        ["car", "x", "2"],
        ["lamp0", "fill", "FALSE"],
        ["lamp2", "fill", "TRUE"],
    ];
    assert_eq!(shown["values"], json!(values));
    assert!(shown["problems"][0].as_str().unwrap().starts_with("`width` of `car`"));
    assert_eq!(workbench.get("animator")["picture"]["problems"].as_array().unwrap().len(), 2);
    assert_eq!(column(&click("scale")["history"], "call"), json!(["call(2)", "weigh(1234567)"]));
}

#[test]
fn a_file_that_cannot_be_used_is_explained_and_the_animation_goes_on() {
    for (visb, words) in [
        (json!({ "include": "look.json" }), "includes itself"),
        (json!({ "svg": "gone.svg" }), "cannot read"),
        (json!({ "items": 3 }), "no list"),
        (json!({ "items": [{ "for": { "from": 0, "to": i64::MAX } }] }), "more than 50000"),
        (json!({ "items": [{ "for": { "from": 0, "to": 3, "step": 0 } }] }), "whole numbers"),
    ] {
        let (_folder, workbench) = lift(&visb);
        assert_eq!(execute(&workbench, "call(0)")["position"], 1);
        let error = workbench.get("animator")["picture"]["error"].take();
        assert!(error.as_str().unwrap().contains(words), "{error}");
    }
}
