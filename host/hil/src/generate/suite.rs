//! A generated suite, and its files.

use std::path::{Path, PathBuf};

use hil_generate::test_machine;
use hil_model::Instance;
use hil_suite::StoredSuite;

use crate::answer::Answer;
use crate::error::Error;
use crate::files::{is_current, write_file, write_file_with};
use crate::generate::options::GenerateOptions;
use crate::generate::stages::{generate, read_suite};
use crate::project::Project;
use crate::stack::{Deep, on_large_stack};

const SUITE_FILE: &str = "suite.json";

/// The tests of a model. The same model, settings and options give the same suite.
pub struct Suite(pub(crate) Deep<(Instance, hil_suite::Suite)>);

impl Project {
    /// Makes the suite. Constants that nothing fixes are given values, with a warning.
    pub fn generate(&self, options: &GenerateOptions) -> Result<Suite, Error> {
        self.with_loaded(|loaded| {
            let suite = loaded.suite(&self.instance(&loaded)?, options, &self.context)?;
            Ok(Suite(Deep::new(suite)))
        })
    }

    /// Whether the files that [`Suite::write`] has put in `folder` are current.
    pub fn check_suite(&self, folder: &Path, options: &GenerateOptions) -> Result<Answer, Error> {
        self.with_loaded(|loaded| {
            let (instance, path) = (self.instance(&loaded)?, folder.join(SUITE_FILE));
            let stored = read_suite(&path)?;
            let (instance, options) = loaded.suite_options(&instance, options, stored.options())?;
            let suite = generate(&instance, &options, &self.context)?;
            let machines = test_machines(&instance, &suite, folder);
            let fresh = StoredSuite::new(&instance, &suite);
            let mut json = hil_report::json::suite(&suite);
    let cause = if !stored.is_for(&instance.model) {
        Some("the model has changed")
    } else if !stored.is_same_as(fresh) {
        Some(
            "the model is the same, but the settings, this release of `hil` or an edit give other tests",
        )
    } else {
        (!machines.iter().all(|(path, text)| is_current(path, text)))
            .then_some("a test machine is missing or edited")
    };
    json["current"] = cause.is_none().into();
    let state = cause.map_or("is current".to_owned(), |cause| {
        format!("is out of date: {cause}; run this again without `--check`")
    });
            let text = format!("{} {state}\n", path.display());
            Ok(Answer::new(text, json).failing_if(cause.is_some()))
        })
    }
}

impl Suite {
    /// The ids of its tests.
    pub fn tests(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.1.tests.iter().map(|test| test.id.as_str())
    }

    /// Counts the classes and the tests, and says why a class has none: for all, or the first few.
    pub fn summary(&self, explains_all: bool) -> Result<Answer, Error> {
        let (instance, suite) = &*self.0;
        on_large_stack(|| {
            let text = hil_report::suite::summary(&instance.model, suite, explains_all);
            Ok(Answer::new(text, hil_report::json::suite(suite)))
        })
    }

    /// Writes `suite.json` and the B machines of the valid and the invalid tests, and returns
    /// their paths in that order.
    pub fn write(&self, folder: &Path) -> Result<[PathBuf; 3], Error> {
        let ((instance, suite), path) = (&*self.0, folder.join(SUITE_FILE));
        on_large_stack(|| {
            write_file_with(&path, |out| StoredSuite::write(instance, suite, out))?;
            let machines = test_machines(instance, suite, folder);
            machines.iter().try_for_each(|(path, text)| write_file(path, text))?;
            let [valid, invalid] = machines.map(|(path, _)| path);
            Ok([path, valid, invalid])
        })
    }
}

fn test_machines(
    instance: &Instance,
    suite: &hil_suite::Suite,
    folder: &Path,
) -> [(PathBuf, String); 2] {
    let machines = [true, false].map(|is_valid| test_machine(instance, suite, is_valid));
    machines.map(|(name, text)| (folder.join(name + ".mch"), text))
}
