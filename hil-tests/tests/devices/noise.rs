//! Cut cables, damaged frames and slow replies: a correct device never fails, and a faulty one never passes.

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use hil_tests::command::{Finished, Folder};
use hil_tests::peers::{Library, ModbusServer};

use crate::cable::{Damage, Noise, TIMEOUT_MS, forward, pump, serve, terminal};
use crate::shell::{MAPPING, Shell, Tank};
use crate::{PROGRAM_FAULTS, bench, example, microbit, modbus};

/// Runs the tank for a seed. It is faulty in the way with this number, if there is one.
type Kind = fn(u64, Option<usize>) -> Finished;

const RUN: &str = "run tank.mch --allow-invalid --shrink-time 0s";
/// The whole suite takes some 900.
const CHUNKS: std::ops::Range<u32> = 12..600;

fn impatient(mapping: &str) -> Folder {
    bench(&mapping.replacen("protocol =", &format!("timeout_ms = {TIMEOUT_MS}\nprotocol ="), 1))
}

fn run_on(port: &str, mapping: &str) -> Finished {
    impatient(mapping).hil(&format!("{RUN} --mapping device.toml --port {port}"))
}

fn console(seed: u64, fault: Option<usize>) -> Finished {
    let (mut tank, echoes) = (fault.map_or(Tank::RIGHT, |it| Tank::FAULTY[it]), seed % 4 < 2);
    let shell = Shell::serve(b'\n', move |line, out| {
        crate::shell::say(
            out,
            &format!("{}\r\n{}\r\n> ", if echoes { line } else { "" }, tank.answer(line)),
        );
    });
    run_on(&forward(&shell.address, Noise::new(seed, Damage::Bits, CHUNKS)), MAPPING)
}

fn modbus_tcp(seed: u64, fault: Option<usize>) -> Finished {
    let server = ModbusServer::start(
        Library::Libmodbus,
        None,
        fault.map_or("none", |it| ModbusServer::FAULTS[it]),
    );
    run_on(
        &forward(&server.address(), Noise::new(seed, Damage::Ends, CHUNKS)),
        &example("modbus.toml"),
    )
}

fn modbus_rtu(seed: u64, fault: Option<usize>) -> Finished {
    let ((line, _open, path), fault) =
        (terminal(), fault.map_or("none", |it| ModbusServer::FAULTS[it]));
    let _server = ModbusServer::start(Library::Libmodbus, Some(&path), fault);
    let address =
        serve(line.try_clone_native().unwrap(), line, Noise::new(seed, Damage::Bits, CHUNKS));
    run_on(&format!("tcp://{address}"), &modbus::rtu_mapping())
}

fn program(seed: u64, fault: Option<usize>) -> Finished {
    let (old, new) = fault.map_or(("", ""), |it| PROGRAM_FAULTS[it]);
    let mut python = Command::new("python3");
    python
        .args(["-c", &example("tank.py").replacen(old, new, 1)])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut tank = python.spawn().unwrap();
    let address = serve(
        tank.stdout.take().unwrap(),
        tank.stdin.take().unwrap(),
        Noise::new(seed, Damage::Ends, CHUNKS),
    );
    let finished = run_on(
        &address,
        "format = 1\nprotocol = 'program'\ncommand = ['socat', '-t0', '-', 'TCP:{port},nodelay']",
    );
    tank.kill().and_then(|()| tank.wait()).unwrap();
    finished
}

fn memory(seed: u64, fault: Option<usize>) -> Finished {
    let folder = bench(&example("memory.toml"));
    microbit::build(
        &folder,
        if fault.is_some() { ("*given = litres <", "*given = litres >") } else { ("", "") },
        "-g",
    );
    let noise = Arc::new(Mutex::new(Noise::none()));
    let line = noise.clone();
    microbit::power_on(&folder, move |host| {
        let (near, far) = UnixStream::pair().unwrap();
        for (is_reply, from, to) in [(false, &host, &near), (true, &near, &host)] {
            let (from, mut to, noise) =
                (from.try_clone().unwrap(), to.try_clone().unwrap(), line.clone());
            thread::spawn(move || {
                pump(from, &noise, is_reply, |bytes| {
                    drop(match bytes {
                        Some(bytes) => to.write_all(bytes),
                        None => to.shutdown(Shutdown::Both),
                    })
                });
                let _ = to.shutdown(Shutdown::Both);
            });
        }
        far
    });
    microbit::through_probe(&folder, "soak tank.mch --steps 1 --no-strict --flash tank.elf");
    folder.edit("device.toml", "identity", "elf = 'tank.elf'\nidentity");
    *noise.lock().unwrap() = Noise::new(seed, Damage::Ends, 200..1_000);
    let run = microbit::through_probe(&folder, &format!("{RUN} --level quick --operation draw"));
    microbit::power_off(&folder);
    run
}

/// Each seed has a correct device, or else a faulty one. Most of a run is waiting, so several go on at once.
fn check(kind: Kind, seeds: u64) -> [usize; 3] {
    let verdict = |seed: u64| {
        let fault = (seed % 2 == 1).then_some(seed as usize / 2 % 3);
        let Finished { status, stdout, stderr } = kind(seed, fault);
        let is_right = match fault {
            None => !stdout.contains("FAILED") && status != 2,
            Some(_) => !stdout.contains("PASSED") && status != 0 && status != 2,
        };
        assert!(is_right, "seed {seed}, fault {fault:?}:\n{stdout}\n{stderr}");
        ["PASSED", "FAILED"].iter().position(|it| stdout.contains(it)).unwrap_or(2)
    };
    let counts = Mutex::new([0; 3]);
    thread::scope(|scope| {
        for first in 0..4 {
            let (verdict, counts) = (&verdict, &counts);
            scope.spawn(move || {
                (first..seeds)
                    .step_by(4)
                    .map(verdict)
                    .for_each(|it| counts.lock().unwrap()[it] += 1)
            });
        }
    });
    counts.into_inner().unwrap()
}

fn check_a_hundred(kind: Kind) {
    let [passed, failed, neither] = check(kind, 100);
    println!("{passed} passed, {failed} failed, {neither} had no verdict");
    assert!(passed > 0 && failed > 0, "no verdict at all is never wrong");
}

#[test]
fn a_few_runs_of_each_kind_give_no_wrong_verdict() {
    for kind in [console, modbus_tcp, modbus_rtu, program] {
        check(kind, 2);
    }
}

#[test]
#[ignore = "slow: a hundred runs"]
fn a_hundred_runs_on_a_console() {
    check_a_hundred(console);
}

#[test]
#[ignore = "slow: a hundred runs"]
fn a_hundred_runs_over_modbus_tcp() {
    check_a_hundred(modbus_tcp);
}

#[test]
#[ignore = "slow: a hundred runs"]
fn a_hundred_runs_over_modbus_rtu() {
    check_a_hundred(modbus_rtu);
}

#[test]
#[ignore = "slow: a hundred runs"]
fn a_hundred_runs_through_a_program() {
    check_a_hundred(program);
}

#[test]
#[ignore = "slow: a hundred runs"]
fn a_hundred_runs_through_a_probe() {
    check_a_hundred(memory);
}
