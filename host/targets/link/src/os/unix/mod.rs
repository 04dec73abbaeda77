//! Linux and macOS.

mod group;
mod pipes;
mod qemu;

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use rustix::fs::{Access, access};
use rustix::process::Signal;
use serialport::SerialPortInfo;

pub(crate) use group::Group;
pub(crate) use pipes::{Input, Output};
pub(crate) use qemu::{QemuWiring, Socket};

/// What a board's first USB port is usually called.
pub const USUAL_PORT: &str =
    if cfg!(target_os = "macos") { "/dev/cu.usbmodem1102" } else { "/dev/ttyACM0" };
/// The level that DTR and RTS are given unless the settings name one. The kernel raises both.
pub(crate) const LINES_ON_OPEN: Option<bool> = None;
/// The least that a read of a port may be told to wait.
pub(crate) const SHORTEST_READ: Duration = Duration::ZERO;

/// The serial ports, each once.
pub(crate) fn ports() -> Vec<SerialPortInfo> {
    // serialport panics without this folder, which a container may lack.
    if cfg!(target_os = "linux") && Path::new("/sys/class/tty").read_dir().is_err() {
        return Vec::new();
    }
    without_dial_in(serialport::available_ports().unwrap_or_default())
}

/// macOS has each port as `cu.NAME`, and as `tty.NAME`, which waits for a modem's carrier.
fn without_dial_in(mut ports: Vec<SerialPortInfo>) -> Vec<SerialPortInfo> {
    ports.retain(|port| !port.port_name.starts_with("/dev/tty."));
    ports
}

/// Where the port is that settings in `base_dir` call `name`.
pub fn port_path(base_dir: &Path, name: &Path) -> PathBuf {
    base_dir.join(name)
}

/// The one name that a port has in the list of ports, whatever else leads to it.
pub fn device(port: &Path) -> Option<PathBuf> {
    let device = port.canonicalize().ok()?;
    let dial_in = device.to_str().and_then(|name| name.strip_prefix("/dev/tty."));
    Some(dial_in.map(|name| format!("/dev/cu.{name}").into()).unwrap_or(device))
}

/// Whether the port is there and may be opened, without opening it.
pub fn check_port(port: &Path) -> io::Result<()> {
    Ok(access(port, Access::READ_OK | Access::WRITE_OK)?)
}

/// Ends the advice about a busy port or lock.
pub(crate) fn how_to_find_user(path: &str) -> String {
    format!("; `{} {path}` names it", if cfg!(target_os = "macos") { "lsof" } else { "fuser" })
}

/// One folder for all users, and for services too, whose `/tmp` may be their own.
pub fn lock_folder() -> PathBuf {
    const SHARED: &str = "/run/lock";
    let is_for_all = std::fs::metadata(SHARED).is_ok_and(|it| it.permissions().mode() & 0o002 != 0);
    if is_for_all { SHARED } else { "/tmp" }.into()
}

/// Lets every user read the file, whatever this one's umask.
pub fn share(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o644))
}

/// The file that runs when `path` is started, if there is one.
pub fn program(path: &Path) -> Option<PathBuf> {
    (path.is_file() && access(path, Access::EXEC_OK).is_ok()).then(|| path.to_owned())
}

/// Whether a server has come to listen on the Unix socket.
pub fn is_listening(socket: &Path) -> io::Result<bool> {
    Ok(UnixStream::connect(socket).is_ok())
}

/// Reads a file that a child is writing.
pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

/// Whether a user or the system ended the process, and not its own code.
pub(crate) fn was_ended_from_outside(status: ExitStatus) -> bool {
    let signals = [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP];
    signals.iter().any(|signal| status.signal() == Some(signal.as_raw()))
}

/// Whether the process called `abort`.
pub(crate) fn has_aborted(status: ExitStatus) -> bool {
    status.signal() == Some(Signal::ABORT.as_raw())
}

#[cfg(test)]
mod tests {
    use serialport::SerialPortType::Unknown;

    use super::*;

    #[test]
    fn a_port_of_macos_is_listed_once() {
        let port = |name: &str| SerialPortInfo { port_name: name.into(), port_type: Unknown };
        let listed = ["/dev/cu.usbmodem3", "/dev/tty.usbmodem3", "/dev/ttyACM0"].map(port);
        assert_eq!(without_dial_in(listed.into()), ["/dev/cu.usbmodem3", "/dev/ttyACM0"].map(port));
    }
}
