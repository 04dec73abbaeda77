//! `virtual-probe SOCKET`: an emulated micro:bit behind the probe `20b7:9db1:unix:SOCKET`.

use std::os::unix::net::UnixListener;
use std::process::ExitCode;
use std::{env, io};

use virtual_probe::Board;

fn main() -> ExitCode {
    let Some(socket) = env::args_os().nth(1) else {
        eprintln!("usage: virtual-probe SOCKET");
        return ExitCode::from(2);
    };
    let serve = || -> io::Result<()> {
        let mut board = Board::power_on()?;
        for host in UnixListener::bind(socket)?.incoming() {
            board.serve(&host?)?;
        }
        Ok(())
    };
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("virtual-probe: {error}");
            ExitCode::FAILURE
        }
    }
}
