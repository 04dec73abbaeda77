//! The flags that name a target.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::Args;
use hil::settings::Settings;
use hil_link::{LinkOptions, TargetSettings, list_ports};
use hil_model::Diagnostic;

#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArguments {
    /// A target in hil.toml [default: its `default_target`]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["port", "chip"])]
    pub target: Option<String>,
    /// The serial port of a board
    #[arg(long, value_name = "PATH")]
    pub port: Option<PathBuf>,
    /// The port's speed [default: 115200]
    #[arg(long, value_name = "N", requires = "port")]
    pub baud: Option<NonZeroU32>,
    /// The chip behind a debug probe, by its name in probe-rs. Frames go over RTT, or over `--port`
    #[arg(long, value_name = "NAME", requires = "flash")]
    pub chip: Option<String>,
    /// The firmware to flash, unless it is there already
    #[arg(long, value_name = "ELF", requires = "chip")]
    pub flash: Option<PathBuf>,
    /// Which probe, where there are several
    #[arg(long, value_name = "VID:PID[:SERIAL]", requires = "chip")]
    pub probe: Option<String>,
}

impl TargetArguments {
    pub fn is_named(&self) -> bool {
        self.target.is_some() || self.port.is_some() || self.chip.is_some()
    }

    /// Without a `machine`, the target's first firmware is meant.
    pub fn resolve(
        &self,
        settings: &Settings,
        machine: Option<&str>,
    ) -> Result<(TargetSettings, LinkOptions), Diagnostic> {
        if let (Some(machine), None) = (machine, settings.path()) {
            hil::settings::check_unread(machine)?;
        }
        // Paths on the command line start here, and those in the settings at their file.
        let (name, mut target, base_dir) =
            match (self.chip.clone().zip(self.flash.clone()), &self.port) {
                (Some((chip, image)), port) => {
                    let target = hil_probe::flashing(
                        machine.unwrap_or_default(),
                        chip.clone(),
                        image,
                        self.probe.clone(),
                        port.clone(),
                    );
                    (chip, target, PathBuf::from("."))
                }
                (None, Some(port)) => {
                    let target = on_port(port, settings, machine)?;
                    let folder =
                        if target.firmware.is_empty() { ".".into() } else { settings.folder() };
                    (port.display().to_string(), target, folder)
                }
                (None, None) => {
                    let (name, target) = settings.target(self.target.as_deref())?;
                    (name, target, settings.folder())
                }
            };
        target.baud = self.baud.or(target.baud);
        let machine = machine
            .or(target.firmware.keys().next().map(String::as_str))
            .unwrap_or_default()
            .to_owned();
        Ok((target, LinkOptions { name, base_dir, machine, ..LinkOptions::default() }))
    }

    /// These flags as they were given.
    pub fn words(&self) -> Vec<(&'static str, Option<String>)> {
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        vec![
            ("--target", self.target.clone()),
            ("--port", path(&self.port)),
            ("--baud", self.baud.map(|baud| baud.to_string())),
            ("--chip", self.chip.clone()),
            ("--flash", path(&self.flash)),
            ("--probe", self.probe.clone()),
        ]
    }
}

/// A board that is already flashed. If the settings name an image for its port, it must hold that.
fn on_port(
    port: &Path,
    settings: &Settings,
    machine: Option<&str>,
) -> Result<TargetSettings, Diagnostic> {
    let mut target = TargetSettings::serial(port, None);
    let device = port.canonicalize().ok();
    let is_device = |path: &Path| device.is_some() && path.canonicalize().ok() == device;
    let is_same = |other: &TargetSettings| match (&other.port, &other.usb_serial) {
        _ if target.network_address().is_some() => {
            other.network_address() == target.network_address()
        }
        (Some(path), _) => is_device(&settings.folder().join(path)),
        (None, Some(serial)) => list_ports()
            .iter()
            .any(|it| it.usb_serial.as_ref() == Some(serial) && is_device(&it.path)),
        (None, None) => false,
    };
    let named = settings.targets().iter().filter(|(_, other)| is_same(other));
    let images = named
        .filter_map(|(name, other)| Some((name, other, other.firmware.get_key_value(machine?)?)));
    let images = Vec::from_iter(images);
    let Some(&(first, other, (machine, firmware))) = images.first() else { return Ok(target) };
    if let Some((second, ..)) = images.iter().find(|(.., (_, it))| it.image != firmware.image) {
        let message =
            format!("`{first}` and `{second}` are both on this port, with different images");
        return Err(Diagnostic::error(message).help("name the one that is meant with `--target`"));
    }
    // Its paths start from the settings' folder, and `port` from here.
    target.port = device.or(target.port);
    target.lock.clone_from(&other.lock);
    target.firmware.insert(machine.clone(), firmware.clone());
    Ok(target)
}
