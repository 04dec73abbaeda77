//! The options that runs share.

use std::path::PathBuf;
use std::time::Duration;

use hil_run::store::Shard;

use crate::run::reports::Reports;

/// How a run comes to its verdict, and where that is written.
#[derive(Clone, Debug)]
pub struct VerdictOptions {
    /// Whether anything that is left open keeps the run from passing. The default is the settings',
    /// and theirs is `true`.
    pub strict: Option<bool>,
    /// How long to shrink failures on a target, all together. The default is a minute.
    pub shrink_time: Duration,
    /// The files to write.
    pub reports: Reports,
}

impl Default for VerdictOptions {
    fn default() -> Self {
        let shrink_time = Duration::from_secs(60);
        VerdictOptions { strict: None, shrink_time, reports: Reports::default() }
    }
}

/// Where, and as what, a run is stored.
#[derive(Clone, Debug, Default)]
pub struct StoreOptions {
    /// The store. The default is `.hil/runs.sqlite` beside `hil.toml`.
    pub path: Option<PathBuf>,
    /// Run only this share of the tests. [`report`](crate::report) merges the shards.
    pub shard: Option<Shard>,
    /// A name for the run, such as a pipeline's number. Only shards of one label are merged.
    pub label: Option<String>,
}
