//! What a protocol must do, for devices that speak it to be tested.
//!
//! A [`Protocol`] reads its keys in a mapping, and does no I/O. It numbers its actions, readings and
//! events from 0, in the order in which it is given them. A [`Connection`] then carries them out.
//! Conversions, time, recovery, verdicts and the safe state are the same for all, and none of
//! their business.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hil_link::{Link, RigError};
use hil_model::Diagnostic;

use crate::device::fault::Fault;
use crate::device::site::Site;
use crate::device::transcript::{Fields, Notice};
use crate::mapping::raw::Raw;
use crate::mapping::scope::Scope;
use crate::mapping::table::Table;

/// The files that a protocol may need as it reads a mapping.
#[derive(Clone, Copy)]
pub struct Files<'a> {
    /// Where the mapping's paths start.
    pub folder: &'a Path,
    /// The target's firmware, once it is built.
    pub image: Option<&'a Path>,
}

pub trait Protocol: Any + Send + Sync {
    /// Takes one action of an operation. Keys that it does not ask for are reported as mistakes.
    fn add_action(&mut self, entry: &mut Table, scope: &mut Scope) -> Result<(), Diagnostic>;

    /// Takes the reading of the variable, result or part called `name`.
    fn add_reading(&mut self, entry: &mut Table, name: &str) -> Result<(), Diagnostic>;

    /// Takes something that the device does by itself.
    fn add_event(&mut self, entry: &mut Table, _scope: &mut Scope) -> Result<(), Diagnostic> {
        Err(entry.error("", "this protocol has no events"))
    }

    /// Fails if the action cannot carry these values. No action of the call is then sent.
    fn check(&self, action: usize, values: &[Raw]) -> Result<(), String>;

    /// Whether the device has done an action when it answers. If not, it is held to a deadline.
    fn is_synchronous(&self, _action: usize) -> bool {
        true
    }

    /// Whether these readings show the device at one moment.
    fn is_atomic(&self, readings: &[usize]) -> bool {
        readings.len() <= 1
    }

    /// Whether what the mapping leaves out goes by its name in the model, as an empty entry.
    fn has_defaults(&self) -> bool {
        false
    }

    /// The firmware that the chip behind the probe must be running, if the mapping has read it.
    fn elf(&self) -> Option<&Path> {
        None
    }

    /// Opens the port, and sends nothing.
    fn connect(self: Arc<Self>, site: &Site) -> Result<Box<dyn Connection>, RigError>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Accepted(Fields),
    Refused,
}

/// No method may block for ever. Each writes what it sends and receives to the site's transcript.
pub trait Connection: Send {
    /// Where it leads, for reports.
    fn description(&self) -> String;

    /// Comes first, and after every fault: discards what is left of earlier exchanges, and shows
    /// that something answers. It must not change the device's state.
    fn synchronise(&mut self) -> Result<(), Fault>;

    /// Comes before the actions of a reset: what it holds for the device goes back to its start.
    fn release(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    /// Sends an action once, whatever comes of it.
    fn act(&mut self, action: usize, values: &[Raw]) -> Result<Reply, Fault>;

    /// One value for each of `readings`, none of them older than this call.
    fn read(&mut self, readings: &[usize]) -> Result<Vec<Raw>, Fault>;

    /// Lets `time` pass, which may be none, and returns the events since it was last asked.
    fn listen(&mut self, time: Duration) -> Result<Vec<Notice>, Fault> {
        std::thread::sleep(time);
        Ok(Vec::new())
    }

    /// How long a reading may have to wait, where the device sends its values unasked.
    fn cycle(&self) -> Duration {
        Duration::ZERO
    }

    /// Whether a checksum, or the like, shows all that the line has damaged. If not, a failure is
    /// replayed before it counts.
    fn is_checked(&self) -> bool {
        true
    }

    /// How often a doubtful failure must recur. A noisy line may well hit the same step twice.
    fn replays(&self) -> usize {
        2
    }

    /// Whether the last action is known to have arrived as it was sent.
    fn has_delivered(&self) -> bool {
        self.is_checked()
    }

    /// The link that it runs over, which may be able to reset the device.
    fn link(&mut self) -> Option<&mut dyn Link>;

    /// Opens it again, after a fault.
    fn reconnect(&mut self) -> Result<(), RigError> {
        self.link().map_or(Ok(()), Link::reconnect)
    }
}
