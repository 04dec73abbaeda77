//! Which tests a suite has.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use hil_suite::Level;

/// Which tests to make. What is left out here comes from the settings.
#[derive(Clone, Debug, Default)]
pub struct GenerateOptions {
    /// Which set of strategies to use.
    pub level: Option<Level>,
    /// Use these instead, as in `mcdc,cause-effect/dnf`, or for one operation `open: pairs`.
    pub strategies: Vec<String>,
    /// Each is `OPERATION: PREDICATE`, which is tested with the predicate true and with it false.
    pub splits: Vec<String>,
    /// Each is `OPERATION: PREDICATE`, which is tested with the predicate true.
    pub purposes: Vec<String>,
    /// Calls to test from the initial state, as in `fill(3); draw(2)`.
    pub scenarios: Vec<String>,
    /// How many members of each valid class to test. With a `seed`, the default is 2.
    pub members: Option<NonZeroU16>,
    /// For the further members, and the walks.
    pub seed: Option<u64>,
    /// Extends the guarantee to controllers with this many more states than the model.
    pub extra_states: Option<u8>,
    /// The most tests that one strategy adds to one operation.
    pub max_classes: Option<NonZeroU32>,
    /// Multiplies the work spent on a class before it is `unknown`.
    pub effort: Option<NonZeroU16>,
}

/// Where a suite comes from.
#[derive(Clone, Debug)]
pub enum SuiteSource {
    /// It is generated now. This is the default.
    Generated(GenerateOptions),
    /// A `suite.json`. One that is for another model is refused.
    Stored(PathBuf),
}

impl Default for SuiteSource {
    fn default() -> Self {
        SuiteSource::Generated(GenerateOptions::default())
    }
}
