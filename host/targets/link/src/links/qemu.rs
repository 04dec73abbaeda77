//! A board that QEMU emulates.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::process::DYING;
use crate::os::{self, QemuWiring, Socket};
use crate::{Child, Exit, Link, LinkOptions, Profile, RigError, TargetSettings};

/// How long QEMU may take to start or to obey its monitor. It needs 0.1 s on an idle computer.
const PATIENCE: Duration = Duration::from_secs(8);
/// How often to look whether it has started.
const POLL: Duration = Duration::from_millis(5);

/// An emulator that this link starts, resets and stops.
pub struct QemuLink {
    command: Vec<String>,
    options: LinkOptions,
    /// `None` only between stopping one emulator and starting the next.
    running: Option<Running>,
}

struct Running {
    serial: Box<dyn Link>,
    monitor: Monitor,
    child: Child,
}

impl QemuLink {
    /// Starts `command`, with `image` in place of `{image}`.
    pub fn start(
        command: &[String],
        image: &Path,
        options: &LinkOptions,
    ) -> Result<Self, RigError> {
        let image = image.to_string_lossy();
        let mut link = Self {
            command: (command.iter().map(|word| word.replace("{image}", &image))).collect(),
            options: options.clone(),
            running: None,
        };
        link.reconnect()?;
        Ok(link)
    }

    fn spawn(&self) -> Result<Running, RigError> {
        let wiring = QemuWiring::new().map_err(|error| self.failed(&error))?;
        let [first, second] = wiring.devices();
        #[rustfmt::skip]
        let plumbing = [
            "-display", "none", "-monitor", "none", "-chardev", &first, "-chardev", &second,
            "-serial", "chardev:hil", "-mon", "chardev=hil-qmp,mode=control",
        ];
        let mut argv = self.command.clone();
        argv.extend(plumbing.map(str::to_owned));
        let mut child = Child::start_emulator(&argv, &self.options.base_dir)?;

        let port = self.await_start(&mut child, |child| wiring.port(&child.output()))?;
        let serial = TargetSettings::serial(port, None).open_port(&self.options)?;
        let stream = self.await_start(&mut child, |_| wiring.monitor())?;
        match Monitor::new(stream) {
            Ok(monitor) => Ok(Running { serial, monitor, child }),
            Err(_) => Err(self.did_not_start(&mut child, DYING)),
        }
    }

    fn await_start<T>(
        &self,
        child: &mut Child,
        ready: impl Fn(&Child) -> Option<T>,
    ) -> Result<T, RigError> {
        let started = Instant::now();
        loop {
            self.options.check_stop()?;
            if let Some(found) = ready(child) {
                return Ok(found);
            }
            if child.wait_for(POLL).is_some() || started.elapsed() > PATIENCE {
                return Err(self.did_not_start(child, Duration::ZERO));
            }
        }
    }

    fn did_not_start(&self, child: &mut Child, wait: Duration) -> RigError {
        RigError::Command {
            command: self.command.join(" "),
            outcome: match child.wait_for(wait) {
                Some(status) => format!("ended with {status}"),
                None => "did not offer a serial port and a monitor as QEMU does".to_owned(),
            },
            output: complaints(child),
        }
    }

    fn failed(&self, error: &io::Error) -> RigError {
        RigError::Command {
            command: self.command.join(" "),
            outcome: format!("cannot be controlled: {error}"),
            output: String::new(),
        }
    }

    fn running(&mut self) -> io::Result<&mut Running> {
        self.running.as_mut().ok_or(ErrorKind::NotConnected.into())
    }
}

/// What QEMU has printed, without its start-up notices and register dumps.
fn complaints(child: &Child) -> String {
    let output = child.output();
    let lines = output.lines().filter(|line| {
        let registers = line.split(' ').next().is_some_and(|word| word.contains('='));
        !(registers || line.contains("(label hil)") || line.contains("waiting for connection"))
    });
    lines.collect::<Vec<_>>().join("\n")
}

impl Link for QemuLink {
    fn description(&self) -> String {
        let program = self.command.first().map_or("QEMU", String::as_str);
        match &self.running {
            Some(running) => format!("{program} ({})", running.serial.description()),
            None => program.to_owned(),
        }
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.running()?.serial.send(bytes)
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        self.running()?.serial.receive(buffer, timeout)
    }

    fn profile(&self) -> Profile {
        Profile { starts_image: true, ..Profile::default() }
    }

    fn process(&mut self) -> Option<&mut Child> {
        Some(&mut self.running.as_mut()?.child)
    }

    fn exit(&mut self) -> Option<Exit> {
        let child = self.process()?;
        let status = child.wait_for(DYING)?;
        let output = complaints(child);
        // Firmware can end QEMU by semihosting. A shell reports a signal as 128 or more.
        let has_exited = status.code().is_some_and(|code| code < 128);
        let was_ended =
            os::was_ended_from_outside(status) || output.contains("terminating on signal");
        // QEMU aborts when the core locks up, as it does when the stack overflows.
        let crashed = os::has_aborted(status) || (has_exited && !was_ended);
        Some(Exit { outcome: format!("ended with {status}"), output, crashed })
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.running = None;
        self.running = Some(self.spawn()?);
        Ok(())
    }

    fn reset(&mut self) -> Result<bool, RigError> {
        let reset = (self.running()).and_then(|running| running.monitor.execute("system_reset"));
        reset.map(|()| true).map_err(|error| self.failed(&error))
    }

    fn power_cycle(&mut self) -> Result<bool, RigError> {
        self.reconnect().map(|()| true)
    }
}

/// A client of the QEMU Machine Protocol.
struct Monitor(BufReader<Socket>);

impl Monitor {
    fn new(stream: Socket) -> io::Result<Self> {
        stream.set_read_timeout(Some(PATIENCE))?;
        let mut monitor = Self(BufReader::new(stream));
        monitor.execute("qmp_capabilities")?;
        Ok(monitor)
    }

    fn execute(&mut self, command: &str) -> io::Result<()> {
        let request = serde_json::json!({ "execute": command });
        self.0.get_mut().write_all(format!("{request}\n").as_bytes())?;
        // The greeting and any events come before the answer.
        for line in (&mut self.0).lines() {
            let message: serde_json::Value = serde_json::from_str(&line?)?;
            if let Some(error) = message.get("error") {
                return Err(io::Error::other(error.to_string()));
            }
            if message.get("return").is_some() {
                return Ok(());
            }
        }
        Err(ErrorKind::UnexpectedEof.into())
    }
}
