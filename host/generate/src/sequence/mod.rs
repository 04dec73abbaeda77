//! Tests that are sequences rather than single calls. They are built from the tests of the classes.

mod automaton;
mod buffers;
mod calls;
mod complete;
mod experiment;
mod hidden;
mod scenarios;
mod staying;
mod thresholds;
mod trace;
mod transition;

use hil_model::{Diagnostic, Instance, State, Stepper, TraceStep, Value};
use hil_search::Route;
use hil_search::reach::Reach;
use hil_suite::{Strategy, Suite, Test};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use self::calls::Calls;
use self::trace::Trace;
use self::transition::Transition;
use crate::strategy::Subject;
use crate::tuning::quick_stepper;

struct Sequencer<'s, 'a> {
    instance: &'a Instance,
    suite: &'s mut Suite,
    stepper: Stepper<'a>,
    transitions: Vec<Transition>,
    /// A short trace to each state in which a test of a class ends, shortest first.
    traces: Vec<Trace>,
    ids: FxHashSet<String>,
    /// A class that each call lies in, as far as that has been asked.
    classes: FxHashMap<(State, usize, Vec<Value>), usize>,
}

/// `paths` are the classes of the paths through the operations.
pub fn add_sequences<'a>(
    suite: &mut Suite,
    reach: &mut Reach<'a>,
    subjects: &[Subject<'a>],
    paths: &[usize],
) -> Result<(), Diagnostic> {
    let instance = reach.instance();
    let mut stepper = quick_stepper(instance);
    let transitions =
        paths.iter().map(|&class| Transition::new(&mut stepper, suite, class)).collect_vec();
    let mut calls = Calls::new(instance, subjects, &transitions);
    if suite.options.has(Strategy::Buffers) {
        buffers::vary_data(&mut calls, suite);
    }
    let traces =
        suite.tests.iter().map(|test| Trace::of(&test.route, suite.classes[test.class].operation));
    let starts =
        suite.tests.first().map(|it| Trace { start: it.route.start.clone(), steps: Vec::new() });
    let traces = starts
        .into_iter()
        .chain(traces)
        .sorted_by_key(|it| TraceStep::count(&it.steps))
        .unique_by(|it| it.state().clone());
    let traces = traces.filter(|trace| trace.is_certain(&mut stepper)).collect();
    let ids = suite.tests.iter().map(|test| test.id.clone()).collect();
    let classes = FxHashMap::default();
    let mut sequencer = Sequencer { instance, suite, stepper, transitions, traces, ids, classes };
    sequencer.add_scenarios()?;
    sequencer.add_staying();
    sequencer.add_transitions();
    sequencer.add_transition_pairs(reach, subjects);
    if sequencer.suite.options.has(Strategy::Buffers) {
        sequencer.add_buffer_tests(&mut calls);
    }
    let covered = sequencer.add_complete_suite(&mut calls);
    let classes = sequencer.add_hidden(&mut calls, reach, subjects, &covered);
    suite.guarantee = Some(match classes.filter(|_| !covered.guarantee.is_complete) {
        Some(count) => covered
            .guarantee
            .and(&format!("the hidden values are checked in {count} classes of states")),
        None => covered.guarantee,
    });
    Ok(())
}

impl Sequencer<'_, '_> {
    /// The indices of the transitions whose operations use `strategy`.
    fn transitions_for(&self, strategy: Strategy) -> Vec<usize> {
        self.transitions
            .iter()
            .positions(|transition| self.suite.options.uses(strategy, transition.operation))
            .collect()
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
