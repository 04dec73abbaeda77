//! Rates suites by the mutants that they kill.

use fixedbitset::FixedBitSet;
use hil_model::{Diagnostic, Instance};
use hil_suite::{Chain, Suite};

use super::mutants_of_model;
use super::runs::MutantRuns;
use crate::Inspector;
use crate::mutant::Mutant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Killed,
    /// It is proved that no call in a reachable state tells it from the model.
    Equivalent,
    Survived,
}

pub struct Score {
    pub mutants: Vec<(Mutant, Fate)>,
}

/// One strategy's suite.
pub struct StrategyScore {
    pub chain: Chain,
    pub tests: usize,
    pub steps: usize,
    /// By the index of the mutant.
    pub kills: FixedBitSet,
}

impl StrategyScore {
    /// How many of its kills no other has.
    pub fn kills_alone(&self, all: &[StrategyScore]) -> usize {
        self.kills
            .ones()
            .filter(|&it| {
                all.iter().all(|other| other.chain == self.chain || !other.kills.contains(it))
            })
            .count()
    }
}

impl Score {
    pub fn of(instance: &Instance, suite: &Suite) -> Result<Score, Diagnostic> {
        let (mut runs, mut inspector) =
            (MutantRuns::new(instance, suite), Inspector::new(instance, suite.options.effort)?);
        let rated = |mutant: Mutant| {
            let fate = match runs.kills(&mutant) {
                true => Fate::Killed,
                false if inspector.is_equivalent(&mutant) => Fate::Equivalent,
                false => Fate::Survived,
            };
            (mutant, fate)
        };
        Ok(Score { mutants: mutants_of_model(instance).into_iter().map(rated).collect() })
    }

    pub fn count(&self, fate: Fate) -> usize {
        self.mutants.iter().filter(|it| it.1 == fate).count()
    }

    /// Of the mutants that are not proved equivalent. Without any, nothing is missed.
    pub fn percent(&self, kills: usize) -> f64 {
        match self.mutants.len() - self.count(Fate::Equivalent) {
            0 => 100.0,
            total => 100.0 * kills as f64 / total as f64,
        }
    }

    /// Rates the suite that `chain` gives alone.
    pub fn of_strategy(&self, chain: Chain, instance: &Instance, suite: &Suite) -> StrategyScore {
        let mut runs = MutantRuns::new(instance, suite);
        let is_killed =
            |&at: &usize| self.mutants[at].1 != Fate::Equivalent && runs.kills(&self.mutants[at].0);
        let kills = (0..self.mutants.len()).filter(is_killed).collect();
        StrategyScore { chain, tests: suite.tests.len(), steps: suite.distinct_steps(), kills }
    }
}
