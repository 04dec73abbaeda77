//! `hil explore`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::Args;
use hil::settings::Project;
use hil_b::FormulaReader;
use hil_model::Diagnostic;
use hil_report::exploration;
use hil_search::explore::{ExploreOptions, GraphError, MAX_NODES, Space};

use crate::arguments::{Bounds, ModelArguments};
use crate::commands::Status;
use crate::output::{Output, write_file};

#[derive(Args)]
pub struct ExploreArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// Stop at this many states
    #[arg(long, value_name = "N", default_value = "1000000")]
    pub max_states: NonZeroU32,
    /// Stop when the states take this many megabytes
    #[arg(long, value_name = "MB", default_value = "400")]
    pub max_memory: NonZeroU32,
    /// The answer is the same for any number [default: one for each core]
    #[arg(long, short = 'j', visible_alias = "jobs", value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Do not check the ASSERTIONS
    #[arg(long)]
    pub no_assertions: bool,
    /// Write the state space as a Graphviz graph
    #[arg(long, value_name = "FILE")]
    pub dot: Option<PathBuf>,
    /// In the graph, merge the states that agree on this expression or predicate. May be repeated
    #[arg(long, value_name = "FORMULA", requires = "dot")]
    pub project: Vec<String>,
}

pub fn explore(arguments: &ExploreArguments, config: Option<&Path>, output: &Output) -> Status {
    let bounds = hil_model::Bounds { is_prob: true, ..Bounds::defaults(arguments.model.bounds) };
    let mut project = Project::load(&arguments.model.model, config, bounds)?.without_inputs();
    output.diagnostics(&project.warnings, &project.model.sources);
    let mut reader = FormulaReader::new(&mut project.model);
    let projection: Result<Vec<_>, _> =
        arguments.project.iter().map(|text| reader.formula("--project", text)).collect();
    let model = &project.model;
    let reject = |error: Diagnostic| model.sources.reject(error);
    let projection = projection.map_err(reject)?;

    let options = ExploreOptions {
        max_states: arguments.max_states.get(),
        max_bytes: (arguments.max_memory.get() as usize).saturating_mul(1 << 20),
        threads: arguments.threads,
        checks_assertions: !arguments.no_assertions,
    };
    let constants = match hil_search::explore::constants(model, &project.fixed, &options) {
        Ok(constants) if !constants.values.is_empty() => constants,
        Err(error) if !error.is_limit() => return Err(reject(error.diagnostic())),
        // The solver explains why there are none, or finds one where trying them all does not.
        _ => {
            hil_model::Found { values: vec![project.choose()?.instance.constants], complete: false }
        }
    };
    let space = Space::explore(model, constants, &options).map_err(|it| reject(it.diagnostic()))?;
    let found = &space.found;
    output.diagnostics(&exploration::gaps(model, found), &model.sources);
    output.diagnostics(&exploration::faults(model, found), &model.sources);
    if let Some(path) = &arguments.dot {
        let graph = space.graph(&projection).map_err(|error| match error {
            GraphError::Unevaluated(error) => reject(error.diagnostic()),
            GraphError::TooBig => reject(
                Diagnostic::error(format!(
                    "the graph is too big to draw: it may have {MAX_NODES} nodes"
                ))
                .help("merge states with `--project`, giving a variable or two, or a predicate"),
            ),
        })?;
        write_file(path, &exploration::dot(model, &graph))?;
    }
    output.result(|| exploration::summary(model, found), || exploration::json(model, found));
    let is_refused = exploration::refusal(model, found).is_some();
    Ok(if is_refused {
        hil_run::store::Conclusion::Rejected.exit_status()
    } else {
        found.counterexample().is_some().into()
    })
}
