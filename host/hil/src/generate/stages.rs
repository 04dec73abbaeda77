//! From a loaded model to its suite: the options, and then generating or reading it.

use std::path::Path;
use std::sync::Arc;

use hil_generate::walk::{self, WalkOptions};
use hil_model::{Diagnostic, Instance, Model, watch};
use hil_suite::{StoredSuite, Strategy, Suite, SuiteOptions};

use crate::context::Context;
use crate::error::Error;
use crate::files::read_file;
use crate::generate::options::GenerateOptions;
use crate::load::Loaded;
use crate::load::guidance::{Flags, Reader};
use crate::settings::model::OPTIONS;

/// The steps that each kind of walk takes at effort 1: for each operation, and at most.
const WALK_STEPS: usize = 48;
const MAX_WALK_STEPS: usize = 480;

impl Loaded {
    /// What is `given` comes first, then the settings, then `otherwise`. The instance that is
    /// returned also has the symbols that the engineer's own predicates bind.
    pub fn suite_options(
        &self,
        instance: &Instance,
        given: &GenerateOptions,
        otherwise: SuiteOptions,
    ) -> Result<(Instance, SuiteOptions), Error> {
        let set = self.options(otherwise);
        let least_members = if given.seed.is_some() { 2 } else { 1 };
        let mut options = SuiteOptions {
            level: given.level.unwrap_or(set.level),
            strategies: set.strategies.filter(|_| given.level.is_none()),
            max_classes: given.max_classes.map_or(set.max_classes, |it| it.get() as usize),
            effort: given.effort.map_or(set.effort, |it| it.get().into()),
            members: given.members.map_or(set.members.max(least_members), |it| it.get().into()),
            seed: given.seed.unwrap_or(set.seed),
            extra_states: given.extra_states.map(usize::from).or(set.extra_states),
            guidance: set.guidance,
        };
        let GenerateOptions { strategies, splits, purposes, scenarios, .. } = given;
        let flags = Flags { strategies, splits, purposes, scenarios };
        self.guide(instance, &mut options, &flags).map(|instance| (instance, options))
    }

    /// Generates the suite, and reports its warnings.
    pub fn suite(
        &self,
        instance: &Instance,
        given: &GenerateOptions,
        context: &Context,
    ) -> Result<(Instance, Suite), Error> {
        let (instance, options) = self.suite_options(instance, given, SuiteOptions::default())?;
        generate(&instance, &options, context).map(|suite| (instance, suite))
    }

    /// Reads a stored suite, unless the model or the settings now ask for other tests. The instance
    /// that is returned also has the symbols that the suite binds.
    pub fn stored_suite(
        &self,
        path: &Path,
        instance: &Instance,
    ) -> Result<(Instance, Suite), Error> {
        let (stored, origin) = (&read_suite(path)?, &path.display().to_string());
        let mut options = stored.options();
        let instance = self.guide(instance, &mut options, &Flags::default())?;
        if self.options(stored.options()) == stored.options() {
            // The suite has what these ask for, whether a flag or a setting gave it that.
            let now = options.guidance.settings.get_or_insert_default();
            for key in OPTIONS {
                now.remove(key);
                now.extend(stored.setting(key).map(|then| (key.to_owned(), then.to_owned())));
            }
        }
        Ok(hil_generate::load_current(stored, origin, &instance, &options.guidance)?)
    }

    /// `otherwise`, with what the settings say instead.
    fn options(&self, otherwise: SuiteOptions) -> SuiteOptions {
        let own = &self.own;
        SuiteOptions {
            level: own.level.unwrap_or(otherwise.level),
            strategies: own.strategies.clone().or(otherwise.strategies),
            max_classes: own.max_classes.map_or(otherwise.max_classes, |it| it.get() as usize),
            effort: own.effort.map_or(otherwise.effort, |it| it.get().into()),
            members: own.members.map_or(otherwise.members, |it| it.get().into()),
            seed: own.seed.unwrap_or(otherwise.seed),
            extra_states: own.extra_states.map(usize::from).or(otherwise.extra_states),
            guidance: otherwise.guidance,
        }
    }

    /// Adds the guidance of the settings and the flags to `options`. The instance that is returned
    /// also has the symbols which that binds.
    fn guide(
        &self,
        instance: &Instance,
        options: &mut SuiteOptions,
        flags: &Flags,
    ) -> Result<Instance, Error> {
        let mut model = Model::clone(&instance.model);
        let Reader { guidance, strategies, .. } =
            Reader::read(&self.settings, &self.own, flags, &mut model)?;
        options.guidance = guidance;
        options.strategies = strategies.or(options.strategies.take());
        Ok(instance.with_model(Arc::new(model)))
    }
}

pub fn read_suite(path: &Path) -> Result<StoredSuite, Diagnostic> {
    StoredSuite::from_json(&path.display().to_string(), &read_file(path)?)
}

/// Reports the suite's warnings too.
pub fn generate(
    instance: &Instance,
    options: &SuiteOptions,
    context: &Context,
) -> Result<Suite, Error> {
    let (model, suite) = (&instance.model, generate_quietly(instance, options, context)?);
    context.diagnostics(&hil_report::suite::warnings(model, &suite), &model.sources);
    Ok(suite)
}

pub fn generate_quietly(
    instance: &Instance,
    options: &SuiteOptions,
    context: &Context,
) -> Result<Suite, Error> {
    context.watch("generating", || tests_and_walks(instance, options))?
}

fn tests_and_walks(instance: &Instance, options: &SuiteOptions) -> Result<Suite, Error> {
    let _span = tracing::info_span!("generate", model = &*instance.model.name).entered();
    let mut suite = hil_generate::generate(instance, options)
        .map_err(|error| instance.model.sources.reject(error))?;
    for strategy in options.chains().into_iter().flat_map(|chain| chain.0) {
        let walks = match strategy {
            Strategy::RandomWalks => walk::Strategy::Random,
            Strategy::ExhaustiveWalks => walk::Strategy::Exhaustive,
            Strategy::EvolvedWalks => walk::Strategy::Evolved,
            _ => continue,
        };
        watch::progress("adding walks", 0, None);
        let steps = MAX_WALK_STEPS.min(WALK_STEPS * instance.model.operations.len())
            * options.effort as usize;
        let added = walk::add_walks(
            &mut suite,
            instance,
            walks,
            &WalkOptions { seed: options.seed, steps, ..Default::default() },
        );
        let aim = format!("one of the `{}` from the seed {}", strategy.name(), options.seed);
        suite.tests[added].iter_mut().for_each(|test| test.aim = Some(aim.clone()));
    }
    suite.keep_what_is_carried(instance);
    tracing::info!(tests = suite.tests.len(), steps = suite.steps(), "generated");
    Ok(suite)
}
