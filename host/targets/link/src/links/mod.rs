//! The links that need no debug probe.

mod network;
mod ports;
mod process;
mod qemu;
mod serial;
mod split;
mod supplied;
mod telnet;
mod throttled;

use std::time::Duration;

pub(crate) use network::{Address, Dialect};
pub use ports::{PortInfo, list_ports};
pub use process::ProcessLink;
pub use qemu::QemuLink;
pub use serial::SerialLink;
pub use split::SplitLink;

use self::network::NetworkLink;
use self::supplied::SuppliedLink;
use self::throttled::Throttled;
use crate::recovery::COMMAND_LIMIT;
use crate::{Image, Kind, Link, LinkOptions, RigError, TargetSettings, child};

/// How long a `flash` command may take: two megabytes through a bootloader at 115,200 baud, twice.
const FLASH_LIMIT: Duration = Duration::from_secs(600);

/// Starts or opens a target that has no probe, without a handshake.
pub fn open_link(
    settings: &TargetSettings,
    image: Option<&Image>,
    options: &LinkOptions,
) -> Result<Box<dyn Link>, RigError> {
    let image = image.ok_or_else(|| no_firmware(options));
    let link: Box<dyn Link> = match settings.kind(&options.name)? {
        Kind::Process => {
            let firmware = settings.firmware.get(&options.machine);
            let args = firmware.map_or(&[][..], |firmware| &firmware.args);
            Box::new(ProcessLink::start(&image?.path, args, options)?)
        }
        Kind::Qemu => {
            let command = settings.qemu.as_deref().unwrap_or_default();
            Box::new(QemuLink::start(command, &image?.path, options)?)
        }
        Kind::Serial | Kind::Mapped => return settings.open_port(options),
        Kind::Probe => {
            return Err(RigError::Settings {
                target: options.name.clone(),
                problem: "has a probe, which only `hil-target` can open".to_owned(),
            });
        }
    };
    Ok(match settings.baud {
        Some(_) => Box::new(Throttled { link, byte_time: settings.byte_time() }),
        None => link,
    })
}

impl TargetSettings {
    /// Runs the `flash` command, if there is one, and opens the port.
    pub fn flash_and_open_port(
        &self,
        image: Option<&Image>,
        options: &LinkOptions,
    ) -> Result<Box<dyn Link>, RigError> {
        let Some(command) = &self.flash else { return self.open_port(options) };
        let image = image.ok_or_else(|| no_firmware(options))?.path.to_string_lossy();
        let argv: Vec<_> = command.iter().map(|word| word.replace("{image}", &image)).collect();
        let flash = || child::run(&argv, FLASH_LIMIT, options);
        match (flash(), &self.power_cycle) {
            // The firmware of the last run may hang, and keep the bootloader from starting.
            (Err(RigError::Command { .. }), Some(power_cycle)) => {
                child::run(power_cycle, COMMAND_LIMIT, options)?;
                serial::await_port(options, flash)?;
            }
            (flashed, _) => flashed?,
        }
        self.open_port_after_flashing(options)
    }

    /// Waits for the port, which is away while the board starts if it is on the chip's own USB.
    pub fn open_port_after_flashing(
        &self,
        options: &LinkOptions,
    ) -> Result<Box<dyn Link>, RigError> {
        match serial::await_port(options, || self.connect(options)) {
            Err(RigError::PortMissing { .. }) => self.open_port(options),
            opened => opened,
        }
    }

    /// Opens the serial port, here or on the network.
    pub fn open_port(&self, options: &LinkOptions) -> Result<Box<dyn Link>, RigError> {
        match (self.connect(options), &self.power_cycle) {
            // A board that is off, or hangs, may have taken its port with it.
            (Err(RigError::PortMissing { .. }), Some(power_cycle)) => {
                child::run(power_cycle, COMMAND_LIMIT, options)?;
                serial::await_port(options, || self.connect(options))
            }
            (opened, _) => opened,
        }
    }

    fn connect(&self, options: &LinkOptions) -> Result<Box<dyn Link>, RigError> {
        if let Some(command) = &self.port_command {
            return Ok(Box::new(SuppliedLink::open(command, self, options)?));
        }
        Ok(match Address::of(self).and_then(Result::ok) {
            Some(address) => Box::new(NetworkLink::open(address, self, options)?),
            None => Box::new(SerialLink::open(self, options)?),
        })
    }
}

fn no_firmware(options: &LinkOptions) -> RigError {
    RigError::NoFirmware { target: options.name.clone(), machine: options.machine.clone() }
}
