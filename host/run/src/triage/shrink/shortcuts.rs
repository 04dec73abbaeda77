//! Other paths to a failing call, which the model says are shorter.

use hil_model::{Effect, Expr, Instance, Runs, State, Stepper, Value};
use hil_search::find_route;
use hil_search::store::PathFinder;
use hil_suite::{Class, Kind};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::runner::{Call, Walk};

/// Limits on the search: arguments for each operation, calls of the model, and paths to try on the target.
const MAX_ARGUMENTS: usize = 32;
const MAX_EVALUATED: usize = 200_000;
const MAX_PATHS: usize = 1_000;
/// The most states that are followed where the model leaves a choice.
const MAX_FOLLOWED: usize = 64;

pub struct Shortcuts<'a> {
    instance: &'a Instance,
    start: State,
    calls: Runs<Call>,
    /// The last of the calls, and the state before it.
    last: Call,
    before: State,
    kind: Kind,
    /// The indices of the variables that its operation reads or writes.
    relevant: Vec<usize>,
}

/// Whether `calls` keep within `max_sizes`, from the start of `walk`. Leaving out a call that
/// empties a queue could overfill it, and the failure that follows would be no fault.
pub fn has_room_for(instance: &Instance, walk: &Walk, calls: &Runs<Call>) -> bool {
    let Some(start) = walk.start().filter(|_| instance.has_max_sizes()) else {
        return true;
    };
    let (mut stepper, mut states) = (Stepper::new(instance, MAX_FOLLOWED), vec![start.clone()]);
    for (operation, arguments) in calls.iter() {
        let mut next = Vec::new();
        for state in states {
            let effect = stepper.effect(&state, *operation, arguments);
            match effect.map(|it| stepper.within_room(*operation, arguments, it)) {
                Ok(Effect::Allowed(outcomes)) if outcomes.values.is_empty() => return false,
                Ok(Effect::Allowed(it)) => next.extend(it.values.into_iter().map(|it| it.state)),
                // The player leaves such a call out.
                _ => next.push(state),
            }
        }
        states = next.into_iter().unique().take(MAX_FOLLOWED).collect();
    }
    true
}

impl<'a> Shortcuts<'a> {
    /// There are none unless the walk has a call before its last.
    pub fn new(instance: &'a Instance, walk: &Walk) -> Option<Self> {
        let last = walk.calls.last().filter(|_| walk.calls.len() > 1)?.clone();
        let body = &instance.model.operations[last.0].body;
        let used = &body.reads() | &body.writes();
        Some(Shortcuts {
            instance,
            start: walk.start()?.clone(),
            calls: walk.calls.clone(),
            last,
            before: walk.last_state()?.clone(),
            kind: if walk.ends_invalid { Kind::Invalid } else { Kind::Valid },
            relevant: instance.model.variables.positions(used),
        })
    }

    fn relevant_values(&self, state: &State) -> Vec<Value> {
        self.relevant.iter().map(|&variable| state[variable].clone()).collect()
    }

    /// The generator's path to the same call, with the same values in the variables that matter.
    pub fn straight(&self) -> Option<Runs<Call>> {
        let model = &self.instance.model;
        let hil_model::Operation { parameters, span, .. } = &*model.operations[self.last.0];
        let variables = self.relevant.iter().map(|&it| model.variables[it]).collect_vec();
        let conditions = [
            Expr::equations(&variables, &self.relevant_values(&self.before), *span),
            Expr::equations(parameters, &self.last.1, *span),
        ];
        let class = Class::new(model, self.last.0, self.kind, conditions.concat(), *span);
        let preamble = find_route(self.instance, &self.start, &class.goal())?.preamble.into_iter();
        Some(
            preamble
                .map(|it| ((it.operation, it.arguments), it.times))
                .chain([(self.last.clone(), 1)])
                .collect(),
        )
    }

    /// Shortest first, one for each call of the operation, in each state, that takes fewer steps.
    pub fn shorter(&self) -> Vec<Runs<Call>> {
        let (alphabet, mut stepper) = (self.alphabet(), Stepper::new(self.instance, 1));
        let own = alphabet.iter().filter(|call| call.0 == self.last.0);
        let endings = [&self.last].into_iter().chain(own).unique().collect_vec();
        let mut finder = PathFinder::new(self.start.clone());
        let (mut found, mut seen, count) = (Vec::new(), FxHashSet::default(), self.calls.len());
        for _ in 0..MAX_EVALUATED / alphabet.len() {
            let Some(node) = finder.pop().filter(|_| found.len() < MAX_PATHS) else { break };
            let state = finder.state(node).clone();
            if seen.insert(self.relevant_values(&state)) {
                let endings = endings.iter().filter(|it| self.may_end(&mut stepper, &state, it));
                let path = |last| {
                    Runs::from(finder.steps_through(node, last).into_iter().cloned().collect_vec())
                };
                found.extend(endings.map(path));
            }
            let is_short = finder.depth(node) + 2 < count;
            for call in alphabet.iter().filter(|_| is_short) {
                if let Some(mut outcomes) = stepper.outcomes(&state, call.0, &call.1) {
                    finder.push(node, call, outcomes.values.swap_remove(0).state);
                }
            }
        }
        found
    }

    /// Whether `call` is valid or invalid in `state`, as the failing call was.
    fn may_end(&self, stepper: &mut Stepper, state: &State, call: &Call) -> bool {
        match self.kind {
            Kind::Valid => stepper.outcomes(state, call.0, &call.1).is_some(),
            _ => !matches!(stepper.effect(state, call.0, &call.1), Ok(Effect::Allowed(_))),
        }
    }

    /// The calls that were made, and for each operation the least and greatest of its arguments.
    fn alphabet(&self) -> Vec<Call> {
        let instance = self.instance;
        let values = |&parameter: &hil_model::SymbolId| {
            let domain = instance.domain(parameter).clipped(&instance.model.bounds);
            domain.values(MAX_ARGUMENTS as u64).unwrap_or_else(|| {
                let ends =
                    domain.range().ends().into_iter().flat_map(|(min, max)| [min, min + 1, max]);
                [domain.simplest()].into_iter().chain(ends.map(Value::int)).unique().collect()
            })
        };
        let own = |(index, operation): (usize, &std::sync::Arc<hil_model::Operation>)| {
            let made = self
                .calls
                .runs()
                .iter()
                .map(|run| &run.0)
                .filter(|call| call.0 == index)
                .map(|call| call.1.clone());
            let usual = operation.parameters.iter().map(values).multi_cartesian_product();
            let all = made.unique().take(MAX_ARGUMENTS).chain(usual.take(MAX_ARGUMENTS));
            all.unique().map(|arguments| (index, arguments)).collect_vec()
        };
        instance.model.operations.iter().enumerate().flat_map(own).collect()
    }
}
