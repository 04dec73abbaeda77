//! Tries out choices of tests, and saves them to `hil.toml`.

use std::io::ErrorKind;

use hil_suite::SuiteOptions;

use crate::error::Error;
use crate::files::{unreadable, unwritable, write_file};
use crate::generate::options::GenerateOptions;
use crate::generate::stages::generate;
use crate::generate::suite::Suite;
use crate::load::{Loaded, Parsed};
use crate::project::Project;
use crate::settings::{Edit, Settings, edit};
use crate::stack::{Deep, on_large_stack};
use crate::target::Target;

impl Project {
    /// The suite that a run on `target` would have after these edits. Nothing is written.
    pub fn preview(&self, edits: &[Edit], target: Option<&Target>) -> Result<Suite, Error> {
        on_large_stack(|| {
            let mut loaded = match edits {
                [] => self.read()?,
                _ => self.loaded_with(&self.edited(edits)?)?,
            };
            target.map(|it| loaded.resolve(it)).transpose()?;
            let options = GenerateOptions::default();
            let suite = loaded.suite(&self.instance(&loaded)?, &options, &self.context)?;
            Ok(Suite(Deep::new(suite)))
        })
    }

    /// Fails where [`save`](Self::save) would, for the text of an edit or for a change meanwhile.
    pub fn check_edits(&self, edits: &[Edit]) -> Result<(), Error> {
        on_large_stack(|| self.loaded_with(&self.edited(edits)?).map(drop))
    }

    /// Makes all the edits to the settings as they are now, or none. Comments stay, and the file
    /// is made if there is none.
    pub fn save(&self, edits: &[Edit]) -> Result<(), Error> {
        on_large_stack(|| {
            let loaded = self.loaded_with(&self.edited(edits)?)?;
            if edits.iter().any(|it| it.key.get(2).is_some_and(|key| key == "scenarios")) {
                self.check_scenarios(&loaded)?;
            }
            let path = self.settings_file();
            let permissions = path.metadata().map(|it| it.permissions()).ok();
            if permissions.as_ref().is_some_and(|it| it.readonly()) {
                return Err(unwritable(&path, &ErrorKind::PermissionDenied.into()).into());
            }
            // The checks took time, in which the file may have been saved again.
            write_file(&path, &self.edited(edits)?)?;
            let kept = permissions.map_or(Ok(()), |it| std::fs::set_permissions(&path, it));
            Ok(kept.map_err(|cause| unwritable(&path, &cause))?)
        })
    }

    /// A scenario that cannot be tested would stop every command that makes a suite.
    fn check_scenarios(&self, loaded: &Loaded) -> Result<(), Error> {
        let (instance, given) = (self.instance(loaded)?, GenerateOptions::default());
        let (instance, mut options) =
            loaded.suite_options(&instance, &given, SuiteOptions::default())?;
        options.strategies = Some(Vec::new());
        options.guidance.operations.clear();
        generate(&instance, &options, &self.context).map(drop)
    }

    fn edited(&self, edits: &[Edit]) -> Result<String, Error> {
        let path = self.settings_file();
        let bytes = match hil_b::from_disk(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|cause| unreadable(&path, &cause))?,
        };
        Ok(edit::apply(&path, &bytes, edits)?)
    }

    fn loaded_with(&self, settings: &str) -> Result<Loaded, Error> {
        let settings = Settings::parse(self.settings_file(), settings.as_bytes())?;
        Loaded::new(&self.path, Parsed::read(&self.path)?, settings, self.context.model_bounds())
    }
}
