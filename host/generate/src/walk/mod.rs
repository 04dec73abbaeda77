//! Walks over the operations of a model: as tests in a suite, or streamed at a target.
//!
//! In the flowgraph any operation may follow any other, and each walk in it is a life of the
//! controller from a reset. `flowgraph` prunes the steps that the model does not allow, and
//! `random`, `exhaustive` and `evolved` choose among the rest.

mod as_tests;
mod evolved;
mod exhaustive;
mod fitness;
mod flowgraph;
mod random;
mod random_walk;

use std::ops::Range;

use hil_model::Instance;
use hil_suite::Suite;

use crate::tuning::WALK_WORK_PER_STEP;

pub use self::flowgraph::Flowgraph;
pub use self::random::Random;
pub use self::random_walk::RandomWalk;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Random,
    /// Every sequence of calls, to the greatest depth that fits the steps.
    Exhaustive,
    /// Bred to cover branches, pairs of them, and the suite's valid classes.
    Evolved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WalkOptions {
    pub seed: u64,
    /// The most steps of all the walks together. The work of finding them is bounded in proportion.
    pub steps: usize,
    /// The most steps of one walk.
    pub length: usize,
}

impl Default for WalkOptions {
    fn default() -> Self {
        WalkOptions { seed: 0, steps: 5_000, length: 2_000 }
    }
}

/// Adds walks to `suite` as tests, and returns their indices. The same arguments always give the
/// same walks. They start where the suite's first test does, so a suite with none gets none.
pub fn add_walks(
    suite: &mut Suite,
    instance: &Instance,
    strategy: Strategy,
    options: &WalkOptions,
) -> Range<usize> {
    let first = suite.tests.len();
    let Some(start) = suite.tests.first().map(|test| test.route.start.clone()) else {
        return first..first;
    };
    let mut graph = Flowgraph::new(instance, Random::new(options.seed));
    graph.work_left = WALK_WORK_PER_STEP.saturating_mul(options.steps as u64);
    let walks = match strategy {
        Strategy::Random => random_walk::walks(&mut graph, &start, options),
        Strategy::Exhaustive => exhaustive::walks(&mut graph, &start, options),
        Strategy::Evolved => evolved::walks(&mut graph, &start, &suite.classes, options),
    };
    as_tests::add_tests(suite, instance, &start, walks);
    first..suite.tests.len()
}
