//! What the workbench writes: the same files as the commands, and never over another's edit.

use hil_tests::boards::Board;
use hil_tests::command::Folder;

use super::*;

const SETTINGS: &str = "# The bench.
[models.tank] # Ours.
# Enough for now.
level = 'standard'   # Reviewed.
invalid = 'refuse'

[models.tank.operations.draw]
derive = [
    'cause-effect', # Both branches.
]
";

fn edit(key: &str, was: Value, value: Value) -> Value {
    json!({ "key": Vec::from_iter(["models", "tank"].into_iter().chain(key.split('.'))), "was": was, "value": value })
}

#[test]
fn choices_cost_what_they_will_once_they_are_saved_and_comments_stay() {
    for (start, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let (folder, as_saved) =
            (Folder::with_models(), |text: &str| start.to_owned() + &text.replace('\n', line_end));
        folder.write("hil.toml", &as_saved(SETTINGS));
        let workbench = Workbench::start(folder.path(), "tank.mch");
        let split = json!({ "split": ["level = 7", "not(level = 7)"] });
        workbench.post("edits", edit("level", json!("standard"), json!("quick")));
        workbench.post(
            "edits",
            edit("operations.draw.derive", json!(["cause-effect"]), json!(["cause-effect", split])),
        );
        workbench
            .post("edits", edit("operations.fill.purposes.half", Value::Null, json!("level = 50")));
        workbench.refuses(
            "edits",
            edit("operations.fill.purposes.slip", Value::Null, json!("levle = 50")),
            "levle",
        );
        let status = workbench
            .page()
            .until(|it| it["draft"]["stage"] == "done" && it["saved"]["stage"] == "done");
        assert_eq!(folder.read("hil.toml"), as_saved(SETTINGS));

        workbench.post("edits/save", json!({}));
        let expected = SETTINGS.replace("'standard'", "\"quick\"").replace(
            "# Both branches.\n]\n",
            "# Both branches.\n    { split = [\"level = 7\", \"not(level = 7)\"] },\n]\n\n[models.tank.operations.fill.purposes]\nhalf = \"level = 50\"\n",
        );
        assert_eq!(folder.read("hil.toml"), as_saved(&expected));
        let made = folder.hil("gen tank.mch --out tests --json").exits(0).json();
        for what in ["tests", "steps", "classes"] {
            assert_eq!(status["draft"]["cost"][what], made[what]);
            assert_ne!(status["saved"]["cost"][what], made[what]);
        }
        workbench.page().until(|it| it["saved"]["cost"]["tests"] == made["tests"]);
        let machine = workbench.get("tests/machine?valid=true");
        assert_eq!(
            machine["text"],
            folder.read(&format!("tests/{}", machine["name"].as_str().unwrap()))
        );

        workbench.post("edits", edit("level", json!("quick"), Value::Null));
        workbench.post("edits/save", json!({}));
        let text = folder.read("hil.toml").replace("\r\n", "\n");
        assert!(text.contains("# Ours.\n# Enough for now.\n# Reviewed.\ninvalid"), "{text}");
    }
}

#[test]
fn an_edit_made_meanwhile_is_kept() {
    let folder = Folder::with_models();
    folder.write("hil.toml", SETTINGS);
    let workbench = Workbench::start(folder.path(), "tank.mch");
    workbench.post("edits", edit("level", json!("standard"), json!("quick")));
    folder.edit("hil.toml", "'standard'", "'thorough'");
    workbench.refuses("edits/save", json!({}), "changed meanwhile");
    assert_eq!(folder.read("hil.toml"), SETTINGS.replace("standard", "thorough"));

    folder.write("hil.toml", &SETTINGS.replace("refuse", "safe"));
    workbench.post("edits/save", json!({}));
    assert_eq!(
        folder.read("hil.toml"),
        SETTINGS.replace("refuse", "safe").replace("'standard'", "\"quick\"")
    );
}

#[test]
fn a_history_becomes_a_scenario_and_a_selection_a_job() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", crate::REFUSE);
    let workbench = Workbench::start(folder.path(), "tank.mch");
    workbench.refuses("scenario", json!({ "name": "none" }), "needs a name and a step");
    execute(&workbench, "fill(17); draw(3); is_low; back");
    workbench.post("scenario", json!({ "name": "top \"up\"" }));
    workbench.refuses("scenario", json!({ "name": "top \"up\"" }), "already");
    let job = json!({ "model": "tank.mch", "operations": ["draw"], "targets": ["bench"] });
    workbench.post("edits", json!({ "key": ["rig", "jobs", "drawing"], "value": job }));
    workbench.post("edits/save", json!({}));

    let saved: toml::Table = folder.read("hil.toml").parse().unwrap();
    assert_eq!(
        json!(saved["models"]["tank"]["scenarios"]),
        json!({ "top \"up\"": ["fill(17)", "draw(3)"] })
    );
    folder.hil("rig").exits(0).says("a selection");
}

#[test]
fn a_decision_is_what_its_command_enters() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", "level = 'quick'");
    let workbench = Workbench::start(folder.path(), "tank.mch");
    let (mut page, queue) = (workbench.page(), workbench.until("oracles", is_there));
    let overfull = queue["classes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["broken"] == json!(["level + litres <= 100"]));
    let ruling = |choice: Value, version: &Value| {
        let scope =
            json!({ "kind": "clause", "text": "level + litres <= 100", "operation": "fill" });
        json!({ "class": overfull.unwrap()["id"], "scope": scope, "choice": choice, "author": "model-labelled", "rationale": "It mustn't spill.", "version": version })
    };
    let accept = ruling(json!({ "kind": "accept" }), &queue["version"]);
    workbench.refuses("oracles/decide", accept.clone(), "no board has been seen");
    workbench.post("runs", json!({}));
    assert_eq!(page.until(|it| is_there(&it["notice"]))["notice"]["text"], "INCOMPLETE");
    let decided = workbench.post("oracles/decide", accept);
    assert_eq!(column(&decided["entries"], "decision"), json!(["refuse"]));
    assert!(decided["undecided"].as_u64() < queue["undecided"].as_u64());

    let command =
        page.until(|it| it["command"].as_str().unwrap().contains("oracle set"))["command"].take();
    let written = folder.read("tank.oracles.toml");
    std::fs::remove_file(folder.path().join("tank.oracles.toml")).unwrap();
    let words = command.as_str().unwrap();
    folder.hil(&words[words.find("oracle set").unwrap()..]).exits(0);
    assert_eq!(folder.read("tank.oracles.toml"), written);

    // A colleague waives it, after the list was shown.
    folder.edit("tank.oracles.toml", "\"refuse\"", "\"waive\"");
    let survive = json!({ "kind": "policy", "policy": "survive" });
    workbench.refuses("oracles/decide", ruling(survive, &decided["version"]), "changed meanwhile");
    workbench.refuses(
        "oracles/remove",
        json!({ "index": 0, "version": decided["version"] }),
        "changed meanwhile",
    );
    assert_eq!(folder.read("tank.oracles.toml"), written.replace("\"refuse\"", "\"waive\""));
}
