//! One path through the text of an operation, and the calls that take it.

use hil_model::{Binder, Expr, State, Stepper, TraceStep, Value};
use hil_suite::Suite;
use itertools::Itertools;

use crate::plan::tests_of;
use crate::tuning::{KNOWN_ARGUMENTS, TRANSITION_BREADTH};

#[derive(Clone)]
pub struct Transition {
    pub class: usize,
    pub operation: usize,
    /// The tests whose bodies lie in its class.
    pub tests: Vec<usize>,
    predicate: Expr,
    arguments: Binder,
    /// Arguments of those tests, which are tried first.
    pub known: Vec<Vec<Value>>,
}

impl Transition {
    pub fn new(stepper: &mut Stepper, suite: &Suite, class: usize) -> Transition {
        let (index, predicate) = (suite.classes[class].operation, suite.classes[class].predicate());
        let operation = &stepper.instance.model.operations[index];
        let tests = tests_of(suite, index).filter(|&test| {
            let route = &suite.tests[test].route;
            route.outcome().is_some()
                && stepper.holds(&predicate, route.last_state(), index, &route.arguments)
        });
        let tests = tests.collect_vec();
        let known = tests.iter().map(|&it| suite.tests[it].route.arguments.clone());
        let known = known.unique().take(KNOWN_ARGUMENTS).collect();
        let conjuncts =
            operation.inputs.conjuncts().iter().cloned().chain(predicate.conjuncts()).unique();
        let arguments =
            Binder::new(operation.parameters.clone(), &Expr::and(conjuncts, operation.span));
        Transition { class, operation: index, tests, predicate, arguments, known }
    }

    pub fn is_taken(&self, stepper: &mut Stepper, state: &State, arguments: &[Value]) -> bool {
        stepper.holds(&self.predicate, state, self.operation, arguments)
    }

    /// Some arguments with which a call in `state` takes it.
    fn arguments(&self, stepper: &mut Stepper, state: &State) -> Vec<Vec<Value>> {
        stepper.evaluator.load_state(state);
        let found = stepper.solutions(&self.arguments, TRANSITION_BREADTH);
        let mut found = found.map(|it| it.values).unwrap_or_default();
        found.retain(|arguments| stepper.carries(self.operation, arguments, &[]));
        found
    }

    /// A call in `state` that takes it, with one of its outcomes.
    pub fn member(&self, stepper: &mut Stepper, state: &State) -> Option<TraceStep> {
        let operation = self.operation;
        let known = self.known.iter().find(|it| self.is_taken(stepper, state, it));
        let candidates =
            known.map_or_else(|| self.arguments(stepper, state), |it| vec![it.clone()]);
        candidates.into_iter().find_map(|arguments| {
            let outcome = stepper.outcomes(state, operation, &arguments)?.values.swap_remove(0);
            Some(TraceStep::once(operation, arguments, outcome))
        })
    }
}
