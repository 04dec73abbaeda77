//! The firmware's own variables, read and written through a debug probe while the core runs.

mod access;
mod dwarf;
mod elf;
mod layout;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hil_link::RigError;
use hil_model::Diagnostic;

use self::access::{Access, Variable};
pub use self::elf::Elf;
use self::layout::{Form, Layout, Place};
use crate::device::protocol::{Connection, Files, Protocol};
use crate::device::site::Site;
use crate::mapping::raw::Raw;
use crate::mapping::scope::Scope;
use crate::mapping::table::Table;
use crate::protocols::number::{BitField, Number};

/// The longest array. A probe reads some tens of kilobytes a second.
const MAX_BYTES: usize = 64 * 1024;

struct Memory {
    /// `None` until the firmware is built. Symbols cannot be looked up then, and have no variable.
    elf: Option<Elf>,
    writes: Vec<Option<Variable>>,
    readings: Vec<Option<Variable>>,
}

pub(super) fn new(table: &mut Table, files: Files) -> Result<Box<dyn Protocol>, Diagnostic> {
    let own = table.get::<PathBuf>("elf")?.map(|path| files.folder.join(path));
    let elf = own.as_deref().or(files.image).map(Elf::read).transpose();
    let help = "give the ELF file that the firmware was linked to, with its debug information";
    let elf = elf.map_err(|problem| table.error("elf", problem).help(help))?;
    Ok(Box::new(Memory { elf, writes: Vec::new(), readings: Vec::new() }))
}

impl Memory {
    fn variable(&self, entry: &mut Table) -> Result<Option<Variable>, Diagnostic> {
        let is_text = entry.get::<String>("type")?.as_deref() == Some("text");
        let (name, Place { address, layout }) =
            match (entry.get::<String>("symbol")?, entry.get::<u64>("address")?, &self.elf) {
                (Some(symbol), None, Some(elf)) => {
                    if entry.has("type") && !is_text {
                        return Err(entry.error("type", "a symbol has its type from the ELF file"));
                    }
                    let place = elf
                        .find(&symbol)
                        .map_err(|(message, help)| entry.error("symbol", message).help(help))?;
                    (symbol, place)
                }
                (Some(_), None, None) => {
                    entry.allow(&["bit", "bits"]);
                    return Ok(None);
                }
                (None, Some(address), _) => {
                    let number = entry.get("type")?.unwrap_or(Number::Unsigned(32));
                    (
                        format!("{address:#010x}"),
                        Place { address, layout: Layout::number(BitField::whole(number)).into() },
                    )
                }
                (Some(_), Some(_), _) => {
                    return Err(entry.error("address", "this has a `symbol` already"));
                }
                (None, None, _) => return Err(entry.lacks(&["symbol", "address"])),
            };
        let mut layout = Layout::clone(&layout);
        if !layout.is_plain() || layout.size > MAX_BYTES {
            let message = format!(
                "this is neither a number nor an array of them, of up to {MAX_BYTES} bytes"
            );
            return Err(entry
                .error("symbol", message)
                .help("name one member, as in `tank.litres`"));
        }
        if let Form::Number(field, _) = &mut layout.form {
            *field = field.part(entry)?;
        }
        Ok(Some(Variable { name, address, layout, is_text, is_ram: entry.has("symbol") }))
    }
}

impl Protocol for Memory {
    fn add_action(&mut self, entry: &mut Table, scope: &mut Scope) -> Result<(), Diagnostic> {
        self.writes.push(self.variable(entry)?);
        scope.formula(entry, "write").map(drop)
    }

    fn add_reading(&mut self, entry: &mut Table, _name: &str) -> Result<(), Diagnostic> {
        self.readings.push(self.variable(entry)?);
        Ok(())
    }

    fn check(&self, action: usize, values: &[Raw]) -> Result<(), String> {
        let layout = self.writes[action].iter().map(|variable| &variable.layout);
        layout
            .into_iter()
            .try_for_each(|layout| layout.encode(&values[0], &mut vec![0; layout.size]))
    }

    fn is_synchronous(&self, _action: usize) -> bool {
        false
    }

    fn elf(&self) -> Option<&Path> {
        self.elf.as_ref().map(|elf| &*elf.path)
    }

    fn connect(self: Arc<Self>, site: &Site) -> Result<Box<dyn Connection>, RigError> {
        let needs = |what: &str, help: &str| RigError::Mapping {
            message: format!("the protocol `memory` needs {what}"),
            help: help.to_owned(),
        };
        let no_elf = || {
            needs("the firmware's ELF file", "give `elf` in the mapping, or `firmware` in hil.toml")
        };
        let elf = self.elf.as_ref().ok_or_else(no_elf)?;
        let probe = site
            .probe
            .clone()
            .ok_or_else(|| needs("a debug probe", "give `--chip`, or `probe` in hil.toml"))?;
        let all = |variables: &[Option<Variable>]| variables.iter().flatten().cloned().collect();
        let access = Access {
            probe,
            writes: all(&self.writes),
            readings: all(&self.readings),
            transcript: site.transcript.clone(),
        };
        // An image that `hil` has flashed has been compared with the chip already.
        if site.options.is_trial || site.image.as_ref().is_none_or(|image| image.path != elf.path) {
            access.verify(elf)?;
        }
        Ok(Box::new(access))
    }
}
