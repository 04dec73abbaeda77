//! Makes a test of the steps so far.

use hil_model::{Diagnostic, Expr, Model, Value, digest};
use hil_search::{Expected, Route};
use hil_suite::{Class, Kind, SAVED_DIGITS, Status, StoredSuite, Suite, Test};

use crate::animate::Session;

/// That the operation's parameters have these values.
pub fn equations(model: &Model, operation: usize, arguments: &[Value]) -> Vec<Expr> {
    let hil_model::Operation { parameters, span, .. } = &*model.operations[operation];
    Expr::equations(parameters, arguments, *span)
}

impl Session<'_> {
    /// The text of the suite in `file`, which holds `existing`, with a test of the steps so far
    /// added to it; and the id of that test.
    pub fn suite(
        &self,
        file: &str,
        existing: Option<&[u8]>,
    ) -> Result<(String, String), Diagnostic> {
        let (model, mut preamble) = (&self.instance.model, self.path.steps.clone());
        let (kind, operation, arguments, expected) = match self.invalid.clone() {
            Some(((operation, arguments), expected)) => {
                (Kind::Invalid, operation, arguments, expected)
            }
            None => {
                let no_step =
                    || Diagnostic::error("there is no step to save").help("take one first");
                let last = preamble.pop().ok_or_else(no_step)?;
                (Kind::Valid, last.operation, last.arguments, Expected::Outcome(last.outcome))
            }
        };
        let (instance, mut suite) = match existing {
            Some(bytes) => StoredSuite::from_json(file, bytes)
                .and_then(|stored| stored.load(file, self.instance))
                .map_err(|error| error.help("it is left as it is: save to another file"))?,
            None => (self.instance.clone(), Suite::default()),
        };
        let (conditions, span) =
            (equations(model, operation, &arguments), model.operations[operation].span);
        let class = Class {
            status: Status::Tested,
            ..Class::new(model, operation, kind, conditions, span)
        };
        let id = format!("{}.{}", class.id, &digest(&self.trace())[..SAVED_DIGITS]);
        suite.tests.retain(|test| test.id != id);
        let index = suite
            .classes
            .iter()
            .position(|known| known.id == class.id)
            .unwrap_or(suite.classes.len());
        suite.classes.splice(index..suite.classes.len().min(index + 1), [class]);
        let essential = preamble.len();
        let route = Route { start: self.path.start.clone(), preamble, arguments, expected };
        suite.tests.push(Test { essential, ..Test::new(id.clone(), index, route) });
        Ok((StoredSuite::json(&instance, &suite), id))
    }
}
