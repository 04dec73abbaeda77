//! Which stored runs a report is about.

use std::path::PathBuf;

use hil_model::Diagnostic;

use crate::store::{Outcome, RunHead, Shard, Store, merge};

/// By default, the latest run of a suite in each store, with the other shards of it that are there.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// These runs instead.
    pub runs: Vec<i64>,
    pub label: Option<String>,
    /// This shard alone.
    pub shard: Option<Shard>,
}

impl Choice {
    /// There is at least one store.
    pub fn outcome(&self, stores: &[PathBuf]) -> Result<Outcome, Diagnostic> {
        let mut found = Vec::new();
        for path in stores {
            let store = Store::open(path)?;
            let mut heads = store.runs()?;
            heads.retain(|run| self.label.is_none() || run.label == self.label);
            heads.retain(|run| self.shard.is_none_or(|shard| run.shard == shard));
            if heads.iter().any(|run| run.origin.runs_a_suite()) {
                heads.retain(|run| run.origin.runs_a_suite());
            }
            let ids = match self.runs.as_slice() {
                [] => latest(&heads).iter().map(|run| run.id).collect(),
                named => named.to_vec(),
            };
            for id in ids {
                found.push((format!("run {id} of {}", path.display()), store.outcome(id)?));
            }
        }
        found.retain(|(_, run)| self.shard.is_none_or(|shard| run.runs[0].shard == shard));
        match found.len() {
            0 => Err(Diagnostic::error("no stored run has that label or is that shard")
                .help("`hil history` lists the runs")),
            1 if self.shard.is_some() => Ok(found.remove(0).1),
            _ => merge(found),
        }
    }
}

/// The last of `runs`, which are oldest first, and those that are other shards of the same run.
///
/// Under a label, a shard that was run again replaces its earlier self. Without one, it starts a
/// new set: last night's shard must not fill in for one that is missing tonight.
fn latest(runs: &[RunHead]) -> Vec<&RunHead> {
    let Some(last) = runs.last() else { return Vec::new() };
    let kind = |run: &'_ RunHead| (run.origin, run.shard.count, run.label.clone());
    let mut set: Vec<&RunHead> = Vec::new();
    for run in runs.iter().filter(|run| kind(run) == kind(last)) {
        if set.iter().any(|earlier| earlier.shard == run.shard) {
            set.retain(|earlier| run.label.is_some() && earlier.shard != run.shard);
        }
        set.push(run);
    }
    set
}
