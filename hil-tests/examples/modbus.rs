//! Steps a second over Modbus TCP, beside a script that does the same with pymodbus on the same server.

use std::time::Instant;

use hil_tests::boards::repository;
use hil_tests::command::Folder;
use hil_tests::peers::{Library, ModbusServer, python};

fn main() {
    let (folder, mapping) =
        (Folder::with_models(), repository().join("examples/devices/modbus.toml"));
    for (library, steps) in [(Library::Libmodbus, 50_000), (Library::Pymodbus, 10_000)] {
        let server = ModbusServer::start(library, None, "none");
        let mut script = python();
        let printed = script
            .args(["pymodbus_client.py", &server.tcp_port.to_string(), &steps.to_string()])
            .output();
        let printed =
            String::from_utf8(printed.expect("Python starts").stdout).expect("it prints text");
        let script_seconds: f64 = printed.trim().parse().expect("the script passes");

        let (port, mapping) = (server.address(), mapping.display());
        folder.hil("--version").exits(0);
        let started = Instant::now();
        folder
            .hil(&format!(
                "soak tank.mch --port {port} --mapping '{mapping}' --seed 1 --steps {steps}"
            ))
            .exits(0);
        let [script, hil] =
            [script_seconds, started.elapsed().as_secs_f64()].map(|it| f64::from(steps) / it);
        println!(
            "server {library:?}: pymodbus script {script:.0} steps/s, hil soak {hil:.0} steps/s, ratio {:.2}",
            hil / script
        );
    }
}
