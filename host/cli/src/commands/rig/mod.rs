//! The commands for rigs and their stored runs.

mod history;
mod report;
mod run;

use std::path::Path;

use clap::Subcommand;

pub use self::run::run_jobs;
use super::Status;
use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    /// Run the jobs in hil.toml on all their boards at once
    Rig(run::RigArguments),
    /// Report a stored run, or merge the shards of one
    Report(report::StoredArguments),
    /// Show what is newly failing, fixed, flaky or slower
    History(history::HistoryArguments),
}

impl Command {
    pub fn execute(&self, config: Option<&Path>, output: &Output) -> Status {
        match self {
            Command::Rig(arguments) => run::rig(arguments, config, output),
            Command::Report(arguments) => report::report(arguments, config, output),
            Command::History(arguments) => history::history(arguments, config, output),
        }
    }
}
