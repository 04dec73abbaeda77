//! Runs a suite on a target, and gives each test its verdict.
//!
//! A suite says which calls to make. What must come of them is always worked out here, from the
//! model, over the set of states that agree with everything observed since the last reset.

mod belief;
mod difference;
mod judge;
mod results;
mod selection;
mod stream;
mod trial;

use std::collections::BTreeMap;

pub use results::{Difference, Line, Run, TestResult, Verdict};
pub use selection::Filter;
use serde::Deserialize;
pub use stream::Runner;

/// What a call outside its precondition must do. Under each, a crash or a hang fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// Refuse, and change nothing.
    Refuse,
    /// Keep the invariant.
    Safe,
    /// Go on answering.
    Survive,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// By the index of the operation. Without one, the verdict is `needs-oracle`.
    pub policies: BTreeMap<usize, Policy>,
    /// Invalid tests may run although the target's actuators are real.
    pub allow_invalid: bool,
}
