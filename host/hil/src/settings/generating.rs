//! A project's suite.

use std::sync::Arc;

use hil_model::{Instance, Model, Rejected};
use hil_suite::{Strategy, Suite, SuiteOptions};

use crate::settings::Project;
use crate::settings::guidance::{Flags, Reader};

/// The steps that each kind of walk takes at effort 1: for each operation, and at most.
const WALK_STEPS: usize = 48;
const MAX_WALK_STEPS: usize = 480;

impl Project {
    /// `otherwise`, with what the settings say instead.
    pub fn options(&self, otherwise: SuiteOptions) -> SuiteOptions {
        let own = &self.own;
        SuiteOptions {
            level: own.level.unwrap_or(otherwise.level),
            strategies: own.strategies.clone().or(otherwise.strategies),
            max_classes: own.max_classes.map_or(otherwise.max_classes, |it| it.get() as usize),
            effort: own.effort.map_or(otherwise.effort, |it| it.get().into()),
            members: own.members.map_or(otherwise.members, |it| it.get().into()),
            seed: own.seed.unwrap_or(otherwise.seed),
            guidance: otherwise.guidance,
        }
    }

    /// Adds the guidance of the settings and the flags to `options`. The instance that is returned
    /// also has the symbols which that binds.
    pub fn guide(
        &self,
        instance: &Instance,
        options: &mut SuiteOptions,
        flags: &Flags,
    ) -> Result<Instance, Rejected> {
        let mut model = Model::clone(&instance.model);
        let Reader { guidance, strategies, .. } =
            Reader::read(&self.settings, &self.own, flags, &mut model)?;
        options.guidance = guidance;
        options.strategies = strategies.or(options.strategies.take());
        Ok(instance.with_model(Arc::new(model)))
    }

    /// The suite that the settings ask for.
    pub fn suite(&self, instance: &Instance) -> Result<(Instance, Suite), Rejected> {
        let mut options = self.options(SuiteOptions::default());
        let instance = self.guide(instance, &mut options, &Flags::default())?;
        generate(&instance, &options).map(|suite| (instance, suite))
    }
}

/// The tests of the classes, and the walks.
pub fn generate(instance: &Instance, options: &SuiteOptions) -> Result<Suite, Rejected> {
    let mut suite = hil_generate::generate(instance, options)
        .map_err(|error| instance.model.sources.reject(error))?;
    for strategy in options.chains().into_iter().flat_map(|chain| chain.0) {
        let walks = match strategy {
            Strategy::RandomWalks => hil_generate::walk::Strategy::Random,
            Strategy::ExhaustiveWalks => hil_generate::walk::Strategy::Exhaustive,
            Strategy::EvolvedWalks => hil_generate::walk::Strategy::Evolved,
            _ => continue,
        };
        let steps = MAX_WALK_STEPS.min(WALK_STEPS * instance.model.operations.len())
            * options.effort as usize;
        let added = hil_generate::walk::add_walks(
            &mut suite,
            instance,
            walks,
            &hil_generate::walk::WalkOptions { seed: options.seed, steps, ..Default::default() },
        );
        let aim = format!("one of the `{}` from the seed {}", strategy.name(), options.seed);
        suite.tests[added].iter_mut().for_each(|test| test.aim = Some(aim.clone()));
    }
    suite.keep_what_is_carried(instance);
    Ok(suite)
}
