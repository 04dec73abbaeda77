//! Searches the states of a model: all of them, for a proof, or for a path to a goal.

mod constants;
pub mod explore;
pub mod prove;
pub mod reach;
mod route;
pub mod store;
pub mod tuning;

pub use constants::{Chosen, choose_constants};
pub use reach::find_route;
pub use route::{Expected, Route, is_carried};
