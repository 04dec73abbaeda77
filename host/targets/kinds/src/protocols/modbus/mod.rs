//! Modbus, over TCP or as RTU on a serial line.

mod client;
mod frame;
mod point;

use std::sync::Arc;

use hil_link::RigError;
use hil_model::Diagnostic;
use itertools::Itertools;

use self::client::Client;
use self::frame::Framing;
use self::point::{Defaults, Point, Query, RegisterMap, Write};
use crate::device::protocol::{Connection, Files, Protocol};
use crate::device::site::Site;
use crate::mapping::raw::Raw;
use crate::mapping::scope::Scope;
use crate::mapping::table::Table;

struct Modbus {
    framing: Framing,
    defaults: Defaults,
    map: RegisterMap,
}

pub(super) fn tcp(table: &mut Table, _: Files) -> Result<Box<dyn Protocol>, Diagnostic> {
    new(table, Framing::Tcp)
}

pub(super) fn rtu(table: &mut Table, _: Files) -> Result<Box<dyn Protocol>, Diagnostic> {
    new(table, Framing::Rtu)
}

fn new(table: &mut Table, framing: Framing) -> Result<Box<dyn Protocol>, Diagnostic> {
    let defaults = Defaults::new(framing == Framing::Rtu).with(table)?;
    let map = RegisterMap {
        gap: table.get::<u16>("merge_gap")?.unwrap_or(0).into(),
        ..RegisterMap::default()
    };
    Ok(Box::new(Modbus { framing, defaults, map }))
}

impl Protocol for Modbus {
    fn add_action(&mut self, entry: &mut Table, scope: &mut Scope) -> Result<(), Diagnostic> {
        let write = Write::new(Point::read(entry, self.defaults)?, entry)?;
        scope.formula(entry, "write")?;
        scope.can_refuse = true;
        self.map.writes.push(write);
        Ok(())
    }

    fn add_reading(&mut self, entry: &mut Table, _name: &str) -> Result<(), Diagnostic> {
        self.map.queries.push(match entry.get("object")? {
            Some(object) => Query::Object { unit: self.defaults.with(entry)?.unit, object },
            None => Query::Point(Point::read(entry, self.defaults)?),
        });
        Ok(())
    }

    fn check(&self, action: usize, values: &[Raw]) -> Result<(), String> {
        self.map.writes[action].point.encode(&values[0], &[]).map(drop)
    }

    fn is_atomic(&self, readings: &[usize]) -> bool {
        self.map.blocks(readings).iter().all_equal()
    }

    fn connect(self: Arc<Self>, site: &Site) -> Result<Box<dyn Connection>, RigError> {
        let (wire, transcript) = (site.open_wire()?, site.transcript.clone());
        Ok(Box::new(Client::new(self.map.clone(), self.framing, wire, transcript)))
    }
}
