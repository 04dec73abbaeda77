//! Searches that go deep, where exploration would have to go wide first.

mod best_first;
mod compass;
mod novelty;
mod scout;

pub use self::best_first::BestFirst;
pub use self::compass::Compass;
pub use self::scout::Scout;
