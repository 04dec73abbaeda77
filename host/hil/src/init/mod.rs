//! Writes a project that builds and runs.
//!
//! A project is made of this repository's own boards and examples, which the library embeds. So it
//! needs no checkout, and what users start from is what our tests run.

mod board;
mod bus;
mod c;
mod check;
mod embedded;
mod mapping;
mod merge;
mod plan;
mod project;
mod rust;
mod sketch;
mod subject;

use std::path::{Path, PathBuf};

use hil_bind::Language;

pub use self::board::Board;
pub use self::check::BoardCheck;
pub use self::mapping::NewMapping;
use self::plan::Plan;
pub use self::subject::Example;
use self::subject::Subject;
use crate::error::Error;
use crate::project::Project;

/// A project that is to be written. It adds to a `hil.toml` and a `.gitignore` that are in its
/// folder, and overwrites no file.
#[derive(Clone, Debug)]
pub struct NewProject {
    /// Where it goes.
    pub folder: PathBuf,
    /// The firmware's language.
    pub language: Language,
    /// The board to build for, besides this computer.
    pub board: &'static Board,
    /// Where an installed archive keeps `TARGET/libhil.a`. It need not exist.
    pub libraries: PathBuf,
}

impl NewProject {
    /// Writes it for a model that comes with its controller, and returns the model's path in it.
    pub fn write_example(&self, example: &'static Example) -> Result<PathBuf, Error> {
        self.write(Subject::Example(example))
    }

    /// The same for your own model, which is copied with its settings and gets a stub for glue.
    pub fn write_own(&self, model: &Project) -> Result<PathBuf, Error> {
        model.with_loaded(|loaded| {
            let interface = &loaded.interface(&model.instance(&loaded)?)?;
            // Formulas from the settings count as sources too.
            let read = loaded.model.sources.files().iter().map(|file| &*file.path);
            let mut files: Vec<&Path> = vec![&model.path];
            files.extend(read.filter(|path| path.is_file()));
            self.write(Subject::Own { interface, files, settings: loaded.settings.path() })
        })
    }

    /// For firmware in C that has its own build, start-up code and linker script: writes only the
    /// folder `hil/`, with the harness, the binding and a stub for glue.
    pub fn add_to_firmware(&self, model: &Project) -> Result<(), Error> {
        model.with_loaded(|loaded| {
            let interface = loaded.interface(&model.instance(&loaded)?)?;
            Ok(c::for_existing_firmware(&interface, &self.libraries)?.write(&self.folder)?)
        })
    }

    fn write(&self, subject: Subject) -> Result<PathBuf, Error> {
        let NewProject { folder, language, board, libraries } = self.clone();
        Ok(Plan { subject, language, board, libraries }.write(&folder)?)
    }
}
