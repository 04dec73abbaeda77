//! `hil check-log`.

use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use hil::LogOptions;

use crate::arguments::ModelArguments;
use crate::terminal::{Status, Terminal};

#[derive(Subcommand)]
pub enum Command {
    /// Say whether the model explains a recorded log, or which row it does not
    CheckLog(LogArguments),
}

#[derive(Args)]
pub struct LogArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// A CSV file or, with a mapping, the output of candump, a Vector ASC file or a console's transcript
    log: PathBuf,
    /// The device's words for the model's names and values
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// The only interface or channel to read, in a recording of several buses
    #[arg(long, value_name = "NAME", requires = "mapping")]
    channel: Option<String>,
    /// The state that the log starts from
    #[arg(long, default_value = "initial")]
    start: Start,
    /// How many calls may lie between two rows, where they are not logged [default: 1]
    #[arg(long, value_name = "N")]
    calls_per_row: Option<NonZeroU16>,
    /// The column that holds a variable, parameter or result, `time`, `operation` or `refused`. May be repeated
    #[arg(long = "column", value_name = "NAME=HEADING", value_parser = column)]
    columns: Vec<(String, String)>,
    /// Leave this column out. May be repeated
    #[arg(long = "ignore", value_name = "HEADING")]
    ignored: Vec<String>,
    /// Also count the classes of this suite.json that the log covers
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,
    /// Also write the answer, as one HTML file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Start {
    /// One that the initialisation gives
    Initial,
    /// Any that keeps the invariant
    Anywhere,
}

fn column(text: &str) -> Result<(String, String), &'static str> {
    let (name, heading) = text.split_once('=').ok_or("write it as in `level=Tank 1`")?;
    Ok((name.trim().to_owned(), heading.trim().to_owned()))
}

impl Command {
    pub fn execute(self, terminal: &Terminal) -> Status {
        let Command::CheckLog(arguments) = self;
        let options = LogOptions {
            mapping: arguments.mapping,
            channel: arguments.channel,
            starts_anywhere: arguments.start == Start::Anywhere,
            calls_per_row: arguments.calls_per_row,
            columns: arguments.columns,
            ignored: arguments.ignored,
            suite: arguments.suite,
            html: arguments.html,
        };
        terminal.answer(terminal.project(arguments.model).check_log(&arguments.log, &options)?)
    }
}
