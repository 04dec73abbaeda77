//! Valid steps from an initial state.

use hil_model::{State, Stepper, TraceStep};
use hil_search::{Expected, Route};

#[derive(Clone)]
pub struct Trace {
    pub start: State,
    pub steps: Vec<TraceStep>,
}

impl Trace {
    /// The preamble of a test, and its body if that is valid.
    pub fn of(route: &Route, operation: usize) -> Trace {
        let body = route
            .outcome()
            .map(|it| TraceStep::once(operation, route.arguments.clone(), it.clone()));
        Trace {
            start: route.start.clone(),
            steps: route.preamble.iter().cloned().chain(body).collect(),
        }
    }

    pub fn state(&self) -> &State {
        self.steps.last().map_or(&self.start, |step| &step.outcome.state)
    }

    /// Whether more can be built on it: the controller has no choice, and it ends within the invariant.
    pub fn is_certain(&self, stepper: &mut Stepper) -> bool {
        let states = [&self.start].into_iter().chain(self.steps.iter().map(|it| &it.outcome.state));
        let is_deterministic = |(before, step): (&State, &TraceStep)| {
            !stepper.instance.model.operations[step.operation].body.may_choose()
                || (stepper.before_last(before, step))
                    .and_then(|before| stepper.outcomes(&before, step.operation, &step.arguments))
                    .is_some_and(|it| it.is_deterministic())
        };
        states.zip(&self.steps).all(is_deterministic) && stepper.keeps_invariant(self.state())
    }

    /// The route that has this as its preamble.
    pub fn then(&self, body: TraceStep) -> Route {
        assert_eq!(body.times, 1, "a body is one call");
        Route {
            start: self.start.clone(),
            preamble: self.steps.clone(),
            arguments: body.arguments,
            expected: Expected::Outcome(body.outcome),
        }
    }
}
