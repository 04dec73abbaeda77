//! Judges a recorded log.

use std::fs::File;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use hil_report::log::Report;
use hil_run::log::{Csv, CsvOptions, Rules, check};
use hil_suite::Suite;

use crate::answer::Answer;
use crate::error::Error;
use crate::files::{unreadable, write_file};
use crate::project::Project;
use crate::run::reports::Reports;

/// For [`Project::check_log`].
#[derive(Clone, Debug, Default)]
pub struct LogOptions {
    /// The log may start in any state that keeps the invariant, not only in an initial one.
    pub starts_anywhere: bool,
    /// How many calls may lie between two rows, where they are not logged. The default is 1.
    pub calls_per_row: Option<NonZeroU16>,
    /// For a table: a name of the model's, or `time`, `operation` or `refused`, and the heading
    /// of the column that holds it.
    pub columns: Vec<(String, String)>,
    /// For a table: the headings of columns to leave out.
    pub ignored: Vec<String>,
    /// A `suite.json`, whose classes are then counted in the coverage.
    pub suite: Option<PathBuf>,
    /// Also write the answer here, as a page.
    pub html: Option<PathBuf>,
}

impl Project {
    /// Says whether the model explains a log, and if not, which row is the first that it does not.
    pub fn check_log(&self, path: &Path, options: &LogOptions) -> Result<Answer, Error> {
        Reports { html: options.html.clone(), ..Reports::default() }.discard();
        self.with_loaded(|loaded| {
            let instance = loaded.fixed_instance()?;
            let binding = &loaded.own.binding;
            let has_demands = binding.timing.is_some() || !binding.tolerance.is_empty();
            let interface = has_demands.then(|| loaded.interface(&instance)).transpose()?;
            let (instance, suite) = match &options.suite {
                Some(path) => loaded.stored_suite(path, &instance)?,
                None => (instance, Suite::default()),
            };
            let rules = Rules {
                instance: &instance,
                interface: interface.as_ref(),
                options: &loaded.run_options(&instance, &suite)?,
                suite: &suite,
                starts_anywhere: options.starts_anywhere,
                calls_per_row: options.calls_per_row.map_or(1, |it| it.get().into()),
            };

            let origin = path.display().to_string();
            let file = File::open(path).map_err(|cause| unreadable(path, &cause))?;
            let table =
                CsvOptions { columns: options.columns.clone(), ignored: options.ignored.clone() };
            let mut log = Csv::open(rules, &origin, file, &table)?;
            let checked = check(rules, &mut log, &self.context.cancel.flag());
            self.context.cancel.check()?;

            let report =
                Report { model: &instance.model.name, origin: &origin, checked: &checked? };
            if let Some(path) = &options.html {
                write_file(path, &hil_report::html::log(&report))?;
            }
            let exit_status = report.checked.conclusion().exit_status();
            Ok(Answer { text: report.text(), json: report.json(), exit_status })
        })
    }
}
