//! What a [`Target`] is, and its kinds.
//!
//! A target speaks the model's values: calls go in, and observations come out. How they travel is
//! the business of each kind. A new kind implements the trait, and gets an arm in [`open`].

pub mod doctor;
mod harness;
mod polling;
pub mod probe;
mod recording;
mod step;
mod target;

use hil_bind::Interface;
pub use hil_link::{
    Divergence, LinkOptions, Log, Nonconformance, Restart, RigError, TargetInfo, TargetSettings,
    Untimely,
};

pub use harness::built_in_suite;
pub use polling::{HostClock, Polled, Setback};
pub use recording::{Cue, Entry, Happening, Moment, Recording};
pub use step::{Action, End, Ran, Reading, Seen, Step, Watch};
pub use target::Target;

/// Locks the target's devices, brings its firmware up to date, and checks that it has `interface`.
pub fn open(
    settings: &TargetSettings,
    options: LinkOptions,
    interface: &Interface,
) -> Result<Box<dyn Target>, RigError> {
    Ok(Box::new(harness::Harness::new(probe::open(settings, options)?, interface)))
}
