//! Runs suites on targets, and decides the outcome.

pub mod animate;
pub mod log;
pub mod rig;
pub mod runner;
pub mod soak;
mod steering;
pub mod store;
pub mod triage;
