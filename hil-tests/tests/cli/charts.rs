//! Statecharts, through the same commands as B machines.

use std::path::Path;

use hil_tests::boards::{Board, repository};
use hil_tests::command::{Folder, hil};
use serde_json::Value;

use crate::tests;

const WIPER: &str = "invalid = \"refuse\"
chart.ranges = { notch = [1, 3], position = [1, 3], timer = [0, 999], afterwipes = [0, 3] }";

#[test]
fn the_wiper_conforms_to_its_chart_and_all_of_it_is_covered() {
    let bind = "bind models/wiper.scxml --out boards/glue/src/bindings/wiper_chart.rs --check";
    hil(repository(), bind).exits(0);
    let folder = Folder::with_target(Board::Microbit, "wiper_chart", "wiper_chart", WIPER);
    folder.hil("gen wiper.scxml --out suite").exits(0);
    let run =
        folder.hil("run wiper.scxml --suite suite/suite.json --strict --json").exits(0).json();
    assert_eq!(tests(&run, "pass").len(), run["tests"].as_array().unwrap().len());
    let chart = &run["coverage"];
    for (kind, total) in [("states", 19), ("transitions", 26)] {
        assert_eq!([&chart[kind]["covered"], &chart[kind]["total"]], [total; 2], "{chart}");
    }
    assert!(chart["transition_pairs"]["covered"].as_u64() > Some(25), "{chart}");
}

/// Has the folder's target run a copy of `image` with one of the faults in
/// `boards/fixtures/src/wiper_faults.rs`. They are numbered with a digit, and `0` is none.
pub fn seed_wiper_fault(folder: &Folder, image: &Path, fault: u8) {
    const MARK: &[u8] = b"seeded fault: ";
    let (mut bytes, copy) = (std::fs::read(image).unwrap(), folder.path().join("image"));
    let choice = bytes.windows(MARK.len()).position(|it| it == MARK).unwrap() + MARK.len();
    bytes[choice] = fault;
    // The copy keeps the right to be run.
    std::fs::copy(image, &copy).and_then(|_| std::fs::write(&copy, bytes)).unwrap();
    let settings = folder.read("hil.toml");
    folder.write("hil.toml", &settings.replace(image.to_str().unwrap(), copy.to_str().unwrap()));
}

#[test]
fn the_chart_and_the_machine_catch_the_same_seeded_faults() {
    for (model, name, image, settings) in [
        ("wiper.mch", "wiper", "faulty-wiper", "invalid = \"refuse\""),
        ("wiper.scxml", "wiper_chart", "faulty-wiper-chart", WIPER),
    ] {
        let folder = Folder::with_target(Board::Microbit, name, image, settings);
        folder.hil(&format!("gen {model} --out suite")).exits(0);
        for fault in b'0'..=b'6' {
            seed_wiper_fault(&folder, &Board::Microbit.image(image), fault);
            let run = folder
                .hil(&format!("run {model} --suite suite/suite.json --shrink-time 0s --json"));
            let is_caught = !tests(&run.json(), "fail").is_empty();
            assert_eq!(
                (run.status, is_caught),
                ((fault != b'0').into(), fault != b'0'),
                "{model}, fault {}",
                fault as char
            );
        }
    }
}

/// Many regions, a choice, a raised event, history, a timeout, an output and awkward names.
fn lift() -> String {
    let lamp = |n| {
        format!(
            r#"<state id="lamp-{n}">
                <state id="dark.{n}"><transition event="blink" target="pick{n}"/></state>
                <state id="pick{n}"><transition cond="max > {n}" target="lit.{n}"/><transition target="dark.{n}"/></state>
                <state id="lit.{n}"><transition event="blink arrived" target="dark.{n}"><send event="off.{n}"/></transition></state>
            </state>"#
        )
    };
    format!(
        r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" name="my lift" datamodel="ecmascript">
        <datamodel><data id="max" expr="0"/></datamodel>
        <parallel id="all">{}
            <state id="car">
                <state id="skip"><transition event="key-up" target="H"/></state>
                <state id="END">
                    <history id="H"><transition target="TRUE"/></history>
                    <transition event="key.down" target="skip"/>
                    <state id="TRUE">
                        <onentry><send id="t" event="time.out" delay="2s"/></onentry>
                        <onexit><cancel sendid="t"/></onexit>
                        <transition event="time.out" target="first"><raise event="arrived"/></transition>
                    </state>
                    <state id="first">
                        <transition event="key-up" cond="max &lt; 6" target="TRUE"><assign location="max" expr="max + 1"/></transition>
                    </state>
                </state>
            </state>
        </parallel></scxml>"#,
        (0..5).map(lamp).collect::<String>()
    )
}

#[test]
fn every_command_takes_a_chart() {
    let folder = Folder::with_models();
    folder.write("lift.scxml", &lift());
    folder.write("hil.toml", "[models.my_lift.chart.ranges]\nmax = [0, 6]");
    assert_eq!(folder.hil("check lift.scxml --json").exits(0).json()["operations"], 4);
    assert_eq!(folder.hil("explore lift.scxml --json").exits(0).json()["complete"], true);
    folder.hil("bind lift.scxml --out lift.rs").exits(0);
    folder.hil("mutate lift.scxml").exits(0);

    assert_eq!(
        folder.hil("gen lift.scxml --out suite --json").exits(0).json()["classes"]["unknown"],
        0
    );
    folder.hil("check suite/my_lift_valid.mch").exits(0);
    folder.hil("check suite/my_lift_invalid.mch").exits(0);
    let suite: Value = serde_json::from_str(&folder.read("suite/suite.json")).unwrap();
    assert!(suite["tests"].as_array().unwrap().iter().any(|test| test["operation"] == "time.out"));
    folder.hil("export lift.scxml --suite suite/suite.json --format csv --out steps.csv").exits(0);
}

#[test]
fn mistakes_in_a_chart_and_in_its_settings_are_placed() {
    let folder = Folder::with_models();
    for (settings, message) in [
        ("ranges = { timr = [0, 9] }", "did you mean `timer`?"),
        ("ranges = { timer = [9, 0] }", "this is no range"),
        ("events = [\"horn\"]", "the chart never takes this event"),
    ] {
        folder.write("hil.toml", &format!("[models.wiper_chart.chart]\n{settings}"));
        folder.hil("check wiper.scxml").exits(2).says(message).says("hil.toml:2");
    }
    folder.write(
        "hil.toml",
        "[models.wiper_chart]\nmin_int = 0\nmax_int = 30\nchart.ranges.position = [1, 3]",
    );
    assert_eq!(
        folder.hil("explore wiper.scxml --json").exits(1).json()["invariant_violated"],
        true
    );

    folder.edit("wiper.scxml", "<datamodel>", "<script/><datamodel>");
    folder
        .hil("check wiper.scxml")
        .exits(2)
        .says("<script> is not supported")
        .says("wiper.scxml:9");
    folder.write("large.scxml", &" ".repeat(9 << 20));
    folder.hil("check large.scxml").exits(2).says("larger than 8 MiB");
}
