//! Serial ports with no board behind them.

use std::io::{Read, Write};
use std::time::Duration;

use serialport::{SerialPort, TTYPort};

/// A pseudo-terminal that lasts as long as this does.
pub struct DeadPort {
    pub path: String,
    _ends: Vec<TTYPort>,
}

impl DeadPort {
    pub fn silent() -> DeadPort {
        let (master, slave) = TTYPort::pair().expect("there is a free pseudo-terminal");
        DeadPort { path: slave.name().expect("it has a path"), _ends: vec![master, slave] }
    }

    /// As with TX wired to RX.
    pub fn echoing() -> DeadPort {
        let (mut master, slave) = TTYPort::pair().expect("there is a free pseudo-terminal");
        // Reading ends with an error once the other end is closed.
        master.set_timeout(Duration::from_secs(3_600)).expect("any timeout is accepted");
        std::thread::spawn(move || {
            let mut bytes = [0; 256];
            while master
                .read(&mut bytes)
                .and_then(|count| master.write_all(&bytes[..count]))
                .is_ok()
            {}
        });
        DeadPort { path: slave.name().expect("it has a path"), _ends: vec![slave] }
    }
}
