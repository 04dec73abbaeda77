//! `hil diff`.

use std::path::{Path, PathBuf};

use clap::Args;
use hil::settings::Project;
use hil_bind::Interface;
use hil_model::{Instance, Rejected};
use hil_run::runner::RunOptions;
use hil_run::triage::{Diff, Version};
use hil_suite::Suite;

use super::StrategyArguments;
use crate::arguments::{Bounds, ModelArguments};
use crate::commands::{Status, choose, load};
use crate::output::Output;

#[derive(Args)]
pub struct DiffArguments {
    /// The model as it was. Where it has no settings or oracles of its own, it has those of MODEL
    old: PathBuf,
    #[command(flatten)]
    new: ModelArguments,
    #[command(flatten)]
    strategy: StrategyArguments,
    /// Exit with 1 if anything has changed
    #[arg(long)]
    check: bool,
}

struct Loaded {
    instance: Instance,
    interface: Option<Interface>,
    suite: Suite,
    options: RunOptions,
}

impl Loaded {
    fn new(
        project: &Project,
        instance: &Instance,
        strategy: &StrategyArguments,
    ) -> Result<Self, Rejected> {
        let (instance, options) = strategy.options(project, instance, Default::default())?;
        let suite = hil::settings::generate(&instance, &options)?;
        let (interface, options) =
            (project.interface(&instance).ok(), project.run_options(&instance, &suite)?);
        Ok(Loaded { instance, interface, suite, options })
    }

    fn version(&self) -> Version<'_> {
        let Loaded { instance, interface, suite, options } = self;
        Version { instance, interface: interface.as_ref(), suite, options }
    }
}

pub fn diff(arguments: &DiffArguments, config: Option<&Path>, output: &Output) -> Status {
    let project = load(&arguments.new, config, output)?;
    let new = Loaded::new(&project, &choose(&project, output)?, &arguments.strategy)?;
    let model = &new.instance.model;
    output.diagnostics(&hil_report::suite::warnings(model, &new.suite), &model.sources);
    let diff = diff_with(
        &arguments.old,
        arguments.new.bounds,
        (&project, new.version()),
        &arguments.strategy,
    )?;
    output.result(
        || hil_report::diff::text(&diff, &new.suite),
        || hil_report::diff::json(&diff, &new.suite),
    );
    Ok((arguments.check && !diff.is_empty()).into())
}

/// From the model at `old` to one that is loaded.
pub fn diff_with(
    old: &Path,
    bounds: Option<Bounds>,
    (project, new): (&Project, Version),
    strategy: &StrategyArguments,
) -> Result<Diff, Rejected> {
    let project = project.earlier(old, Bounds::defaults(bounds))?;
    let old = Loaded::new(&project, &project.choose()?.instance, strategy)?;
    Ok(Diff::new(old.version(), new)?)
}
