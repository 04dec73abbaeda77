//! What a [`Target`] is, and its kinds.
//!
//! A target speaks the model's values: calls go in, and observations come out. How they travel is
//! the business of each kind. A new kind implements the trait, and is listed beside [`open`].

pub mod device;
pub mod doctor;
mod harness;
mod harness_recorder;
mod kind;
pub mod logged;
pub mod mapping;
mod polling;
pub mod probe;
pub mod protocols;
mod recording;
mod step;
mod target;

pub use hil_link::{
    Divergence, LinkOptions, Log, Nonconformance, Restart, RigError, TargetInfo, TargetSettings,
    Untimely, Wrong,
};

pub use harness::built_in_suite;
pub use kind::{check, devices, mapping_file, open};
pub use polling::{HostClock, Polled, Setback};
pub use recording::{Cue, Entry, Happening, Moment, Recording};
pub use step::{Action, End, Ran, Reading, Seen, Step, Watch};
pub use target::Target;
