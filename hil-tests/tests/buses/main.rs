//! CAN and UDS, with python-can, cantools and can-isotp at the other end of a pseudo-terminal.

mod cables;
mod commands;
mod mistakes;
mod recordings;
mod runs;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use hil_tests::boards::repository;
use hil_tests::command::{Finished, Folder};

const FILES: [&str; 6] =
    ["heater.can.toml", "heater.dbc", "heater.mch", "tank.can.toml", "tank.dbc", "tank.uds.toml"];
const SETTINGS: &str = "[models.tank]\ninvalid = 'refuse'\nlevel = 'quick'\n";

/// A folder with the models, their DBC files and their mappings.
fn bench() -> Folder {
    let (folder, own) = (Folder::with_models(), repository().join("hil-tests/tests/buses"));
    for name in FILES {
        std::fs::copy(own.join(name), folder.path().join(name)).unwrap();
    }
    folder.write("hil.toml", SETTINGS);
    folder
}

/// The same, where each reply may take `timeout_ms`, and ends its call: no deadline is waited for.
fn bench_with_replies(timeout_ms: u32) -> Folder {
    let folder = bench();
    let in_turn = |line: &str| match line.split_once(" = { message") {
        Some((name, action)) => format!("{name} = [{{ message{action}, {{ wait_ms = 0 }}]\n"),
        None => format!("{line}\n"),
    };
    folder.write(
        "tank.can.toml",
        &folder.read("tank.can.toml").lines().map(in_turn).collect::<String>(),
    );
    for mapping in ["tank.can.toml", "tank.uds.toml"] {
        folder.edit(mapping, "reset =", &format!("timeout_ms = {timeout_ms}\nreset ="));
    }
    folder
}

/// A device of `peers/can_device.py`, which ends with this.
struct Peer {
    process: Child,
    port: String,
}

impl Peer {
    fn start(folder: &Folder, device: &str, fault: &str, seed: Option<u64>) -> Peer {
        let dbc = if device == "heater" { "heater.dbc" } else { "tank.dbc" };
        let mut python = Command::new(repository().join("target/python/bin/python"));
        python.arg(repository().join("hil-tests/peers/can_device.py")).args([device, fault, dbc]);
        python.args(seed.map(|it| it.to_string())).current_dir(folder.path());
        let spawned = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let (mut process, mut port) =
            (spawned.expect("scripts/setup-tests has run"), String::new());
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut port).unwrap();
        Peer { process, port: port.trim().to_owned() }
    }

    fn run(&self, folder: &Folder, mapping: &str, flags: &str) -> Finished {
        let (machine, port) = (mapping.split('.').next().unwrap(), &self.port);
        folder.hil(&format!(
            "run {machine}.mch --port {port} --mapping {mapping} --shrink-time 0s {flags}"
        ))
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // That closes its input first.
        self.process.wait().unwrap();
    }
}
