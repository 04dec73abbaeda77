//! The keys of a connection that are the same for all protocols.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hil_link::{Parity, StopBits, TargetSettings};
use hil_model::Diagnostic;

use crate::mapping::file::MappingFile;
use crate::mapping::table::Table;

/// What a mapping says of a connection's line. The target's own settings come first.
#[derive(Clone, Debug, Default)]
pub struct Port {
    /// Its name under `[connections]`. The main connection has none.
    pub name: Option<String>,
    path: Option<PathBuf>,
    baud: Option<NonZeroU32>,
    parity: Option<Parity>,
    stop_bits: Option<StopBits>,
    pub timeout: Option<Duration>,
}

impl Port {
    pub(crate) fn read(
        name: Option<&str>,
        table: &mut Table,
        folder: &Path,
    ) -> Result<Port, Diagnostic> {
        // An address stays as it is, and so does a name such as COM3.
        let locate = |port: String| match port.starts_with('.') || folder.join(&port).exists() {
            true => std::path::absolute(folder.join(&port)).unwrap_or(port.into()),
            false => port.into(),
        };
        Ok(Port {
            name: name.map(str::to_owned),
            path: table.get("port")?.map(locate),
            baud: table.get("baud")?,
            parity: table.get("parity")?,
            stop_bits: table.get("stop_bits")?,
            timeout: table.milliseconds("timeout_ms")?,
        })
    }

    /// Those of every connection of a mapping that is free of mistakes.
    pub(crate) fn all(file: &MappingFile) -> Result<Vec<Port>, Diagnostic> {
        let (mut top, folder) = (file.top(), file.folder());
        let mut others = top.table("connections")?;
        let mut ports = vec![Port::read(None, &mut top, &folder)?];
        for name in others.keys() {
            ports.push(Port::read(Some(&name), &mut others.table(&name)?, &folder)?);
        }
        Ok(ports)
    }

    /// The settings with which this connection is opened on `target`.
    pub fn settings(&self, target: &TargetSettings) -> TargetSettings {
        let own = self.name.as_ref().and_then(|name| target.ports.get(name).or(self.path.as_ref()));
        let mut settings = match own {
            Some(port) => TargetSettings::serial(port, None),
            None => target.clone(),
        };
        if !(settings.has_port() || settings.process || settings.qemu.is_some()) {
            settings.port.clone_from(&self.path);
        }
        if settings.has_port() {
            settings.baud = settings.baud.or(self.baud);
            settings.parity = settings.parity.or(self.parity);
            settings.stop_bits = settings.stop_bits.or(self.stop_bits);
        }
        settings
    }
}
