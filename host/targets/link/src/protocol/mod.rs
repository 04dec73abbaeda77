//! The host's side of the wire protocol. Nothing here does I/O or reads a clock.

mod diff;
mod inbox;
mod readings;
mod step;
pub(crate) mod timers;
mod transfer;

use hil_harness::wire::frame::{self, Sender};
use hil_harness::wire::{Command, MAX_FRAME, Request, SessionId};

pub(crate) use inbox::{Inbox, Received};
pub use step::built_in_suite;
pub(crate) use transfer::{Progress, Session, Transfer};

/// A request as it goes on the wire.
pub(crate) fn request(session: SessionId, command: Command<'_>) -> Vec<u8> {
    let payload = match command {
        Command::Steps { steps, .. } => steps.len().min(MAX_FRAME),
        _ => 0,
    };
    let mut bytes = vec![0; hil_harness::frame_size(0, payload)];
    let len = frame::encode(Sender::Host, &Request { session, command }, &mut bytes);
    bytes.truncate(len.expect("a batch is never packed beyond the target's frame size"));
    bytes
}
