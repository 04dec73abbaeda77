//! One function for each command. Each returns the exit status.

mod generate;
mod progress;
mod run;
mod target;

use std::path::Path;

use hil_bind::Interface;
use hil_doctor::Devices;
use hil_model::{Instance, Rejected};
use hil_settings::{Project, Settings};
use serde_json::json;

pub use self::generate::generate;
pub use self::run::run;
use crate::arguments::{
    BindArguments, Bounds, DoctorArguments, ExploreArguments, Language, ModelArguments,
};
use crate::output::{Output, is_current, write_file};

pub const RIG_FAILED: u8 = 3;

type Status = Result<u8, Rejected>;

/// Loads the model, and shows its warnings.
fn load(
    arguments: &ModelArguments,
    config: Option<&Path>,
    output: &Output,
) -> Result<Project, Rejected> {
    let defaults = match arguments.bounds {
        Some(Bounds::Prob) => hil_model::Bounds::PROB,
        None => hil_model::Bounds::default(),
    };
    let project = Project::load(&arguments.model, config, defaults)?;
    output.diagnostics(&project.warnings, &project.model.sources);
    Ok(project)
}

fn interface(project: &Project, instance: &Instance) -> Result<Interface, Rejected> {
    Interface::new(instance, &project.own.hidden)
        .map_err(|diagnostics| Rejected { diagnostics, sources: instance.model.sources.clone() })
}

pub fn check(arguments: &ModelArguments, config: Option<&Path>, output: &Output) -> Status {
    let Project { model, warnings, .. } = &load(arguments, config, output)?;
    output
        .result(|| hil_report::suite::outline(model), || hil_report::json::check(model, warnings));
    Ok(0)
}

pub fn explore(arguments: &ExploreArguments, config: Option<&Path>, output: &Output) -> Status {
    let project = load(&arguments.model, config, output)?;
    let model = &project.model;
    let found = hil_model::explore(model, &project.fixed, arguments.max_states.get() as usize);
    let found = found.map_err(|error| model.sources.reject(error.diagnostic()))?;
    if found.states == 0 {
        project.choose()?;
    }
    output.diagnostics(&hil_report::exploration::faults(model, &found), &model.sources);
    output.result(
        || hil_report::exploration::summary(model, &found),
        || hil_report::json::exploration(model, &found),
    );
    Ok(found.shows_a_fault().into())
}

pub fn bind(arguments: &BindArguments, config: Option<&Path>, output: &Output) -> Status {
    let project = load(&arguments.model, config, output)?;
    let interface = interface(&project, &generate::choose(&project, output)?)?;
    let source = match arguments.lang {
        Language::Rust => hil_bind::rust(&interface),
    };
    let hash = format!("{:016x}", interface.hash());
    let Some(path) = &arguments.out else {
        output.result(|| source.clone(), || json!({ "interface": hash, "source": source }));
        return Ok(0);
    };
    if !arguments.check {
        write_file(path, &source)?;
    }
    let is_stale = arguments.check && !is_current(path, &source);
    let state =
        if is_stale { "is out of date: run this again without `--check`" } else { "is current" };
    output.result(
        || format!("{} {state} (interface {hash})\n", path.display()),
        || json!({ "interface": hash, "current": !is_stale }),
    );
    Ok(is_stale.into())
}

pub fn doctor(arguments: &DoctorArguments, config: Option<&Path>, output: &Output) -> Status {
    let model =
        arguments.model.clone().map(|model| ModelArguments { model, bounds: arguments.bounds });
    let project = model.map(|model| load(&model, config, output)).transpose()?;
    let hash = project
        .as_ref()
        .map(|project| interface(project, &project.choose()?.instance))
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
    let mut report = hil_doctor::examine(&Devices::scan(), &targets, &folder);
    report.findings.extend(
        named
            .into_iter()
            .flat_map(|(target, options)| hil_doctor::handshake(&target, options, hash)),
    );
    output.result(|| report.to_string(), || json!(report));
    Ok(if report.problems() > 0 { RIG_FAILED } else { 0 })
}
