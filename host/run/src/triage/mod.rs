//! Groups, shrinks and replays failures, and compares two versions of a model.
//!
//! Nothing here changes a verdict. It says which failures are one, and how little it takes to see it.

mod causes;
mod diff;
pub mod prob2trace;
mod script;
mod session;
mod shrink;

pub use causes::{Cause, causes};
pub use diff::{ClassChange, Diff, Edit, OracleChange, Version};
pub use script::{Player, Script};
pub use session::Triage;
