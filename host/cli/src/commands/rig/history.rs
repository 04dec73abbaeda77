//! `hil history`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use hil::settings::Settings;
use hil_run::store::Store;

use crate::commands::Status;
use crate::output::Output;

#[derive(Args)]
pub struct HistoryArguments {
    /// Jobs, or the names of machines [default: all]
    #[arg(value_name = "JOB")]
    jobs: Vec<String>,
    /// How many runs of each job to compare
    #[arg(long, value_name = "N", default_value = "10")]
    last: NonZeroUsize,
    /// The store to read [default: .hil/runs.sqlite beside hil.toml]
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,
    /// Name every test, not only the first few of each kind
    #[arg(long, short)]
    verbose: bool,
}

pub fn history(arguments: &HistoryArguments, config: Option<&Path>, output: &Output) -> Status {
    let path = match &arguments.store {
        Some(path) => path.clone(),
        None => Settings::find(config, Path::new("."))?.store(),
    };
    let jobs = Store::open(&path)?.history(&arguments.jobs, arguments.last.get())?;
    output.result(
        || hil_report::rig::history::text(&jobs, arguments.verbose),
        || hil_report::rig::history::json(&jobs),
    );
    Ok(0)
}
