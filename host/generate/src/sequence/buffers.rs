//! The strategy `buffers`: sequences hold data that would show a wrong offset, and are filled and
//! emptied so that a ring buffer wraps.

use hil_model::{Domain, Effect, Shape, State, TraceStep, Value};
use hil_search::store::PathFinder;
use hil_search::{Expected, Route};
use hil_suite::{Suite, Test};
use itertools::Itertools;

use super::Sequencer;
use super::calls::Calls;
use super::experiment::Experiment;
use super::trace::Trace;
use crate::tuning::{
    BUFFER_WORK, HEADER_LENGTHS, MAX_COUNTED_STEPS, SHORT_BUFFER, STATES_PER_ITEM,
};

/// The item at a place in the data of a test's step. It has no period, and neighbours differ.
fn datum(domain: &Domain, step: usize, place: usize) -> Option<Value> {
    let Domain::Int(range) = domain else { return None };
    let (low, high) =
        range.meet(range.machine_word()).ends().filter(|(low, high)| high - low > 2)?;
    let drawn =
        fastrand::Rng::with_seed((step as u64) << 32 | place as u64).i128(0..(high - low + 1) / 2);
    Some(Value::int(low + 2 * drawn + ((step + place) % 2) as i128))
}

fn item_domain(domain: &Domain) -> Option<Domain> {
    matches!(domain, Domain::Set(set) if set.shape == Shape::Sequence)
        .then(|| domain.element().sides().1)
}

/// Text that fills its room in every second step, and half of it in the others.
fn text(room: Option<Domain>, step: usize) -> Option<Value> {
    let Some(Domain::String(Some(room))) = room else { return None };
    let length = (room as usize).div_ceil(1 + step % 2);
    Some(Value::String(String::from_iter(('a'..='z').cycle().skip(step).take(length)).into()))
}

/// Puts such data into the sequences and strings that the tests pass, where their classes allow it.
pub fn vary_data(calls: &mut Calls, suite: &mut Suite) {
    let (instance, model) = (calls.stepper.instance, &calls.stepper.instance.model);
    let parameters = model.operations.iter().flat_map(|it| &it.parameters);
    let has_data = |&it: &_| {
        item_domain(instance.domain(it)).is_some()
            || matches!(instance.room(it), Some(Domain::String(_)))
    };
    if !parameters.into_iter().any(has_data) {
        return;
    }
    for index in 0..suite.tests.len() {
        let test = suite.tests[index].clone();
        if let Some(route) =
            [true, false].into_iter().find_map(|it| varied_route(calls, suite, &test, it))
        {
            suite.tests[index].route = route;
        }
    }
}

fn varied_route(calls: &mut Calls, suite: &Suite, test: &Test, varies_body: bool) -> Option<Route> {
    let mut route = Route { preamble: Vec::new(), ..test.route.clone() };
    for (position, step) in test.route.preamble.iter().enumerate() {
        let arguments =
            varied(calls, route.last_state(), step.operation, &step.arguments, position, false);
        route.preamble.push(calls.stepper.repeat(
            route.last_state(),
            step.operation,
            &arguments,
            step.times,
        )?);
    }
    let (state, operation) = (route.last_state().clone(), suite.classes[test.class].operation);
    if varies_body {
        route.arguments =
            varied(calls, &state, operation, &route.arguments, route.preamble.len(), false);
    }
    route.expected =
        match (&route.expected, calls.stepper.effect(&state, operation, &route.arguments).ok()?) {
            (Expected::Outcome(_), _) => {
                Expected::Outcome(calls.stepper.step(&state, operation, &route.arguments)?.outcome)
            }
            (Expected::Refusal, Effect::Refused(_))
            | (Expected::Unspecified, Effect::Unspecified(_)) => route.expected,
            _ => return None,
        };
    let mut predicates = test.classes().map(|it| suite.classes[it].predicate());
    predicates
        .all(|it| calls.stepper.holds(&it, &state, operation, &route.arguments))
        .then_some(route)
}

/// `arguments`, with other data wherever the call then still takes its path.
fn varied(
    calls: &mut Calls,
    state: &State,
    operation: usize,
    arguments: &[Value],
    position: usize,
    varies_numbers: bool,
) -> Vec<Value> {
    let instance = calls.stepper.instance;
    let (mut arguments, path) = (arguments.to_vec(), calls.path(state, operation, arguments));
    for (at, &parameter) in instance.model.operations[operation].parameters.iter().enumerate() {
        let domain = instance.domain(parameter);
        let sequence =
            item_domain(domain).and_then(|domain| Some((domain, arguments[at].as_set().items()?)));
        let after_header = |header: usize| {
            let (domain, items) = sequence.as_ref()?;
            let item = |(place, own): (usize, &Value)| {
                if place < header { Some(own.clone()) } else { datum(domain, position, place) }
            };
            Some(Value::sequence(items.iter().enumerate().map(item).collect::<Option<Vec<_>>>()?))
        };
        let number = datum(domain, position, at).filter(|_| varies_numbers);
        let mut others = number
            .into_iter()
            .chain(text(instance.room(parameter), position))
            .chain(HEADER_LENGTHS.into_iter().filter_map(after_header))
            .map(|value| {
                let mut others = arguments.clone();
                others[at] = value;
                others
            });
        arguments =
            others.find(|it| calls.path(state, operation, it) == path).unwrap_or(arguments.clone());
    }
    arguments
}

impl Sequencer<'_, '_> {
    pub(super) fn add_buffer_tests(&mut self, calls: &mut Calls) {
        let Some(start) = self.traces.first().map(|it| it.start.clone()) else { return };
        let model = &self.instance.model;
        let is_buffer = |&symbol: &_| item_domain(self.instance.domain(symbol)).is_some();
        let buffers = model.variables.iter().positions(is_buffer).collect_vec();
        for &variable in &buffers {
            let symbol = model.variables[variable];
            let room = self
                .instance
                .domain(symbol)
                .capacity()
                .unwrap_or(SHORT_BUFFER)
                .min(MAX_COUNTED_STEPS) as usize;
            // The first two move the start of a ring buffer, so that it wraps before it is full.
            let sizes = [room.min(3), 1, room + 1, 0, room + 1, room / 2, room + 1, 0];
            let mut trace = Trace { start: start.clone(), steps: Vec::new() };
            calls.stepper.evaluator.take_steps();
            let mut work_left =
                BUFFER_WORK * u64::from(self.suite.options.effort) / buffers.len() as u64;
            for &size in &sizes[..if room as u64 <= SHORT_BUFFER { 8 } else { 4 }] {
                resize(calls, &mut trace, variable, (size, room), &mut work_left);
            }
            if let Some(body) = trace.steps.len().checked_sub(1) {
                let aim = format!(
                    "`{}` is filled with data that differs, and emptied",
                    model[symbol].name
                );
                let test = Experiment::valid(&mut self.stepper, trace, body, aim);
                self.add_experiment(test);
            }
        }
    }
}

/// Goes as far towards `size` as it can. Where that is more than `room`, it tries one call too many.
fn resize(
    calls: &mut Calls,
    trace: &mut Trace,
    variable: usize,
    (size, room): (usize, usize),
    work_left: &mut u64,
) {
    let length = |state: &State| state[variable].as_set().len();
    let direction = size.cmp(&length(trace.state()));
    let mut last: Option<TraceStep> = None;
    while size.cmp(&length(trace.state())) == direction && direction.is_ne() && *work_left > 0 {
        let (here, is_full) = (length(trace.state()), size > room && length(trace.state()) >= room);
        let again = last.take().and_then(|it| with_new_data(calls, trace, &it));
        let nearer = |step: &TraceStep| length(&step.outcome.state).cmp(&here) == direction;
        let found = match again {
            Some(step) if is_full || nearer(&step) => vec![step],
            _ if is_full => return,
            _ => {
                path_to(calls, trace.state(), nearer, |it| length(&it.outcome.state).abs_diff(size))
                    .unwrap_or_default()
            }
        };
        let Some((step, before)) = found.split_last() else { return };
        trace.steps.extend_from_slice(before);
        let step = with_new_data(calls, trace, step)
            .filter(|it| length(&it.outcome.state) == length(&step.outcome.state))
            .unwrap_or(step.clone());
        trace.steps.push(step.clone());
        *work_left = work_left.saturating_sub(calls.stepper.evaluator.take_steps());
        if is_full {
            return;
        }
        last = Some(step);
    }
}

fn with_new_data(calls: &mut Calls, trace: &Trace, step: &TraceStep) -> Option<TraceStep> {
    let arguments =
        varied(calls, trace.state(), step.operation, &step.arguments, trace.steps.len(), true);
    calls.stepper.step(trace.state(), step.operation, &arguments)
}

/// A shortest path whose last step is wanted, and of those the least by `distance`.
fn path_to(
    calls: &mut Calls,
    state: &State,
    is_wanted: impl Fn(&TraceStep) -> bool,
    distance: impl Fn(&TraceStep) -> usize,
) -> Option<Vec<TraceStep>> {
    let mut finder = PathFinder::new(state.clone());
    for _ in 0..STATES_PER_ITEM {
        let node = finder.pop()?;
        let all = (0..calls.parameters.len())
            .map(|it| calls.responses(finder.state(node), it))
            .collect_vec();
        let steps = all.iter().flat_map(|it| &it.steps);
        if let Some(best) = steps.clone().filter(|it| is_wanted(it)).min_by_key(|it| distance(it)) {
            return Some(finder.steps_through(node, best));
        }
        steps.for_each(|step| finder.push(node, step.clone(), step.outcome.state.clone()));
    }
    None
}
