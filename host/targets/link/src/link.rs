//! The one trait between the protocol and the world.

use std::io;
use std::time::{Duration, Instant};

use crate::{Child, RigError};

/// A byte stream to a target, and whatever control over the target comes with it.
///
/// A link may lose, repeat or damage bytes, but keeps their order. Framing, retries and deadlines
/// live above it. No method may block for ever.
pub trait Link: Send {
    /// Names the link in messages, as in "no handshake on /dev/ttyACM0".
    fn description(&self) -> String;

    /// Sends bytes. Those that the other end has no room for may be dropped.
    /// An error means that the link is down until [`reconnect`](Self::reconnect).
    fn send(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Returns as soon as there are bytes, or with 0 after `timeout`. Errors are as for `send`.
    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize>;

    /// How long things take on this link.
    fn profile(&self) -> Profile {
        Profile::default()
    }

    /// The program or emulator that the target runs in, if that is on this computer.
    fn process(&mut self) -> Option<&mut Child> {
        None
    }

    /// Ends the input of a program that is to end with it. Returns `false` if there is none.
    fn hang_up(&mut self) -> bool {
        false
    }

    /// After an error: how the process behind the link ended, if it has.
    fn exit(&mut self) -> Option<Exit> {
        None
    }

    /// After an error: opens the link again.
    fn reconnect(&mut self) -> Result<(), RigError> {
        Ok(())
    }

    /// Resets the target, keeping its RAM where possible. Returns `false` if this link cannot.
    fn reset(&mut self) -> Result<bool, RigError> {
        Ok(false)
    }

    /// Turns the target off and on. Returns `false` if this link cannot.
    fn power_cycle(&mut self) -> Result<bool, RigError> {
        Ok(false)
    }

    /// Takes the log lines that have come by another channel than the frames. It is called after
    /// every `receive`, so it should hand over what is there and not go and ask.
    fn take_logs(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Names the function and line at an address in the running image.
    fn locate(&mut self, _pc: u32) -> Option<String> {
        None
    }

    /// After a deadline, and before the reset: the function and line where the core is.
    fn where_stuck(&mut self) -> Option<String> {
        None
    }

    /// The clock that `timeout` runs on. A simulated link has its own.
    fn now(&self) -> Instant {
        Instant::now()
    }
}

/// What the protocol must know about a link to set its timeouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    /// The longest that a short frame takes there and back.
    pub latency: Duration,
    /// The time that one byte takes on the wire.
    pub byte_time: Duration,
    /// The link has just started the target from its image, so that neither a reset nor a look at
    /// the build id can tell anything new.
    pub starts_image: bool,
}

impl Default for Profile {
    /// Allows for a process or an emulator on a busy computer.
    fn default() -> Self {
        Self { latency: Duration::from_millis(250), byte_time: Duration::ZERO, starts_image: false }
    }
}

/// How the process behind a link ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exit {
    /// As in "ended with exit status: 101".
    pub outcome: String,
    /// The end of what it printed elsewhere than on the link.
    pub output: String,
    /// The code under test ended it, and not a signal from outside.
    pub crashed: bool,
}
