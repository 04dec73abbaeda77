//! What firmware must know of a model: its operations' signatures and its observable variables.
//!
//! An [`Interface`] is the one place where the model's values become bytes and back. [`rust`] and
//! [`c`] write the firmware's side of the same encoding. None knows what an operation does, so a
//! change of behaviour in the model needs no new firmware.

pub mod c;
mod clause;
mod codec;
mod datum;
mod float;
mod interface;
mod names;
pub mod rust;
mod self_test;
mod terms;
mod time;
mod wire_type;

pub use clause::Clause;
pub use codec::{Answer, Defect, Malformed, Observation, Unrepresentable};
pub use float::Float;
pub use hil_harness::wire::Timing;
pub use interface::{Interface, Origin, Signature};
pub use self_test::self_test_source;
pub use terms::Demands;
pub use time::{Event, Own, Tick, Time};
pub use wire_type::{Enumeration, Field, Narrow, WireType};

/// What firmware is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Rust,
    C,
}

/// What every generated file says near its top. A file without it is never overwritten.
pub const GENERATED: &str = "wrote this file: do not edit it.";
