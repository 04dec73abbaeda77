//! Searches the states of a model: all of them, for a proof, or for a path to a goal.

mod constants;
pub mod explore;
pub mod prove;
pub mod reach;
mod route;

pub use constants::{Chosen, choose_constants};
pub use reach::{find_route, initial_states_with, outcomes_with};
pub use route::{Expected, Route, is_carried};
