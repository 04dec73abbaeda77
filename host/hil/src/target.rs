//! Which target is meant.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use hil_link::{Image, LinkOptions, TargetSettings, list_ports, os};
use hil_model::{Diagnostic, Value};
use hil_target::mapping::{Mapping, MappingFile};

use crate::context::Context;
use crate::error::Error;
use crate::load::{Loaded, check_unread};
use crate::settings::Settings;

/// A target of `hil.toml`, a board on a port, or a chip behind a debug probe.
///
/// The default is the settings' `default_target`, or their only one.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// A target in `hil.toml`. It excludes `port` and `chip`.
    pub name: Option<String>,
    /// The serial port of a board.
    pub port: Option<PathBuf>,
    /// The port's speed.
    pub baud: Option<NonZeroU32>,
    /// A chip, by its name in probe-rs. Frames go over RTT, or over `port`.
    pub chip: Option<String>,
    /// The ELF file that `chip` is flashed with, unless it holds that already.
    pub flash: Option<PathBuf>,
    /// Which probe, as `VID:PID[:SERIAL]`.
    pub probe: Option<String>,
    /// A mapping, for a device that has no harness.
    pub mapping: Option<PathBuf>,
    /// Hold the chip's reset pin while the probe attaches to flash it.
    pub under_reset: bool,
    /// Unlock a protected chip in order to flash it, which erases all of it.
    pub allow_erase: bool,
    /// Arms a physical target for invalid calls. They may move actuators in forbidden ways.
    pub allow_invalid: bool,
}

impl Target {
    /// The target of this name in `hil.toml`.
    pub fn named(name: impl Into<String>) -> Target {
        Target { name: Some(name.into()), ..Target::default() }
    }

    /// A board that is already flashed.
    pub fn on_port(port: impl Into<PathBuf>) -> Target {
        Target { port: Some(port.into()), ..Target::default() }
    }

    pub(crate) fn is_given(&self) -> bool {
        self.name.is_some() || self.port.is_some() || self.chip.is_some() || self.mapping.is_some()
    }

    /// Passes on what may be done to the chip in order to flash it.
    pub(crate) fn force(&self, target: &mut TargetSettings) -> Result<(), Diagnostic> {
        if let Some(probe) = &mut target.probe {
            probe.under_reset |= self.under_reset;
            probe.allow_erase |= self.allow_erase;
        } else if self.under_reset || self.allow_erase {
            return Err(Diagnostic::error(
                "only a debug probe can erase a chip, or attach under reset",
            )
            .help("leave that out, or choose a target that has a `probe`"));
        }
        Ok(())
    }

    /// Without a `machine`, the target's first firmware is meant.
    pub(crate) fn resolve(
        &self,
        settings: &Settings,
        machine: Option<&str>,
    ) -> Result<(TargetSettings, LinkOptions), Diagnostic> {
        if let (Some(machine), None) = (machine, settings.path()) {
            check_unread(machine)?;
        }
        // The caller's paths start here, and those in the settings at their file.
        let (name, mut target, base_dir) = match (&self.name, &self.chip, &self.port) {
            (None, None, None) if let Some(mapping) = &self.mapping => {
                (mapping.display().to_string(), TargetSettings::default(), PathBuf::from("."))
            }
            (name, None, None) => {
                let (name, target) = settings.target(name.as_deref())?;
                (name, target, settings.folder())
            }
            (Some(name), _, _) => {
                let message = format!("the target {name:?} is also given a port or a chip");
                return Err(Diagnostic::error(message).help("give the name alone, or no name"));
            }
            (None, Some(chip), port) => {
                if self.flash.is_none() && self.mapping.is_none() {
                    let message = format!("there is no firmware for the chip {chip:?}");
                    return Err(Diagnostic::error(message).help("name the ELF file to flash"));
                }
                let (machine, probe) = (machine.unwrap_or_default(), self.probe.clone());
                let target = TargetSettings::behind_probe(chip.clone(), probe, port.clone());
                let target =
                    self.flash.iter().fold(target, |it, image| it.with_image(machine, image));
                (chip.clone(), target, PathBuf::from("."))
            }
            (None, None, Some(port)) => {
                let target = on_port(port, settings, machine)?;
                let folder =
                    if target.firmware.is_empty() { ".".into() } else { settings.folder() };
                (port.display().to_string(), target, folder)
            }
        };
        if let Some(mapping) = &self.mapping {
            let from_anywhere =
                std::path::absolute(mapping).ok().filter(|_| base_dir != Path::new("."));
            target.mapping = Some(from_anywhere.unwrap_or(mapping.clone()));
        }
        target.baud = self.baud.or(target.baud);
        target.allow_invalid |= self.allow_invalid;
        self.force(&mut target)?;
        let machine = machine
            .or(target.firmware.keys().next().map(String::as_str))
            .unwrap_or_default()
            .to_owned();
        Ok((target, LinkOptions { name, base_dir, machine, ..LinkOptions::default() }))
    }
}

impl Loaded {
    /// The settings of `target`, which the model is [fitted](Self::fit) to.
    pub fn resolve(&mut self, target: &Target) -> Result<(TargetSettings, LinkOptions), Error> {
        let (settings, link) = target.resolve(&self.settings, Some(&self.model.name))?;
        self.fit(&settings, &link.base_dir)?;
        Ok((settings, link))
    }

    /// Hides the variables that the target's mapping cannot read, and reports the mapping's mistakes.
    pub fn fit(&mut self, target: &TargetSettings, base_dir: &Path) -> Result<(), Error> {
        let file = hil_target::mapping_file(target, base_dir)?;
        let mapping = file.map(|file| self.read_mapping(&file, target, base_dir)).transpose()?;
        self.mappings.push(mapping);
        Ok(())
    }

    fn read_mapping(
        &mut self,
        file: &MappingFile,
        target: &TargetSettings,
        base_dir: &Path,
    ) -> Result<Mapping, Error> {
        let known = file.hidden.iter().filter(|name| self.model.variable_named(name).is_some());
        self.own.hidden.extend(known.cloned());
        let instance = self.choose()?.instance;
        // Behind a probe, the mapping may name the firmware's variables. If that does not build, the run says so.
        let link = LinkOptions {
            base_dir: base_dir.into(),
            machine: self.model.name.to_string(),
            ..LinkOptions::default()
        };
        let image = target.probe.as_ref().and_then(|_| Image::build(target, &link).ok()?);
        Ok(Mapping::new(
            file,
            &instance,
            &self.interface(&instance)?,
            image.as_ref().map(|it| &*it.path),
        )?)
    }

    /// Whether any target that the model has been fitted to can be given these arguments.
    pub fn can_carry(&self, operation: usize, arguments: &[Value]) -> bool {
        let can_carry =
            |it: &Option<Mapping>| it.as_ref().is_none_or(|it| it.can_carry(operation, arguments));
        self.mappings.is_empty() || self.mappings.iter().any(can_carry)
    }
}

/// Before one board is opened, which may take as long as a build.
pub fn announce(target: &TargetSettings, link: &LinkOptions, context: &Context) {
    let builds = target.firmware.get(&link.machine).is_some_and(|it| it.build.is_some());
    let preparing = if builds { "building the firmware and starting" } else { "connecting to" };
    context.note(&format!("{preparing} {}\n", hil_report::inert(&link.name)));
}

/// A board that is already flashed. If the settings name an image for its port, it must hold that.
fn on_port(
    port: &Path,
    settings: &Settings,
    machine: Option<&str>,
) -> Result<TargetSettings, Diagnostic> {
    let mut target = TargetSettings::serial(port, None);
    let device = os::device(port);
    let is_device = |path: &Path| device.is_some() && os::device(path) == device;
    let is_same = |other: &TargetSettings| match (&other.port, &other.usb_serial) {
        _ if target.network_address().is_some() => {
            other.network_address() == target.network_address()
        }
        (Some(path), _) => is_device(&os::port_path(&settings.folder(), path)),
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
