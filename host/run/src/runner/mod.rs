//! Runs a suite on a target, and gives each test its verdict.
//!
//! A suite says which calls to make. What must come of them is always worked out here, from the
//! model, over the set of states that agree with everything observed since the last reset.

mod arming;
mod belief;
mod built_in;
mod chain;
mod coverage;
mod difference;
mod fixed_steps;
mod history;
mod inputs;
mod judge;
mod lockstep;
mod model_fault;
mod oracle_check;
mod pipeline;
mod readings;
mod reset_check;
mod restarting;
mod results;
mod selection;
mod session;
mod step;
mod stream;
mod test_run;
mod time;
mod timeline;
mod walker;

use std::collections::BTreeMap;

pub(crate) use belief::{BREADTH, Belief, MAX_STATES};
pub use built_in::BuiltIn;
pub use chain::PlannedTest;
pub use coverage::{
    Coverage, CoverageCounter, OperationCoverage, Point, PointKind, Probes, Ratio, Timetable,
};
pub use fixed_steps::{Allowed, FixedStep, Obstacle};
use hil_suite::oracle::Oracles;
pub use hil_suite::oracle::{Behaviour, InvalidCall, Policy, Ruling};
pub use inputs::Runner;
pub use lockstep::{Lockstep, StepResult};
pub use model_fault::ModelFault;
pub use readings::checked_only_at_rest;
pub(crate) use readings::is_noise;
pub(crate) use reset_check::ResetCheck;
pub use results::{ChainFailure, Difference, Line, ShrinkEnding, Shrunk, TestResult, Verdict};
pub use selection::Filter;
pub use session::{Closed, Session};
pub(crate) use test_run::Confirmed;
pub(crate) use timeline::MOMENTS;
pub use timeline::{Signal, Timeline};
pub use walker::{Call, Guide, Walk, Walker};

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    pub oracles: Oracles,
    /// For calls that no oracle speaks about, by the index of the operation.
    pub policies: BTreeMap<usize, Policy>,
    /// Tests may be reordered, and go on from where the last one ended.
    pub is_chained: bool,
}

impl RunOptions {
    /// It changes whenever an invalid call might be judged otherwise.
    pub fn fingerprint(&self) -> String {
        self.oracles.fingerprint(&self.policies)
    }
}
