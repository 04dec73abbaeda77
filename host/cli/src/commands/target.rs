//! The flags that name a target.

use std::path::PathBuf;

use hil_link::{Options, TargetSettings};
use hil_model::Diagnostic;
use hil_settings::Settings;

use crate::arguments::TargetArguments;

impl TargetArguments {
    pub fn is_named(&self) -> bool {
        self.target.is_some() || self.port.is_some() || self.chip.is_some()
    }

    /// Without a `machine`, the target's first firmware is meant.
    pub fn resolve(
        &self,
        settings: &Settings,
        machine: Option<&str>,
    ) -> Result<(TargetSettings, Options), Diagnostic> {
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
                (None, Some(port)) => (
                    port.display().to_string(),
                    TargetSettings::serial(port, None),
                    PathBuf::from("."),
                ),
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
        Ok((target, Options { name, base_dir, machine, ..Options::default() }))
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
