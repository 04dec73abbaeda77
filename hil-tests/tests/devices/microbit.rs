//! Firmware with no harness on the emulated micro:bit, through its shell and through its memory.

use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc;
use std::thread;

use hil_tests::boards::repository;
use hil_tests::command::{Finished, Folder};

use crate::{SETTINGS, bench, example};

const FAULTS: [(&str, &str); 3] = [
    ("CAPACITY_LITRES 100", "CAPACITY_LITRES 101"),
    ("litres >= 1", "litres >= 0"),
    ("< LOW_MARK", "<= LOW_MARK"),
];

/// Builds `tank.elf` in the folder, with an edit to the controller.
pub fn build(folder: &Folder, (old, new): (&str, &str), flags: &str) {
    for name in ["main.c", "link.ld", "Makefile"] {
        folder.write(name, &example(&format!("firmware/{name}")));
    }
    for name in ["tank.c", "tank.h"] {
        std::fs::copy(repository().join("boards/c/tank").join(name), folder.path().join(name))
            .unwrap();
    }
    folder.edit("tank.c", old, new);
    let mut make = Command::new("make");
    make.args(["-sB", "TANK=.", &format!("CFLAGS=-Os {flags}")]).current_dir(folder.path());
    assert!(make.status().unwrap().success());
}

/// Powers a board that lasts until it is switched off or the tests end, with a probe on the socket `probe` in
/// `folder`. `connect` is put between each host and the probe. Returns the board's serial port.
pub fn power_on(
    folder: &Folder,
    mut connect: impl FnMut(UnixStream) -> UnixStream + Send + 'static,
) -> PathBuf {
    let socket = folder.path().join("probe");
    let (listener, (port, serial_port)) = (UnixListener::bind(&socket).unwrap(), mpsc::channel());
    thread::spawn(move || {
        let mut board = virtual_probe::Board::power_on().unwrap();
        port.send(board.serial_port().to_owned()).unwrap();
        let hosts = listener.incoming().flatten().take_while(|_| socket.exists());
        hosts.for_each(|host| drop(board.serve(&connect(host))));
    });
    serial_port.recv().unwrap()
}

/// An emulator that is left running takes a share of the processor from every later run.
pub fn power_off(folder: &Folder) {
    let (socket, moved) = (folder.path().join("probe"), folder.path().join("probe.off"));
    std::fs::rename(socket, &moved).unwrap();
    drop(UnixStream::connect(moved));
}

pub fn through_probe(folder: &Folder, command: &str) -> Finished {
    let probe = format!(
        "--chip {} --probe '20b7:9db1:unix:{}/probe'",
        virtual_probe::CHIP,
        folder.path().display()
    );
    folder.hil(&format!("{command} {probe} --mapping device.toml"))
}

#[test]
fn through_its_shell_a_released_image_passes_and_each_faulty_one_fails() {
    let folder = bench(&example("console.toml"));
    let target = "[targets.shell]\nmapping = 'device.toml'\nfirmware.tank.image = 'tank.elf'
        qemu = ['qemu-system-arm', '-machine', 'microbit', '-kernel', '{image}']";
    folder.write("hil.toml", &format!("{SETTINGS}{target}"));
    for fault in FAULTS {
        build(&folder, fault, "-g");
        folder.hil("run tank.mch --shrink-time 0s").exits(1).says("FAILED");
    }
    build(&folder, ("", ""), "-g");
    folder.hil("check-release tank.elf").exits(0);
    folder.hil("run tank.mch").exits(0).says("(emulated: tank 1.4)");
    // With no reset of its own, the mapping has the emulator's.
    folder.edit("device.toml", "reset = { send = \"drain\" }", "");
    folder.hil("run tank.mch --level quick").exits(0);
}

#[test]
fn through_its_memory_a_released_image_passes_and_each_faulty_one_fails() {
    let (folder, run) = (
        bench(&example("memory.toml")),
        "run tank.mch --flash tank.elf --allow-invalid --shrink-time 0s",
    );
    power_on(&folder, |host| host);
    for fault in FAULTS {
        build(&folder, fault, "-g");
        through_probe(&folder, run).exits(1).says("FAILED");
    }
    build(&folder, ("", ""), "-gdwarf-2");
    through_probe(&folder, run).exits(0).says("tank 1.4");

    // A file that only the mapping names is compared with the chip, and never flashed.
    folder.edit("device.toml", "identity", "elf = 'tank.elf'\nidentity");
    through_probe(&folder, "doctor tank.mch")
        .says("draw(2): as the model says")
        .says("<- panel.request = NONE");
    build(&folder, FAULTS[0], "-g");
    through_probe(&folder, "run tank.mch").exits(3).says("the chip does not run");
}

#[test]
fn calls_go_to_the_shell_and_observations_come_from_memory() {
    let folder = bench(&(example("console.toml") + "[connections.ram]\nprotocol = 'memory'\n"));
    folder.edit(
        "device.toml",
        "{ send = \"status\", reply = 'level=(?<level>-?\\d+)' }",
        "{ via = 'ram', symbol = 'tank.litres' }",
    );
    build(&folder, ("", ""), "-g");
    let port = power_on(&folder, |host| host);
    let run = format!(
        "run tank.mch --level quick --allow-invalid --flash tank.elf --port {}",
        port.display()
    );
    through_probe(&folder, &run).exits(0);
}

#[test]
fn symbols_are_matched_for_a_skeleton_and_checked_before_the_probe_is_opened() {
    let folder = bench(&example("memory.toml").replace("identity", "elf = 'tank.elf'\nidentity"));
    build(&folder, ("", ""), "-g");
    folder.hil("init . --model tank.mch --elf tank.elf").exits(0);
    assert!(folder.read("mapping.toml").contains("given = { symbol = \"panel.given\" }"));
    for (symbol, words) in [
        ("tank.liters", "did you mean `litres`"),
        ("panel", "name one member"),
        ("version[9]", "has 9"),
    ] {
        folder.write(
            "wrong.toml",
            &folder.read("device.toml").replace("\"tank.litres\"", &format!("'{symbol}'")),
        );
        folder
            .hil("run tank.mch --chip nRF51822_xxAA --mapping wrong.toml")
            .exits(2)
            .says("wrong.toml:24")
            .says(words);
    }
}
