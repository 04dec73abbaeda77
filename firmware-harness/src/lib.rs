//! The target's side of `hil`: runs the steps that the host sends, and judges them on the spot.
//!
//! The [`Harness`] is a state machine that is fed bytes and the time. It has no heap, I/O or
//! executor, so it fits a superloop, an RTOS task or an async task, and it has no path to a panic,
//! so a crash on the board points at the code under test. It knows nothing of B: a [`Binding`],
//! which `hil bind` generates, turns operation numbers into calls and the state into bytes.
//!
//! ```no_run
//! # use hil_harness::{Binding, Firmware, Harness, Port};
//! # fn main_loop(mut uart: impl Port, mut door: impl Binding, now_ms: fn() -> u32, wfi: fn()) {
//! let mut harness: Harness = Harness::new(Firmware::default());
//! loop {
//!     if !harness.serve(&mut uart, &mut door, now_ms()) {
//!         wfi();
//!     }
//! }
//! # }
//! ```

#![no_std]
// A host process maps its recorder from a file. Nothing that runs on a board is unsafe.
#![cfg_attr(not(feature = "std"), forbid(unsafe_code))]
#![cfg_attr(feature = "std", deny(unsafe_code))]
#![warn(missing_docs)]
#![cfg_attr(not(test), deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::panic))]

#[cfg(feature = "std")]
extern crate std;

mod array;
mod binding;
mod buffer;
mod control_loop;
pub mod float;
mod harness;
mod observations;
#[cfg(feature = "embedded-hal")]
pub mod pins;
pub mod port;
mod readings;
mod recorder;
mod recording;
pub mod self_test;
mod session;
mod set;
mod silence;
#[cfg(feature = "std")]
mod stdio;
mod timed;
pub mod wire;

pub use array::{Array, STRAY_ITEM, Sequence, Text};
pub use binding::{Arguments, Binding, Interface, Observation, Refused};
pub use buffer::Storage;
pub use control_loop::{Clock, ControlLoop, Watchable};
pub use harness::{Firmware, Harness, Server};
pub use observations::{MARK, Observations, Progress};
pub use port::Port;
pub use readings::Readings;
pub use recorder::Recorder;
pub use set::{SET_OVERFLOW, Set};
#[cfg(feature = "std")]
pub use stdio::RECORDER_VARIABLE;
pub use timed::Timed;
pub use wire::{Cause, Reject, frame_size};

// For generated bindings, whose crates then need no other dependency.
pub use {heapless, serde};
