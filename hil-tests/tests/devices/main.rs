//! The shipped command against devices that have no harness.

mod cable;
mod commands;
mod console;
mod data;
mod events;
mod microbit;
mod mistakes;
mod modbus;
mod needs_shared;
mod noise;
mod program;
mod shell;
mod timing;

use hil_tests::boards::repository;
use hil_tests::command::{Finished, Folder};

/// The deadline is long, so that no busy computer makes a device look silent.
const SETTINGS: &str = "[models.tank]\ninvalid = 'refuse'\ndeadline_ms = 10000\n";

/// Three faults of `examples/devices/tank.py`, each as an edit.
const PROGRAM_FAULTS: [(&str, &str); 3] =
    [("> 100", "> 101"), ("min(litres, level)", "litres"), ("level < 10", "level <= 10")];

fn example(name: &str) -> String {
    std::fs::read_to_string(repository().join("examples/devices").join(name)).unwrap()
}

/// With the example models, and `mapping` as `device.toml`.
fn bench(mapping: &str) -> Folder {
    let folder = Folder::with_models();
    folder.write("hil.toml", SETTINGS);
    folder.write("device.toml", mapping);
    folder
}

/// The whole suite of the tank, invalid tests included.
fn run_tank(folder: &Folder, port: &str) -> Finished {
    folder.hil(&format!("run tank.mch --port '{port}' --mapping device.toml --allow-invalid"))
}

#[test]
fn each_example_mapping_has_fewer_than_30_lines() {
    for name in ["console.toml", "modbus.toml", "memory.toml", "program.toml"] {
        assert!(example(name).lines().count() < 30, "{name}");
    }
}
