//! A target that is driven by hand is left safe, and gets no invalid call unless it is armed.

use hil_tests::command::Folder;
use hil_tests::workbench::Page;

use super::*;
use crate::REFUSE;
use crate::verdicts::{on_a_port, pump};

/// Returns once the pump runs.
fn drive(workbench: &Workbench, folder: &Folder) -> Page {
    folder.write("slow", "");
    let mut page = workbench.page();
    assert_eq!(workbench.post("animation", json!("connect"))["board"]["is_in_step"], true);
    assert_eq!(execute(workbench, "pump(7)")["variables"][0]["shown"], "7");
    assert_eq!(folder.read("outputs"), "driven");
    page.until(|status| is_there(&status["usage"]));
    page
}

fn is_released(status: &Value) -> bool {
    status["usage"].is_null() && is_there(&status["notice"])
}

#[test]
fn stop_a_closed_page_a_changed_model_and_ctrl_c_each_leave_the_target_safe() {
    let folder = pump(REFUSE);
    let workbench = Workbench::start(folder.path(), "m.mch");
    workbench.post("animation", json!("connect"));
    assert!(workbench.get("animation")["board"].is_null(), "with no page, nothing would stop it");

    let ways: [&dyn Fn(); 3] =
        [&|| drop(workbench.post("stop", json!({}))), &|| drop(workbench.page()), &|| {
            folder.edit("m.mch", "halt = flow := 0", "halt = BEGIN flow := 0 END")
        }];
    let mut pages = Vec::new();
    for end in ways {
        let mut page = drive(&workbench, &folder);
        end();
        assert_eq!(page.until(is_released)["notice"]["text"], "native is in its safe state");
        assert_eq!(folder.read("outputs"), "safe");
        // The history stays, and no further step reaches the target.
        let view = execute(&workbench, "pump(9)");
        assert!(view["board"].is_null() && folder.read("outputs") == "safe", "{view}");
        pages.push(page);
    }
    let _page = drive(&workbench, &folder);
    workbench.interrupt().exits(0).says("native is in its safe state");
    assert_eq!(folder.read("outputs"), "safe");
}

#[test]
fn stop_ends_a_long_step_and_a_run() {
    let folder = pump(&format!(
        "{REFUSE}\nlevel = 'quick'\nscenarios.long = {:?}",
        ["pump(1)", "pump(2)"].repeat(2_500)
    ));
    let workbench = Workbench::start(folder.path(), "m.mch");
    let mut page = drive(&workbench, &folder);
    let is_driven = || (folder.read("outputs") == "driven").then_some(());
    std::thread::scope(|scope| {
        folder.write("outputs", "");
        let long = scope.spawn(|| execute(&workbench, "pump(3), 900000 times"));
        crate::rig::eventually(is_driven);
        workbench.post("stop", json!({}));
        assert!(long.join().unwrap()["length"].as_u64().unwrap() < 900_000);
    });
    page.until(is_released);
    assert_eq!(folder.read("outputs"), "safe");

    workbench.post("runs", json!({}));
    crate::rig::eventually(is_driven);
    workbench.refuses("runs", json!({}), "is in use");
    workbench.post("stop", json!({}));
    let notice =
        page.until(|it| is_released(it) && it["notice"]["purpose"] == "run")["notice"].take();
    assert_eq!((&notice["text"], &*folder.read("outputs")), (&json!("NO VERDICT"), "safe"));
}

#[test]
fn a_safe_state_that_is_not_confirmed_is_not_claimed() {
    let folder = pump(REFUSE);
    let workbench = Workbench::start(folder.path(), "m.mch");
    let _page = drive(&workbench, &folder);
    folder.write("unsafe", "");
    let ended = workbench.interrupt();
    assert!(
        ended.status != 0 && !ended.stderr.contains("native is in its safe state"),
        "{ended:?}"
    );
}

#[test]
fn a_physical_target_gets_invalid_calls_only_while_it_is_armed() {
    let folder = pump("");
    let mut board = on_a_port(&folder);
    let workbench = Workbench::start(folder.path(), "m.mch");
    let mut page = drive(&workbench, &folder);
    let class = json!({ "class": workbench.until("oracles", is_there)["classes"][0]["id"] });
    let reaches_it = || {
        workbench.post("animation", json!("connect"));
        folder.write("outputs", "");
        execute(&workbench, "invalid pump(51)");
        !folder.read("outputs").is_empty()
    };
    let arm = |page: &mut Page| {
        workbench.post("target", json!({ "name": "native", "is_armed": true }));
        page.until(|status| status["is_armed"] == true);
    };
    assert!(!reaches_it());
    workbench.refuses("oracles/observe", class.clone(), "physical");

    arm(&mut page);
    assert!(reaches_it());
    assert!(
        page.until(|it| it["usage"]["is_armed"] == true)["command"]
            .as_str()
            .unwrap()
            .ends_with("--allow-invalid")
    );
    assert_eq!(
        workbench.post("oracles/observe", class)["classes"][0]["board"]["decision"],
        "refuse"
    );
    workbench.post("stop", json!({}));
    page.until(|status| status["is_armed"] == false);
    assert!(!reaches_it());

    arm(&mut page);
    drop(workbench.page());
    page.until(|status| status["is_armed"] == false);
    assert!(!reaches_it());
    drop(workbench);
    board.kill().and_then(|()| board.wait()).unwrap();
}
