//! What the server gives the views.

use hil_tests::boards::Board;
use hil_tests::command::Folder;

use super::*;

fn quick(machine: &str) -> Folder {
    let folder = Folder::with_models();
    folder.write("hil.toml", &format!("[models.{machine}]\nlevel = 'quick'"));
    folder
}

/// Each with the state that it leaves, and what it stands for.
fn arrows(diagram: &Value) -> Vec<String> {
    let from = |arrow: &Value| {
        diagram["nodes"][arrow["leaves"][0].as_u64().unwrap() as usize]["name"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let all = diagram["arrows"].as_array().unwrap().iter();
    all.map(|it| format!("{}: {}", from(it), it["text"].as_str().unwrap().replace('\n', ", ")))
        .collect()
}

#[test]
fn the_animator_offers_boundaries_and_says_why_not() {
    let folder = quick("door");
    let workbench = Workbench::start(folder.path(), "door.mch");
    let view = execute(&workbench, "set_speed(30)");
    assert_eq!(
        named(&view["operations"], "set_speed")["arguments"],
        json!(["0", "1", "6", "7", "120"])
    );
    let obstacle = &named(&view["operations"], "set_mode")["obstacles"][0];
    assert_eq!(
        (&obstacle["text"], &obstacle["values"]),
        (&json!("standstill = TRUE"), &json!(["standstill = FALSE"]))
    );
    assert!(obstacle["place"]["text"].as_str().unwrap().starts_with("set_mode"));
    assert_eq!(named(&view["variables"], "speed")["was"], "0");
    assert_eq!(view["picture"]["problems"], json!([]));
    assert_eq!(workbench.get("animator")["picture"]["problems"], json!([]));

    let diagram = &workbench.get("diagrams?variable=emergency_brake")[0];
    assert_eq!(arrows(diagram), ["FALSE: set_passenger_handle", "TRUE: acknowledge_alarm"]);
}

#[test]
fn a_chart_has_a_diagram_for_each_region() {
    let folder = Folder::empty();
    let chart = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" name="lamp" initial="off">
        <state id="on">
            <transition event="dim" type="internal" target="low"/>
            <state id="low"><transition event="up" target="high"/></state>
            <state id="high"><transition event="trip" target="off"/></state>
        </state>
        <state id="off"><transition event="boost" target="high"/></state>
    </scxml>"#;
    folder.write("lamp.scxml", chart);
    let workbench = Workbench::start(folder.path(), "lamp.scxml");
    let diagrams = workbench.get("diagrams");
    assert_eq!(column(&diagrams, "title"), json!(["lamp", "on"]));
    assert_eq!(column(&diagrams[0]["nodes"], "is_initial"), json!([false, true]));
    let events =
        |at: usize| {
            Vec::from_iter(arrows(&diagrams[at]).iter().map(|it| {
                it.split('"').take(2).collect::<String>().replace("<transition event=", "")
            }))
        };
    assert_eq!([events(0), events(1)], [["on: trip", "off: boost"], ["low: up", "any state: dim"]]);
    let state = execute(&workbench, "boost")["variables"].take();
    assert_eq!(
        named(&state, diagrams[1]["variable"].as_str().unwrap())["value"],
        diagrams[1]["nodes"][1]["value"]
    );
}

#[test]
fn a_saved_file_is_followed_and_the_last_run_goes_stale() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", crate::REFUSE);
    let workbench = Workbench::start(folder.path(), "tank.mch");
    assert_eq!(workbench.get("evidence"), Value::Null);
    execute(&workbench, "fill(5); fill(20)");
    folder.hil("run tank.mch").exits(0);
    let changes = |wanted: Value| workbench.until("evidence", |it| it["changes"] == wanted);
    assert_eq!(
        changes(json!([]))["files"][0]["digest"],
        workbench.get("source")["files"][0]["digest"]
    );

    folder.edit("hil.toml", "'refuse'", "'safe'");
    changes(json!(["oracles"]));
    folder.edit("tank.mch", "level + litres\n", "level + liters\n");
    let source = workbench.until("source", |it| it["diagnostics"][0]["place"]["line"] == 9);
    assert_eq!(source["name"], Value::Null);
    workbench.until("animation", |it| is_there(&it["error"]));

    folder.edit("tank.mch", "liters", "litres");
    folder.edit("tank.mch", "1..20 &", "1..10 &");
    changes(json!(["model", "tests", "oracles"]));
    let view = workbench.until("animation", |it| it["position"] == 1);
    assert_eq!(column(&view["history"], "call"), json!(["fill(5)"]));
}

#[test]
fn generating_can_be_cancelled_and_holds_nothing_up() {
    let folder = Folder::with_models();
    folder.write("hil.toml", "[models.door]\nlevel = 'thorough'\neffort = 1000");
    let workbench = Workbench::start(folder.path(), "door.mch");
    assert_eq!(execute(&workbench, "set_speed(3)")["position"], 1);
    let mut page = workbench.page();
    assert_eq!(page.until(is_there)["saved"]["stage"], "busy");
    workbench.post("tests/cancel", json!({}));
    page.until(|it| it["saved"]["stage"] == "cancelled");
    assert_eq!(workbench.get("tests"), Value::Null);
    folder.write("hil.toml", "[models.door]\nstrategies = ['cause-effect']");
    page.until(|it| it["saved"]["stage"] == "done");
}
