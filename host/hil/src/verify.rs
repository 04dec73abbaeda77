//! Checks a model by itself: by proof, or by visiting its states.

use std::num::{NonZeroU16, NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;

use hil_b::FormulaReader;
use hil_model::{Bounds, Diagnostic, Evaluator, Found, Instance};
use hil_report::exploration;
use hil_report::proof::Proof;
use hil_run::store::Conclusion;
use hil_search::explore::{self, GraphError, MAX_NODES, Space};

use crate::answer::Answer;
use crate::error::Error;
use crate::files::write_file;
use crate::load::Loaded;
use crate::project::Project;
use crate::stack::on_large_stack;

/// The most values of the constants that a proof is repeated for.
const MAX_INSTANCES: usize = 32;

/// For [`Project::prove`].
#[derive(Clone, Debug, Default)]
pub struct ProveOptions {
    /// Multiplies the work spent on a clause before it is `unknown`.
    pub effort: Option<NonZeroU16>,
    /// Whether a clause that is `unknown` fails the proof. The default is the settings'.
    pub strict: Option<bool>,
}

/// For [`Project::explore`].
#[derive(Clone, Debug)]
pub struct ExploreOptions {
    /// Stop at this many states.
    pub max_states: NonZeroU32,
    /// Stop when the states take this many megabytes.
    pub max_memory: NonZeroU32,
    /// The answer is the same for any number. The default is one for each core.
    pub threads: Option<NonZeroUsize>,
    /// Do not check the `ASSERTIONS`.
    pub no_assertions: bool,
    /// Write the state space here, as a Graphviz graph.
    pub dot: Option<PathBuf>,
    /// In the graph, merge the states that agree on these expressions or predicates.
    pub projection: Vec<String>,
}

impl ExploreOptions {
    /// The default of `max_states`.
    pub const MAX_STATES: NonZeroU32 = NonZeroU32::new(1_000_000).unwrap();
    /// The default of `max_memory`.
    pub const MAX_MEMORY: NonZeroU32 = NonZeroU32::new(400).unwrap();
}

impl Default for ExploreOptions {
    fn default() -> Self {
        ExploreOptions {
            max_states: Self::MAX_STATES,
            max_memory: Self::MAX_MEMORY,
            threads: None,
            no_assertions: false,
            dot: None,
            projection: Vec::new(),
        }
    }
}

impl Project {
    /// Loads the model, and describes it.
    pub fn check(&self) -> Result<Answer, Error> {
        self.with_loaded(|Loaded { model, warnings, .. }| {
            let json = hil_report::json::check(&model, &warnings);
            Ok(Answer::new(hil_report::suite::outline(&model), json))
        })
    }

    /// Proves that each operation keeps the invariant, or shows a state from which it does not.
    pub fn prove(&self, options: &ProveOptions) -> Result<Answer, Error> {
        self.with_loaded(|loaded| {
            let _span = tracing::info_span!("prove").entered();
            let (model, effort) = (&loaded.model, options.effort.map_or(1, NonZeroU16::get));
            let (instances, covers_all_constants) =
                self.context.watch("solving the constants", || instances(&loaded))??;
            let prove = || hil_search::prove::prove(&instances, effort.into());
            let proof = Proof {
                instances: &instances,
                covers_all_constants,
                obligations: &self.context.watch("proving", prove)?,
                is_strict: options.strict.unwrap_or(loaded.settings.is_strict()),
            };
            self.context.diagnostics(&proof.gaps(), &model.sources);
            self.context.diagnostics(&proof.counter_examples(), &model.sources);
            let mut json = hil_report::json::check(model, &loaded.warnings);
            json["proof"] = proof.json();
            Ok(Answer { text: proof.summary(), json, exit_status: proof.outcome().exit_status() })
        })
    }

    /// Visits every reachable state as ProB does, looking for deadlocks and a broken invariant.
    pub fn explore(&self, options: &ExploreOptions) -> Result<Answer, Error> {
        on_large_stack(|| {
            let context = &self.context;
            context.cancel.check()?;
            let bounds = Bounds { is_prob: true, ..context.model_bounds() };
            let loaded = Loaded::read(&self.path, context.config(), bounds)?.without_inputs();
            context.diagnostics(&loaded.warnings, &loaded.model.sources);
            tracing::info_span!("explore").in_scope(|| self.explore_loaded(loaded, options))
        })
    }

    fn explore_loaded(
        &self,
        mut loaded: Loaded,
        options: &ExploreOptions,
    ) -> Result<Answer, Error> {
        let mut reader = FormulaReader::new(&mut loaded.model);
        let projection: Result<Vec<_>, _> =
            options.projection.iter().map(|text| reader.formula("--project", text)).collect();
        let model = &loaded.model;
        let reject = |error: Diagnostic| Error::from(model.sources.reject(error));
        let projection = projection.map_err(reject)?;

        let limits = explore::ExploreOptions {
            max_states: options.max_states.get(),
            max_bytes: (options.max_memory.get() as usize).saturating_mul(1 << 20),
            threads: options.threads,
            checks_assertions: !options.no_assertions,
        };
        let solve = || explore::constants(model, &loaded.fixed, &limits);
        let constants = match self.context.watch("solving the constants", solve)? {
            Ok(constants) if !constants.values.is_empty() => constants,
            Err(error) if !error.is_limit() => return Err(reject(error.diagnostic())),
            // The solver explains why there are none, or finds one where trying them all does not.
            _ => Found { values: vec![loaded.choose()?.instance.constants], complete: false },
        };
        let space =
            self.context.watch("exploring states", || Space::explore(model, constants, &limits))?;
        let space = space.map_err(|it| reject(it.diagnostic()))?;
        let found = &space.found;
        self.context.diagnostics(&exploration::gaps(model, found), &model.sources);
        self.context.diagnostics(&exploration::faults(model, found), &model.sources);
        if let Some(path) = &options.dot {
            let graph = space.graph(&projection).map_err(|error| match error {
                GraphError::Unevaluated(error) => reject(error.diagnostic()),
                GraphError::TooBig => reject(
                    Diagnostic::error(format!(
                        "the graph is too big to draw: it may have {MAX_NODES} nodes"
                    ))
                    .help(
                        "merge states with `--project`, giving a variable or two, or a predicate",
                    ),
                ),
            })?;
            write_file(path, &exploration::dot(model, &graph))?;
        }
        let exit_status = match exploration::refusal(model, found) {
            Some(_) => Conclusion::Rejected.exit_status(),
            None => found.counterexample().is_some().into(),
        };
        let (text, json) = (exploration::summary(model, found), exploration::json(model, found));
        Ok(Answer { text, json, exit_status })
    }
}

/// At least one, and whether they are all that matter. A proof takes no account of `max_sizes`.
fn instances(loaded: &Loaded) -> Result<(Vec<Instance>, bool), Error> {
    let model = Arc::new(loaded.model.clone());
    let instance = |constants| Instance::new(Arc::clone(&model), constants);
    let found = Evaluator::new(&model).constants(&loaded.fixed, MAX_INSTANCES);
    let (mut values, is_complete) =
        found.map_or((Vec::new(), false), |it| (it.values, it.complete));
    if is_complete && !values.is_empty() {
        return Ok((values.into_iter().map(instance).collect(), true));
    }
    // The solver finds a value, and shows that there is no other, where trying them all does not.
    let chosen = match loaded.choose() {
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
