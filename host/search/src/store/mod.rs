//! Where searches keep their states, and how they find paths among them.
//!
//! [`explore`](crate::explore) alone has a store of its own: it holds millions of states as packed
//! bytes that threads share, and keeps no steps.

mod finder;
mod table;
mod tree;

pub use self::finder::PathFinder;
pub use self::table::{Row, Table};
pub use self::tree::Tree;
