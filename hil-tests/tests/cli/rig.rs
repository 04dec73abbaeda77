//! Ports, probes and interruptions.

use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::Duration;

use hil_link::Child;
use hil_tests::boards::{Board, repository};
use hil_tests::command::{Finished, Folder, command};
use hil_tests::ports::DeadPort;

use crate::{REFUSE, tests};

#[track_caller]
fn check_rig_error(folder: &Folder, flags: &str, cause: &str) {
    let json = folder
        .hil(&format!("run tank.mch --json {flags}"))
        .exits(3)
        .says(cause)
        .says("help:")
        .json();
    assert!(json["passed"] == 0 && json["errors"] == json["tests"].as_array().unwrap().len());
}

#[test]
fn a_missing_port() {
    check_rig_error(&Folder::with_models(), "--port ./ttyNONE", "there is no serial port");
}

#[test]
fn a_silent_port() {
    let port = DeadPort::silent();
    check_rig_error(
        &Folder::with_models(),
        &format!("--port {} --baud 9600", port.path),
        "it is silent",
    );
}

#[test]
fn a_port_that_echoes() {
    let port = DeadPort::echoing();
    check_rig_error(&Folder::with_models(), &format!("--port {}", port.path), "it echoes");
}

#[test]
fn firmware_for_another_interface() {
    check_rig_error(
        &Folder::with_target(Board::Microbit, "tank", "door", ""),
        "",
        "built for another interface",
    );
}

/// Waits for a program that has just started to be ready.
pub fn eventually<T>(mut ready: impl FnMut() -> Option<T>) -> T {
    let pause = |_: &u32| std::thread::sleep(Duration::from_millis(50));
    (0..1_200).inspect(pause).find_map(|_| ready()).expect("it is ready within a minute")
}

#[test]
fn a_board_on_a_port_runs_invalid_tests_only_when_armed() {
    let folder = Folder::with_models();
    folder.write("hil.toml", &format!("[models.tank]\n{REFUSE}"));
    let qemu = "qemu-system-arm -machine microbit -display none -monitor none -serial pty -kernel";
    let argv: Vec<String> = qemu
        .split(' ')
        .map(str::to_owned)
        .chain([Board::Microbit.image("tank").display().to_string()])
        .collect();
    let board = Child::start(&argv, folder.path()).unwrap();
    let port = eventually(|| {
        board.output().split_whitespace().find(|word| word.starts_with("/dev/")).map(str::to_owned)
    });

    let run = format!("run tank.mch --port {port}");
    folder
        .hil(&run)
        .exits(1)
        .says("17 skipped: invalid tests run on a physical target only with `--allow-invalid`");
    folder.hil(&format!("{run} --no-strict")).exits(0);
    folder.hil(&format!("{run} --strict --allow-invalid")).exits(0).says("(physical)");
    let (animate, script) = (format!("tank.mch --port {port}"), "fill(9); invalid fill(21)");
    crate::authoring::animate(&folder, &animate, script)
        .exits(2)
        .says("only with `--allow-invalid`");
    crate::authoring::animate(&folder, &format!("{animate} --allow-invalid"), script).exits(0);
    folder.hil(&format!("doctor tank.mch --port {port}")).exits(0);
    folder
        .hil(&format!("doctor door.mch --port {port} --json"))
        .exits(3)
        .says("built for another interface");
}

#[test]
fn a_chip_and_an_image_are_all_that_a_probe_needs() {
    let (folder, image) = (Folder::with_models(), Board::MicrobitProbe.image("tank-rtt"));
    let sockets = tempfile::tempdir().unwrap();
    let socket = sockets.path().join("probe");
    let argv = [repository().join("target/release/examples/virtual-probe"), socket.clone()];
    let _probe = Child::start(&argv.map(|path| path.display().to_string()), folder.path()).unwrap();
    eventually(|| socket.exists().then_some(()));
    let flags = format!(
        "--chip nRF51822_xxAA --flash '{}' --probe 20b7:9db1:unix:{}",
        image.display(),
        socket.display()
    );
    let run = folder.hil(&format!("run tank.mch {flags} --json --no-strict")).exits(0).json();
    let valid = run["tests"].as_array().unwrap().iter().filter(|test| test["kind"] == "valid");
    assert_eq!(run["passed"], valid.count());
}

#[test]
fn ctrl_c_keeps_the_results_so_far_and_leaves_no_emulator() {
    // Each hang takes a while, so the run is still going when the signal comes.
    let folder = Folder::with_target(Board::Microbit, "door", "hangs", REFUSE);
    let mut hil =
        command(folder.path(), "run door.mch --json --junit results.xml").spawn().unwrap();
    let mut progress = BufReader::new(hil.stderr.take().unwrap()).lines();
    progress.find(|line| line.as_ref().unwrap().contains('/')).unwrap().unwrap();
    let children = Command::new("pgrep").args(["-P", &hil.id().to_string()]).output().unwrap();
    let children = String::from_utf8(children.stdout).unwrap();
    let signal = |signal: &str, process: &str| {
        Command::new("kill").args([signal, process]).output().unwrap().status.success()
    };
    assert!(signal("-INT", &hil.id().to_string()));

    let finished = Finished::from(hil.wait_with_output().unwrap());
    let run = finished.json();
    assert!(finished.status != 0 && run["interrupted"] == true);
    assert!(!tests(&run, "pass").is_empty() && !tests(&run, "skipped").is_empty());
    assert_eq!(
        folder.read("results.xml").matches("<testcase ").count(),
        run["tests"].as_array().unwrap().len()
    );
    assert!(!children.is_empty() && !children.lines().any(|child| signal("-0", child)));
}
