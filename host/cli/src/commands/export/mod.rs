//! `hil export`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, Subcommand, ValueEnum};
use hil_report::export::{Mapping, Template};
use serde_json::json;

use super::suite::StrategyArguments;
use super::{Status, load};
use crate::arguments::ModelArguments;
use crate::job::Job;
use crate::output::{Output, read_file, write_file};

#[derive(Subcommand)]
pub enum Command {
    /// Write the suite as a script, for a bench that cannot host the harness
    Export(ExportArguments),
}

#[derive(Args)]
#[command(group = ArgGroup::new("form").required(true))]
pub struct ExportArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// A built-in kind of script
    #[arg(long, group = "form")]
    format: Option<Format>,
    /// A template of your own, in Jinja's syntax
    #[arg(long, group = "form", value_name = "FILE")]
    template: Option<PathBuf>,
    /// The bench's words for the model's names and values
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// The script
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Export this suite.json, and generate none
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    strategy: StrategyArguments,
    /// Include invalid calls, although the bench's actuators may be real
    #[arg(long)]
    allow_invalid: bool,
    /// Exit with 1 if a test is left out
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// C, for CUnit
    Cunit,
    /// C, for Unity
    Unity,
    /// A table with a row for each step
    Csv,
}

impl Command {
    pub fn execute(&self, config: Option<&Path>, output: &Output) -> Status {
        let Command::Export(arguments) = self;
        let template = match (&arguments.template, arguments.format) {
            (Some(path), _) => Template::new(path, &read_file(path)?),
            (_, Some(Format::Cunit)) => Template::built_in(hil_report::export::Format::Cunit),
            (_, Some(Format::Unity)) => Template::built_in(hil_report::export::Format::Unity),
            (_, _) => Template::built_in(hil_report::export::Format::Csv),
        };
        let mapping = match &arguments.mapping {
            Some(path) => Mapping::parse(path, &read_file(path)?)?,
            None => Mapping::default(),
        };
        let mut project = load(&arguments.model, config, output)?;
        project.own.hidden.extend_from_slice(mapping.hidden());
        let job = Job::new(project, arguments.suite.as_deref(), &arguments.strategy, output)?;
        let export =
            hil_report::export::export(job.runner(), &mapping, &template, arguments.allow_invalid)?;
        write_file(&arguments.out, &export.text)?;
        output.result(
            || format!("{}wrote {}\n", export.summary(), arguments.out.display()),
            || json!({"tests": export.tests, "steps": export.steps, "left_out": export.left_out}),
        );
        Ok((arguments.strict && export.count_left_out() > 0).into())
    }
}
