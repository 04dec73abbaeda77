//! What differs between Unix and Windows. Each has the same items, and the rest of `hil` names no system.

#[cfg(unix)]
#[path = "unix/mod.rs"]
mod system;
#[cfg(windows)]
#[path = "windows/mod.rs"]
mod system;

use std::io::PipeReader;
use std::time::Duration;

pub use system::*;

/// What a group of processes needs in order to end well once `hil` has died.
#[derive(Debug, Default)]
pub(crate) struct Grace {
    /// How long it is left alone, to reach its safe state.
    #[cfg_attr(windows, expect(dead_code, reason = "nothing is left there to keep the time"))]
    pub time: Duration,
    /// Its output, if it ends by itself once its input does. A print to a closed pipe must not
    /// end it early.
    pub output: Option<PipeReader>,
}
