//! A mapping's file, with the keys that mean the same to `hil export` and to a device.

use std::path::{Path, PathBuf};

use hil_model::{Diagnostic, FileId, Rejected, Sources};

use crate::mapping::table::Table;

const FORMAT: u32 = 1;

#[derive(Clone, Default)]
pub struct MappingFile {
    pub sources: Sources,
    pub id: FileId,
    /// Without one, the mapping is for `hil export`.
    pub protocol: Option<String>,
    /// The variables that the bench cannot read, besides those that the settings hide.
    pub hidden: Vec<String>,
    /// The operations that it cannot call.
    pub unavailable: Vec<String>,
    /// Whether a refused call can be told from an accepted one, if the mapping says.
    pub can_refuse: Option<bool>,
}

impl MappingFile {
    pub fn read(path: &Path) -> Result<Self, Rejected> {
        let bytes = hil_b::from_disk(path).map_err(|cause| {
            Diagnostic::error(format!("cannot read the mapping {}: {cause}", path.display()))
                .help("check the path; `hil init --protocol` writes a mapping to start from")
        })?;
        Self::parse(path, &bytes)
    }

    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, Rejected> {
        let mut sources = Sources::default();
        let id = sources.add(path, bytes);
        let read = || {
            let mut top = Table::parse(&sources.file(id).text, id)?;
            check_format(&mut top)?;
            Ok(MappingFile {
                sources: sources.clone(),
                id,
                protocol: top.get("protocol")?,
                hidden: top.get("hidden")?.unwrap_or_default(),
                unavailable: top.get("unavailable")?.unwrap_or_default(),
                can_refuse: top.get("can_refuse")?,
            })
        };
        read().map_err(|error| sources.reject(error))
    }

    pub fn text(&self) -> &str {
        &self.sources.file(self.id).text
    }

    /// The whole file, with no key asked for.
    pub fn top(&self) -> Table<'_> {
        Table::parse(self.text(), self.id).expect("it has been parsed before")
    }

    /// Where its paths start.
    pub fn folder(&self) -> PathBuf {
        let path = &self.sources.file(self.id).path;
        Path::new(".").join(path.parent().unwrap_or(path))
    }
}

fn check_format(top: &mut Table) -> Result<(), Diagnostic> {
    let (message, help) = match top.get("format")? {
        Some(FORMAT) => return Ok(()),
        Some(_) => {
            (format!("this `hil` reads mappings of format {FORMAT}"), "use a later release".into())
        }
        None => {
            ("the mapping names no format".into(), format!("start it with `format = {FORMAT}`"))
        }
    };
    Err(top.error("format", message).help(help))
}
