//! `hil check`.

use std::num::NonZeroU16;
use std::path::Path;
use std::sync::Arc;

use clap::Args;
use hil::settings::Project;
use hil_model::{Evaluator, Instance, Rejected};
use hil_report::proof::Proof;

use crate::arguments::{ModelArguments, StrictArguments};
use crate::commands::{Status, load};
use crate::output::Output;

/// The most values of the constants that a proof is repeated for.
const MAX_INSTANCES: usize = 32;

#[derive(Args)]
pub struct CheckArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// Also prove that each operation keeps the invariant, or show a state from which it does not
    #[arg(long)]
    pub prove: bool,
    /// Multiply the work spent on a clause before it is `unknown`
    #[arg(long, value_name = "N", default_value = "1", requires = "prove")]
    pub effort: NonZeroU16,
    #[command(flatten)]
    pub strict: StrictArguments,
}

pub fn check(arguments: &CheckArguments, config: Option<&Path>, output: &Output) -> Status {
    let project = load(&arguments.model, config, output)?;
    let Project { model, warnings, .. } = &project;
    let mut json = hil_report::json::check(model, warnings);
    if !arguments.prove {
        output.result(|| hil_report::suite::outline(model), || json);
        return Ok(0);
    }
    let (instances, covers_all_constants) = &instances(&project)?;
    let obligations = &hil_search::prove::prove(instances, arguments.effort.get().into());
    let is_strict = arguments.strict.or(project.settings.is_strict());
    let proof =
        Proof { instances, covers_all_constants: *covers_all_constants, obligations, is_strict };
    output.diagnostics(&proof.gaps(), &model.sources);
    output.diagnostics(&proof.counter_examples(), &model.sources);
    json["proof"] = proof.json();
    output.result(|| proof.summary(), || json);
    Ok(proof.outcome().exit_status())
}

/// At least one, and whether they are all that matter. A proof takes no account of `max_sizes`.
fn instances(project: &Project) -> Result<(Vec<Instance>, bool), Rejected> {
    let model = Arc::new(project.model.clone());
    let instance = |constants| Instance::new(Arc::clone(&model), constants);
    let found = Evaluator::new(&model).constants(&project.fixed, MAX_INSTANCES);
    let (mut values, is_complete) =
        found.map_or((Vec::new(), false), |it| (it.values, it.complete));
    if is_complete && !values.is_empty() {
        return Ok((values.into_iter().map(instance).collect(), true));
    }
    // The solver finds a value, and shows that there is no other, where trying them all does not.
    let chosen = match project.choose() {
        Err(_) if !values.is_empty() => None,
        chosen => Some(chosen?),
    };
    let is_only = chosen.as_ref().is_some_and(|it| it.guessed_constants.is_empty())
        && model.assertions.is_empty();
    if values.is_empty() {
        values.extend(chosen.map(|it| it.instance.constants));
    }
    Ok((values.into_iter().map(instance).collect(), is_only))
}
