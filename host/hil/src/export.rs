//! Writes a suite as a script, for a bench that cannot host the harness.

use std::path::{Path, PathBuf};

use hil_report::export::{Format, Mapping, Template, export};
use serde_json::json;

use crate::answer::Answer;
use crate::error::Error;
use crate::files::{read_file, write_file};
use crate::generate::options::SuiteSource;
use crate::job::Job;
use crate::project::Project;
use crate::stack::on_large_stack;

/// For [`Project::export`].
#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    /// The tests.
    pub suite: SuiteSource,
    /// The kind of script.
    pub format: ScriptFormat,
    /// The file of the bench's words for the model's names and values.
    pub mapping: Option<PathBuf>,
    /// Include invalid calls, although the bench's actuators may be real.
    pub allow_invalid: bool,
    /// The exit status is 1 if a test is left out.
    pub strict: bool,
}

/// A kind of script.
#[derive(Clone, Debug, Default)]
pub enum ScriptFormat {
    /// C, for CUnit.
    Cunit,
    /// C, for Unity.
    Unity,
    /// A table with a row for each step.
    #[default]
    Csv,
    /// A template of your own, in Jinja's syntax.
    Template(PathBuf),
}

impl Project {
    /// Writes the suite to `out` as a script, for a bench that cannot host the harness.
    pub fn export(&self, out: &Path, options: &ExportOptions) -> Result<Answer, Error> {
        on_large_stack(|| {
            let template = match &options.format {
                ScriptFormat::Cunit => Template::built_in(Format::Cunit),
                ScriptFormat::Unity => Template::built_in(Format::Unity),
                ScriptFormat::Csv => Template::built_in(Format::Csv),
                ScriptFormat::Template(path) => Template::new(path, &read_file(path)?),
            };
            let mapping = match &options.mapping {
                Some(path) => Mapping::parse(path, &read_file(path)?)?,
                None => Mapping::default(),
            };
            let mut loaded = self.read()?;
            loaded.own.hidden.extend_from_slice(mapping.hidden());
            let job = Job::new(loaded, &options.suite, &self.context)?;
            let script = export(job.runner(), &mapping, &template, options.allow_invalid)?;
            write_file(out, &script.text)?;
            let text = format!("{}wrote {}\n", script.summary(), out.display());
            let json =
                json!({"tests": script.tests, "steps": script.steps, "left_out": script.left_out});
            Ok(Answer::new(text, json).failing_if(options.strict && script.count_left_out() > 0))
        })
    }
}
