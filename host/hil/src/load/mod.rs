//! Loads a model as its settings say, and checks them against each other.

mod chart;
pub mod guidance;
mod interface;
pub mod lookup;
mod notation;
mod project;
mod sizes;
mod time;
mod unused;

pub(crate) use notation::Parsed;
pub use project::Loaded;
pub use unused::check_unread;
