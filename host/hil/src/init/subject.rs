//! The model that a project is for.

use std::fs;
use std::path::{Path, PathBuf};

use hil_bind::{Interface, Language};
use hil_model::Diagnostic;
use itertools::Itertools;
use toml_edit::{DocumentMut, Item, table, value};

use crate::files::unreadable;
use crate::init::embedded;

/// A model that comes with a controller in each language.
#[derive(Debug)]
pub struct Example {
    /// As `hil init --example` takes it.
    pub name: &'static str,
    /// Its own file first.
    machines: &'static [&'static str],
    /// The modules of `boards/controllers`.
    pub(crate) modules: &'static [&'static str],
    /// The type in `boards/glue`.
    pub(crate) glue: &'static str,
}

impl Example {
    /// The door, and the tank.
    pub const ALL: &[Example] = &[
        Example {
            name: "door",
            machines: &["door.mch", "Closing.mch", "Emergency.mch", "Opening.mch", "Sets.mch"],
            modules: &["door", "door_unit"],
            glue: "Door",
        },
        Example { name: "tank", machines: &["tank.mch"], modules: &["tank"], glue: "Tank" },
    ];
}

pub enum Subject<'a> {
    Example(&'static Example),
    /// The user's model, which gets a stub for glue: a controller is never made from its model.
    Own {
        interface: &'a Interface,
        /// The model's file, and then whatever else was read for it.
        files: Vec<&'a Path>,
        /// The `hil.toml` that it was read under.
        settings: Option<&'a Path>,
    },
}

impl Subject<'_> {
    pub(crate) fn machine(&self) -> &str {
        match self {
            Subject::Example(example) => example.name,
            Subject::Own { interface, .. } => interface.machine(),
        }
    }

    /// By their paths in the project, the model's own first. They keep their places to each other.
    pub(crate) fn model_files(&self) -> Result<Vec<(PathBuf, Vec<u8>)>, Diagnostic> {
        let files = match self {
            Subject::Own { files, .. } => files,
            Subject::Example(example) => {
                let file =
                    |name| (PathBuf::from(name), embedded::text(&format!("models/{name}")).into());
                return Ok(example.machines.iter().map(file).collect());
            }
        };
        let locate = |path: &&Path| {
            let folder = Path::new(".").join(path.parent().unwrap_or(path)).canonicalize();
            let name = path.file_name().unwrap_or_default();
            folder.map(|folder| folder.join(name)).map_err(|cause| unreadable(path, &cause))
        };
        let paths: Vec<PathBuf> = files.iter().map(locate).try_collect()?;
        let mut folders = paths.iter().take(1).flat_map(|model| model.ancestors().skip(1));
        let top = folders.find(|folder| paths.iter().all(|path| path.starts_with(folder)));
        let read = |path: &PathBuf| {
            let place = top.and_then(|top| path.strip_prefix(top).ok()).unwrap_or(path);
            Ok((place.to_owned(), fs::read(path).map_err(|cause| unreadable(path, &cause))?))
        };
        paths.iter().unique().map(read).collect()
    }

    /// The `[models.NAME]` table, with its comments.
    pub(crate) fn settings(&self, language: Language) -> Result<Item, Diagnostic> {
        let document: DocumentMut = match (self, language) {
            (Subject::Example(_), Language::C) => embedded::toml("boards/c/hil.toml"),
            (Subject::Example(_), Language::Rust) => {
                let mut settings = table();
                settings["invalid"] = value("refuse");
                return Ok(settings);
            }
            (Subject::Own { settings: None, .. }, _) => DocumentMut::new(),
            (Subject::Own { settings: Some(path), .. }, _) => {
                let text = fs::read_to_string(path).map_err(|cause| unreadable(path, &cause))?;
                text.parse().map_err(|cause| unreadable(path, &cause))?
            }
        };
        let own = document.get("models").and_then(|models| models.get(self.machine()));
        Ok(own.cloned().unwrap_or_else(table))
    }
}
