//! What decides which tests a suite has.

use std::collections::BTreeMap;

use hil_model::Expr;
use serde::{Deserialize, Serialize};

use crate::{Chain, Strategy};

/// A set of strategies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Quick,
    #[default]
    Standard,
    Thorough,
}

impl Level {
    /// The most specific classes come first, as their tests also lie in many of the later ones.
    pub fn chains(self) -> Vec<Chain> {
        use Strategy::*;
        let standard: &[&[Strategy]] = &[
            &[Pairs],
            &[Domains],
            &[Boundaries],
            &[Mcdc],
            &[CauseEffect, Extremes],
            &[Mutation],
            &[Effects],
            &[Arithmetic],
            &[CauseEffect],
            &[Inherited],
            &[Chart],
            &[Buffers],
            &[Complete],
            &[Counters],
            &[RandomWalks],
        ];
        let chains = match self {
            Level::Quick => vec![&[EachChoice][..], &[CauseEffect], &[Chart]],
            Level::Standard => standard.into(),
            Level::Thorough => {
                let first: &[&[Strategy]] = &[
                    &[AllCombinations],
                    &[CauseEffect, Dnf, ZeroOneMany, Dnf, Permutation],
                    &[MultipleConditions],
                ];
                [first, &standard[1..], &[&[Transitions], &[TransitionPairs], &[EvolvedWalks]]]
                    .concat()
            }
        };
        chains.into_iter().map(|chain| Chain(chain.into())).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SuiteOptions {
    pub level: Level,
    /// In place of the level's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strategies: Option<Vec<Chain>>,
    /// The most classes that one chain of strategies gives one operation.
    pub max_classes: usize,
    /// Multiplies the work that searches may do before a class is `unknown`.
    pub effort: u32,
    /// How many members of each valid class are tested.
    pub members: usize,
    /// For the further members, and for walks.
    pub seed: u64,
    /// How many more states than the model a controller may have, for the guarantee. In place of
    /// the level's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extra_states: Option<usize>,
    #[serde(skip)]
    pub guidance: Guidance,
}

impl Default for SuiteOptions {
    fn default() -> Self {
        SuiteOptions {
            level: Level::default(),
            strategies: None,
            max_classes: 256,
            effort: 1,
            members: 1,
            seed: 0,
            extra_states: None,
            guidance: Guidance::default(),
        }
    }
}

impl SuiteOptions {
    /// Those for the operations that have none of their own.
    pub fn chains(&self) -> Vec<Chain> {
        self.strategies.clone().unwrap_or_else(|| self.level.chains())
    }

    pub fn chains_of(&self, operation: usize) -> Vec<Chain> {
        let own = self.guidance.operations.get(&operation).and_then(|it| it.strategies.clone());
        own.unwrap_or_else(|| self.chains())
    }

    /// These options with one chain in place of all strategies and of the engineer's own tests.
    pub fn with_only(&self, chain: Chain) -> SuiteOptions {
        let guidance = Guidance { hidden: self.guidance.hidden.clone(), ..Guidance::default() };
        SuiteOptions { strategies: Some(vec![chain]), extra_states: None, guidance, ..self.clone() }
    }

    /// For a strategy that is about the whole model.
    pub fn has(&self, strategy: Strategy) -> bool {
        self.chains().iter().any(|chain| chain.0.contains(&strategy))
    }

    pub fn extra_states(&self) -> usize {
        self.extra_states.unwrap_or(usize::from(self.level == Level::Thorough))
    }

    pub fn uses(&self, strategy: Strategy, operation: usize) -> bool {
        self.chains_of(operation).iter().any(|chain| chain.0.contains(&strategy))
    }
}

/// What an engineer says about one model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Guidance {
    /// The indices of the variables that the firmware does not show.
    pub hidden: Vec<usize>,
    /// The binding can put the controller in any state.
    pub injects: bool,
    /// Time really passes, or the controller acts by itself.
    pub is_timed: bool,
    /// By index.
    pub operations: BTreeMap<usize, OperationGuidance>,
    pub scenarios: Vec<Scenario>,
    /// The settings that bear on the tests, by their keys, for a stored suite to record.
    pub settings: Option<BTreeMap<String, String>>,
}

/// Predicates are over the state before the call, its parameters and its results.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OperationGuidance {
    pub strategies: Option<Vec<Chain>>,
    pub derivations: Vec<Vec<Step>>,
    /// Each with its name.
    pub purposes: Vec<(String, Expr)>,
}

/// Splits the templates that the steps before it have left.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub splitter: Splitter,
    /// Only the templates that imply this are split.
    pub within: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Splitter {
    Strategy(Strategy),
    /// One child for each.
    Predicates(Vec<Expr>),
}

impl From<Strategy> for Step {
    fn from(strategy: Strategy) -> Step {
        Step { splitter: Splitter::Strategy(strategy), within: None }
    }
}

/// Calls from the initial state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scenario {
    pub name: String,
    pub calls: Vec<ScenarioCall>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScenarioCall {
    pub operation: usize,
    /// Over the state before the call.
    pub arguments: Vec<Expr>,
    /// How often it is made in a row.
    pub times: usize,
    pub text: String,
}
