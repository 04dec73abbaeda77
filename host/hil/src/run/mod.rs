//! The calls that give a verdict. Each is a `Recording` from its start to its outcome.

pub mod options;
mod recording;
pub mod replay;
pub mod reports;
mod rerun;
pub mod rig;
pub mod soak;
pub mod stored;
pub mod suite;
