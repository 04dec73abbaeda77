//! A way onto a CAN bus.

use std::time::Duration;

use hil_link::RigError;

use super::frame::Frame;
use crate::device::Fault;

/// How often a doubtful failure must recur. A frame can be lost without a trace, and a step may take
/// ten: on a bad cable, two replays were seen to fail by chance.
pub const REPLAYS: usize = 6;

/// An adapter. After an error it is lost, until it is opened again.
pub trait Bus: Send {
    fn description(&self) -> String;

    fn send(&mut self, frame: &Frame) -> Result<(), Fault>;

    /// Returns as soon as there is something, or with `None` after `timeout`.
    fn receive(&mut self, timeout: Duration) -> Result<Option<Received>, Fault>;

    fn reopen(&mut self) -> Result<(), RigError>;

    /// Whether the bus's checksum reaches as far as this computer.
    fn is_checked(&self) -> bool;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Received {
    Frame(Frame),
    /// Evidence that a frame from the bus has been lost.
    Missed(String),
    /// Evidence that one of ours has not gone out.
    Unsent(String),
}
