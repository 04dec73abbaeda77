//! Searches that go deep, where exploration would have to go wide first.

mod best_first;
mod heuristic;
mod novelty;
mod scout;

pub use self::best_first::BestFirst;
pub use self::heuristic::Heuristic;
pub use self::scout::Scout;
