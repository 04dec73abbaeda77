//! The `hil` command. It turns flags into calls of the library, and prints what they give.

mod arguments;
mod commands;
mod output;
mod progress;
mod prompt;
mod signals;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use hil::Conclusion;

use crate::commands::Cli;
use crate::terminal::Terminal;

fn main() -> ExitCode {
    // SAFETY: this is the only thread so far.
    unsafe { hil::ignore_environment() };
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() {
            arguments::discard_old_reports(&Vec::from_iter(std::env::args_os()));
        }
        error.exit()
    });
    let terminal = Terminal::new(cli.config, cli.json);
    let output = &terminal.output;
    let status = cli.command.execute(&terminal).unwrap_or_else(|error| {
        output.diagnostics(error.diagnostics());
        output.result(String::new, || error.json());
        error.exit_status()
    });
    let Err(error) = output.take_failure() else { return status.into() };
    output.diagnostics(error.diagnostics());
    // A command whose answer was lost has not succeeded.
    ExitCode::from(if status == 0 { Conclusion::NoVerdict.exit_status() } else { status })
}
