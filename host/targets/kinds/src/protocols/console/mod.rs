//! A text console: an RTOS shell, an AT modem, an SCPI instrument.

mod dialogue;
mod grammar;
mod screen;

use std::sync::Arc;

use hil_link::RigError;
use hil_model::Diagnostic;
use itertools::Itertools;

use self::dialogue::Dialogue;
pub use self::grammar::{Command, Console, Query};
pub use self::screen::{Piece, Screen};
use crate::device::protocol::{Connection, Files, Protocol};
use crate::device::site::Site;
use crate::mapping::raw::Raw;
use crate::mapping::scope::Scope;
use crate::mapping::table::Table;

pub(super) fn new(table: &mut Table, _: Files) -> Result<Box<dyn Protocol>, Diagnostic> {
    Ok(Box::new(Console::read(table)?))
}

impl Protocol for Console {
    fn add_action(&mut self, entry: &mut Table, scope: &mut Scope) -> Result<(), Diagnostic> {
        self.add_command(entry, scope)
    }

    fn add_reading(&mut self, entry: &mut Table, name: &str) -> Result<(), Diagnostic> {
        self.add_query(entry, name)
    }

    fn add_event(&mut self, entry: &mut Table, scope: &mut Scope) -> Result<(), Diagnostic> {
        self.add_line(entry, scope)
    }

    fn check(&self, action: usize, values: &[Raw]) -> Result<(), String> {
        self.commands[action].line(values).map(drop)
    }

    fn is_atomic(&self, readings: &[usize]) -> bool {
        readings.iter().map(|&reading| &self.queries[reading].send).all_equal()
    }

    fn connect(self: Arc<Self>, site: &Site) -> Result<Box<dyn Connection>, RigError> {
        Ok(Box::new(Dialogue::new(self, site.open_wire()?, site.transcript.clone())))
    }
}
