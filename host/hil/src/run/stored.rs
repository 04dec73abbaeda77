//! Reads stored runs.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use hil_report::rig::history;
use hil_run::store::{Choice, Origin, RunHead, Shard, Store};

use crate::answer::Answer;
use crate::context::Context;
use crate::error::Error;
use crate::outcome::{Layout, Outcome};
use crate::run::reports::Reports;
use crate::settings::Settings;
use crate::stack::on_large_stack;

/// For [`report`]. The default is the latest run of a suite in the project's own store.
#[derive(Clone, Debug, Default)]
pub struct ReportOptions {
    /// Stores, such as one from each shard's host.
    pub stores: Vec<PathBuf>,
    /// Take these runs, by their numbers in the [`history`](fn@history).
    pub runs: Vec<i64>,
    /// Take the latest run that has this label.
    pub label: Option<String>,
    /// Report this shard alone.
    pub shard: Option<Shard>,
    /// Whether anything that is left open keeps the run from passing. The default is the run's own.
    pub strict: Option<bool>,
    /// The files to write.
    pub reports: Reports,
}

/// The outcome of a stored run, or of the shards of one.
pub fn report(options: &ReportOptions, context: &Context) -> Result<Outcome, Error> {
    let ReportOptions { mut stores, runs, label, shard, strict, reports } = options.clone();
    reports.void(&RunHead::new(Origin::Rig, Shard::WHOLE, None, true))?;
    on_large_stack(|| {
        if stores.is_empty() {
            stores.push(own_store(context)?);
        }
        let mut facts = Choice { runs, label, shard }.outcome(&stores)?;
        facts.is_strict = strict.unwrap_or(facts.is_strict);
        let mut outcome = Outcome { facts, layout: Layout::Rig };
        reports.publish(&mut outcome, &stores[0], context);
        Ok(outcome)
    })
}

/// What is newly failing, fixed, flaky or slower in the `last` runs of these jobs or machines, or
/// of all. Unless it is verbose, the text names only the first few tests of each kind.
pub fn history(
    jobs: &[String],
    last: NonZeroUsize,
    store: Option<&Path>,
    is_verbose: bool,
    context: &Context,
) -> Result<Answer, Error> {
    let path = store.map_or_else(|| own_store(context), |path| Ok(path.to_owned()))?;
    let jobs = Store::open(&path)?.history(jobs, last.get())?;
    Ok(Answer::new(history::text(&jobs, is_verbose), history::json(&jobs)))
}

fn own_store(context: &Context) -> Result<PathBuf, Error> {
    Ok(Settings::find(context.config(), Path::new("."))?.store())
}
