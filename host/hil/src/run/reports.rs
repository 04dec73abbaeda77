//! Puts an outcome everywhere that it was asked for, so that no two places disagree.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use hil_model::Diagnostic;
use hil_report::{Format, html};
use hil_run::store::{Outcome, Problem, RunHead, RunRecord, Store};

use crate::context::Context;
use crate::files::write_file_with;
use crate::outcome;

/// Enough of a file to tell whether it is a report.
const START_BYTES: u64 = 1024;

/// The files that a run's outcome is written to. One that cannot be written costs the verdict.
#[derive(Clone, Debug, Default)]
pub struct Reports {
    /// The results as JUnit XML.
    pub junit: Option<PathBuf>,
    /// The report, as one HTML file.
    pub html: Option<PathBuf>,
    /// The matrix from requirement to class, test and verdict, as CSV.
    pub matrix: Option<PathBuf>,
}

impl Reports {
    /// Removes an earlier run's reports, for a caller that fails before it can start a run. A file
    /// that is no such report stays.
    pub fn discard(&self) {
        for (format, path) in self.files().into_iter().filter(|(_, path)| path.is_file()) {
            let mut start = Vec::new();
            let read =
                File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
            if read.is_ok() && format.is_start_of_report(&String::from_utf8_lossy(&start)) {
                discard(path);
            }
        }
    }

    fn files(&self) -> Vec<(Format, &Path)> {
        let all = [
            (Format::Junit, &self.junit),
            (Format::Html, &self.html),
            (Format::Matrix, &self.matrix),
        ];
        all.into_iter().filter_map(|(format, path)| Some((format, path.as_deref()?))).collect()
    }

    /// Replaces the old reports with those of a run that has come no further than `head`. All of
    /// them are gone even if this fails.
    pub(crate) fn void(&self, head: &RunHead) -> Result<(), Diagnostic> {
        let outcome = Outcome::of(RunRecord { head: head.clone(), jobs: Vec::new() });
        // What has gone into a pipe cannot be taken back.
        let is_pipe = |path: &Path| path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        let files = Vec::from_iter(self.files().into_iter().filter(|(_, path)| !is_pipe(path)));
        files.iter().for_each(|(_, path)| discard(path));
        let write = |&(format, path): &(Format, &Path)| {
            write_file_with(path, |out| format.write(&outcome, Vec::new, out))
        };
        files.iter().map(write).fold(Ok(()), Result::and)
    }

    /// Writes the files, and then has the observer present the outcome. A write that fails becomes
    /// part of the outcome, so the others are then made again. The trends come from `store`.
    pub(crate) fn publish(&self, outcome: &mut outcome::Outcome, store: &Path, context: &Context) {
        let _span = tracing::info_span!("report").entered();
        let mut files = self.files();
        write_all(&mut files, &mut outcome.facts, store, context);
        if let Err(error) = context.observer.present(outcome) {
            add_unwritten(&mut outcome.facts, error.problem(), context);
            write_all(&mut files, &mut outcome.facts, store, context);
        }
        tracing::info!(conclusion = ?outcome.conclusion(), "concluded");
    }
}

/// Takes those that cannot be written out of `files`.
fn write_all(
    files: &mut Vec<(Format, &Path)>,
    outcome: &mut Outcome,
    store: &Path,
    context: &Context,
) {
    let mut next = 0;
    while let Some(&(format, path)) = files.get(next) {
        let histories = || {
            let jobs = Vec::from_iter(outcome.jobs.iter().map(|job| job.head.name.clone()));
            Store::open(store)
                .and_then(|store| store.history(&jobs, html::NIGHTS))
                .unwrap_or_default()
        };
        match write_file_with(path, |out| format.write(outcome, histories, out)) {
            Ok(()) => next += 1,
            Err(error) => {
                discard(path);
                add_unwritten(outcome, error.into(), context);
                files.remove(next);
                next = 0;
            }
        }
    }
}

pub fn add_unwritten(outcome: &mut Outcome, problem: Problem, context: &Context) {
    context.problems([problem.clone().into()]);
    outcome.runs[0].unwritten.push(problem);
}

/// Neither removing nor emptying needs free space. A link stays, and a read-only folder keeps the empty file.
fn discard(path: &Path) {
    let is_plain = path.symlink_metadata().is_ok_and(|it| it.is_file());
    if path.is_file() && !(is_plain && std::fs::remove_file(path).is_ok()) {
        // If this fails too, so will the write that follows, and that is reported.
        let _ = File::create(path);
    }
}
