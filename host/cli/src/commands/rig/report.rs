//! `hil report`.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::Args;
use hil::settings::Settings;
use hil_run::store::{Choice, Origin, RunHead, Shard};

use crate::arguments::StrictArguments;
use crate::commands::Status;
use crate::output::Output;
use crate::reports::ReportArguments;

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

pub fn report(arguments: &StoredArguments, config: Option<&Path>, output: &Output) -> Status {
    arguments.reports.void(&RunHead::new(Origin::Rig, Shard::WHOLE, None, true))?;
    let mut stores = [&arguments.stores[..], &arguments.store].concat();
    if stores.is_empty() {
        stores.push(Settings::find(config, Path::new("."))?.store());
    }
    let choice = Choice {
        runs: arguments.run.clone(),
        label: arguments.label.clone(),
        shard: arguments.shard,
    };
    // The process is about to end, which frees a large run much faster.
    let mut outcome = ManuallyDrop::new(choice.outcome(&stores)?);
    outcome.is_strict = arguments.strict.or(outcome.is_strict);
    arguments.reports.publish(&mut outcome, &stores[0], output, |outcome| {
        output.result(
            || hil_report::rig::summary(outcome, arguments.verbose),
            || hil_report::json::rig(outcome),
        );
    });
    Ok(outcome.conclusion().exit_status())
}
