//! A call that gives a verdict, from its start to its outcome.
//!
//! From the first moment, neither the report files nor the store hold an earlier run as the latest.
//! However the call then ends, they and its result say the same.

use std::path::PathBuf;

use hil_model::{Diagnostic, Severity};
use hil_report::rig::event;
use hil_run::rig::{self, Failure, Finished, Job, Rig};
use hil_run::store::{self, Ending, Origin, RunHead, RunRecord, Shard, Store, StoreError};
use hil_run::triage::Triage;

use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::event::Event;
use crate::outcome::{Layout, Outcome};
use crate::run::options::{StoreOptions, VerdictOptions};
use crate::run::reports::add_unwritten;
use crate::stack::on_large_stack;

pub struct Recording<'a> {
    pub head: RunHead,
    pub store: PathBuf,
    /// Someone will come for the stored run, so its absence is an error.
    needs_store: bool,
    options: &'a VerdictOptions,
    context: &'a Context,
}

impl<'a> Recording<'a> {
    /// `usual_store` is the one of the settings.
    pub fn new(
        origin: Origin,
        StoreOptions { path, shard, label }: &StoreOptions,
        usual_store: PathBuf,
        options: &'a VerdictOptions,
        context: &'a Context,
    ) -> Self {
        Recording {
            head: RunHead::new(origin, shard.unwrap_or(Shard::WHOLE), label.clone(), true),
            store: path.clone().unwrap_or(usual_store),
            needs_store: origin == Origin::Rig || path.is_some() || shard.is_some(),
            options,
            context,
        }
    }

    /// Does `work`, which ends with [`run`](Self::run) or [`save`](Self::save) unless it fails.
    pub fn of(
        mut self,
        work: impl FnOnce(&mut Self) -> Result<Outcome, Error> + Send,
    ) -> Result<Outcome, Error> {
        let _span = tracing::info_span!("run", origin = ?self.head.origin).entered();
        let voided = self.options.reports.void(&self.head);
        if self.head.origin.runs_a_suite() {
            self.store_head();
        }
        let outcome = on_large_stack(|| {
            voided?;
            check_shard(self.head.shard)?;
            work(&mut self)
        });
        outcome.inspect_err(|error| self.stop_short(error))
    }

    /// An option overrides the `setting`.
    pub fn set_strictness(&mut self, setting: bool) {
        self.head.is_strict = self.options.strict.unwrap_or(setting);
    }

    /// Traces go to a folder beside the store. `replay` is the command for one, less its path.
    pub fn triage(&self, replay: String) -> Triage {
        let (store, here) = (&self.store, std::env::current_dir().unwrap_or_default());
        let folder = store.strip_prefix(here).unwrap_or(store).with_file_name("failures");
        Triage { time: self.options.shrink_time, folder, replay }
    }

    /// Runs suites, which are stored as they go.
    pub fn run(&mut self, rig: &Rig, jobs: Vec<Job>, layout: Layout) -> Result<Outcome, Error> {
        let (context, is_rig) = (self.context, self.head.origin == Origin::Rig);
        let mut observer = |it: rig::Event| forward(it, is_rig, rig.resumes, context);
        let ran =
            tracing::info_span!("test").in_scope(|| rig.run(&mut self.head, jobs, &mut observer));
        match ran {
            Ok(Finished { record, stored }) => Ok(self.conclude(record, stored, layout)),
            Err(Failure::Refused(error)) => Err(error.into()),
            Err(Failure::Broken(error)) => Err(Error::of(ErrorKind::Rig, error)),
        }
    }

    /// For a run that has not been stored as it went.
    pub fn save(&mut self, mut record: RunRecord, layout: Layout) -> Outcome {
        self.context.problems(record.jobs[0].boards[0].set_aside.clone().map(Diagnostic::from));
        let stored = Store::create(&self.store).and_then(|store| store.save(&mut record));
        self.conclude(record, stored, layout)
    }

    fn conclude(
        &mut self,
        record: RunRecord,
        stored: Result<(), StoreError>,
        layout: Layout,
    ) -> Outcome {
        let mut facts = store::Outcome::of(record);
        if let Err(error) = stored {
            let error =
                Diagnostic::error(format!("this run is not stored: {error}")).help(error.help());
            match self.needs_store {
                true => add_unwritten(&mut facts, error.into(), self.context),
                false => {
                    self.context.problems([Diagnostic { severity: Severity::Warning, ..error }])
                }
            }
        }
        let known = facts.runs[0].unwritten.len();
        let mut outcome = Outcome { facts, layout };
        self.options.reports.publish(&mut outcome, &self.store, self.context);
        let head = &outcome.facts.runs[0];
        if head.unwritten.len() > known && head.id != 0 {
            self.head = head.clone();
            self.store_head();
        }
        outcome
    }

    /// Tells the reports and the store why no test was run.
    fn stop_short(&mut self, error: &Error) {
        match error.kind {
            ErrorKind::Rejected => self.head.rejection = Some(error.problem()),
            ErrorKind::Rig => self.head.unwritten.push(error.problem()),
            ErrorKind::Cancelled => self.head.ending = Ending::Interrupted,
        }
        // A report that cannot be written is gone, and the first error is the one to show.
        let _ = self.options.reports.void(&self.head);
        if self.head.id != 0 {
            self.store_head();
        }
    }

    /// Where there is no store yet, there is no earlier run to mistake for this one. One that
    /// cannot be written is reported when the verdicts are to go there.
    fn store_head(&mut self) {
        let _ = Store::open(&self.store).and_then(|mut store| store.put_head(&mut self.head));
    }
}

/// A program can make a shard without parsing it.
fn check_shard(shard: Shard) -> Result<(), Error> {
    let parsed = shard.to_string().parse::<Shard>();
    parsed.map(drop).map_err(|help| Error::new(format!("there is no shard {shard}"), help))
}

/// Passes on what the rig reports. A run on one board says less.
fn forward(news: rig::Event, is_rig: bool, resumes: bool, context: &Context) {
    use rig::Event::*;
    let line = match news {
        Attempted { job, board: store::Board { name: board, .. }, result, is_retry } => {
            tracing::debug!(
                job,
                board,
                test = result.id,
                verdict = result.verdict.name(),
                "tested"
            );
            return context.observer.notify(Event::Tested { job, board, result, is_retry });
        }
        Progress { done, total } => {
            return context.observer.notify(Event::Progress { done, total });
        }
        SetAside { board, .. } if !is_rig => {
            return context.problems(board.set_aside.clone().map(Into::into));
        }
        Building { .. } | Started { .. } | Ready { .. } if !is_rig => return,
        Building { job, board } => event(job, board, "building the firmware"),
        Started { run } if run.resumptions > 0 => format!("resuming run {}\n", run.id),
        Started { run } if resumes => {
            format!("no run of these jobs is unfinished; starting run {}\n", run.id)
        }
        Started { run } => format!("starting run {}\n", run.id),
        Waiting { job, board } => event(job, board, "waiting, as another hil has locked it"),
        Ready { job, board } => {
            event(job, &board.name, &format!("ready, with build {}", board.build()))
        }
        SetAside { job, board } => {
            let cause = board.set_aside.as_ref().map_or("", |cause| &cause.message);
            event(job, &board.name, &format!("set aside: {cause}"))
        }
    };
    context.note(&line);
}
