//! `hil mutate`.

use std::path::{Path, PathBuf};

use clap::Args;
use hil_generate::{Fate, Score};
use hil_suite::{Chain, SuiteOptions};

use super::{StrategyArguments, read_suite};
use crate::arguments::ModelArguments;
use crate::commands::{Status, choose, load};
use crate::output::Output;

#[derive(Args)]
pub struct MutateArguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Rate a stored suite, instead of generating one
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    suite: Option<PathBuf>,
    /// Also rate each strategy alone
    #[arg(long)]
    by_strategy: bool,
    /// Exit with 1 if the score is below this
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100))]
    fail_under: Option<u8>,
    /// List the equivalent mutants too
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    strategy: StrategyArguments,
}

pub fn mutate(arguments: &MutateArguments, config: Option<&Path>, output: &Output) -> Status {
    let project = load(&arguments.model, config, output)?;
    let (instance, options) = arguments.strategy.options(
        &project,
        &choose(&project, output)?,
        SuiteOptions::default(),
    )?;
    let (instance, mut suite) = match &arguments.suite {
        Some(path) => read_suite(path)?.load(&path.display().to_string(), &instance)?,
        None => {
            super::strategy::generate(&instance, &options, output).map(|suite| (instance, suite))?
        }
    };
    suite.options.guidance.hidden.clone_from(&options.guidance.hidden);
    output.progress(&hil_report::suite::totals(&instance.model, &suite));
    let score =
        Score::of(&instance, &suite).map_err(|error| instance.model.sources.reject(error))?;
    let mut strategies = Vec::new();
    for chain in Chain::each_strategy().filter(|_| arguments.by_strategy) {
        output.progress(&format!("rating {chain}\n"));
        let alone = hil::settings::generate(&instance, &options.with_only(chain.clone()))?;
        strategies.push(score.of_strategy(chain, &instance, &alone));
    }
    let comparison = || {
        if strategies.is_empty() {
            String::new()
        } else {
            hil_report::mutants::comparison(&score, &strategies)
        }
    };
    output.result(
        || comparison() + &hil_report::mutants::summary(&instance.model, &score, arguments.verbose),
        || hil_report::mutants::json(&instance.model, &score, &strategies),
    );
    Ok(arguments
        .fail_under
        .is_some_and(|least| score.percent(score.count(Fate::Killed)) < least.into())
        .into())
}
