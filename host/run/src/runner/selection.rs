//! Which of a suite's tests to run.

use std::collections::BTreeSet;

use hil_model::{Diagnostic, Model, did_you_mean};
use hil_suite::{Kind, Status, Suite, Test};

/// A test must match both lists. An empty list matches every test.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub operations: Vec<String>,
    pub tests: Vec<String>,
    /// The only tests and classes that a change of the model bears on, by their ids.
    pub affected: Option<BTreeSet<String>>,
}

impl Filter {
    /// A name that matches nothing is an error, since a slip must not shrink a run unnoticed.
    pub fn select<'s>(&self, model: &Model, suite: &'s Suite) -> Result<Vec<&'s Test>, Diagnostic> {
        if let Some(unknown) =
            self.operations.iter().find(|name| model.operation_named(name).is_none())
        {
            let help =
                did_you_mean(unknown, model.operations.iter().map(|operation| &*operation.name));
            let error = Diagnostic::error(format!("`{}` has no operation {unknown:?}", model.name));
            return Err(
                error.help(help.unwrap_or_else(|| "`hil check` lists the operations".to_owned()))
            );
        }
        if let Some(unknown) = self
            .tests
            .iter()
            .find(|&id| !suite.tests.iter().any(|test| is_known_as(suite, test, id)))
        {
            let help = did_you_mean(unknown, suite.tests.iter().map(|test| &*test.id));
            let otherwise =
                "ids depend on the model and on `--level`; `hil gen` writes them to suite.json";
            return Err(Diagnostic::error(format!("the suite has no test {unknown:?}"))
                .help(help.as_deref().unwrap_or(otherwise)));
        }
        let is_selected = |test: &&Test| {
            self.is_affected(&test.id)
                && self.matches(model, suite.classes[test.class].operation, |id| {
                    is_known_as(suite, test, id)
                })
        };
        Ok(suite.tests.iter().filter(is_selected).collect())
    }

    pub fn unknown_classes(&self, model: &Model, suite: &Suite) -> usize {
        let unknown = suite
            .classes
            .iter()
            .filter(|class| class.status == Status::Unknown && self.is_affected(&class.id));
        unknown.filter(|class| self.matches(model, class.operation, |id| class.id == id)).count()
    }

    /// The selected operations that no test calls validly, by name.
    pub fn untested_operations(&self, model: &Model, suite: &Suite) -> Vec<String> {
        let classes = suite.tests.iter().map(|test| &suite.classes[test.class]);
        let tested: BTreeSet<usize> = classes
            .filter(|class| class.kind == Kind::Valid)
            .map(|class| class.operation)
            .collect();
        let untested = (0..model.operations.len()).filter(|it| !tested.contains(it));
        let names = untested.map(|it| model.operations[it].name.to_string());
        names.filter(|name| self.takes_in(name) && !suite.is_saved_steps()).collect()
    }

    /// Whether it stands for all that there is to test of this operation.
    pub fn takes_in(&self, operation: &str) -> bool {
        let is_listed =
            self.operations.is_empty() || self.operations.iter().any(|it| it == operation);
        is_listed && self.tests.is_empty() && self.affected.is_none()
    }

    pub fn is_whole(&self) -> bool {
        self.operations.is_empty() && self.tests.is_empty() && self.affected.is_none()
    }

    fn is_affected(&self, id: &str) -> bool {
        self.affected.as_ref().is_none_or(|affected| affected.contains(id))
    }

    fn matches(&self, model: &Model, operation: usize, has_id: impl Fn(&str) -> bool) -> bool {
        let name = &*model.operations[operation].name;
        (self.operations.is_empty() || self.operations.iter().any(|listed| listed == name))
            && (self.tests.is_empty() || self.tests.iter().any(|id| has_id(id)))
    }
}

/// The id of a class stands for its tests, unless a test has that id itself.
fn is_known_as(suite: &Suite, test: &Test, id: &str) -> bool {
    test.id == id
        || (test.classes().any(|class| suite.classes[class].id == id)
            && suite.tests.iter().all(|other| other.id != id))
}
