//! A device as it ships, with no harness: a mapping says how it is called and observed.
//!
//! From the bottom up:
//!
//! - a [`Protocol`] carries single actions and readings;
//! - `connections` opens them all, checks who answers, and gets them back after a fault;
//! - `driver` makes a call, and `outcome` observes what comes of it, within its `window` of time;
//! - `supervisor` decides who is to blame when a step goes wrong;
//! - `target` is all of that for one device, and leaves it safe.

pub(crate) mod connections;
pub(crate) mod driver;
pub(crate) mod fault;
mod outcome;
mod polled;
pub(crate) mod protocol;
pub(crate) mod site;
mod supervisor;
pub(crate) mod target;
pub(crate) mod transcript;
mod window;

pub use fault::Fault;
pub use protocol::{Connection, Files, Protocol, Reply};
pub use site::{Site, Wire};
pub use transcript::{Entry, Fields, Notice, Transcript};
