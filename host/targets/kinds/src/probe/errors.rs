//! probe-rs's errors, as causes and next steps that make sense at a bench.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::iter;

use hil_link::{RigError, printable};
use probe_rs::architecture::arm::ArmError;
use probe_rs::probe::{DebugProbeError, ProbeCreationError};

pub const CLOSE_THE_OTHER_USER: &str =
    "close the debugger, `probe-rs` or other hil that uses it, or unplug it and plug it in again";
pub const GRANT_ACCESS: &str = "install probe-rs's udev rules \
    (https://probe.rs/docs/getting-started/probe-setup), join their group \
    (`sudo usermod -aG plugdev $USER`), then log in and plug the probe in again";
pub const CHECK_THE_WIRING: &str =
    "check the board's power, the debug wiring and the chip's name, and try a lower `speed_khz`";

/// How nusb says that a device is taken, on Linux, macOS and Windows. The kind of its error does
/// not tell, and the J-Link driver passes on only the text.
const TAKEN: [&str; 3] = [" is busy", "for exclusive access", "failed to open device (error 5)"];
/// How it says that Windows has given the device to its maker's driver.
const OTHER_DRIVER: &str = "incompatible driver";

pub fn rig_error(message: String, help: &str) -> RigError {
    RigError::Other { message, help: Some(help.to_owned()) }
}

/// An error and its causes on one line. probe-rs keeps the useful part in the last.
pub fn explain(error: &(dyn Error + 'static)) -> String {
    let sentences = causes(error).map(|cause| cause.to_string());
    let lines = sentences.map(|text| text.lines().next().unwrap_or_default().to_owned());
    let mut parts: Vec<_> = lines.map(|line| line.trim_end_matches('.').to_owned()).collect();
    parts.dedup();
    printable(parts.join(": ").as_bytes())
}

pub fn cannot_open(probe: &str, error: &DebugProbeError) -> RigError {
    let system = causes(error).find_map(|cause| cause.downcast_ref::<io::Error>());
    let is_held =
        matches!(error, DebugProbeError::ProbeCouldNotBeCreated(ProbeCreationError::CouldNotOpen));
    let says = |words: &&str| causes(error).any(|cause| cause.to_string().contains(words));
    match system.map(io::Error::kind) {
        Some(ErrorKind::PermissionDenied) => forbidden(probe),
        kind if is_held || kind == Some(ErrorKind::ResourceBusy) || TAKEN.iter().any(says) => {
            rig_error(format!("{probe} is busy: another program has it open"), CLOSE_THE_OTHER_USER)
        }
        _ if says(&OTHER_DRIVER) => rig_error(
            format!("cannot open {probe}: its driver is not WinUSB"),
            "switch it to WinUSB, with J-Link Configurator or with Zadig",
        ),
        _ => rig_error(
            format!("cannot open {probe}: {}", explain(error)),
            "check its cable; `hil doctor` lists the probes",
        ),
    }
}

pub fn cannot_attach(chip: &str, error: &probe_rs::Error) -> RigError {
    use probe_rs::Error::{Arm, MissingPermissions};
    match error {
        MissingPermissions(_) | Arm(ArmError::MissingPermissions(_)) => rig_error(
            format!("{chip} is locked against debugging, and only erasing all of it unlocks it"),
            "if nothing on it is needed, run with `--allow-erase`. A recent nRF chip locks itself \
             again unless its firmware keeps it open; see docs/reference/probes.md",
        ),
        _ => rig_error(
            format!("the probe cannot reach {chip}: {}", explain(error)),
            &format!(
                "{CHECK_THE_WIRING}; if its firmware sleeps or uses the debug pins, run with `--under-reset`"
            ),
        ),
    }
}

pub fn forbidden(probe: &str) -> RigError {
    rig_error(format!("no permission to open {probe}"), GRANT_ACCESS)
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |&error| error.source())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_probe_is_told_from_a_forbidden_one() {
        let message = |cause: ProbeCreationError| cannot_open("P", &cause.into()).to_string();
        let usb = |kind: ErrorKind| message(ProbeCreationError::Usb(kind.into()));
        assert_eq!(usb(ErrorKind::PermissionDenied), "no permission to open P");
        assert_eq!(usb(ErrorKind::ResourceBusy), "P is busy: another program has it open");
        assert_eq!(message(ProbeCreationError::CouldNotOpen), usb(ErrorKind::ResourceBusy));
        assert!(usb(ErrorKind::TimedOut).ends_with("A USB error occurred: timed out"));
    }

    /// The errors are shaped as probe-rs's two drivers shape those of nusb.
    #[test]
    fn a_busy_st_link_or_j_link_is_recognised_on_each_system() {
        for said in [
            "interface is busy (errno 16)",
            "could not open interface for exclusive access (error 0xe00002c5)",
            "failed to open device (error 5)",
        ] {
            let st_link = ProbeCreationError::Usb(io::Error::other(said)).into();
            let text = format!("error while taking control over USB device: {said}");
            for error in [st_link, DebugProbeError::Usb(io::Error::other(text))] {
                assert!(cannot_open("P", &error).to_string().starts_with("P is busy"), "{said}");
            }
        }
        let foreign = io::Error::other("incompatible driver is installed for this device");
        assert!(cannot_open("P", &DebugProbeError::Usb(foreign)).to_string().contains("WinUSB"));
    }
}
