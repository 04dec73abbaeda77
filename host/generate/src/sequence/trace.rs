//! Valid steps from an initial state.

use hil_model::{Outcome, State, Stepper, TraceStep};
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

    pub fn followed_by(&self, step: &TraceStep) -> Trace {
        let steps = self.steps.iter().chain([step]).cloned().collect();
        Trace { start: self.start.clone(), steps }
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

/// With each run cut wherever what can be observed changes, so that the call just before a limit
/// and the call at it each end a step.
pub fn cut_at_changes(
    stepper: &mut Stepper,
    hidden: &[usize],
    start: &State,
    steps: Vec<TraceStep>,
) -> Vec<TraceStep> {
    let looks_alike = |one: &Outcome, other: &Outcome| {
        let mut differing = one.state.differences(&other.state);
        one.results == other.results && differing.all(|it| hidden.contains(&it))
    };
    let mut cut: Vec<TraceStep> = Vec::new();
    for step in steps {
        let (first, mut left) = (cut.len(), step.times);
        while left > 0 {
            let state = cut.last().map_or(start, |it| &it.outcome.state);
            let stretch =
                (left > 1).then(|| stepper.stretch(state, step.operation, &step.arguments));
            let (times, opening, outcome) = match stretch.flatten() {
                Some(it) => (it.times.min(left), it.outcome(1), it.outcome(it.times.min(left))),
                None => (left, step.outcome.clone(), step.outcome.clone()),
            };
            let part = TraceStep { outcome, times, ..step.clone() };
            match cut[first..].last().is_some_and(|it| looks_alike(&it.outcome, &opening)) {
                true => part.add_to(&mut cut),
                false => cut.push(part),
            }
            left -= times;
        }
    }
    cut
}
