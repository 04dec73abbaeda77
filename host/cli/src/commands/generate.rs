//! `hil gen`.

use std::path::Path;

use hil_generate::{Options, StoredSuite, Suite, test_machine};
use hil_model::{Diagnostic, Instance, Rejected, Severity};
use hil_settings::Project;

use super::{Status, load};
use crate::arguments::{GenArguments, Level, StrategyArguments};
use crate::output::{Output, is_current, read_file, write_file};

pub const SUITE_FILE: &str = "suite.json";

impl StrategyArguments {
    /// Flags come first, then the settings, then `otherwise`.
    pub fn options(&self, project: &Project, otherwise: Options) -> Options {
        let level = self.level.map(|level| match level {
            Level::Quick => hil_generate::Level::Quick,
            Level::Standard => hil_generate::Level::Standard,
            Level::Thorough => hil_generate::Level::Thorough,
        });
        Options {
            level: level.or(project.own.level).unwrap_or(otherwise.level),
            max_classes: self
                .max_classes
                .or(project.own.max_classes)
                .map_or(otherwise.max_classes, |it| it.get() as usize),
            effort: self
                .effort
                .or(project.own.effort)
                .map_or(otherwise.effort, |it| it.get().into()),
        }
    }
}

/// Gives the constants values, and warns of each that had to be picked.
pub fn choose(project: &Project, output: &Output) -> Result<Instance, Rejected> {
    let chosen = project.choose()?;
    let warning = |guess: Diagnostic| Diagnostic {
        severity: Severity::Warning,
        message: guess.message.clone() + "; the one in the hint is assumed",
        ..guess
    };
    output.diagnostics(
        &project.guesses(&chosen).map(warning).collect::<Vec<_>>(),
        &project.model.sources,
    );
    Ok(chosen.instance)
}

/// Generates the suite, and shows its warnings.
pub fn suite(instance: &Instance, options: &Options, output: &Output) -> Result<Suite, Rejected> {
    let model = &instance.model;
    let suite =
        hil_generate::generate(instance, options).map_err(|error| model.sources.reject(error))?;
    output.diagnostics(&hil_report::suite::warnings(model, &suite), &model.sources);
    Ok(suite)
}

pub fn read_suite(path: &Path) -> Result<StoredSuite, Diagnostic> {
    StoredSuite::from_json(&path.display().to_string(), &read_file(path)?)
}

pub fn generate(arguments: &GenArguments, config: Option<&Path>, output: &Output) -> Status {
    let project = load(&arguments.model, config, output)?;
    let (instance, suite_path) = (choose(&project, output)?, arguments.out.join(SUITE_FILE));
    let stored = arguments.check.then(|| read_suite(&suite_path)).transpose()?;
    let options = arguments
        .strategy
        .options(&project, stored.as_ref().map_or_else(Options::default, StoredSuite::options));
    let suite = suite(&instance, &options, output)?;
    let machines = [true, false].map(|is_valid| test_machine(&instance, &suite, is_valid));
    let machines = machines.map(|(name, text)| (arguments.out.join(name + ".mch"), text));
    let (fresh, mut json) = (StoredSuite::new(&instance, &suite), hil_report::json::suite(&suite));

    let Some(stored) = stored else {
        write_file(&suite_path, &fresh.to_json())?;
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
    } else if stored != fresh {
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
