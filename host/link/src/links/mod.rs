//! The links that need no debug probe.

mod ports;
mod process;
mod qemu;
mod serial;
mod split;

pub use ports::{PortInfo, list_ports};
pub use process::ProcessLink;
pub use qemu::QemuLink;
pub use serial::SerialLink;
pub use split::SplitLink;

use crate::{Image, Kind, Link, Options, RigError, TargetSettings};

/// Starts or opens a target that has no probe, without a handshake.
pub fn open_link(
    settings: &TargetSettings,
    image: Option<&Image>,
    options: &Options,
) -> Result<Box<dyn Link>, RigError> {
    let image = image.ok_or_else(|| RigError::NoFirmware {
        target: options.name.clone(),
        machine: options.machine.clone(),
    });
    Ok(match settings.kind(&options.name)? {
        Kind::Process => {
            let firmware = settings.firmware.get(&options.machine);
            let args = firmware.map_or(&[][..], |firmware| &firmware.args);
            Box::new(ProcessLink::start(&image?.path, args, &options.base_dir)?)
        }
        Kind::Qemu => {
            let command = settings.qemu.as_deref().unwrap_or_default();
            Box::new(QemuLink::start(command, &image?.path, options)?)
        }
        Kind::Serial => Box::new(SerialLink::open(settings, options)?),
        Kind::Probe => {
            return Err(RigError::Settings {
                target: options.name.clone(),
                problem: "has a probe, which only `hil-probe` can open".to_owned(),
            });
        }
    })
}
