//! Other people's implementations of the protocols that devices speak.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use crate::boards::repository;

/// The interpreter that `scripts/setup-tests` gives the packages of `peers/requirements.txt`.
pub fn python() -> Command {
    let mut python = Command::new(repository().join("target/python/bin/python"));
    python.current_dir(repository().join("hil-tests/peers"));
    python
}

static LIBMODBUS_SERVER: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = repository().join("target/libmodbus-server");
    let mut cc = Command::new("sh");
    cc.args(["-c", r#"cc -O libmodbus_server.c -o "$0" $(pkg-config --cflags --libs libmodbus)"#]);
    assert!(
        cc.arg(&program)
            .current_dir(repository().join("hil-tests/peers"))
            .status()
            .is_ok_and(|it| it.success())
    );
    program
});

#[derive(Clone, Copy, Debug)]
pub enum Library {
    Libmodbus,
    Pymodbus,
}

/// The tank of `examples/devices/modbus.toml`. It ends when this is dropped.
pub struct ModbusServer {
    process: Child,
    pub tcp_port: u16,
}

impl ModbusServer {
    /// It speaks RTU on a `serial` port, or else TCP. `fault` is `none`, or one of [`FAULTS`](Self::FAULTS).
    pub fn start(library: Library, serial: Option<&Path>, fault: &str) -> ModbusServer {
        let mut command = match library {
            Library::Libmodbus => Command::new(&*LIBMODBUS_SERVER),
            Library::Pymodbus => python(),
        };
        command.args(matches!(library, Library::Pymodbus).then_some("pymodbus_server.py"));
        command
            .arg(serial.unwrap_or(Path::new("tcp")))
            .arg(fault)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut process = command.spawn().expect("scripts/setup-tests has installed the peers");
        let line = BufReader::new(process.stdout.take().expect("it is piped")).lines().next();
        let tcp_port = line
            .and_then(|line| line.ok()?.parse().ok())
            .expect("the server says that it is ready");
        ModbusServer { process, tcp_port }
    }

    pub const FAULTS: [&str; 3] = ["overfills", "boasts", "warns-early"];

    pub fn address(&self) -> String {
        format!("tcp://127.0.0.1:{}", self.tcp_port)
    }
}

impl Drop for ModbusServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
