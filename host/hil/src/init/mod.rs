//! Writes a working project, and checks that its release holds no harness.
//!
//! A project is made of this repository's own boards and examples, which the binary carries. So it
//! needs no checkout, and what users start from is what our tests run.

mod board;
mod c;
mod carried;
mod project;
pub mod release;
mod rust;
mod subject;

pub use board::Board;
pub use project::Plan;
pub use subject::{Example, Subject};
