//! A device's signals on a CAN bus, as a DBC file names them.
//!
//! | Modules | Job |
//! |---|---|
//! | `frame`, `signal`, `values`, `database`, `protection` | Frames, and what their bits mean |
//! | `bus`, `slcan`, `socket`, `adapter`, `node` | Getting frames on and off a bus. UDS shares these |
//! | `plan`, `pattern` | The keys of a mapping |
//! | `sender`, `receiver`, `connection` | Calls and readings |

pub(crate) mod adapter;
pub(crate) mod bus;
mod connection;
mod database;
pub(crate) mod frame;
pub(crate) mod node;
mod pattern;
mod plan;
mod protection;
pub(crate) mod receiver;
mod sender;
pub(crate) mod signal;
mod slcan;
#[cfg(target_os = "linux")]
mod socket;
mod values;

use std::sync::Arc;

use hil_link::RigError;
use hil_model::Diagnostic;
use itertools::Itertools;

use self::connection::Signals;
pub use self::database::Database;
pub(crate) use self::plan::Can;
use crate::device::{Connection, Files, Protocol, Site};
use crate::mapping::{Raw, Scope, Table};

pub(super) fn new(table: &mut Table, files: Files) -> Result<Box<dyn Protocol>, Diagnostic> {
    Ok(Box::new(Can::read(table, files)?))
}

impl Protocol for Can {
    fn add_action(&mut self, entry: &mut Table, scope: &mut Scope) -> Result<(), Diagnostic> {
        self.add_write(entry, scope)
    }

    fn add_reading(&mut self, entry: &mut Table, _: &str) -> Result<(), Diagnostic> {
        self.add_signal(entry)
    }

    fn add_event(&mut self, entry: &mut Table, scope: &mut Scope) -> Result<(), Diagnostic> {
        self.add_frame(entry, scope)
    }

    fn check(&self, action: usize, values: &[Raw]) -> Result<(), String> {
        self.encode(action, values).map(drop)
    }

    /// Even after a reply, a frame with the old values may still be waiting for the bus.
    fn is_synchronous(&self, _: usize) -> bool {
        false
    }

    fn is_atomic(&self, readings: &[usize]) -> bool {
        let places = || readings.iter().map(|&reading| self.readings[reading].0);
        places().map(|it| it.0).all_equal()
            && places().filter_map(|it| self.database[it].multiplexer.as_ref()).all_equal()
    }

    fn connect(self: Arc<Self>, site: &Site) -> Result<Box<dyn Connection>, RigError> {
        Ok(Box::new(Signals::open(self, site)?))
    }
}
