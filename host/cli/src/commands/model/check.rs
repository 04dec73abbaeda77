//! `hil check`.

use std::num::NonZeroU16;
use std::path::Path;
use std::sync::Arc;

use clap::Args;
use hil_model::{Evaluator, Instance, Rejected};
use hil_prove::Verdict;
use hil_report::proof::Proof;
use hil_settings::Project;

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
    let obligations = &hil_prove::prove(instances, arguments.effort.get().into());
    let proof = Proof { instances, covers_all_constants: *covers_all_constants, obligations };
    output.diagnostics(&proof.gaps(), &model.sources);
    output.diagnostics(&proof.counter_examples(), &model.sources);
    json["proof"] = proof.json();
    output.result(|| proof.summary(), || json);
    let is_strict = arguments.strict.or(project.settings.is_strict());
    let is_open = proof.count(Verdict::Unknown) > 0 || !covers_all_constants;
    Ok((proof.count(Verdict::Refuted) > 0 || (is_strict && is_open)).into())
}

/// At least one, and whether they are all.
fn instances(project: &Project) -> Result<(Vec<Instance>, bool), Rejected> {
    let found = Evaluator::new(&project.model).constants(&project.fixed, MAX_INSTANCES);
    let Some(found) = found.ok().filter(|found| !found.values.is_empty()) else {
        return Ok((vec![project.choose()?.instance], false));
    };
    let model = Arc::new(project.model.clone());
    let instance = |constants| Instance::new(Arc::clone(&model), constants);
    Ok((found.values.into_iter().map(instance).collect(), found.complete))
}
