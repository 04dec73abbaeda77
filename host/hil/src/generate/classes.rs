//! The template tree of a suite, and why each of its classes is there.

use std::path::{Path, PathBuf};

use hil_generate::Inspector;
use hil_model::{Bounds, Diagnostic, did_you_mean};
use hil_report::tree::{Subject, Tree};
use itertools::Itertools;

use crate::context::Context;
use crate::error::Error;
use crate::generate::options::GenerateOptions;
use crate::generate::suite::Suite;
use crate::load::Loaded;
use crate::load::lookup::models_in;
use crate::project::Project;
use crate::stack::{Deep, on_large_stack};

/// For the id of a class, models are looked for here and this many folders further down.
const DEPTH: usize = 1;

/// Some classes of a suite. Showing them takes the solver, so each form is made on demand.
pub struct Classes {
    suite: Suite,
    selection: Selection,
}

enum Selection {
    Operations(Vec<usize>),
    Id(String),
}

impl Project {
    /// The template tree of these operations, or of all if none is named.
    pub fn classes(
        &self,
        operations: &[String],
        options: &GenerateOptions,
    ) -> Result<Classes, Error> {
        self.with_loaded(|loaded| {
            let selection = Selection::Operations(loaded.operations_named(operations)?);
            let suite = loaded.suite(&self.instance(&loaded)?, options, &self.context)?;
            Ok(Classes { suite: Suite(Deep::new(suite)), selection })
        })
    }

    /// Why a test exists, or why a class has none. `id` may be the start of one.
    pub fn explain(&self, id: &str, options: &GenerateOptions) -> Result<Classes, Error> {
        Ok(Classes { suite: self.generate(options)?, selection: Selection::Id(id.to_owned()) })
    }

    /// The one model in or just below the current folder that has the operation of the class `id`.
    pub fn of_class(id: &str, context: Context) -> Result<Project, Error> {
        let path = on_large_stack(|| Ok(model_with_class(id, context.config())?))?;
        Ok(Project::with_context(path, context))
    }
}

impl Classes {
    /// For people.
    pub fn text(&self) -> Result<String, Error> {
        let (instance, suite) = &*self.suite.0;
        self.with_tree(|mut tree| match &self.selection {
            Selection::Operations(operations) => Ok(tree.text(operations)
                + "\n"
                + &hil_report::suite::totals(&instance.model, suite)),
            Selection::Id(id) => subject(&tree, id).map(|it| tree.explanation(it)),
        })
    }

    /// For programs.
    pub fn json(&self) -> Result<serde_json::Value, Error> {
        self.with_tree(|mut tree| match &self.selection {
            Selection::Operations(operations) => Ok(tree.json(operations)),
            Selection::Id(id) => subject(&tree, id).map(|it| tree.explanation_json(it)),
        })
    }

    fn with_tree<T: Send>(
        &self,
        show: impl FnOnce(Tree) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let (instance, suite) = &*self.suite.0;
        on_large_stack(|| {
            let inspector = Inspector::new(instance, suite.options.effort)
                .map_err(|it| instance.model.sources.reject(it))?;
            show(Tree::new(&instance.model, suite, inspector))
        })
    }
}

fn subject(tree: &Tree, id: &str) -> Result<Subject, Error> {
    let matches = tree.ids().filter(|it| it.0.starts_with(id)).collect_vec();
    match matches[..] {
        [(first, subject), ..] if matches.iter().all(|it| it.0.starts_with(first)) => Ok(subject),
        [] => {
            let help = did_you_mean(id, tree.ids().map(|it| it.0));
            let usual = "give the flags that the suite was made with; `hil classes` lists the ids";
            let message = format!("the suite has no class or test {id:?}");
            Err(Error::new(message, help.as_deref().unwrap_or(usual)))
        }
        _ => {
            let message = format!("{} ids start with {id:?}", matches.len());
            Err(Error::new(message, "give more of the id"))
        }
    }
}

fn model_with_class(id: &str, config: Option<&Path>) -> Result<PathBuf, Diagnostic> {
    let has_operation = |path: &PathBuf| {
        let Ok(loaded) = Loaded::read(path, config, Bounds::default()) else { return false };
        let mut names = loaded.model.operations.iter().map(|it| &*it.name);
        names.any(|name| id.strip_prefix(name).is_some_and(|rest| rest.starts_with('-')))
    };
    models_in(Path::new("."), DEPTH).filter(has_operation).exactly_one().map_err(|found| {
        let message = match found.map(|path| path.display().to_string()).join(", ") {
            none if none.is_empty() => {
                format!("no model in this folder has the operation of {id:?}")
            }
            several => format!("several models have the operation of {id:?}: {several}"),
        };
        Diagnostic::error(message).help("name the model before the id")
    })
}
