//! `hil doctor`: what is plugged in, what each target lacks, and the fix for each problem.
//!
//! [`examine`] only looks. It opens no port, since that resets some boards, and builds nothing.
//! [`handshake`] talks to one target, but runs no step and flashes no physical board.
//! [`question`] does the same for a device with a mapping.

mod board;
mod devices;
mod finding;
mod firmware;
mod mapped;
mod tools;

use std::path::Path;

use hil_link::TargetSettings;

use crate::kind::{mapping_file, mistake};

pub use board::{Build, check_board};
pub use devices::Devices;
pub use finding::{Finding, Report, Status};
pub use firmware::handshake;
pub use mapped::question;

/// Lists the devices, and checks that each target has its tools and its devices.
/// `base_dir` is the folder of `hil.toml`.
pub fn examine<'a>(
    devices: &Devices,
    targets: impl IntoIterator<Item = (&'a String, &'a TargetSettings)>,
    base_dir: &Path,
) -> Report {
    let mut findings = devices.findings();
    for (name, settings) in targets {
        let topic = target_topic(name);
        if let Err(error) = settings.kind(name) {
            findings.push(Finding::of_error(&topic, &error));
            continue;
        }
        if let Err(error) = mapping_file(settings, base_dir) {
            findings.push(Finding::of_error(&topic, &mistake(error)));
        }
        findings.extend(tools::check(&topic, settings, base_dir));
        findings.extend(devices.check(&topic, settings, base_dir));
    }
    Report { findings }
}

pub fn target_topic(name: &str) -> String {
    format!("target {name}")
}
