//! The kinds of target. A new one implements [`Target`], and gets an arm in each function here.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hil_bind::Interface;
use hil_link::{Image, Kind, LinkOptions, RigError, TargetSettings};
use hil_model::{Instance, Rejected};

use crate::device::connections::Connections;
use crate::device::target::Device;
use crate::harness::Harness;
use crate::mapping::{Mapping, MappingFile, Port};
use crate::probe::{self, Claim};
use crate::target::Target;

/// Locks the target's devices, brings its firmware up to date, and checks that the right one answers.
pub fn open(
    settings: &TargetSettings,
    options: LinkOptions,
    instance: &Instance,
    interface: &Interface,
) -> Result<Box<dyn Target>, RigError> {
    if settings.mapping.is_none() {
        let observation_size = interface.observation_bytes() as usize;
        let options = LinkOptions { observation_size, ..options };
        return Ok(Box::new(Harness::new(probe::open(settings, options)?, interface)));
    }
    let (connections, claim) = connect(settings, options, instance, interface)?;
    Ok(Box::new(Device::new(connections, interface, claim)?))
}

/// Checks the settings of the target `options.name`, and opens nothing.
pub fn check(settings: &TargetSettings, options: &LinkOptions) -> Result<(), RigError> {
    let (target, machine) = (options.name.clone(), options.machine.clone());
    let needs_image = match settings.kind(&target)? {
        Kind::Process | Kind::Qemu => true,
        Kind::Probe => settings.mapping.is_none(),
        Kind::Serial | Kind::Mapped => settings.flash.is_some(),
    };
    if needs_image && !settings.firmware.contains_key(&machine) {
        return Err(RigError::NoFirmware { target, machine });
    }
    let problem = settings.probe.iter().find_map(|probe| probe::check_settings(probe).err());
    problem.map_or(Ok(()), |problem| Err(RigError::Settings { target, problem }))
}

/// Every name of the ports and probes that the target uses. Two that share one must take turns.
pub fn devices(settings: &TargetSettings, base_dir: &Path) -> BTreeSet<String> {
    // A mistake in the mapping is reported where it is read in full.
    let file = mapping_file(settings, base_dir).ok().flatten();
    let ports = file.and_then(|file| Port::all(&file).ok()).unwrap_or_default();
    let all = ports.iter().map(|port| port.settings(settings)).chain([settings.clone()]);
    all.flat_map(|settings| probe::devices(&settings, base_dir)).collect()
}

/// The target's mapping, if it has one.
pub fn mapping_file(
    settings: &TargetSettings,
    base_dir: &Path,
) -> Result<Option<MappingFile>, Rejected> {
    let locate = |path: &PathBuf| if base_dir == "." { path.clone() } else { base_dir.join(path) };
    settings.mapping.as_ref().map(|path| MappingFile::read(&locate(path))).transpose()
}

/// All of [`open`] for a target with a mapping, up to the first exchange.
pub(crate) fn connect(
    settings: &TargetSettings,
    options: LinkOptions,
    instance: &Instance,
    interface: &Interface,
) -> Result<(Connections, Claim), RigError> {
    check(settings, &options)?;
    let file = mapping_file(settings, &options.base_dir).map_err(mistake)?.unwrap_or_default();
    let claim = Claim::take(&devices(settings, &options.base_dir))?;
    let image = Image::build(settings, &options)?;
    let path = image.as_ref().map(|image| &*image.path);
    let mapping = Mapping::new(&file, instance, interface, path).map_err(mistake)?;
    Ok((Connections::open(mapping, settings, options, image)?, claim))
}

pub(crate) fn mistake(Rejected { mut diagnostics, sources }: Rejected) -> RigError {
    let error = diagnostics.swap_remove(0);
    let place = error.labels.first().map(|label| format!("{}: ", sources.place(label.span)));
    RigError::Mapping {
        message: place.unwrap_or_default() + &error.message,
        help: error.help.unwrap_or_default(),
    }
}
