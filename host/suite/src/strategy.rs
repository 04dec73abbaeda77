//! The strategies, and how people write them.

use std::fmt;
use std::str::FromStr;

use hil_model::did_you_mean;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

macro_rules! strategies {
    ($($variant:ident $name:literal $summary:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Strategy { $(#[doc = $summary] $variant,)* }

        impl Strategy {
            pub const ALL: &[Strategy] = &[$(Strategy::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Strategy::$variant => $name,)* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Strategy::$variant => $summary,)* }
            }
        }
    };
}

strategies! {
    EachChoice "each-choice" "each choice for each input, variable, comparison and branch",
    Pairs "pairs" "each pair of choices for inputs, variables, comparisons and branches",
    AllCombinations "all-combinations" "all combinations of those choices",
    CauseEffect "cause-effect" "each path through the operation's branches",
    Dnf "dnf" "the disjoint cases of the template's predicate",
    Conditions "conditions" "each condition true and false",
    Mcdc "mcdc" "each condition true and false, where it alone decides the outcome",
    MultipleConditions "multiple-conditions" "each combination of the conditions in a decision",
    Boundaries "boundaries" "on and just off each comparison, where that decides the outcome",
    Extremes "extremes" "the least and greatest of each number, and the emptiest and fullest of each collection",
    ZeroOneMany "zero-one-many" "no, one and many zeros among the inputs, or elements in a collection",
    Permutation "permutation" "each order of the integer inputs",
    Domains "domains" "the standard partition of each operator, and each entry of each table",
    Effects "effects" "each assignment changing its variable, and the other variables staying at different values",
    Mutation "mutation" "a call that tells each mutant of the model from the model",
    Arithmetic "arithmetic" "values, sums and sizes past 8, 16 and 32 bits, and values that agree with a limit only in their low bytes",
    Inherited "inherited" "the classes of the machine that is refined",
    Chart "chart" "each transition of a statechart, and the entry of each state",
    Transitions "transitions" "each path through the operation, from each state of the automaton that those paths induce",
    TransitionPairs "transition-pairs" "each path through the operation, directly after each that can affect it",
    Buffers "buffers" "sequences with data that would show a wrong offset, filled and emptied",
    Complete "complete" "every call in every state, followed by calls that identify the next state (the HSI method)",
    Counters "counters" "each hidden value, just before and at its limit, after each class of calls in each mode",
    RandomWalks "random-walks" "seeded random walks",
    ExhaustiveWalks "exhaustive-walks" "all short walks",
    EvolvedWalks "evolved-walks" "walks that are bred for coverage",
}

impl Strategy {
    /// Otherwise it makes sequences of calls, and cannot be part of a longer chain.
    pub fn splits_templates(self) -> bool {
        self < Strategy::Transitions
    }

    pub fn is_walk(self) -> bool {
        self >= Strategy::RandomWalks
    }
}

impl FromStr for Strategy {
    type Err = String;

    fn from_str(name: &str) -> Result<Strategy, String> {
        let names = || Strategy::ALL.iter().map(|it| it.name());
        Strategy::ALL.iter().copied().find(|it| it.name() == name).ok_or_else(|| {
            let help = did_you_mean(name, names())
                .unwrap_or_else(|| format!("there are {}", names().join(", ")));
            format!("there is no strategy {name:?}; {help}")
        })
    }
}

/// Strategies of which each splits what the one before has left: `cause-effect/dnf`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Chain(pub Vec<Strategy>);

impl Chain {
    /// Each strategy alone, or after `cause-effect` where it only refines what it is given.
    pub fn each_strategy() -> impl Iterator<Item = Chain> {
        Strategy::ALL.iter().map(|&strategy| match strategy {
            Strategy::Dnf | Strategy::Extremes => Chain(vec![Strategy::CauseEffect, strategy]),
            _ => Chain(vec![strategy]),
        })
    }
}

impl FromStr for Chain {
    type Err = String;

    fn from_str(text: &str) -> Result<Chain, String> {
        let chain: Vec<Strategy> = text.split('/').map(|name| name.trim().parse()).try_collect()?;
        match chain.iter().find(|it| !it.splits_templates()) {
            Some(alone) if chain.len() > 1 => Err(format!(
                "`{}` makes sequences, not templates, so it must stand alone",
                alone.name()
            )),
            _ => Ok(Chain(chain)),
        }
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.iter().map(|it| it.name()).join("/"))
    }
}

impl TryFrom<String> for Chain {
    type Error = String;

    fn try_from(text: String) -> Result<Chain, String> {
        text.parse()
    }
}

impl From<Chain> for String {
    fn from(chain: Chain) -> String {
        chain.to_string()
    }
}
