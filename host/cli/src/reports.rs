//! Puts an outcome everywhere that it was asked for, so that no two places disagree.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use hil_model::{Diagnostic, Sources};
use hil_report::{Format, html};
use hil_run::store::{Outcome, RunHead, RunRecord, Store};

use crate::output::{Output, write_file};

/// Enough of a file to tell whether it is a report.
const START_BYTES: u64 = 1024;

#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportArguments {
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the report, as one HTML file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write the matrix from requirement to class, test and verdict, as CSV
    #[arg(long, value_name = "FILE")]
    matrix: Option<PathBuf>,
}

impl ReportArguments {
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
    pub fn void(&self, head: &RunHead) -> Result<(), Diagnostic> {
        let outcome = Outcome::of(RunRecord { head: head.clone(), jobs: Vec::new() });
        // What has gone into a pipe cannot be taken back.
        let is_pipe = |path: &Path| path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        let files = Vec::from_iter(self.files().into_iter().filter(|(_, path)| !is_pipe(path)));
        files.iter().for_each(|(_, path)| discard(path));
        let write = |&(format, path): &(Format, &Path)| {
            write_file(path, &format.render(&outcome, Vec::new))
        };
        files.iter().map(write).fold(Ok(()), Result::and)
    }

    /// Writes the files, and then has `show` print the outcome. A write that fails becomes part of
    /// the outcome, so the others are then made again. The trends come from `store`.
    pub fn publish(
        &self,
        outcome: &mut Outcome,
        store: &Path,
        output: &Output,
        show: impl FnOnce(&Outcome),
    ) {
        let mut files = self.files();
        write_all(&mut files, outcome, store, output);
        show(outcome);
        if let Some(error) = output.take_failure() {
            add_unwritten(outcome, error, output);
            write_all(&mut files, outcome, store, output);
        }
    }
}

/// Takes those that cannot be written out of `files`.
fn write_all(
    files: &mut Vec<(Format, &Path)>,
    outcome: &mut Outcome,
    store: &Path,
    output: &Output,
) {
    let mut next = 0;
    while let Some(&(format, path)) = files.get(next) {
        let histories = || {
            let jobs = Vec::from_iter(outcome.jobs.iter().map(|job| job.head.name.clone()));
            Store::open(store)
                .and_then(|store| store.history(&jobs, html::NIGHTS))
                .unwrap_or_default()
        };
        match write_file(path, &format.render(outcome, histories)) {
            Ok(()) => next += 1,
            Err(error) => {
                discard(path);
                add_unwritten(outcome, error, output);
                files.remove(next);
                next = 0;
            }
        }
    }
}

pub fn add_unwritten(outcome: &mut Outcome, error: Diagnostic, output: &Output) {
    output.diagnostics(std::slice::from_ref(&error), &Sources::default());
    outcome.runs[0].unwritten.push(error.into());
}

/// Neither way needs free space. A link stays, and a read-only folder keeps the empty file.
fn discard(path: &Path) {
    let is_plain = path.symlink_metadata().is_ok_and(|it| it.is_file());
    if path.is_file() && !(is_plain && std::fs::remove_file(path).is_ok()) {
        // If this fails too, so will the write that follows, and that is reported.
        let _ = File::create(path);
    }
}

/// For a command line that cannot be parsed. Any word in it may be misplaced, so only a file that
/// is a report is touched.
pub fn discard_old_reports(words: &[OsString]) {
    let words = Vec::from_iter(words.iter().map(|word| word.to_string_lossy()));
    for (flag, format) in
        [("--junit", Format::Junit), ("--html", Format::Html), ("--matrix", Format::Matrix)]
    {
        let apart = words.windows(2).filter(|pair| pair[0] == flag).map(|pair| &*pair[1]);
        let joined = words.iter().filter_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
        for path in apart.chain(joined).map(Path::new).filter(|path| path.is_file()) {
            let mut start = Vec::new();
            let read =
                File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
            if read.is_ok() && format.is_start_of_report(&String::from_utf8_lossy(&start)) {
                discard(path);
            }
        }
    }
}
