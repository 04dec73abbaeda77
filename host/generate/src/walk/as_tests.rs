//! A walk as a test.

use hil_model::{Instance, State, Stepper, TraceStep, digest};
use hil_search::{Expected, Route};
use hil_suite::{ID_DIGITS, Kind, Suite, Test};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::classify::class_of;

/// Valid calls from a starting state, each a step of its own.
pub type Walk = Vec<TraceStep>;

/// A walk's last step is its body, and its class is one that this lies in. Empty walks,
/// and those that the suite has already, are left out.
pub fn add_tests(suite: &mut Suite, instance: &Instance, start: &State, walks: Vec<Walk>) {
    let (printer, mut stepper) = (instance.model.printer(), Stepper::thorough(instance));
    let mut ids: FxHashSet<String> = suite.tests.iter().map(|test| test.id.clone()).collect();
    for mut preamble in walks {
        let calls =
            preamble.iter().map(|it| printer.literal_call(it.operation, &it.arguments)).join(";");
        let Some(TraceStep { operation, arguments, outcome, times: 1 }) = preamble.pop() else {
            continue;
        };
        let state = preamble.last().map_or(start, |step| &step.outcome.state);
        let class = class_of(suite, &mut stepper, Kind::Valid, state, (operation, &arguments));
        let id = format!("{}.walk-{}", suite.classes[class].id, &digest(&calls)[..ID_DIGITS]);
        if ids.insert(id.clone()) {
            let (essential, expected) = (preamble.len(), Expected::Outcome(outcome));
            let route = Route { start: start.clone(), preamble, arguments, expected };
            suite.tests.push(Test { essential, ..Test::new(id, class, route) });
        }
    }
}
