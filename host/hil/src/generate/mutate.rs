//! Rates a suite against mutants of its model.

use hil_generate::{Fate, Score};
use hil_report::mutants;
use hil_suite::Chain;

use crate::answer::Answer;
use crate::error::Error;
use crate::generate::options::{GenerateOptions, SuiteSource};
use crate::generate::stages::{generate, generate_quietly, read_suite};
use crate::project::Project;

/// For [`Project::mutate`].
#[derive(Clone, Debug, Default)]
pub struct MutateOptions {
    /// The suite to rate.
    pub suite: SuiteSource,
    /// Also rate each strategy alone.
    pub by_strategy: bool,
    /// The exit status is 1 if the score is below this percentage.
    pub fail_under: Option<u8>,
    /// List the equivalent mutants too.
    pub lists_equivalent: bool,
}

impl Project {
    /// Rates the suite by the mutants of the model that it kills.
    pub fn mutate(&self, options: &MutateOptions) -> Result<Answer, Error> {
        let context = &self.context;
        let given = match &options.suite {
            SuiteSource::Generated(given) => given,
            SuiteSource::Stored(_) => &GenerateOptions::default(),
        };
        self.with_loaded(|loaded| {
            let (instance, wanted) =
                loaded.suite_options(&self.instance(&loaded)?, given, Default::default())?;
            let (instance, mut suite) = match &options.suite {
                SuiteSource::Stored(path) => {
                    read_suite(path)?.load(&path.display().to_string(), &instance)?
                }
                SuiteSource::Generated(_) => {
                    generate(&instance, &wanted, context).map(|suite| (instance, suite))?
                }
            };
            suite.options.guidance.hidden.clone_from(&wanted.guidance.hidden);
            let model = &instance.model;
            context.note(&hil_report::suite::totals(model, &suite));
            let score = context
                .watch("rating mutants", || Score::of(&instance, &suite))?
                .map_err(|it| model.sources.reject(it))?;
            let mut strategies = Vec::new();
            for chain in Chain::each_strategy().filter(|_| options.by_strategy) {
                context.note(&format!("rating {chain}\n"));
                let alone = generate_quietly(&instance, &wanted.with_only(chain.clone()), context)?;
                strategies.push(score.of_strategy(chain, &instance, &alone));
            }
            let comparison =
                (!strategies.is_empty()).then(|| mutants::comparison(&score, &strategies));
            let summary = mutants::summary(model, &score, options.lists_equivalent);
            let killed = score.percent(score.count(Fate::Killed));
            let json = mutants::json(model, &score, &strategies);
            Ok(Answer::new(comparison.unwrap_or_default() + &summary, json)
                .failing_if(options.fail_under.is_some_and(|least| killed < least.into())))
        })
    }
}
