//! The command line.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Tests an embedded controller against its B model.
#[derive(Parser)]
#[command(
    name = "hil",
    version,
    after_help = "Exit status: 0 passed; 1 a test failed; 2 bad usage, model or settings; 3 the rig failed, or nothing passed."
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
    /// Read a model, and report its mistakes
    Check(ModelArguments),
    /// Visit every reachable state, looking for deadlocks and a broken invariant
    Explore(ExploreArguments),
    /// Write the suite and the B test machines
    Gen(GenArguments),
    /// Write the interface that the firmware implements
    Bind(BindArguments),
    /// Run the tests on a target
    Run(RunArguments),
    /// List ports and probes, and check tools, permissions and the handshake
    Doctor(DoctorArguments),
}

#[derive(Args)]
pub struct ModelArguments {
    /// A B machine. What it sees or includes is in the same folder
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

#[derive(Args)]
pub struct ExploreArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// Stop at this many states
    #[arg(long, value_name = "N", default_value = "1000000")]
    pub max_states: NonZeroU32,
}

#[derive(Args)]
#[group(id = "strategy")]
pub struct StrategyArguments {
    /// How to combine the choices for an operation's inputs [default: standard]
    #[arg(long)]
    pub level: Option<Level>,
    /// The most valid combinations for one operation [default: 256]
    #[arg(long, value_name = "N")]
    pub max_classes: Option<NonZeroU32>,
    /// Multiply the work spent on a class before it is `unknown` [default: 1]
    #[arg(long, value_name = "N")]
    pub effort: Option<NonZeroU16>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Level {
    /// Each choice
    Quick,
    /// Each pair of choices
    Standard,
    /// All combinations
    Thorough,
}

#[derive(Args)]
pub struct GenArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// The folder for suite.json and the test machines
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub strategy: StrategyArguments,
    /// Write nothing, and exit with 1 unless the files in DIR are current
    #[arg(long)]
    pub check: bool,
    /// Explain every class that has no test, not only the first few
    #[arg(long)]
    pub explain: bool,
}

#[derive(Args)]
pub struct BindArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// The firmware's language
    #[arg(long, default_value = "rust")]
    pub lang: Language,
    /// The file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Write nothing, and exit with 1 unless FILE is current
    #[arg(long, requires = "out")]
    pub check: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
}

#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArguments {
    /// A target in hil.toml [default: its `default_target`]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["port", "chip"])]
    pub target: Option<String>,
    /// The serial port of a board
    #[arg(long, value_name = "PATH")]
    pub port: Option<PathBuf>,
    /// The port's speed [default: 115200]
    #[arg(long, value_name = "N", requires = "port")]
    pub baud: Option<NonZeroU32>,
    /// The chip behind a debug probe, by its name in probe-rs. Frames go over RTT, or over `--port`
    #[arg(long, value_name = "NAME", requires = "flash")]
    pub chip: Option<String>,
    /// The firmware to flash, unless it is there already
    #[arg(long, value_name = "ELF", requires = "chip")]
    pub flash: Option<PathBuf>,
    /// Which probe, where there are several
    #[arg(long, value_name = "VID:PID[:SERIAL]", requires = "chip")]
    pub probe: Option<String>,
}

#[derive(Args)]
pub struct RunArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// Run a stored suite, if it is for this model, instead of generating one
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    pub suite: Option<PathBuf>,
    #[command(flatten)]
    pub strategy: StrategyArguments,
    /// Run only the tests of this operation. May be repeated
    #[arg(long, value_name = "NAME")]
    pub operation: Vec<String>,
    /// Run only this test. May be repeated
    #[arg(long, value_name = "ID")]
    pub test: Vec<String>,
    /// Run invalid tests on a physical target too. They may move actuators in forbidden ways
    #[arg(long)]
    pub allow_invalid: bool,
    /// Exit with 1 for anything that is needs-oracle, inconclusive, skipped or unknown
    #[arg(long)]
    pub strict: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Show the details of every test that does not pass, not only of the first failures
    #[arg(long, short)]
    pub verbose: bool,
    #[command(flatten)]
    pub target: TargetArguments,
}

#[derive(Args)]
pub struct DoctorArguments {
    /// A B machine, whose interface the firmware must have
    pub model: Option<PathBuf>,
    /// Use other defaults than 32-bit integers and deferred sets of 3
    #[arg(long, requires = "model")]
    pub bounds: Option<Bounds>,
    #[command(flatten)]
    pub target: TargetArguments,
}
