//! The commands for rigs and their stored runs.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use hil::settings::Period;
use hil::{ReportOptions, RigOptions, Shard};

use crate::arguments::{
    Bounds, RecordArguments, ReportArguments, ShrinkArguments, StrictArguments, verdict,
};
use crate::progress::Style;
use crate::terminal::{Status, Terminal, concluded};

#[derive(Subcommand)]
pub enum Command {
    /// Run the jobs in hil.toml on all their boards at once
    Rig(RigArguments),
    /// Report a stored run, or merge the shards of one
    Report(StoredArguments),
    /// Show what is newly failing, fixed, flaky or slower
    History(HistoryArguments),
}

impl Command {
    pub fn execute(self, terminal: &Terminal) -> Status {
        match self {
            Command::Rig(arguments) => rig(arguments, terminal),
            Command::Report(arguments) => report(arguments, terminal),
            Command::History(arguments) => history(arguments, terminal),
        }
    }
}

#[derive(Args)]
pub struct RigArguments {
    /// The jobs to run [default: all under `[rig.jobs]`]
    #[arg(value_name = "JOB")]
    jobs: Vec<String>,
    /// Finish the last run of these jobs. If that is finished, start a new one
    #[arg(long)]
    resume: bool,
    /// Stop after this long, such as 45m or 6h. What is not run by then cannot pass
    #[arg(long, value_name = "TIME")]
    budget: Option<Period>,
    /// How often to run a failed test again. It stays failed, but may prove flaky [default: 1]
    #[arg(long, value_name = "N")]
    retries: Option<u8>,
    #[command(flatten)]
    strict: StrictArguments,
    /// Run invalid tests on physical targets too. They may move actuators in forbidden ways
    #[arg(long)]
    allow_invalid: bool,
    /// Use other defaults than 32-bit integers and deferred sets of 3
    #[arg(long)]
    bounds: Option<Bounds>,
    #[command(flatten)]
    shrinking: ShrinkArguments,
    /// Show every test that does not pass, not only one for each finding
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    reports: ReportArguments,
    #[command(flatten)]
    record: RecordArguments,
}

fn rig(arguments: RigArguments, terminal: &Terminal) -> Status {
    let style = Style { is_rig: true, is_verbose: arguments.verbose };
    let options = RigOptions {
        jobs: arguments.jobs,
        resume: arguments.resume,
        budget: arguments.budget.map(|budget| budget.0),
        retries: arguments.retries,
        allow_invalid: arguments.allow_invalid,
        verdict: verdict(arguments.strict, arguments.shrinking, arguments.reports),
        store: arguments.record.into(),
    };
    let outcome = hil::run_rig(&options, &terminal.context(arguments.bounds, style))?;
    if !outcome.is_finished() {
        terminal.output.progress("the same command with `--resume` finishes this run\n");
    }
    concluded(outcome)
}

#[derive(Args)]
pub struct StoredArguments {
    /// Stores, such as one from each shard's host [default: the project's own]
    #[arg(value_name = "STORE")]
    stores: Vec<PathBuf>,
    /// The same as a STORE
    #[arg(long, value_name = "FILE", hide = true)]
    store: Vec<PathBuf>,
    /// Take this run, by its number in `hil history`, and not the latest. May be repeated
    #[arg(long, value_name = "N", conflicts_with = "label")]
    run: Vec<i64>,
    /// Take the latest run that has this label
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// Report this shard alone
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    strict: StrictArguments,
    /// Show every test that does not pass, not only one for each finding
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    reports: ReportArguments,
}

fn report(arguments: StoredArguments, terminal: &Terminal) -> Status {
    let context = terminal.context(None, Style { is_rig: true, is_verbose: arguments.verbose });
    let options = ReportOptions {
        stores: [arguments.stores, arguments.store].concat(),
        runs: arguments.run,
        label: arguments.label,
        shard: arguments.shard,
        strict: arguments.strict.given(),
        reports: arguments.reports.into(),
    };
    concluded(hil::report(&options, &context)?)
}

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

fn history(arguments: HistoryArguments, terminal: &Terminal) -> Status {
    let HistoryArguments { jobs, last, store, verbose } = arguments;
    let context = terminal.context(None, Style::default());
    terminal.answer(hil::history(&jobs, last, store.as_deref(), verbose, &context)?)
}
