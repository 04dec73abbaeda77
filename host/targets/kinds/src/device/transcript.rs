//! What passes between the host and a device.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use hil_link::printable;

use crate::mapping::raw::Raw;

/// Entries kept of one step. In a flood the newest are kept, being nearest its end.
const MAX_ENTRIES: usize = 2_000;

/// Values by their names: the results in a reply, or the arguments of an event.
pub type Fields = Vec<(String, Raw)>;

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Sent(String),
    Received(String),
    /// A line that answers nothing.
    Printed(String),
    /// What shows that the device has started afresh.
    Restarted(String),
}

/// Something that a device has done by itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    /// As its protocol numbers its events.
    pub event: usize,
    pub fields: Fields,
    pub at: Instant,
}

/// The connections of a device share one.
#[derive(Clone, Default)]
pub struct Transcript(Arc<Mutex<VecDeque<Entry>>>);

impl Transcript {
    pub fn add(&self, entry: Entry) {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if entries.len() == MAX_ENTRIES {
            // A restart decides a verdict, so no flood may push it out.
            let oldest = entries.iter().position(|it| !matches!(it, Entry::Restarted(_)));
            entries.remove(oldest.unwrap_or(0));
        }
        entries.push_back(entry);
    }

    pub fn take(&self) -> Vec<Entry> {
        std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner)).into()
    }
}

/// It is safe to show on a terminal.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mark, text) = match self {
            Entry::Sent(text) => ("-> ", text),
            Entry::Received(text) => ("<- ", text),
            Entry::Printed(text) | Entry::Restarted(text) => ("", text),
        };
        write!(f, "{mark}{}", printable(text.as_bytes()))
    }
}
