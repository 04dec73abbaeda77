//! Tests that are sequences rather than single calls. They are built from the tests of the classes.

mod distinguish;
mod identify;
mod mover;
mod scenarios;
mod staying;
mod transitions;

use hil_model::{Diagnostic, Instance, State, TraceStep};
use hil_search::reach::Reach;
use hil_search::{Expected, Route};
use hil_suite::{Strategy, Suite, Test};
use itertools::Itertools;
use rustc_hash::FxHashSet;

pub use self::identify::identify;
pub use self::mover::bounded_evaluator;
use self::mover::{Mover, Way};
use crate::strategy::Subject;

/// Valid steps from an initial state.
#[derive(Clone)]
struct Trail {
    start: State,
    steps: Vec<TraceStep>,
}

impl Trail {
    /// The preamble of a test, and its body if that is valid.
    fn of(route: &Route, operation: usize) -> Trail {
        let body = route.outcome().map(|it| TraceStep {
            operation,
            arguments: route.arguments.clone(),
            outcome: it.clone(),
        });
        Trail {
            start: route.start.clone(),
            steps: route.preamble.iter().cloned().chain(body).collect(),
        }
    }

    fn state(&self) -> &State {
        self.steps.last().map_or(&self.start, |step| &step.outcome.state)
    }

    fn then(&self, body: TraceStep) -> Route {
        Route {
            start: self.start.clone(),
            preamble: self.steps.clone(),
            arguments: body.arguments,
            expected: Expected::Outcome(body.outcome),
        }
    }
}

struct Sequencer<'s, 'a> {
    instance: &'a Instance,
    suite: &'s mut Suite,
    mover: Mover<'a>,
    ways: Vec<Way>,
    /// A short trail to each state in which a test of a class ends, shortest first.
    trails: Vec<Trail>,
    ids: FxHashSet<String>,
}

/// `ways` are the classes of the ways through the operations.
pub fn add_sequences<'a>(
    suite: &mut Suite,
    reach: &mut Reach<'a>,
    subjects: &[Subject<'a>],
    ways: &[usize],
) -> Result<(), Diagnostic> {
    let instance = reach.instance();
    let mut mover = Mover::new(instance);
    let ways = ways.iter().map(|&class| mover.way(suite, class)).collect();
    let trails =
        suite.tests.iter().map(|test| Trail::of(&test.route, suite.classes[test.class].operation));
    let starts =
        suite.tests.first().map(|it| Trail { start: it.route.start.clone(), steps: Vec::new() });
    let trails = starts
        .into_iter()
        .chain(trails)
        .sorted_by_key(|it| it.steps.len())
        .unique_by(|it| it.state().clone());
    let trails = trails.filter(|trail| mover.is_certain(trail)).collect();
    let ids = suite.tests.iter().map(|test| test.id.clone()).collect();
    let mut sequencer = Sequencer { instance, suite, mover, ways, trails, ids };
    sequencer.add_scenarios()?;
    sequencer.add_staying();
    sequencer.add_transitions();
    sequencer.add_transition_pairs(reach, subjects);
    Ok(())
}

impl Sequencer<'_, '_> {
    /// The indices of the ways whose operations use `strategy`.
    fn ways_for(&self, strategy: Strategy) -> Vec<usize> {
        self.ways.iter().positions(|way| self.suite.options.uses(strategy, way.operation)).collect()
    }

    fn add(&mut self, class: usize, route: Route, essential: usize, aim: String) {
        let test =
            Test::further(&self.instance.model, &self.suite.classes[class], class, route, aim);
        if self.ids.insert(test.id.clone()) {
            self.suite.tests.push(Test { essential, ..test });
        }
    }

    fn omit(&mut self, operation: usize, what: String) {
        let line = format!("{}: {what}", self.instance.model.operations[operation].name);
        if !self.suite.omissions.contains(&line) {
            self.suite.omissions.push(line);
        }
    }
}
