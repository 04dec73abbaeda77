//! Judges a recorded log.

use std::fs::File;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use hil_model::Diagnostic;
use hil_report::log::Report;
use hil_run::log::{Checked, Csv, CsvOptions, Mapped, Rules, check};
use hil_suite::Suite;
use hil_target::logged::LogSettings;
use hil_target::mapping::{Mapping, MappingFile};

use crate::answer::Answer;
use crate::error::Error;
use crate::files::{unreadable, write_file};
use crate::project::Project;
use crate::run::reports::Reports;

/// For [`Project::check_log`].
#[derive(Clone, Debug, Default)]
pub struct LogOptions {
    /// A device's mapping, for a recording of its bus or a transcript of its console.
    pub mapping: Option<PathBuf>,
    /// The only interface or channel to read, in a recording of several buses.
    pub channel: Option<String>,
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
        self.with_loaded(|mut loaded| {
            let file = options.mapping.as_deref().map(MappingFile::read).transpose()?;
            let hidden = file
                .iter()
                .flat_map(|it| &it.hidden)
                .filter(|it| loaded.model.variable_named(it).is_some());
            loaded.own.hidden.extend(hidden.cloned());
            let (instance, binding) = (loaded.fixed_instance()?, &loaded.own.binding);
            let has_demands =
                file.is_some() || binding.timing.is_some() || !binding.tolerance.is_empty();
            let interface = has_demands.then(|| loaded.interface(&instance)).transpose()?;
            let read = |(file, interface)| Mapping::new(file, &instance, interface, None);
            let mapping = file.as_ref().zip(interface.as_ref()).map(read).transpose()?;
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
                unlogged: &Vec::from_iter(0..instance.model.operations.len()),
                is_asynchronous: false,
            };
            let origin = path.display().to_string();
            let checked =
                read_and_check(rules, mapping.as_ref(), path, options, &self.context.cancel.flag());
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

fn read_and_check(
    rules: Rules,
    mapping: Option<&Mapping>,
    path: &Path,
    options: &LogOptions,
    stop: &AtomicBool,
) -> Result<Checked, Diagnostic> {
    let origin = &path.display().to_string();
    let file = File::open(path).map_err(|cause| unreadable(path, &cause))?;
    let is_table = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv"));
    let Some((mapping, interface)) = mapping.zip(rules.interface).filter(|_| !is_table) else {
        let table =
            CsvOptions { columns: options.columns.clone(), ignored: options.ignored.clone() };
        return check(rules, &mut Csv::open(rules, origin, file, &table)?, stop);
    };
    let settings =
        LogSettings { channel: options.channel.clone(), starts_anywhere: rules.starts_anywhere };
    let mut log = Mapped::open(mapping, interface.observable(), origin, file, &settings)?;
    let (unlogged, is_asynchronous) =
        (&log.reader().unlogged_operations(), log.reader().is_asynchronous());
    check(Rules { unlogged, is_asynchronous, ..rules }, &mut log, stop)
}
