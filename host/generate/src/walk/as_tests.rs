//! A walk as a test.

use hil_model::{Instance, Model, State, TraceStep, digest};
use hil_search::{Expected, Route};
use hil_suite::{Class, Kind, Status, Suite, Test};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// Hexadecimal digits that tell the walks of one class apart.
const ID_DIGITS: usize = 10;

/// Valid calls from a starting state, each a step of its own.
pub type Walk = Vec<TraceStep>;

/// A walk's last step is its body, and its class is one that this lies in. Empty walks,
/// and those that the suite has already, are left out.
pub fn add_tests(suite: &mut Suite, instance: &Instance, start: &State, walks: Vec<Walk>) {
    let (model, mut evaluator) = (&*instance.model, instance.evaluator());
    let mut ids: FxHashSet<String> = suite.tests.iter().map(|test| test.id.clone()).collect();
    let printer = model.printer();
    for mut preamble in walks {
        let calls =
            preamble.iter().map(|it| printer.literal_call(it.operation, &it.arguments)).join(";");
        let Some(TraceStep { operation, arguments, outcome, times: 1 }) = preamble.pop() else {
            continue;
        };
        evaluator.load_state(preamble.last().map_or(start, |step| &step.outcome.state));
        evaluator.load(&model.operations[operation].parameters, &arguments);
        let holds = |class: &Class| {
            (class.operation, class.kind, class.status) == (operation, Kind::Valid, Status::Tested)
                && evaluator.holds(&class.predicate()) == Ok(true)
        };
        let class = suite.classes.iter().position(holds);
        let class = class.unwrap_or_else(|| valid_calls(suite, model, operation));
        let id = format!("{}.walk-{}", suite.classes[class].id, &digest(&calls)[..ID_DIGITS]);
        if ids.insert(id.clone()) {
            let (essential, expected) = (preamble.len(), Expected::Outcome(outcome));
            let route = Route { start: start.clone(), preamble, arguments, expected };
            suite.tests.push(Test { essential, ..Test::new(id, class, route) });
        }
    }
}

/// The index of the class of all valid calls, which is added if the suite lacks it.
fn valid_calls(suite: &mut Suite, model: &Model, index: usize) -> usize {
    let operation = &model.operations[index];
    let guard = operation.inputs.conjuncts().to_vec();
    let class = Class::new(model, index, Kind::Valid, guard, operation.span);
    let place = suite.classes.iter().position(|it| it.id == class.id).unwrap_or_else(|| {
        suite.classes.push(class);
        suite.classes.len() - 1
    });
    (suite.classes[place].status, suite.classes[place].reason) = (Status::Tested, None);
    place
}
