//! The commands for one board on the bench.

mod doctor;
mod replay;
mod run;
mod soak;
mod ticker;

use std::path::Path;

use clap::Subcommand;

use super::Status;
use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    /// Run the tests on a target
    Run(Box<run::RunArguments>),
    /// Stream random walks at a target, until one fails or the time is up
    Soak(Box<soak::SoakArguments>),
    /// Make the calls of a saved failure again, or those of any .prob2trace file
    Replay(Box<replay::ReplayArguments>),
    /// List ports and probes, and check tools, permissions and the handshake
    Doctor(Box<doctor::DoctorArguments>),
}

impl Command {
    pub fn execute(&self, config: Option<&Path>, output: &Output) -> Status {
        match self {
            Command::Run(arguments) => run::run(arguments, config, output),
            Command::Soak(arguments) => soak::soak(arguments, config, output),
            Command::Replay(arguments) => replay::replay(arguments, config, output),
            Command::Doctor(arguments) => doctor::doctor(arguments, config, output),
        }
    }
}
