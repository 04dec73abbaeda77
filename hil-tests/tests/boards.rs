//! The example firmware on each target of `hil.toml`. Every board here is emulated.

use std::time::Duration;
use std::{fs, thread};

use hil_link::{Client, End, Ran};
use hil_target::doctor::Status;
use hil_tests::boards::Board::*;
use hil_tests::boards::{Board, repository};
use hil_tests::script::{Script, closing_on_an_obstacle};

fn open(board: Board, image: &str, script: &Script) -> Client {
    let options = script.options();
    hil_target::probe::open(&board.settings(&options.machine, image), options).unwrap()
}

fn run(target: &mut Client, script: &Script) -> Ran {
    target.run(&script.steps, &mut |_| {}).unwrap()
}

fn conforms(board: Board, machine: &str, image: &str, steps: usize) {
    let script = Script::new(machine).walk(1, steps);
    let mut target = open(board, image, &script);
    let ran = run(&mut target, &script);
    assert_eq!((ran.end, ran.passed), (End::Done, steps), "{:?}", ran.logs);
    assert!(!target.info().physical);
    target.close().unwrap();
}

#[test]
fn the_controllers_follow_their_models_and_refuse_all_else() {
    conforms(Native, "door", "door", 30_000);
    conforms(Native, "tank", "tank", 5_000);
}

#[test]
fn the_microbit_runs_them() {
    conforms(Microbit, "door", "door", 2_000);
    conforms(Microbit, "tank", "tank", 500);
}

#[test]
fn the_microbit_runs_them_through_a_probe() {
    conforms(MicrobitProbe, "door", "door-rtt", 2_000);
    conforms(MicrobitProbe, "tank", "tank-rtt", 500);
}

#[test]
fn the_hifive1_runs_them() {
    conforms(Hifive1, "door", "door", 2_000);
    conforms(Hifive1, "tank", "tank", 500);
}

/// The host pings every few hundred milliseconds. A clock that ran much too fast, as `mtime` does in
/// some versions of QEMU, would take the gaps for a host that has gone.
#[test]
fn an_idle_board_keeps_its_session() {
    for (board, image) in [(Microbit, "door"), (Hifive1, "door"), (MicrobitProbe, "door-rtt")] {
        let script = Script::new("door").call("set_speed 7").call("set_mode depot");
        let (before, after) = script.steps.split_at(2);
        let mut target = open(board, image, &script);
        assert_eq!(target.run(before, &mut |_| {}).unwrap().end, End::Done);
        thread::sleep(Duration::from_millis(500));
        assert_eq!(target.run(after, &mut |_| {}).unwrap().end, End::Done, "{board:?}");
    }
}

/// Checks that the last step is blamed and that the run can go on. Returns what was said of it.
fn struck(board: Board, image: &str) -> (End, String) {
    let script = closing_on_an_obstacle();
    let mut target = open(board, image, &script);
    let ran = run(&mut target, &script);
    assert_eq!(ran.passed, script.steps.len() - 1, "{ran:?}");
    assert_eq!(run(&mut target, &Script::new("door").call("set_speed 7")).end, End::Done);
    (ran.end, ran.logs.into_iter().map(|log| log.text + "\n").collect())
}

fn crash(board: Board, image: &str) -> String {
    match struck(board, image) {
        (End::Crashed(account), _) => account,
        other => panic!("{other:?}"),
    }
}

/// The place of some text in the seeded faults' source, as reports give it.
fn place_of(text: &str) -> String {
    let source = fs::read_to_string(repository().join("boards/fixtures/src/faults.rs")).unwrap();
    format!("faults.rs:{}", source.lines().position(|line| line.contains(text)).unwrap() + 1)
}

#[test]
fn a_panic_is_reported_with_its_message_and_line() {
    let expected = format!("{}: the right door motor stalled", place_of("motor stalled"));
    for (board, image) in [(Microbit, "panics"), (Hifive1, "panics"), (MicrobitProbe, "panics-rtt")]
    {
        let account = crash(board, image);
        assert!(account.ends_with(&expected), "{board:?}: {account}");
    }
}

#[test]
fn a_hard_fault_is_reported_with_its_function_and_line() {
    for (board, image, instruction) in [
        (Microbit, "hard-fault", "udf #0"),
        (Hifive1, "hard-fault", "unimp"),
        (MicrobitProbe, "hard-fault-rtt", "udf #0"),
    ] {
        let account = crash(board, image);
        assert!(account.contains("in fixtures::faults::execute_an_undefined_instruction at "));
        assert!(account.ends_with(&place_of(instruction)), "{board:?}: {account}");
    }
}

#[test]
fn a_hang_is_reported_as_a_watchdog_reset() {
    for board in [Microbit, Hifive1] {
        let script = closing_on_an_obstacle();
        // Under load an emulator loses timer ticks, and the host must not reset it first.
        let mut settings = board.settings("door", "hangs");
        (settings.reset, settings.boot_ms) = (Some(vec!["true".to_owned()]), 2000);
        let mut target = hil_target::probe::open(&settings, script.options()).unwrap();
        let ran = run(&mut target, &script);
        assert_eq!((&ran.end, ran.passed), (&End::Hung, script.steps.len() - 1), "{board:?}");
        assert!(ran.logs.iter().any(|log| log.text.contains("watchdog")), "{ran:?}");
    }
}

#[test]
fn a_probe_says_where_a_hang_with_interrupts_off_is() {
    let (end, logs) = struck(MicrobitProbe, "locks-up-rtt");
    assert_eq!(end, End::Hung);
    assert!(logs.contains("stuck in fixtures::faults::wait_for_the_doorway_to_clear"), "{logs}");
}

#[test]
fn the_doctor_shakes_hands_and_compares_the_interface() {
    let door = Script::new("door").options();
    let statuses = |board: Board, image| {
        let settings = board.settings("door", image);
        let findings =
            hil_target::doctor::handshake(&settings, door.clone(), Some(door.interface_hash));
        findings.into_iter().map(|finding| finding.status).collect::<Vec<_>>()
    };
    assert_eq!(statuses(MicrobitProbe, "door-rtt"), [Status::Ok; 3]);
    assert_eq!(statuses(Native, "door"), [Status::Ok; 2]);
    assert_eq!(statuses(Native, "tank"), [Status::Ok, Status::Problem]);
}
