//! A program that offers a probe on a Unix socket, such as the virtual probe in front of QEMU.

use std::time::{Duration, Instant};

use hil_link::{Child, LinkOptions, RigError, os};
use probe_rs::probe::DebugProbeSelector;
use tempfile::TempDir;

/// probe-rs takes a socket for a serial number in its Glasgow driver only, which has these ids.
const GLASGOW: (u16, u16) = (0x20b7, 0x9db1);
/// An emulator starts in a fraction of a second. This allows for a busy computer.
const START_LIMIT: Duration = Duration::from_secs(20);
const START_POLL: Duration = Duration::from_millis(5);

pub struct Server {
    process: Child,
    pub selector: DebugProbeSelector,
    _socket_folder: TempDir,
}

impl Server {
    pub fn start(command: &[String], options: &LinkOptions) -> Result<Self, RigError> {
        let folder = tempfile::tempdir().map_err(|error| RigError::Other {
            message: format!("cannot make a folder for the probe's socket: {error}"),
            help: Some("set TMPDIR to a folder that you can write to".to_owned()),
        })?;
        let socket = folder.path().join("probe").display().to_string();
        let argv: Vec<_> = command.iter().map(|word| word.replace("{socket}", &socket)).collect();
        let mut process = Child::start_emulator(&argv, &options.base_dir)?;

        let started = Instant::now();
        let unsupported = |cause| RigError::Settings {
            target: options.name.clone(),
            problem: format!("has a probe `server`, but {cause}"),
        };
        while !os::is_listening(socket.as_ref()).map_err(unsupported)? {
            options.check_stop()?;
            let outcome = match process.wait_for(START_POLL) {
                Some(status) => format!("ended with {status} before it offered a probe"),
                None if started.elapsed() > START_LIMIT => {
                    format!("offered no probe on `{{socket}}` within {} s", START_LIMIT.as_secs())
                }
                None => continue,
            };
            let (command, output) = (command.join(" "), process.output());
            return Err(RigError::Command { command, outcome, output });
        }
        let selector = DebugProbeSelector {
            vendor_id: GLASGOW.0,
            product_id: GLASGOW.1,
            interface: None,
            serial_number: Some(format!("unix:{socket}")),
        };
        Ok(Self { process, selector, _socket_folder: folder })
    }

    pub fn has_ended(&mut self) -> bool {
        self.process.wait_for(Duration::ZERO).is_some()
    }
}
