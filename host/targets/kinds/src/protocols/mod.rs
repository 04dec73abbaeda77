//! The protocols that a mapping may name. A new one implements [`Protocol`], and gets a line in [`ALL`].

pub mod can;
pub mod console;
pub mod memory;
mod modbus;
pub mod number;
mod program;
pub mod uds;

use hil_model::Diagnostic;

use crate::device::protocol::{Files, Protocol};
use crate::mapping::table::Table;

/// Reads a protocol's own keys, which stand beside `protocol`.
pub type New = fn(&mut Table, Files) -> Result<Box<dyn Protocol>, Diagnostic>;

pub const ALL: &[(&str, New)] = &[
    ("can", can::new),
    ("console", console::new),
    ("memory", memory::new),
    ("modbus-rtu", modbus::rtu),
    ("modbus-tcp", modbus::tcp),
    ("program", program::new),
    ("uds", uds::new),
];
