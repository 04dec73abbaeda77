//! Decides what calls outside a precondition must do. The model promises nothing about them.

mod board;
mod queue;
mod review;

pub use hil_suite::oracle::{Decision, Policy, Reply, Selector, Signature, assignment};

pub use self::board::BoardOptions;
pub use self::queue::{Choice, Queue, Ruling, Scope};
pub use self::review::Oracles;
