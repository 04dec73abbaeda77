//! Boards that die, fail and waver.

use super::*;

/// An emulated micro:bit. `script` runs first, with the image as `$0`, and may change `$kernel`.
fn microbit(image: &str, script: &str) -> String {
    let qemu = "exec qemu-system-arm -machine microbit -kernel \"$kernel\" \"$@\"";
    let command = ["sh", "-c", &format!("kernel=$0; {script}\n{qemu}"), "{image}"];
    format!("qemu = {command:?}\nfirmware.door.image = {:?}\n", Board::Microbit.image(image))
}

#[test]
fn four_emulated_boards_of_which_one_is_killed_and_one_has_faulty_firmware() {
    // The slow line keeps `b` at its first batch, and the locks keep the rest of its pool from taking all.
    let mortal =
        microbit("door", "[ ! -e unplugged ] || exit 1; echo $$ > emulator.pid") + "baud = 1200";
    let sound = |name| microbit("door", "") + &format!("lock = '{name}'");
    let targets = [
        ("a", sound("a")),
        ("b", mortal),
        ("c", sound("c")),
        ("d", microbit("opens-at-speed", "")),
    ];
    let folder = project("door", &targets, "");
    let gates = [hold(&folder, "a"), hold(&folder, "c")];
    let rig = Running::start(&folder, "rig --json --junit junit.xml").until("nightly on b: ready");
    drop(gates);
    folder.write("unplugged", "");
    assert!(signal("KILL", folder.read("emulator.pid").trim()));

    let job = &rig.finish().exits(1).says("nightly on b: set aside").json()["jobs"][0];
    let alone = folder.hil("run door.mch --target d --json --store alone.sqlite").exits(1).json();
    assert_eq!(verdicts(job), verdicts(&alone));
    assert_eq!((named(job, "faulty"), named(job, "set_aside")), (vec!["d"], vec!["b"]));
    for test in job["tests"].as_array().unwrap() {
        let on_sound_boards =
            test["attempts"].as_array().unwrap().iter().filter(|it| it["board"] != "d");
        assert_eq!(
            on_sound_boards.filter(|attempt| attempt["verdict"] == "pass").count(),
            1,
            "{test:#}"
        );
    }
    assert_eq!(job["boards"][1]["errors"], 1, "the test that was under way when it died");
    assert_eq!(folder.read("junit.xml").matches("<testcase ").count(), verdicts(job).len());
    check_junit(&folder, "junit.xml");
    folder.hil("report").exits(1).says("d is faulty").says("b was set aside").says("faulty: d");
}

#[test]
#[ignore = "slow: a board at 2,400 baud"]
fn an_identical_board_that_passes_does_not_clear_a_board_that_fails() {
    // To hil, the two hold one image. So the fault might as well be in the hardware.
    let broken =
        microbit("door", &format!("kernel={:?}", Board::Microbit.image("wrong-initial-state")));
    let targets =
        [("good", microbit("door", "") + "lock = 'gate'"), ("bad", broken + "baud = 2400")];
    let folder = project("door", &targets, CLOSING);
    let gate = hold(&folder, "gate");
    let rig = Running::start(&folder, "rig --json").until("nightly on bad: ready");
    drop(gate);

    let job = &rig.finish().exits(1).json()["jobs"][0];
    assert_eq!((named(job, "faulty"), &job["flaky"]), (vec!["bad"], &json!(0)));
    for test in tests(job, "fail") {
        let attempts = test["attempts"].as_array().unwrap().iter();
        let attempts: Value = attempts.map(|it| json!([it["board"], it["verdict"]])).collect();
        assert_eq!(attempts, json!([["bad", "fail"], ["bad", "fail"], ["good", "pass"]]));
    }
}

#[test]
fn a_test_that_fails_and_then_passes_is_flaky_and_fails_the_run() {
    let folder = project("door", &[("a", scripted("door"))], CLOSING);
    // A crash starts the process anew, and may take a replay to place.
    let script =
        format!("{{ mkdir 1 || mkdir 2; }} 2>/dev/null && {}\n{}", exec("panics"), exec("door"));
    write_firmware(&folder, &script);
    let json = folder.hil("rig --no-strict --json --junit junit.xml").exits(1).json();
    assert!(json["failed"] != 0 && json["flaky"] == json["failed"], "{json:#}");
    assert!(folder.read("junit.xml").contains("<failure message=\"flaky on a: "));
    folder.hil("report").exits(1).says("FLAKY FAIL").says("pass on a");
    folder.hil("history").exits(0).says("flaky: last failed on a");
}

#[test]
fn a_board_that_never_answers_is_named_and_an_identical_one_does_its_work() {
    let dead = format!(
        "qemu = ['false', '{{image}}']\nfirmware.door.image = {:?}",
        Board::Microbit.image("door")
    );
    let folder = project("door", &[("dead", dead), ("live", microbit("door", ""))], CLOSING);
    folder.hil("rig").exits(0).says("dead was set aside").says("; set aside: dead");
    folder.edit("hil.toml", CLOSING, &format!("{CLOSING}\nspread = false"));
    assert_eq!(folder.hil("rig --json").exits(3).json()["passed"], 0);
}

#[test]
fn firmware_that_does_not_build_fails_its_own_job_only() {
    let broken = native("tank", "tank")
        + "firmware.tank.build = ['sh', '-c', 'echo no such header; exit 1']";
    let folder = project("tank", &[("broken", broken), ("sound", native("tank", "tank"))], "");
    folder.write(
        "hil.toml",
        &(folder.read("hil.toml") + "[rig.jobs.other]\nmodel = 'tank.mch'\ntargets = ['sound']"),
    );
    let json = folder.hil("rig --json").exits(3).says("no such header").json();
    assert!(json["jobs"][0]["passed"] == 0 && json["jobs"][1]["errors"] == 0, "{json:#}");
    folder.hil("rig other").exits(0);
}

#[test]
fn copies_share_one_build_and_the_tests() {
    let target = native("tank", "tank")
        + "baud = 9600\nfirmware.tank.build = ['sh', '-c', 'echo built >> log']";
    let folder = project("tank", &[("a", target)], "copies = 3");
    let job = &folder.hil("rig --json").exits(0).json()["jobs"][0];
    let passes = job["boards"].as_array().unwrap().iter().map(|it| it["passed"].as_u64().unwrap());
    assert_eq!(job["passed"], passes.sum::<u64>());
    assert_eq!(named(job, "description"), ["a#1", "a#2", "a#3"]);
    assert_eq!(folder.read("log"), "built\n");
}

#[test]
fn a_rig_is_strict_unless_told_otherwise() {
    let folder = project("tank", &[("a", native("tank", "tank"))], "");
    folder.edit("hil.toml", crate::REFUSE, "");
    let _ = std::fs::remove_file(folder.path().join("tank.oracles.toml"));
    folder.hil("rig").exits(1).says("needs-oracle");
    folder.hil("rig --no-strict").exits(0);
    folder.hil("report --strict").exits(1);
}
