//! Partitions each operation into classes, and finds a test for each.
//!
//! `partition` reads the classes off the model's text. `plan` combines them and gives each its
//! status, asking the solver whether it is feasible and `reach` for a way to it.

mod constants;
mod covering;
mod faults;
mod machines;
mod partition;
mod plan;
mod reach;
mod stored;
mod suite;

pub use constants::{Chosen, choose_constants};
use hil_model::{Diagnostic, Instance};
pub use machines::test_machine;
pub use reach::{find_route, outcomes_with};
use serde::{Deserialize, Serialize};
pub use stored::StoredSuite;
pub use suite::{Class, Expected, Kind, ModelFault, Route, Status, Suite, Test};

/// How the choices for an operation's inputs are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Each choice at least once.
    Quick,
    /// Each pair of choices at least once.
    #[default]
    Standard,
    /// All combinations.
    Thorough,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub level: Level,
    /// The most combinations of valid choices for one operation.
    pub max_classes: usize,
    /// Multiplies the work that searches may do before a class is `unknown`.
    pub effort: u32,
}

impl Default for Options {
    fn default() -> Self {
        Options { level: Level::default(), max_classes: 256, effort: 1 }
    }
}

/// The same instance and options always give the same suite. Fails if there is no initial state.
pub fn generate(instance: &Instance, options: &Options) -> Result<Suite, Diagnostic> {
    let mut reach = reach::Reach::from_initialisation(instance, options.effort)?;
    let invariant = faults::examine(&mut reach);
    let mut suite = Suite { options: *options, faults: invariant.faults(), ..Suite::default() };
    for operation in 0..instance.model.operations.len() {
        plan::add_operation(&mut suite, &mut reach, &invariant, operation);
    }
    suite.warnings = reach.into_warnings();
    Ok(suite)
}
