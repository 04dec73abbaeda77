//! Searches that go deep, where exploration would have to go wide first.

mod best_first;
mod counters;
mod heuristic;
mod novelty;

pub use self::best_first::BestFirst;
pub use self::counters::CounterSearch;
pub use self::heuristic::Heuristic;
