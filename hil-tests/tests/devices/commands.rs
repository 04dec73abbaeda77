//! Every command that takes a target takes a device.

use hil_tests::peers::{Library, ModbusServer};

use crate::shell::{MAPPING, Shell, Tank};
use crate::{SETTINGS, bench, example};

fn target(name: &str, mapping: &str, port: &str) -> String {
    format!("[targets.{name}]\nmapping = '{mapping}'\nport = '{port}'\nallow_invalid = true\n")
}

#[test]
fn a_rig_runs_one_model_over_three_kinds() {
    let (folder, shell) = (bench(MAPPING), Shell::tank(Tank::RIGHT));
    let server = ModbusServer::start(Library::Libmodbus, None, "none");
    for name in ["modbus.toml", "program.toml", "tank.py"] {
        folder.write(name, &example(name));
    }
    let targets = target("shell", "device.toml", &shell.address)
        + &target("plc", "modbus.toml", &server.address());
    let program = "[targets.script]\nmapping = 'program.toml'\nemulated = true\n";
    let jobs = ["shell", "plc", "script"]
        .map(|it| format!("[rig.jobs.{it}]\nmodel = 'tank.mch'\ntargets = ['{it}']\n"));
    folder.write("hil.toml", &format!("{SETTINGS}{targets}{program}{}", jobs.concat()));
    let run = folder.hil("rig --json").exits(0).json();
    let jobs = run["jobs"].as_array().unwrap();
    assert!(jobs.len() == 3 && jobs.iter().all(|job| job["passed"].as_u64() > Some(30)));
}

#[test]
fn a_failure_is_soaked_for_shrunk_replayed_and_shown_to_an_oracle() {
    let (folder, shell) = (bench(MAPPING), Shell::tank(Tank::FAULTY[1]));
    folder.write("hil.toml", &target("shell", "device.toml", &shell.address));
    folder.hil("soak tank.mch --seed 1 --steps 500").exits(1).says("shrunk").says("draw(1)");
    let trace =
        folder.path().join(".hil/failures").read_dir().unwrap().next().unwrap().unwrap().path();
    let replay = format!("replay tank.mch '{}'", trace.display());
    folder.hil(&replay).exits(1).says("given");
    folder
        .hil(&format!("{replay} --mapping device.toml --port {}", Shell::tank(Tank::RIGHT).address))
        .exits(0);
    folder
        .hil("oracle show tank.mch --clause 'level + litres <= 100' --now")
        .exits(0)
        .says("refused");
}

#[test]
fn the_doctor_shows_each_exchange_and_makes_only_valid_calls() {
    let (folder, shell) = (bench(MAPPING), Shell::tank(Tank::RIGHT));
    let doctor = format!("doctor tank.mch --port {} --mapping device.toml", shell.address);
    folder
        .hil(&doctor)
        .exits(0)
        .says("it shows: level = 0")
        .says("-> fill 1")
        .says("<- low=on")
        .says("safe state");
    let mut model = Tank::RIGHT;
    assert!(shell.heard().iter().all(|line| model.answer(line) != "ERR"));

    folder.edit("device.toml", "low=(?<low>\\w+)", "(?<low>\\w+)=");
    folder.hil(&doctor).exits(3).says("holds `low`, which is none of: off, on").says("1 problem");
}

#[test]
fn each_skeleton_is_a_mapping_of_its_model_and_overwrites_nothing() {
    let folder = bench("");
    for model in ["tank.mch", "door.mch"] {
        for protocol in ["console", "modbus-tcp", "modbus-rtu"] {
            let place = format!("{model}-{protocol}");
            folder.hil(&format!("init {place} --model {model} --protocol {protocol}")).exits(0);
            folder
                .hil(&format!("soak {model} --mapping {place}/mapping.toml"))
                .exits(2)
                .says("needs a port");
        }
    }
    let init = "init . --model tank.mch --protocol program";
    folder.hil(init).exits(0).says("hil doctor tank.mch --mapping");
    folder
        .hil("doctor tank.mch --mapping mapping.toml")
        .exits(3)
        .says("NotImplementedError: read level");
    folder.hil(init).exits(2).says("exists already");
}
