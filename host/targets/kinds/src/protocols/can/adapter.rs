//! Which adapter leads to a bus.

use std::sync::Arc;

use hil_link::RigError;
use hil_model::Diagnostic;
use itertools::Itertools;
use serde::Deserialize;

use super::bus::Bus;
use super::node::Node;
use super::slcan::{BITRATES, Slcan};
use crate::device::Site;
use crate::mapping::Table;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Slcan,
    Socketcan,
}

/// The keys that CAN and UDS share.
#[derive(Clone, Copy, Debug)]
pub struct Adapter {
    kind: Option<Kind>,
    bitrate: Option<u32>,
}

impl Adapter {
    pub fn read(table: &mut Table) -> Result<Adapter, Diagnostic> {
        let adapter = Adapter { kind: table.get("adapter")?, bitrate: table.get("bitrate")? };
        match adapter.bitrate {
            Some(bitrate)
                if adapter.kind != Some(Kind::Socketcan) && !BITRATES.contains(&bitrate) =>
            {
                let help = format!("give one of {}, or leave it out", BITRATES.iter().join(", "));
                Err(table.error("bitrate", "SLCAN cannot set this bit rate").help(help))
            }
            _ => Ok(adapter),
        }
    }

    /// The first connection on a port opens it, and the others join.
    pub fn open(&self, site: &Site) -> Result<Arc<Node>, RigError> {
        let port = site.settings.port.as_ref().map(|it| it.to_string_lossy()).unwrap_or_default();
        let is_interface = port.contains("can")
            && port.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
        site.share(|| {
            if self.kind.map_or(is_interface, |it| it == Kind::Socketcan) {
                let timeout = site.timeout.unwrap_or(site.options.step_deadline);
                return Ok(Node::new(socket(&port)?, timeout));
            }
            let wire = site.open_wire()?;
            let timeout = wire.timeout;
            Ok(Node::new(Box::new(Slcan::new(wire, self.bitrate)), timeout))
        })
    }
}

#[cfg(target_os = "linux")]
fn socket(interface: &str) -> Result<Box<dyn Bus>, RigError> {
    Ok(Box::new(super::socket::SocketCan::open(interface)?))
}

#[cfg(not(target_os = "linux"))]
fn socket(interface: &str) -> Result<Box<dyn Bus>, RigError> {
    Err(RigError::Mapping {
        message: format!("{interface} would be an interface of SocketCAN, which only Linux has"),
        help: "give the serial port of an SLCAN adapter".to_owned(),
    })
}
