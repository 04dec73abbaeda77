//! Modbus, against libmodbus and pymodbus.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;

use hil_tests::peers::{Library, ModbusServer};
use hil_tests::ports::DeadPort;
use serialport::TTYPort;

use crate::cable::{Noise, pump, terminal};
use crate::{bench, example, run_tank};

pub fn rtu_mapping() -> String {
    example("modbus.toml")
        .replace("\"modbus-tcp\"", "\"modbus-rtu\"\nbaud = 19200\nparity = \"even\"\nstop_bits = 2")
}

/// Two serial ports with a cable between them. If it `echoes`, the first hears itself, as on RS-485.
fn null_modem(echoes: bool) -> ([PathBuf; 2], [TTYPort; 2]) {
    let [(host, near, near_path), (server, far, far_path)] = [terminal(), terminal()];
    let clone = |port: &TTYPort| port.try_clone_native().unwrap();
    let outgoing = [Some(clone(&host)).filter(|_| echoes), Some(clone(&server))];
    for (from, mut to) in [(clone(&host), outgoing), (server, [Some(host), None])] {
        let noise = Mutex::new(Noise::none());
        thread::spawn(move || {
            pump(from, &noise, false, |bytes| {
                to.iter_mut().flatten().for_each(|to| drop(to.write_all(bytes.unwrap())))
            });
        });
    }
    ([near_path, far_path], [near, far])
}

fn check_tcp(library: Library, fault: &str, verdict: &str) {
    let server = ModbusServer::start(library, None, fault);
    run_tank(&bench(&example("modbus.toml")), &server.address())
        .says(verdict)
        .says("(physical: TANK");
}

fn check_rtu(library: Library, fault: &str, verdict: &str, echoes: bool) {
    let ([near, far], _open) = null_modem(echoes);
    let _server = ModbusServer::start(library, Some(&far), fault);
    run_tank(&bench(&rtu_mapping()), near.to_str().unwrap()).says(verdict);
}

#[test]
fn over_tcp_a_correct_tank_passes_and_each_faulty_one_fails() {
    for library in [Library::Libmodbus, Library::Pymodbus] {
        check_tcp(library, "none", "PASSED");
        ModbusServer::FAULTS.iter().for_each(|fault| check_tcp(library, fault, "FAILED"));
    }
}

#[test]
fn over_rtu_a_correct_tank_passes_and_each_faulty_one_fails() {
    check_rtu(Library::Pymodbus, "none", "PASSED", false);
    check_rtu(Library::Libmodbus, "none", "PASSED", false);
    ModbusServer::FAULTS
        .iter()
        .for_each(|fault| check_rtu(Library::Libmodbus, fault, "FAILED", false));
}

#[test]
fn the_echo_of_a_write_is_not_taken_for_its_response() {
    check_rtu(Library::Libmodbus, "none", "PASSED", true);
    let folder = bench(&rtu_mapping().replace("unit =", "timeout_ms = 300\nunit ="));
    run_tank(&folder, &DeadPort::echoing().path).exits(3).says("NO VERDICT");
}

#[test]
fn signed_wide_float_and_scaled_values_and_bit_fields_are_read_and_written() {
    let folder = bench(
        r#"format = 1
        protocol = "modbus-tcp"
        word_order = "little"
        reset = { coil = 0, write = "[TRUE, FALSE]" }
        [operations]
        fill = { holding = 12, type = "f32", scale = 1000, write = "litres" }
        draw = { holding = 14, bits = [4, 11], multiple = true, write = "litres" }
        is_low = []
        [variables]
        level = { input = 20, type = "i32", word_order = "big", scale = 0.001, offset = 50 }
        [results]
        draw.given = { input = 22, type = "f32", scale = 0.1 }
        is_low.low = { input = 24, bit = 9 }"#,
    );
    let server = ModbusServer::start(Library::Libmodbus, None, "none");
    run_tank(&folder, &server.address()).exits(0);
    let doctor = format!("doctor tank.mch --port {} --mapping device.toml", server.address());
    folder.hil(&doctor).exits(0).says("read input 20 to 23");
    folder.edit("device.toml", "\"little\"", "\"big\"");
    run_tank(&folder, &server.address()).exits(1).says("FAILED");
}

#[test]
fn a_server_names_itself_and_an_address_that_it_lacks_is_no_failure() {
    let server = ModbusServer::start(Library::Pymodbus, None, "none");
    let folder = bench(&example("modbus.toml"));
    folder.edit(
        "device.toml",
        "input = 8, type = \"text\", count = 4, expect = \"^TANK\"",
        "object = 1",
    );
    folder.edit("device.toml", "level = { input = 0 }", "level = { input = 30001 }");
    run_tank(&folder, &server.address()).exits(3).says("PY-TANK").says("no such address");
}

#[test]
fn a_valid_argument_that_its_register_cannot_hold_is_not_cut_short() {
    let server = ModbusServer::start(Library::Libmodbus, None, "none");
    let folder = bench(&example("modbus.toml").replacen("type = \"i16\"", "bits = [0, 3]", 1));
    run_tank(&folder, &server.address()).exits(1).says("INCOMPLETE").says("20 does not fit u4");
}
