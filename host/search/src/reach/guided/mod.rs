//! Searches that go deep, where exploration would have to go wide first.

mod counters;
mod heuristic;
mod novelty;

pub use self::counters::CounterSearch;
pub use self::heuristic::Heuristic;
