//! A server of Unified Diagnostic Services, over ISO-TP on CAN.

mod client;
mod field;
pub(crate) mod isotp;
mod plan;
pub(crate) mod service;

use std::sync::Arc;

use hil_link::RigError;
use hil_model::Diagnostic;
use itertools::Itertools;

use self::client::Client;
pub(crate) use self::plan::{Request, Uds};
use crate::device::{Connection, Files, Protocol, Site};
use crate::mapping::{Raw, Scope, Table};

pub(super) fn new(table: &mut Table, _: Files) -> Result<Box<dyn Protocol>, Diagnostic> {
    Ok(Box::new(Uds::read(table)?))
}

impl Protocol for Uds {
    fn add_action(&mut self, entry: &mut Table, scope: &mut Scope) -> Result<(), Diagnostic> {
        self.add_request(entry, scope)
    }

    fn add_reading(&mut self, entry: &mut Table, name: &str) -> Result<(), Diagnostic> {
        self.add_identifier(entry, name)
    }

    fn check(&self, action: usize, values: &[Raw]) -> Result<(), String> {
        self.requests[action].encode(values).map(drop)
    }

    fn is_atomic(&self, readings: &[usize]) -> bool {
        readings.iter().map(|&reading| self.readings[reading].0).all_equal()
    }

    fn connect(self: Arc<Self>, site: &Site) -> Result<Box<dyn Connection>, RigError> {
        Ok(Box::new(Client::open(self, site)?))
    }
}
