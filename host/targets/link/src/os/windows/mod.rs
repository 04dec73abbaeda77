//! Windows.

mod group;
mod pipes;
mod qemu;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use serialport::SerialPortInfo;
use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::Storage::FileSystem::QueryDosDeviceW;

pub(crate) use group::Group;
pub(crate) use pipes::{Input, Output};
pub(crate) use qemu::{QemuWiring, Socket};

/// What a board's first USB port is usually called.
pub const USUAL_PORT: &str = "COM3";
/// The level that DTR and RTS are given unless the settings name one. serialport lowers both here,
/// and many a board's own USB port sends nothing without DTR.
pub(crate) const LINES_ON_OPEN: Option<bool> = Some(true);
/// The least that a read of a port may be told to wait. `COMMTIMEOUTS` gives a zero another meaning.
pub(crate) const SHORTEST_READ: Duration = Duration::from_millis(1);

/// The serial ports, each once.
pub(crate) fn ports() -> Vec<SerialPortInfo> {
    serialport::available_ports().unwrap_or_default()
}

/// Where the port is that settings call `name`. `COM3`, `com3:` and `\\.\COM3` are one, in any folder.
pub fn port_path(_base_dir: &Path, name: &Path) -> PathBuf {
    let name = name.to_string_lossy();
    name.trim_start_matches(r"\\.\").trim_end_matches(':').to_ascii_uppercase().into()
}

/// The one name that a port has in the list of ports, whatever else leads to it.
pub fn device(port: &Path) -> Option<PathBuf> {
    Some(port_path(Path::new(""), port))
}

/// Whether the port is there, without opening it.
pub fn check_port(port: &Path) -> io::Result<()> {
    let name: Vec<u16> = port.as_os_str().encode_wide().chain([0]).collect();
    let mut driver = [0; 1024];
    // SAFETY: the name ends in a NUL, and the buffer has the length that is given.
    match unsafe { QueryDosDeviceW(name.as_ptr(), driver.as_mut_ptr(), driver.len() as u32) } {
        0 => Err(ErrorKind::NotFound.into()),
        _ => Ok(()),
    }
}

/// Ends the advice about a busy port or lock. Windows comes with no command for it.
pub(crate) fn how_to_find_user(_path: &str) -> String {
    String::new()
}

/// One folder for all users, and for services too.
pub fn lock_folder() -> PathBuf {
    std::env::var_os("ProgramData").map_or_else(std::env::temp_dir, PathBuf::from)
}

/// Lets every user read the file, as one in [`lock_folder`] does already.
pub fn share(_file: &File) -> io::Result<()> {
    Ok(())
}

/// The file that runs when `path` is started, if there is one.
pub fn program(path: &Path) -> Option<PathBuf> {
    [path.with_added_extension("exe"), path.to_owned()].into_iter().find(|it| it.is_file())
}

/// Whether a server has come to listen on the Unix socket.
pub fn is_listening(_socket: &Path) -> io::Result<bool> {
    Err(io::Error::new(ErrorKind::Unsupported, "Unix sockets are not used on Windows"))
}

/// Reads a file that a child is writing. This moves the child's place in it, so read to the end.
pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

/// Whether a user or the system ended the process, and not its own code. `taskkill` leaves the
/// status 1, which the code could too.
pub(crate) fn was_ended_from_outside(status: ExitStatus) -> bool {
    status.code() == Some(STATUS_CONTROL_C_EXIT)
}

/// Whether the process called `abort`.
pub(crate) fn has_aborted(status: ExitStatus) -> bool {
    status.code() == Some(3)
}
