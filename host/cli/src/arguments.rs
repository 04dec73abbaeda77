//! The flags that all commands share.

use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};

use crate::commands::Command;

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

#[derive(Args)]
pub struct ModelArguments {
    /// A B machine (.mch, .ref, .imp), a statechart (.scxml) or a Z specification (.tex)
    pub model: PathBuf,
    /// Use other defaults than 32-bit integers and deferred sets of 3
    #[arg(long)]
    pub bounds: Option<Bounds>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Bounds {
    /// ProB's: MININT -1, MAXINT 3, deferred sets of 2
    Prob,
}

impl Bounds {
    pub fn defaults(given: Option<Bounds>) -> hil_model::Bounds {
        given.map_or_else(Default::default, |Bounds::Prob| hil_model::Bounds::PROB)
    }
}

#[derive(Args)]
pub struct StrictArguments {
    /// Exit with 1 for anything that is left open, whatever the settings say
    #[arg(long, conflicts_with = "no_strict")]
    strict: bool,
    /// Accept what is left open. It is still listed
    #[arg(long)]
    no_strict: bool,
}

impl StrictArguments {
    /// A flag overrides the setting.
    pub fn or(&self, setting: bool) -> bool {
        self.strict || (setting && !self.no_strict)
    }
}
