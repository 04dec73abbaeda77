//! The commands, in groups. Each returns the exit status.

mod bench;
mod board;
mod export;
mod log;
mod model;
mod oracle;
mod project;
mod rig;
mod suite;
mod workbench;

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use crate::terminal::{Status, Terminal};

/// Tests an embedded controller against its model.
#[derive(Parser)]
#[command(
    name = "hil",
    version,
    after_help = "Exit status: 0 passed; 1 a test failed, or something is open; 2 bad usage, model or settings; 3 the rig failed, or nothing passed."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The settings [default: the nearest hil.toml in or above the model's folder]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    pub config: Option<PathBuf>,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show the model, its tests and the board in a browser
    Workbench(Box<workbench::Arguments>),
    #[command(flatten)]
    Model(Box<model::Command>),
    #[command(flatten)]
    Suite(Box<suite::Command>),
    #[command(flatten)]
    Project(Box<project::Command>),
    #[command(flatten)]
    Bench(Box<bench::Command>),
    #[command(flatten)]
    Log(Box<log::Command>),
    #[command(flatten)]
    Export(Box<export::Command>),
    #[command(flatten)]
    Oracle(Box<oracle::Command>),
    #[command(flatten)]
    Rig(Box<rig::Command>),
}

impl Command {
    pub fn execute(self, terminal: &Terminal) -> Status {
        match self {
            Command::Workbench(arguments) => workbench::serve(*arguments, terminal),
            Command::Model(command) => command.execute(terminal),
            Command::Suite(command) => command.execute(terminal),
            Command::Project(command) => command.execute(terminal, Cli::command),
            Command::Bench(command) => command.execute(terminal),
            Command::Log(command) => command.execute(terminal),
            Command::Export(command) => command.execute(terminal),
            Command::Oracle(command) => command.execute(terminal),
            Command::Rig(command) => command.execute(terminal),
        }
    }
}
