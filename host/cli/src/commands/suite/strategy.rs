//! The flags that decide which tests a suite has.

use std::num::{NonZeroU16, NonZeroU32};

use clap::{Args, ValueEnum};
use hil::settings::{Flags, Project};
use hil_model::{Instance, Rejected};
use hil_suite::{Suite, SuiteOptions};

use crate::output::Output;

const HEADING: &str = "Which tests to make";

#[derive(Args, Default)]
#[group(id = "strategy")]
pub struct StrategyArguments {
    /// Which set of strategies to use [default: standard]
    #[arg(long, help_heading = HEADING)]
    pub level: Option<Level>,
    /// Use these instead, as in `mcdc,cause-effect/dnf`, or for one operation `open: pairs`. May be repeated
    #[arg(long = "strategy", value_name = "[OP:]NAMES", help_heading = HEADING)]
    pub strategies: Vec<String>,
    /// Test an operation with a predicate true and with it false. May be repeated
    #[arg(long = "split", value_name = "OP:PREDICATE", help_heading = HEADING)]
    pub splits: Vec<String>,
    /// Test an operation with a predicate true. May be repeated
    #[arg(long = "purpose", value_name = "OP:PREDICATE", help_heading = HEADING)]
    pub purposes: Vec<String>,
    /// Test these calls from the initial state, as in `fill(3); draw(2)`. May be repeated
    #[arg(long = "scenario", value_name = "CALLS", help_heading = HEADING)]
    pub scenarios: Vec<String>,
    /// Test this many members of each valid class [default: 1, or 2 with --seed]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub members: Option<NonZeroU16>,
    /// Draw the further members and the walks from this seed [default: 0]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub seed: Option<u64>,
    /// The most tests that one strategy adds to one operation [default: 256]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub max_classes: Option<NonZeroU32>,
    /// Multiply the work spent on a class before it is `unknown` [default: 1]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub effort: Option<NonZeroU16>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Level {
    /// Each choice, and each way through an operation
    Quick,
    /// Pairs of choices, boundaries, MC/DC, visible effects, the model's mutants and random walks
    Standard,
    /// Also all combinations, the finest partitions, transition pairs and evolved walks
    Thorough,
}

impl StrategyArguments {
    /// Flags come first, then the settings, then `otherwise`. The instance that comes with the
    /// options also has the symbols that the engineer's own predicates bind.
    pub fn options(
        &self,
        project: &Project,
        instance: &Instance,
        otherwise: SuiteOptions,
    ) -> Result<(Instance, SuiteOptions), Rejected> {
        let level = self.level.map(|level| match level {
            Level::Quick => hil_suite::Level::Quick,
            Level::Standard => hil_suite::Level::Standard,
            Level::Thorough => hil_suite::Level::Thorough,
        });
        let set = project.options(otherwise);
        let least_members = if self.seed.is_some() { 2 } else { 1 };
        let mut options = SuiteOptions {
            level: level.unwrap_or(set.level),
            strategies: set.strategies.filter(|_| level.is_none()),
            max_classes: self.max_classes.map_or(set.max_classes, |it| it.get() as usize),
            effort: self.effort.map_or(set.effort, |it| it.get().into()),
            members: self.members.map_or(set.members.max(least_members), |it| it.get().into()),
            seed: self.seed.unwrap_or(set.seed),
            guidance: set.guidance,
        };
        let flags = Flags {
            strategies: &self.strategies,
            splits: &self.splits,
            purposes: &self.purposes,
            scenarios: &self.scenarios,
        };
        project.guide(instance, &mut options, &flags).map(|instance| (instance, options))
    }

    /// Generates the suite, and shows its warnings.
    pub fn suite(
        &self,
        project: &Project,
        instance: Instance,
        output: &Output,
    ) -> Result<(Instance, Suite), Rejected> {
        let (instance, options) = self.options(project, &instance, SuiteOptions::default())?;
        generate(&instance, &options, output).map(|suite| (instance, suite))
    }

    /// These flags as they were given.
    pub fn words(&self) -> Vec<(&'static str, Option<String>)> {
        let level = self.level.and_then(|level| level.to_possible_value());
        let single = [
            ("--level", level.map(|level| level.get_name().to_owned())),
            ("--members", self.members.map(|it| it.to_string())),
            ("--seed", self.seed.map(|it| it.to_string())),
            ("--max-classes", self.max_classes.map(|it| it.to_string())),
            ("--effort", self.effort.map(|it| it.to_string())),
        ];
        let lists = [
            ("--strategy", &self.strategies),
            ("--split", &self.splits),
            ("--purpose", &self.purposes),
            ("--scenario", &self.scenarios),
        ];
        let repeated = lists
            .into_iter()
            .flat_map(|(flag, texts)| texts.iter().map(move |it| (flag, Some(it.clone()))));
        single.into_iter().chain(repeated).collect()
    }
}

pub(super) fn generate(
    instance: &Instance,
    options: &SuiteOptions,
    output: &Output,
) -> Result<Suite, Rejected> {
    let suite = hil::settings::generate(instance, options)?;
    output.diagnostics(
        &hil_report::suite::warnings(&instance.model, &suite),
        &instance.model.sources,
    );
    Ok(suite)
}
