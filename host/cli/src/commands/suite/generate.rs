//! `hil gen`.

use std::path::{Path, PathBuf};

use clap::Args;
use hil_generate::test_machine;
use hil_model::Diagnostic;
use hil_suite::{StoredSuite, SuiteOptions};

use super::strategy::{self, StrategyArguments};
use crate::arguments::ModelArguments;
use crate::commands::{Status, choose, load};
use crate::output::{Output, is_current, read_file, write_file, write_file_with};

const SUITE_FILE: &str = "suite.json";

#[derive(Args)]
pub struct GenArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// The folder for suite.json and the test machines
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub strategy: StrategyArguments,
    /// Write nothing, and exit with 1 unless the files in DIR are current
    #[arg(long)]
    pub check: bool,
    /// Explain every class that has no test, not only the first few
    #[arg(long)]
    pub explain: bool,
}

pub fn read_suite(path: &Path) -> Result<StoredSuite, Diagnostic> {
    StoredSuite::from_json(&path.display().to_string(), &read_file(path)?)
}

pub fn generate(arguments: &GenArguments, config: Option<&Path>, output: &Output) -> Status {
    let project = load(&arguments.model, config, output)?;
    let (instance, suite_path) = (choose(&project, output)?, arguments.out.join(SUITE_FILE));
    let stored = arguments.check.then(|| read_suite(&suite_path)).transpose()?;
    let otherwise = stored.as_ref().map_or_else(SuiteOptions::default, StoredSuite::options);
    let (instance, options) = arguments.strategy.options(&project, &instance, otherwise)?;
    let suite = strategy::generate(&instance, &options, output)?;
    let machines = [true, false].map(|is_valid| test_machine(&instance, &suite, is_valid));
    let machines = machines.map(|(name, text)| (arguments.out.join(name + ".mch"), text));
    let (fresh, mut json) = (StoredSuite::new(&instance, &suite), hil_report::json::suite(&suite));

    let Some(stored) = stored else {
        write_file_with(&suite_path, |out| fresh.write_json(out))?;
        machines.iter().try_for_each(|(path, text)| write_file(path, text))?;
        let written = format!(
            "wrote {}, {} and {}\n",
            suite_path.display(),
            machines[0].0.display(),
            machines[1].0.display()
        );
        output.result(
            || hil_report::suite::summary(&instance.model, &suite, arguments.explain) + &written,
            || json,
        );
        return Ok(0);
    };
    let cause = if !stored.is_for(&instance.model) {
        Some("the model has changed")
    } else if !stored.is_same_as(fresh) {
        Some(
            "the model is the same, but the settings, this release of `hil` or an edit give other tests",
        )
    } else {
        (!machines.iter().all(|(path, text)| is_current(path, text)))
            .then_some("a test machine is missing or edited")
    };
    json["current"] = cause.is_none().into();
    let state = cause.map_or("is current".to_owned(), |cause| {
        format!("is out of date: {cause}; run this again without `--check`")
    });
    output.result(|| format!("{} {state}\n", suite_path.display()), || json);
    Ok(cause.is_some().into())
}
