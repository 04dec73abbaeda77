//! `hil doctor`.

use std::path::{Path, PathBuf};

use clap::Args;
use hil::settings::Settings;
use hil_target::doctor::Devices;
use serde_json::json;

use crate::arguments::{Bounds, ModelArguments};
use crate::commands::{RIG_FAILED, Status, load};
use crate::output::Output;
use crate::target::TargetArguments;

#[derive(Args)]
pub struct DoctorArguments {
    /// A model, whose interface the firmware must have
    pub model: Option<PathBuf>,
    /// Use other defaults than 32-bit integers and deferred sets of 3
    #[arg(long, requires = "model")]
    pub bounds: Option<Bounds>,
    #[command(flatten)]
    pub target: TargetArguments,
}

pub fn doctor(arguments: &DoctorArguments, config: Option<&Path>, output: &Output) -> Status {
    let model =
        arguments.model.clone().map(|model| ModelArguments { model, bounds: arguments.bounds });
    let project = model.map(|model| load(&model, config, output)).transpose()?;
    let hash = project
        .as_ref()
        .map(|project| project.interface(&project.choose()?.instance))
        .transpose()?
        .map(|it| it.hash());
    let (machine, settings) = match project {
        Some(project) => (Some(project.model.name.to_string()), project.settings),
        None => (None, Settings::find(config, Path::new("."))?),
    };
    let is_named = machine.is_some() || arguments.target.is_named();
    let named =
        is_named.then(|| arguments.target.resolve(&settings, machine.as_deref())).transpose()?;
    let targets = named.as_ref().map_or_else(
        || settings.targets().clone(),
        |(target, options)| [(options.name.clone(), target.clone())].into(),
    );
    let folder =
        named.as_ref().map_or_else(|| settings.folder(), |(_, options)| options.base_dir.clone());
    let mut report = hil_target::doctor::examine(&Devices::scan(), &targets, &folder);
    report.findings.extend(
        named
            .into_iter()
            .flat_map(|(target, options)| hil_target::doctor::handshake(&target, options, hash)),
    );
    output.result(|| report.to_string(), || json!(report));
    Ok(if report.problems() > 0 { RIG_FAILED } else { 0 })
}
