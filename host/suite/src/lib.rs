//! Classes, tests, oracles, and their files: what a run needs of a suite, without the generator.

mod class;
mod guarantee;
mod options;
pub mod oracle;
mod stored;
mod strategy;
mod suite;
mod tree;

pub use class::{Class, ID_DIGITS, Kind, Status};
pub use guarantee::Guarantee;
pub use options::{
    Guidance, Level, OperationGuidance, Scenario, ScenarioCall, Splitter, Step, SuiteOptions,
};
pub use stored::{REGENERATE, StoredSuite};
pub use strategy::{Chain, Strategy};
pub use suite::{Call, ModelFault, SAVED_DIGITS, Suite, Test, WRAP_MARK};
pub use tree::{Origin, Split, Template};
