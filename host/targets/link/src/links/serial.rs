//! A serial port, which is followed by its USB serial number when it comes back under another name.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use serialport::{ClearBuffer, SerialPort};

use crate::{
    Link, LinkOptions, Parity, PortInfo, Profile, RigError, StopBits, TargetSettings, list_ports,
    os,
};

/// A USB adapter holds bytes back for up to 16 ms. The rest is for a busy computer.
const LATENCY: Duration = Duration::from_millis(50);
/// How long a port may take to come back: enumeration, then udev's rules, take a second or two.
const REAPPEAR: Duration = Duration::from_secs(5);
/// How often to look whether it has.
const POLL: Duration = Duration::from_millis(50);

/// An open serial port, which no other program can open meanwhile.
pub struct SerialLink {
    settings: TargetSettings,
    options: LinkOptions,
    list: Box<dyn Fn() -> Vec<PortInfo> + Send>,
    path: PathBuf,
    /// `None` while the port is away. Holding a dead one would keep its name from being reused.
    port: Option<Box<dyn SerialPort>>,
}

impl SerialLink {
    /// Opens the port that `settings` name.
    pub fn open(settings: &TargetSettings, options: &LinkOptions) -> Result<Self, RigError> {
        Self::open_among(settings, options, list_ports)
    }

    /// As [`open`](Self::open), with `list` in place of the system's list of ports.
    pub fn open_among(
        settings: &TargetSettings,
        options: &LinkOptions,
        list: impl Fn() -> Vec<PortInfo> + Send + 'static,
    ) -> Result<Self, RigError> {
        let mut link = Self {
            settings: settings.clone(),
            options: options.clone(),
            list: Box::new(list),
            path: (settings.port.as_ref())
                .map_or_else(PathBuf::new, |p| os::port_path(&options.base_dir, p)),
            port: None,
        };
        link.connect()?;
        // The name may later go to another adapter, and so to another board.
        link.settings.usb_serial = link.settings.usb_serial.clone().or(link.unique_serial());
        Ok(link)
    }

    fn paths_of(&self, serial: &str) -> Vec<PathBuf> {
        let ports = (self.list)().into_iter();
        let ports = ports.filter(|port| port.usb_serial.as_deref() == Some(serial));
        ports.map(|port| port.path).collect()
    }

    fn unique_serial(&self) -> Option<String> {
        let device = os::device(&self.path)?;
        let port = (self.list)().into_iter().find(|port| port.path == device)?;
        (port.usb_serial).filter(|serial| self.paths_of(serial).len() == 1)
    }

    fn connect(&mut self) -> Result<(), RigError> {
        if let Some(serial) = &self.settings.usb_serial {
            self.path = match self.paths_of(serial).as_slice() {
                [] => return Err(self.missing(format!("with the USB serial number {serial}"))),
                [path] => path.clone(),
                paths => {
                    return Err(RigError::PortAmbiguous {
                        serial: serial.clone(),
                        ports: paths.iter().map(|p| p.display().to_string()).collect(),
                    });
                }
            };
        }
        self.port = Some(self.configure().map_err(|error| self.explain(&error))?);
        Ok(())
    }

    fn configure(&self) -> serialport::Result<Box<dyn SerialPort>> {
        let builder = serialport::new(self.path.to_string_lossy(), self.settings.baud_or_default());
        let builder = builder.parity(match self.settings.parity {
            Some(Parity::Odd) => serialport::Parity::Odd,
            Some(Parity::Even) => serialport::Parity::Even,
            Some(Parity::None) | None => serialport::Parity::None,
        });
        let builder = builder.stop_bits(match self.settings.stop_bits {
            Some(StopBits::Two) => serialport::StopBits::Two,
            Some(StopBits::One) | None => serialport::StopBits::One,
        });
        let mut port = builder.preserve_dtr_on_open().open()?;
        if let Some(level) = os::LINES_ON_OPEN {
            // Not every port has these lines.
            let _ = port.write_data_terminal_ready(self.settings.dtr.unwrap_or(level));
            let _ = port.write_request_to_send(self.settings.rts.unwrap_or(level));
        }
        let unsupported = |line: &'static str| {
            move |error: serialport::Error| {
                serialport::Error::new(error.kind, format!("it cannot set {line} ({error})"))
            }
        };
        if let Some(level) = self.settings.dtr {
            (port.write_data_terminal_ready(level)).map_err(unsupported("DTR"))?;
        }
        if let Some(level) = self.settings.rts {
            (port.write_request_to_send(level)).map_err(unsupported("RTS"))?;
        }
        Ok(port)
    }

    fn explain(&self, error: &serialport::Error) -> RigError {
        refusal(&self.path, error).unwrap_or_else(|| self.missing(self.description()))
    }

    fn missing(&self, port: String) -> RigError {
        let present = (self.list)().iter().map(PortInfo::to_string).collect();
        RigError::PortMissing { port, present }
    }

    fn port(&mut self, timeout: Duration) -> io::Result<&mut dyn SerialPort> {
        let port = self.port.as_deref_mut().ok_or(ErrorKind::NotConnected)?;
        port.set_timeout(timeout)?;
        Ok(port)
    }

    fn disconnect(&mut self) {
        if let Some(port) = self.port.take() {
            // Closing waits up to 30 s for unsent bytes. A port that has gone has none.
            let _ = port.clear(ClearBuffer::Output);
        }
    }
}

/// Why a port that exists could not be opened.
fn refusal(path: &Path, error: &serialport::Error) -> Option<RigError> {
    use serialport::ErrorKind::{Io, NoDevice};
    let port = path.display().to_string();
    Some(match error.kind {
        Io(ErrorKind::NotFound) => return None,
        Io(ErrorKind::PermissionDenied) => RigError::PortForbidden { port },
        // This is how serialport reports a port that is in use, and on Windows one that is missing.
        NoDevice if os::check_port(path).is_err_and(|it| it.kind() == ErrorKind::NotFound) => {
            return None;
        }
        NoDevice => RigError::PortBusy { port },
        _ => RigError::PortUnusable { port, problem: error.to_string() },
    })
}

pub(super) fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

impl Link for SerialLink {
    fn description(&self) -> String {
        self.path.display().to_string()
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        // Windows returns only once the bytes are on the wire, and writes none when its time is up.
        let on_the_wire = self.settings.byte_time() * bytes.len() as u32;
        match self.port(LATENCY + on_the_wire)?.write_all(bytes) {
            Err(error) if is_transient(&error) || error.kind() == ErrorKind::WriteZero => Ok(()),
            result => result,
        }
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        match self.port(timeout.max(os::SHORTEST_READ))?.read(buffer) {
            Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
            Err(error) if is_transient(&error) => Ok(0),
            result => result,
        }
    }

    fn profile(&self) -> Profile {
        Profile { latency: LATENCY, byte_time: self.settings.byte_time(), starts_image: false }
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.disconnect();
        await_port(&self.options.clone(), || self.connect())
    }
}

/// Tries to open a port until it is back. Even "busy" and "no permission" pass, as udev and
/// ModemManager finish with it.
pub(super) fn await_port<T>(
    options: &LinkOptions,
    mut open: impl FnMut() -> Result<T, RigError>,
) -> Result<T, RigError> {
    let started = Instant::now();
    loop {
        options.check_stop()?;
        thread::sleep(POLL);
        match open() {
            Err(_) if started.elapsed() < REAPPEAR => {}
            result => return result,
        }
    }
}

impl Drop for SerialLink {
    fn drop(&mut self) {
        self.disconnect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No file's permissions keep root out, so this cannot be tested on a real port everywhere.
    #[test]
    fn a_forbidden_port_says_which_group_to_join() {
        let denied = io::Error::from(ErrorKind::PermissionDenied).into();
        let error = refusal(Path::new("/dev/ttyACM0"), &denied).unwrap();
        assert_eq!(error.to_string(), "no permission to open /dev/ttyACM0");
        assert!(error.help().unwrap().contains("dialout"));
    }
}
