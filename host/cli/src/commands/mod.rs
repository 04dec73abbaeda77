//! The commands, in groups, and what they share. Each returns the exit status.

mod bench;
mod export;
mod model;
mod oracle;
mod project;
mod rig;
pub mod suite;

use std::path::{Path, PathBuf};

use clap::Subcommand;
use hil::settings::{Project, Settings};
use hil_model::{Diagnostic, Instance, Rejected, Severity};

use crate::arguments::{Bounds, ModelArguments};
use crate::output::Output;

pub const RIG_FAILED: u8 = 3;

pub type Status = Result<u8, Rejected>;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Model(Box<model::Command>),
    #[command(flatten)]
    Suite(Box<suite::Command>),
    #[command(flatten)]
    Project(Box<project::Command>),
    #[command(flatten)]
    Bench(Box<bench::Command>),
    #[command(flatten)]
    Export(Box<export::Command>),
    #[command(flatten)]
    Oracle(Box<oracle::Command>),
    #[command(flatten)]
    Rig(Box<rig::Command>),
}

impl Command {
    pub fn execute(&self, config: Option<&Path>, output: &Output) -> Status {
        match self {
            Command::Model(command) => command.execute(config, output),
            Command::Suite(command) => command.execute(config, output),
            Command::Project(command) => command.execute(config, output),
            Command::Bench(command) => command.execute(config, output),
            Command::Export(command) => command.execute(config, output),
            Command::Oracle(command) => command.execute(config, output),
            Command::Rig(command) => command.execute(config, output),
        }
    }
}

/// Loads the model, and shows its warnings.
fn load(
    arguments: &ModelArguments,
    config: Option<&Path>,
    output: &Output,
) -> Result<Project, Rejected> {
    let project = Project::load(&arguments.model, config, Bounds::defaults(arguments.bounds))?;
    output.diagnostics(&project.warnings, &project.model.sources);
    Ok(project)
}

/// The store of the project that `model` is in.
fn usual_store(model: &ModelArguments, config: Option<&Path>) -> PathBuf {
    Settings::store_of(config, model.model.parent().unwrap_or(&model.model))
}

/// Gives the constants values, and warns of each that had to be picked.
fn choose(project: &Project, output: &Output) -> Result<Instance, Rejected> {
    let chosen = project.choose()?;
    let warning = |guess: Diagnostic| Diagnostic {
        severity: Severity::Warning,
        message: guess.message.clone() + "; the one in the hint is assumed",
        ..guess
    };
    output.diagnostics(
        &project.guesses(&chosen).map(warning).collect::<Vec<_>>(),
        &project.model.sources,
    );
    Ok(chosen.instance)
}
