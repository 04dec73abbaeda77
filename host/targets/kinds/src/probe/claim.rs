//! Locks that keep two runs off one board, from before it is flashed until it is safe again.
//!
//! They are locks on files, which the system lets go however a process ends. A port's own lock would not
//! do: it is not held while the board is flashed, or power-cycled and away.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::net::ToSocketAddrs;
use std::path::{Path, PathBuf};

use hil_link::{RigError, TargetSettings, list_ports, os};

use crate::probe::errors::rig_error;
use crate::probe::list_probes;

const FOLDER_VARIABLE: &str = "HIL_LOCK_DIR";
/// A file's name may have 255 bytes. It is the end of a device's name that tells it from others.
const MAX_NAME: usize = 200;

/// Devices that no other `hil` on this computer will use until this is dropped.
#[derive(Debug)]
pub struct Claim {
    _locks: Vec<File>,
}

impl Claim {
    /// Takes all of the devices or none, and does not wait.
    pub fn take(devices: &BTreeSet<String>) -> Result<Claim, RigError> {
        Claim::take_in(&lock_folder(), devices)
    }

    /// The same, against the processes that keep their locks in `folder`.
    pub fn take_in(folder: &Path, devices: &BTreeSet<String>) -> Result<Claim, RigError> {
        let lock = |device: &String| {
            let path = folder.join(file_name(device));
            let locked = open(&path).map_err(TryLockError::Error).and_then(|file| {
                file.try_lock()?;
                Ok(file)
            });
            locked.map_err(|error| match error {
                TryLockError::WouldBlock => RigError::Locked { device: device.clone(), lock: path },
                TryLockError::Error(cause) => rig_error(
                    format!("cannot lock {device} with {}: {cause}", path.display()),
                    &format!(
                        "set {FOLDER_VARIABLE} to a folder that all users of the rig may write to"
                    ),
                ),
            })
        };
        Ok(Claim { _locks: devices.iter().map(lock).collect::<Result<_, _>>()? })
    }
}

/// Every name of the target's port and probe, so that two ways of naming one device meet in some
/// lock. A process or an emulator has none: each run starts its own.
pub fn devices(settings: &TargetSettings, base_dir: &Path) -> BTreeSet<String> {
    let mut names = BTreeSet::from_iter(settings.lock.iter().map(|name| format!("`{name}`")));
    names.extend(settings.port_command.iter().map(|it| format!("the port of `{}`", it.join(" "))));
    let mut paths = Vec::new();
    if let Some(address) = settings.network_address() {
        names.extend(address.to_socket_addrs().into_iter().flatten().map(|it| it.to_string()));
        names.insert(address);
    } else if let Some(port) = &settings.port {
        // The device may be away for now, and its name must be locked all the same.
        let path = os::port_path(
            &std::path::absolute(Path::new(".").join(base_dir)).unwrap_or_default(),
            port,
        );
        paths.extend(os::device(&path).into_iter().chain([path.components().collect()]));
    }
    if let Some(serial) = &settings.usb_serial {
        names.insert(format!("the port with the USB serial number {serial}"));
        let ports = list_ports().into_iter();
        paths.extend(ports.filter(|it| it.usb_serial.as_ref() == Some(serial)).map(|it| it.path));
    }
    names.extend(paths.iter().map(|path| path.display().to_string()));
    if let Some(probe) = settings.probe.as_ref().filter(|probe| probe.server.is_none()) {
        let wanted = probe.selector.as_deref();
        let present = list_probes().into_iter().filter(|it| wanted.is_none_or(|s| it.matches(s)));
        let selectors = present.map(|it| it.selector).chain(probe.selector.clone());
        names.extend(selectors.map(|selector| format!("the probe {selector}")));
    }
    names
}

fn lock_folder() -> PathBuf {
    let chosen = std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty());
    chosen.map_or_else(os::lock_folder, PathBuf::from)
}

fn file_name(device: &str) -> String {
    let plain = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("_{byte:02x}"),
    };
    let name: String = device.bytes().map(plain).collect();
    format!("hil-{}.lock", &name[name.len().saturating_sub(MAX_NAME)..])
}

/// The file may be another user's. It is never written, and never removed: a lock on a file that
/// has gone would keep nobody out.
fn open(path: &Path) -> io::Result<File> {
    match File::create_new(path) {
        Ok(file) => os::share(&file).map(|()| file),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => File::open(path),
        Err(error) => Err(error),
    }
}
