//! `hil export`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand, ValueEnum};
use hil::{ExportOptions, ScriptFormat};

use crate::arguments::{ModelArguments, StrategyArguments};
use crate::terminal::{Status, Terminal};

#[derive(Subcommand)]
pub enum Command {
    /// Write the suite as a script, for a bench that cannot host the harness
    Export(ExportArguments),
}

#[derive(Args)]
#[command(group = ArgGroup::new("form").required(true))]
pub struct ExportArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// A built-in kind of script
    #[arg(long, group = "form")]
    format: Option<Format>,
    /// A template of your own, in Jinja's syntax
    #[arg(long, group = "form", value_name = "FILE")]
    template: Option<PathBuf>,
    /// The bench's words for the model's names and values
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// The script
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Export this suite.json, and generate none
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    strategy: StrategyArguments,
    /// Include invalid calls, although the bench's actuators may be real
    #[arg(long)]
    allow_invalid: bool,
    /// Exit with 1 if a test is left out
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// C, for CUnit
    Cunit,
    /// C, for Unity
    Unity,
    /// A table with a row for each step
    Csv,
}

impl Command {
    pub fn execute(self, terminal: &Terminal) -> Status {
        let Command::Export(arguments) = self;
        let options = ExportOptions {
            suite: arguments.strategy.unless(arguments.suite),
            format: match (arguments.template, arguments.format) {
                (Some(path), _) => ScriptFormat::Template(path),
                (None, Some(Format::Cunit)) => ScriptFormat::Cunit,
                (None, Some(Format::Unity)) => ScriptFormat::Unity,
                (None, Some(Format::Csv) | None) => ScriptFormat::Csv,
            },
            mapping: arguments.mapping,
            allow_invalid: arguments.allow_invalid,
            strict: arguments.strict,
        };
        terminal.answer(terminal.project(arguments.model).export(&arguments.out, &options)?)
    }
}
