//! The entry to the library. Each stage adds its methods in its own module.

use std::path::PathBuf;

use hil_model::{Diagnostic, Instance, Model, Severity, SymbolId};

use crate::context::Context;
use crate::error::Error;
use crate::load::Loaded;
use crate::settings::Settings;
use crate::stack::on_large_stack;

/// A model's file, with the settings and the oracles that belong to it.
///
/// Each call reads the files as they are then, as a command does. So a mistake in them belongs to
/// the run that finds it, and replaces the last run's verdict in the reports and the store.
#[derive(Clone)]
pub struct Project {
    pub(crate) path: PathBuf,
    pub(crate) context: Context,
}

/// The names in a model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// The machine's name, which finds its settings and its firmware.
    pub name: String,
    /// With those of the machines that it sees, which are its inputs.
    pub operations: Vec<String>,
    /// Hidden ones too.
    pub variables: Vec<String>,
    /// With the machine's parameters.
    pub constants: Vec<String>,
}

impl Project {
    /// `model` is a B machine (.mch, .ref, .imp), a statechart (.scxml) or a Z specification (.tex).
    pub fn new(model: impl Into<PathBuf>) -> Project {
        Project::with_context(model, Context::default())
    }

    /// The same, with other settings, an observer, or a way to cancel.
    pub fn with_context(model: impl Into<PathBuf>, context: Context) -> Project {
        Project { path: model.into(), context }
    }

    /// Reads and checks the model and its settings.
    pub fn load(&self) -> Result<Outline, Error> {
        self.with_loaded(|loaded| Ok(Outline::of(&loaded.model)))
    }

    /// What most calls start with.
    pub(crate) fn with_loaded<T: Send>(
        &self,
        work: impl FnOnce(Loaded) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        on_large_stack(|| work(self.read()?))
    }

    /// Loads the model, and reports its warnings.
    pub(crate) fn read(&self) -> Result<Loaded, Error> {
        let context = &self.context;
        context.cancel.check()?;
        let loaded = Loaded::read(&self.path, context.config(), context.model_bounds())?;
        context.diagnostics(&loaded.warnings, &loaded.model.sources);
        Ok(loaded)
    }

    /// Gives the constants values, and warns of each that had to be picked.
    pub(crate) fn instance(&self, loaded: &Loaded) -> Result<Instance, Error> {
        let chosen = self.context.watch("solving the constants", || loaded.choose())??;
        let warning = |guess: Diagnostic| Diagnostic {
            severity: Severity::Warning,
            message: guess.message.clone() + "; the one in the hint is assumed",
            ..guess
        };
        let warnings = Vec::from_iter(loaded.guesses(&chosen).map(warning));
        self.context.diagnostics(&warnings, &loaded.model.sources);
        Ok(chosen.instance)
    }

    /// The store that the settings name, even if the model cannot be read.
    pub(crate) fn store(&self) -> PathBuf {
        let folder = self.path.parent().unwrap_or(&self.path);
        Settings::store_of(self.context.config(), folder)
    }
}

impl Outline {
    fn of(model: &Model) -> Outline {
        let names = |all: &[SymbolId]| all.iter().map(|&it| model[it].name.to_string()).collect();
        Outline {
            name: model.name.to_string(),
            operations: model.operations.iter().map(|it| it.name.to_string()).collect(),
            variables: names(&model.variables),
            constants: names(&model.constants),
        }
    }
}
