//! probe-rs's errors, as causes and next steps that make sense at a bench.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::iter;

use hil_link::{RigError, printable};
use probe_rs::probe::{DebugProbeError, ProbeCreationError};

pub const CLOSE_THE_OTHER_USER: &str =
    "close the debugger, `probe-rs` or other hil that uses it, or unplug it and plug it in again";
pub const GRANT_ACCESS: &str = "install probe-rs's udev rules \
    (https://probe.rs/docs/getting-started/probe-setup), then plug the probe in again";
pub const CHECK_THE_WIRING: &str = "check the board's power, the debug wiring and the chip's \
    name, and try a lower `speed_khz`; hil never unlocks a protected chip, since that erases it";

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
    match system.map(io::Error::kind) {
        Some(ErrorKind::PermissionDenied) => forbidden(probe),
        kind if is_held || kind == Some(ErrorKind::ResourceBusy) => {
            rig_error(format!("{probe} is busy: another program has it open"), CLOSE_THE_OTHER_USER)
        }
        _ => rig_error(
            format!("cannot open {probe}: {}", explain(error)),
            "check its cable; `hil doctor` lists the probes",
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
}
