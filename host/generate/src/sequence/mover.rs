//! Concrete steps whose outcome is certain, and that keep the invariant.

use hil_model::{Binder, Effect, Evaluator, Expr, Instance, State, TraceStep, Value};
use hil_suite::Suite;
use itertools::Itertools;

use super::Trail;

/// Of the arguments that a way's predicate allows, this many are looked at.
const BREADTH: usize = 16;
const KNOWN_ARGUMENTS: usize = 4;

/// An evaluator that gives up soon, for work that makes many calls.
pub fn bounded_evaluator(instance: &Instance) -> Evaluator<'_> {
    let mut evaluator = instance.evaluator();
    (evaluator.breadth, evaluator.work_limit) = (2_048, 200_000);
    evaluator
}

/// The class of one way through an operation.
pub struct Way {
    pub class: usize,
    pub operation: usize,
    /// The tests whose bodies lie in it.
    pub tests: Vec<usize>,
    predicate: Expr,
    arguments: Binder,
    known: Vec<Vec<Value>>,
}

pub struct Mover<'a> {
    instance: &'a Instance,
    evaluator: Evaluator<'a>,
}

impl<'a> Mover<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        Mover { instance, evaluator: bounded_evaluator(instance) }
    }

    pub fn way(&mut self, suite: &Suite, class: usize) -> Way {
        let (index, predicate) = (suite.classes[class].operation, suite.classes[class].predicate());
        let operation = &self.instance.model.operations[index];
        let tests = suite.tests.iter().positions(|test| {
            suite.classes[test.class].operation == index
                && test.route.outcome().is_some()
                && self.holds(&predicate, test.route.last_state(), index, &test.route.arguments)
        });
        let tests = tests.collect_vec();
        let known = tests
            .iter()
            .map(|&it| suite.tests[it].route.arguments.clone())
            .unique()
            .take(KNOWN_ARGUMENTS)
            .collect();
        let conjuncts =
            operation.inputs.conjuncts().iter().cloned().chain(predicate.conjuncts()).unique();
        let arguments =
            Binder::new(operation.parameters.clone(), &Expr::and(conjuncts, operation.span));
        Way { class, operation: index, tests, predicate, arguments, known }
    }

    pub fn holds(
        &mut self,
        predicate: &Expr,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> bool {
        self.evaluator.load_state(state);
        self.evaluator.load(&self.instance.model.operations[operation].parameters, arguments);
        self.evaluator.holds(predicate) == Ok(true)
    }

    pub fn effect(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> hil_model::EvalResult<Effect> {
        self.evaluator.load_state(state);
        self.evaluator.call(&self.instance.model.operations[operation], arguments)
    }

    /// A valid step with one of its outcomes, and whether that is the only state that it can lead to.
    fn attempt(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> Option<(TraceStep, bool)> {
        let Ok(Effect::Allowed(mut outcomes)) = self.effect(state, operation, arguments) else {
            return None;
        };
        let own = &self.instance.model.operations[operation];
        let fits = |it| {
            self.instance.has_room_for(own, arguments, it) && self.instance.carries_outcome(own, it)
        };
        if !outcomes.values.iter().all(fits) {
            return None;
        }
        let is_certain =
            outcomes.complete && outcomes.values.iter().map(|it| &it.state).all_equal();
        Some((
            TraceStep {
                operation,
                arguments: arguments.into(),
                outcome: outcomes.values.swap_remove(0),
            },
            is_certain,
        ))
    }

    pub fn step(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> Option<TraceStep> {
        let (step, is_certain) = self.attempt(state, operation, arguments)?;
        (is_certain && (step.outcome.state == *state || self.is_sound(&step.outcome.state)))
            .then_some(step)
    }

    fn is_sound(&mut self, state: &State) -> bool {
        self.evaluator.load_state(state);
        self.evaluator.broken_clause().is_ok_and(|it| it.is_none())
    }

    /// Whether more can be built on it: the controller has no choice, and it ends within the invariant.
    pub fn is_certain(&mut self, trail: &Trail) -> bool {
        let states =
            [&trail.start].into_iter().chain(trail.steps.iter().map(|it| &it.outcome.state));
        let is_forced = |(before, step): (&State, &TraceStep)| {
            !self.instance.model.operations[step.operation].body.may_choose()
                || self.attempt(before, step.operation, &step.arguments).is_some_and(|it| it.1)
        };
        states.zip(&trail.steps).all(is_forced) && self.is_sound(trail.state())
    }

    /// Some arguments with which a call from `state` takes this way.
    pub fn arguments(&mut self, state: &State, way: &Way) -> Vec<Vec<Value>> {
        self.evaluator.load_state(state);
        let usual = std::mem::replace(&mut self.evaluator.breadth, BREADTH);
        let mut found =
            self.evaluator.solutions(&way.arguments).map(|it| it.values).unwrap_or_default();
        self.evaluator.breadth = usual;
        let parameters = &self.instance.model.operations[way.operation].parameters;
        found.retain(|arguments| self.instance.carries(parameters, arguments));
        found
    }

    /// A call from `state` that takes this way.
    pub fn member(&mut self, state: &State, way: &Way) -> Option<TraceStep> {
        let known = way
            .known
            .iter()
            .find(|it| self.holds(&way.predicate, state, way.operation, it))
            .cloned();
        let candidates = known.map_or_else(|| self.arguments(state, way), |it| vec![it]);
        candidates
            .iter()
            .find_map(|arguments| self.attempt(state, way.operation, arguments))
            .map(|it| it.0)
    }
}
