//! The `hil` command. It reads flags, calls the stages in order, and prints what they give.

mod arguments;
mod commands;
mod job;
mod output;
mod progress;
mod recording;
mod reports;
mod rerun;
mod signals;
mod target;

use std::process::ExitCode;

use clap::Parser;
use hil_model::Sources;
use hil_run::store::Conclusion;

use crate::arguments::Cli;
use crate::output::Output;

/// Every stage recurses over the model, whose depth the reader limits. Untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    // SAFETY: this is the only thread so far.
    unsafe { hil_solver::ignore_environment() };
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() {
            reports::discard_old_reports(&Vec::from_iter(std::env::args_os()));
        }
        error.exit()
    });
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || execute(&cli));
    match worker.map(|worker| worker.join()) {
        Ok(Ok(status)) => status.into(),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(cause) => {
            eprintln!("error: cannot start a thread: {cause}");
            commands::RIG_FAILED.into()
        }
    }
}

fn execute(cli: &Cli) -> u8 {
    let (output, config) = (Output::new(cli.json), cli.config.as_deref());
    let status = cli.command.execute(config, &output).unwrap_or_else(|rejected| {
        output.diagnostics(&rejected.diagnostics, &rejected.sources);
        output.result(String::new, || hil_report::json::rejection(&rejected));
        Conclusion::Rejected.exit_status()
    });
    let Some(error) = output.take_failure() else { return status };
    output.diagnostics(&[error], &Sources::default());
    if status == 0 { commands::RIG_FAILED } else { status }
}
