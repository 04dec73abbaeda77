//! Each view in a real Chromium.

use hil_tests::boards::Board;
use hil_tests::command::Folder;
use hil_tests::tab::Tab;

use super::*;
use crate::REFUSE;
use crate::charts::seed_wiper_fault;
use crate::verdicts::{on_a_port, pump};

const OPEN_LEFT: &str =
    "set_evacuation(TRUE); set_cab_open_left(TRUE); simultaneous_opening_all_doors_left";
const VIEWS: [&str; 5] = ["Model", "Animation", "Tests", "Oracles", "Runs"];

/// No view has thrown, needs more than the window, or has a control without a name.
fn check_views(tab: &mut Tab) {
    for (view, key) in VIEWS.into_iter().zip(["1", "2", "3", "4", "5"]) {
        tab.ask("document.activeElement.blur()");
        tab.press(key).shows("nav [aria-current]", view).until("!$('main .busy')");
        assert_eq!(
            tab.ask(
                "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
            ),
            json!([1280, 720]),
            "{view}"
        );
        let nameless = "all('button, input, select').filter((it) => !(it.ariaLabel || it.labels.length || it.localName === 'button' && it.textContent))";
        assert_eq!(tab.ask(&format!("{nameless}.map((it) => it.outerHTML)")), json!([]), "{view}");
    }
    assert_eq!(tab.complaints, [""; 0]);
}

fn run(tab: &mut Tab, verdict: &str) {
    tab.click("header button", "Run tests").shows(".verdict h2", verdict);
}

fn a_correct_door_passes(board: Board) {
    let folder = Folder::with_target(board, "door", "door", "level = 'quick'");
    let workbench = Workbench::start(folder.path(), "door.mch");
    let tab = &mut workbench.tab("");
    tab.shows(".line", "MACHINE door").shows(".line .badge", "DOOR-4").shows("aside", "none yet");
    run(tab, "PASSED");
    let tests =
        folder.hil("report --json").exits(0).json()["jobs"][0]["tests"].as_array().unwrap().len();
    tab.shows(".verdict", &format!("{tests} pass, 0 fail")).shows(".results [role=option]", "pass");
    tab.shows("footer", "run door.mch --target bench");
    tab.click(".tabs button", "Requirements").shows(".requirement.pass", "DOOR-9");
    tab.click("nav a", "Model")
        .shows(".line.good", "IF open_request_left")
        .shows(".line .badge", "DOOR-9 pass");

    tab.click("nav a", "Animation")
        .shows("[data-operation=acknowledge_alarm]", "needs alarm = TRUE");
    tab.click("button", "Connect to bench")
        .shows(".badge", "the board agrees")
        .enter(".prompt", OPEN_LEFT);
    tab.shows("[data-variable=door_lamp]", "TRUETRUE")
        .until("picture('state_left').textContent === 'left doors open'");
    tab.click_on("$('[aria-label=\"set_speed(7)\"]')")
        .until("picture('state_left').textContent === 'left doors shut'");
    tab.click(".step", "set_cab_open_left")
        .shows("[data-variable=speed]", "speed00")
        .shows(".step.undone", "set_speed(7)");
    tab.click_on("picture('state_left')").shows("[data-variable=door_lamp]", "TRUETRUE");
    tab.enter("[aria-label^=Keep]", "evacuate")
        .shows(".bar", "evacuate is in hil.toml")
        .shows(".badge", "the board agrees");
    tab.click("button", "Stop")
        .shows("footer", "bench is in its safe state")
        .shows("button", "Connect");
    tab.click("nav a", "Model").shows("aside", "Stale: the tests changed");
    check_views(tab);
}

fn a_faulty_door_fails(board: Board) {
    let folder = Folder::with_target(board, "door", "forgets-interlock", "level = 'quick'");
    let workbench = Workbench::start(folder.path(), "door.mch");
    let tab = &mut workbench.tab("runs");
    tab.shows(".empty", "No tests have been run yet");
    run(tab, "FAILED");
    tab.shows(".finding", "traction_enabled")
        .shows(".finding svg .expected", "expected")
        .shows(".finding", "Shrunk");
    tab.click("button", "Replay on bench")
        .shows(".verdict", "FAILED (a replay)")
        .reload()
        .shows(".verdict", "FAILED (a replay)");
    tab.click("a", "Over time").shows(".nights", "bench").shows("summary", "newly failing");
    tab.click("a.stored", "Run 1")
        .shows(".summary", "Run 1,")
        .click(".finding a", "traction_enabled");
    tab.shows(".line.picked.bad", "traction_enabled := interlock_bypass");

    tab.click("nav a", "Runs")
        .click("button", "Step through it")
        .shows(".step.undone", "simultaneous_opening");
    tab.click("button", "Connect to bench")
        .shows(".badge", "the board agrees")
        .click(".step", "simultaneous_opening");
    tab.shows(".badge", "the board differs")
        .shows("[data-variable=traction_enabled]", "FALSE≠ TRUE");
    assert_eq!(tab.ask("[all('.state .differs').length, ...[0, 1].map((it) => picture('traction_text', it).textContent)]"), json!([1, "traction off", "traction on"]));
    tab.click("button", "Reset the board").shows(".badge", "the board agrees");
    tab.press("Escape").shows("footer", "safe state");
    check_views(tab);
}

#[test]
#[ignore = "slow: needs a browser"]
fn the_door_on_native() {
    a_correct_door_passes(Board::Native);
    a_faulty_door_fails(Board::Native);
}

#[test]
#[ignore = "slow: needs a browser"]
fn the_door_on_the_emulated_microbit() {
    a_correct_door_passes(Board::Microbit);
    a_faulty_door_fails(Board::Microbit);
}

#[test]
#[ignore = "slow: needs a browser"]
fn a_statechart_is_drawn_animated_and_tested() {
    let settings = format!(
        "{REFUSE}\nchart.ranges = {{ notch = [1, 3], position = [1, 3], timer = [0, 999], afterwipes = [0, 3] }}"
    );
    for (board, fault, verdict) in
        [(Board::Microbit, b'0', "PASSED"), (Board::Native, b'5', "FAILED")]
    {
        let folder = Folder::with_target(board, "wiper_chart", "faulty-wiper-chart", &settings);
        seed_wiper_fault(&folder, &board.image("faulty-wiper-chart"), fault);
        let workbench = Workbench::start(folder.path(), "wiper.scxml");
        let tab = &mut workbench.tab("animation");
        tab.shows(".node.current", "parked")
            .enter(".prompt", "ignition.on; stalk.slow; tick")
            .shows(".node.current", "sweeping");
        tab.click("button", "Signals").shows(".report svg", "blades_state");
        run(tab, verdict);
        tab.click("nav a", "Model")
            .shows(".line.good", "<transition")
            .click("nav a", "Tests")
            .shows("[role=option]", "tested");
        check_views(tab);
    }
}

#[test]
#[ignore = "slow: needs a browser"]
fn a_specification_in_z_is_animated_and_tested() {
    for board in [Board::Native, Board::Microbit] {
        let folder = Folder::with_target(board, "triangle_z", "triangle_z", REFUSE);
        let workbench = Workbench::start(folder.path(), "triangle_z.tex");
        let tab = &mut workbench.tab("");
        tab.shows(".line", r"\begin{schema}{ValidCase}").click("nav a", "Animation");
        tab.click("button", "Connect").shows(".badge", "the board agrees");
        tab.enter(".operation input", "3, 3, 5").shows(".step", "Classify(3, 3, 5) → ISOSCELES");
        run(tab, "PASSED");
        // The controller is now the faulty one.
        folder.edit(
            "triangle_z.tex",
            r"= 3 \implies class! = SCALENE",
            r"= 3 \implies class! = ISOSCELES",
        );
        tab.shows(".summary", "Stale: the model");
        run(tab, "FAILED");
        check_views(tab);
    }
}

#[test]
#[ignore = "slow: needs a browser"]
fn tests_are_explained_chosen_and_saved_and_a_mistake_is_shown_in_place() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", REFUSE);
    let workbench = Workbench::start(folder.path(), "tank.mch");
    let tab = &mut workbench.tab("tests");
    tab.click("[role=option]", "tested")
        .shows(".detail", "Why it exists")
        .shows(".detail .body", "under test");
    let first = tab.ask("$('.detail h3').textContent");
    tab.press("ArrowDown")
        .until(&format!("$('.detail h3') && $('.detail h3').textContent !== {first}"));
    let second = tab.ask("$('.detail h3').textContent");
    tab.reload().shows(".detail h3", second.as_str().unwrap());

    tab.click("button", "quick").shows("#cost", "(−").click("button", "draw");
    tab.enter("[aria-label^=Split]", "levle = 7").shows(".alerts", "levle");
    tab.enter("[aria-label^=Split]", "level = 7").shows("[role=option]", "level = 7");
    tab.enter("[aria-label^=Add]", "litres = 13").shows("[role=option]", "litres = 13");
    tab.reload()
        .click("button", "Save to hil.toml")
        .until("!find('button', 'Save') && !$('.busy')");
    let made = folder.hil("gen tank.mch --out tests --json").exits(0).json();
    tab.shows("#cost", &format!("{} tests of {} steps", made["tests"], made["steps"]));
    tab.call(
        "Page.setDownloadBehavior",
        json!({ "behavior": "allow", "downloadPath": folder.path() }),
    );
    tab.click(".tabs button", "Valid B").shows(".machine", "MACHINE").click("button", "Download");
    let name = workbench.get("tests/machine?valid=true")["name"].as_str().unwrap().to_owned();
    let wanted = folder.read(&format!("tests/{name}"));
    crate::rig::eventually(|| {
        std::fs::read_to_string(folder.path().join(&name)).ok().filter(|it| *it == wanted)
    });
    tab.click("[aria-label='Run fill']", "")
        .click("button", "Run these")
        .shows(".verdict", "PASSED (a selection");

    folder.edit("tank.mch", "level - litres", "/* ½ */ level - liters");
    tab.click("nav a", "Model").shows(".line small", "did you mean");
    assert_eq!(tab.ask("$('.line .error').textContent"), "liters");
    tab.click("nav a", "Animation")
        .shows("main", "cannot be animated")
        .click("nav a", "Tests")
        .shows(".badge", "stale");
    check_views(tab);
}

#[test]
#[ignore = "slow: needs a browser"]
fn oracles_are_decided_by_keyboard_until_the_run_passes() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", "level = 'quick'");
    let workbench = Workbench::start(folder.path(), "tank.mch");
    let tab = &mut workbench.tab("oracles");
    tab.shows(".seen", "Not known").press("r").shows(".seen", "refused and changed nothing");
    run(tab, "INCOMPLETE");
    tab.click("button", "Decide them")
        .shows(".seen", "in the run of")
        .press("a")
        .write("A refusal spills nothing.");
    let open = || workbench.get("oracles")["undecided"].as_u64().unwrap();
    let mut left = open();
    loop {
        tab.press("Enter").until(&format!(
            "!find('.tabs button', 'To decide {left}') && !$('.decision :checked[type=radio]')"
        ));
        left = open();
        if left == 0 {
            break;
        }
        // For the whole clause, and with the rationale of before.
        tab.press("c").press("f");
    }
    tab.shows(".empty", "Nothing is left");
    assert!(folder.read("tank.oracles.toml").matches("A refusal spills nothing.").count() > 1);
    run(tab, "PASSED");

    folder.edit("tank.mch", "level + litres <= 100", "level + litres < 101");
    tab.click("nav a", "Oracles").click(".tabs button", "Entries").shows("td .badge", "stale");
    tab.click_on("find('tr', 'stale').querySelector('button')")
        .click("dialog button", "Remove")
        .until("!find('td .badge', 'stale')");
    assert!(!folder.read("tank.oracles.toml").contains("<= 100\"\ndecision"));
    check_views(tab);
}

#[test]
#[ignore = "slow: needs a browser"]
fn arming_is_asked_for_and_shown_and_a_closed_page_makes_the_target_safe() {
    let folder = pump(REFUSE);
    folder.write("slow", "");
    let mut board = on_a_port(&folder);
    let workbench = Workbench::start(folder.path(), "m.mch");
    let mut tab = workbench.tab("animation");
    tab.click("button", "Arm")
        .shows("dialog", "forbidden ways")
        .press("Enter")
        .until("!$('dialog')");
    assert_eq!(tab.ask("all('.armed').length"), 0);
    tab.click("button", "Arm").click("dialog button", "Arm native");
    for view in VIEWS.into_iter().chain(["Animation"]) {
        tab.click("nav a", view).shows(".armed", "ARMED");
    }
    let drive = |tab: &mut Tab| {
        tab.click("button", "Connect")
            .shows(".badge", "agrees")
            .enter(".prompt", "pump(7)")
            .shows("[data-variable=flow]", "77");
        assert_eq!(folder.read("outputs"), "driven");
    };
    let is_safe = || (folder.read("outputs") == "safe").then_some(());
    drive(&mut tab);
    tab.reload().shows("button", "Arm").shows("footer", "safe state").until("!$('.armed')");
    drive(&mut tab);
    tab.open("about:blank");
    crate::rig::eventually(is_safe);
    drive(tab.open(&format!("{}#/animation", workbench.url)));
    drop(tab);
    crate::rig::eventually(is_safe);
    drop(workbench);
    board.kill().and_then(|()| board.wait()).unwrap();
}

#[test]
#[ignore = "slow: needs a browser"]
fn markup_in_a_model_a_log_and_a_picture_stays_text() {
    const PLANT: &str = "</pre><img src=x onerror=top.ran=1><script>top.ran=1</script>";
    let machine = format!(
        "/* {PLANT} */ MACHINE m VARIABLES on INVARIANT /*@label \"{PLANT}\" */ on : BOOL INITIALISATION on := FALSE
         OPERATIONS flip = on := TRUE END"
    );
    let glue = format!(
        "const hil_binding_t glue_binding = {{.model = &glue_model}};
         void glue_reset(void) {{}} void glue_safe_state(void) {{}}
         void glue_observe(glue_state_t *state) {{ state->on = false; }}
         bool glue_flip(void) {{ fputs(\"{PLANT}\\n\", stderr); return true; }}"
    );
    let folder = Folder::with_controller(&machine, "", &glue);
    folder.write("m.svg", r##"<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink" viewBox="0 0 99 99" onload="top.ran=1">
        <style>header, button { display: none !important } :host { position: fixed !important; inset: 0 }</style>
        <script>top.ran=1</script><text id="words"/><image id="photo" x:href="javascript:top.ran=1" onerror="top.ran=1"/>
        <foreignObject><img xmlns="http://www.w3.org/1999/xhtml" src="x" onerror="top.ran=1"/></foreignObject>
        <a href="javascript:top.ran=1"><set attributeName="href" to="javascript:top.ran=1"/><rect id="box" width="99" height="99" onclick="top.ran=1"/></a>
        </svg>"##);
    let item =
        |id, attr, text: &str| json!({ "id": id, "attr": attr, "value": format!("\"{text}\"") });
    let items = [
        item("words", "text", PLANT),
        item("box", "onclick", "top.ran=1"),
        item("photo", "href", "javascript:top.ran=1"),
    ];
    let objects = json!([{ "svg_class": "script", "id": "code", "text": "top.ran=1" }]);
    folder.write(
        "m.visb.json",
        &json!({ "svg": "m.svg", "items": items, "svg_objects": objects }).to_string(),
    );

    let workbench = Workbench::start(folder.path(), "m.mch");
    let tab = &mut Tab::new();
    // Without the policy, which would stop it too.
    tab.call("Page.setBypassCSP", json!({ "enabled": true }));
    let is_inert = |tab: &mut Tab| {
        assert_eq!(tab.ask("[window.ran, all('img, body script').length]"), json!([null, 0]))
    };
    is_inert(tab.open(&workbench.url).shows(".line .comment", PLANT).shows(".line .badge", PLANT));
    tab.click("nav a", "Animation")
        .click_on("picture('box')")
        .until(&format!("picture('words').textContent === '{PLANT}'"));
    let markup = tab.ask("picture('box').ownerSVGElement.outerHTML.replace(/<text.*<.text>/, '')");
    assert!(!markup.as_str().unwrap().contains("top.ran"), "{markup}");
    is_inert(
        tab.click("button", "Connect")
            .shows(".badge", "agrees")
            .click("button", "call")
            .shows(".log", PLANT),
    );
    run(tab, "FAILED");
    is_inert(tab.shows(".finding pre", PLANT));
    is_inert(tab.click(".tabs button", "Requirements").shows(".requirement", PLANT));
    is_inert(tab.click(".tabs button", "Log").shows(".log", PLANT));
    check_views(tab);
}
