//! A command that gives a verdict, from its start to its exit status.
//!
//! From the first moment, neither the report files nor the store hold an earlier run as the latest.
//! However the command then ends, they and the exit status say the same.

use std::path::{Path, PathBuf};

use clap::Args;
use hil_model::{Diagnostic, Rejected, Severity, Sources};
use hil_run::store::{Origin, Outcome, RunHead, RunRecord, Shard, Store, StoreError};

use crate::commands::Status;
use crate::output::Output;
use crate::reports::{ReportArguments, add_unwritten};

#[derive(Args, Default)]
#[command(next_help_heading = "Shards and stored runs")]
pub struct RecordArguments {
    /// Run only the Ith of N equal shares of the tests. `hil report` merges them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Where to store the run [default: .hil/runs.sqlite beside hil.toml]
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,
    /// A name for the run, such as a pipeline's number. Only shards of one label are merged
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
}

pub struct Recording<'a> {
    pub head: RunHead,
    pub store: PathBuf,
    /// Someone will come for the stored run, so its absence is an error.
    needs_store: bool,
    reports: &'a ReportArguments,
    pub output: &'a Output,
}

impl<'a> Recording<'a> {
    /// `usual_store` is the one of the settings.
    pub fn new(
        origin: Origin,
        arguments: &RecordArguments,
        usual_store: PathBuf,
        reports: &'a ReportArguments,
        output: &'a Output,
    ) -> Self {
        let RecordArguments { shard, store, label } = arguments;
        Recording {
            head: RunHead::new(origin, shard.unwrap_or(Shard::WHOLE), label.clone(), true),
            store: store.clone().unwrap_or(usual_store),
            needs_store: origin == Origin::Rig || store.is_some() || shard.is_some(),
            reports,
            output,
        }
    }

    /// Does `work`, which ends with [`conclude`](Self::conclude) unless it is rejected.
    pub fn of(mut self, work: impl FnOnce(&mut Self) -> Status) -> Status {
        let voided = self.reports.void(&self.head);
        if self.head.origin.runs_a_suite() {
            self.store_head();
        }
        voided.map_err(Rejected::from).and_then(|()| work(&mut self)).inspect_err(|rejected| {
            self.head.rejection = Some(rejected.into());
            self.stop_short();
        })
    }

    /// Tells the reports and the store why the run has come to no job.
    pub fn stop_short(&mut self) {
        // A report that cannot be written is gone, and the first error is the one to show.
        let _ = self.reports.void(&self.head);
        if self.head.id != 0 {
            self.store_head();
        }
    }

    /// Where there is no store yet, there is no earlier run to mistake for this one. One that
    /// cannot be written is reported when the verdicts are to go there.
    fn store_head(&mut self) {
        let _ = Store::open(&self.store).and_then(|mut store| store.put_head(&mut self.head));
    }

    /// For a run that has not been stored as it went.
    pub fn save_and_conclude(
        &mut self,
        mut record: RunRecord,
        show: impl FnOnce(&Outcome),
    ) -> Status {
        let board = &record.jobs[0].boards[0];
        let errors = Vec::from_iter(board.set_aside.clone().map(Diagnostic::from));
        self.output.diagnostics(&errors, &Sources::default());
        let stored = Store::create(&self.store).and_then(|store| store.save(&mut record));
        self.conclude(record, stored, show)
    }

    /// `show` prints the outcome.
    pub fn conclude(
        &mut self,
        record: RunRecord,
        stored: Result<(), StoreError>,
        show: impl FnOnce(&Outcome),
    ) -> Status {
        let (mut outcome, store): (_, &Path) = (Outcome::of(record), &self.store);
        if let Err(error) = stored {
            let error =
                Diagnostic::error(format!("this run is not stored: {error}")).help(error.help());
            match self.needs_store {
                true => add_unwritten(&mut outcome, error, self.output),
                false => self.output.diagnostics(
                    &[Diagnostic { severity: Severity::Warning, ..error }],
                    &Sources::default(),
                ),
            }
        }
        let known = outcome.runs[0].unwritten.len();
        self.reports.publish(&mut outcome, store, self.output, show);
        if outcome.runs[0].unwritten.len() > known && outcome.runs[0].id != 0 {
            self.head = outcome.runs[0].clone();
            self.store_head();
        }
        Ok(outcome.conclusion().exit_status())
    }
}
