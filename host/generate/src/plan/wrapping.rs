//! Invalid arguments that become valid ones in a narrower integer, as 300 becomes 44 in 8 bits.
//!
//! A controller that narrows an argument before it checks it refuses the value just outside the
//! range, and accepts these.

use std::collections::BTreeMap;
use std::sync::Arc;

use hil_model::{Effect, Evaluator, Expr, Range, State, Value, digest};
use hil_search::{Expected, Route};
use hil_suite::{ID_DIGITS, Test, WRAP_MARK};
use itertools::{Itertools, iproduct};

use super::{Planner, tests_of};
use crate::tuning::{WIDTHS, WRAPPED_CALLS, quick_stepper};

/// One integer in the arguments of a call.
struct Part {
    /// The index of the argument, then that of each part on the way in.
    place: Vec<usize>,
    number: i128,
}

impl Planner<'_, '_> {
    /// Adds to the invalid class at `index` the calls that wrap into valid ones and satisfy
    /// `conditions`: one for each integer in the arguments, side, width and signedness.
    pub(super) fn add_wrapping(&mut self, index: usize, conditions: &[Expr]) {
        let Some(first) = self.suite.tests.iter().rfind(|it| it.class == index).cloned() else {
            return;
        };
        let (state, parameters) = (first.route.last_state(), &self.operation.parameters);
        let mut evaluator = quick_stepper(self.instance).evaluator;
        evaluator.load_state(state);
        let mut best = BTreeMap::new();
        for (is_idle, valid) in self.valid_calls(&mut evaluator, state, &first.route.arguments) {
            for (part, bits, side) in iproduct!(&parts(&valid), WIDTHS, [-1, 1]) {
                let number = part.number + (side << bits);
                let arguments = with_part(&valid, &part.place, number);
                evaluator.load(parameters, &arguments);
                if !self.instance.carries(parameters, &arguments)
                    || !conditions.iter().all(|it| evaluator.holds(it) == Ok(true))
                {
                    continue;
                }
                let expected = match evaluator.call(self.operation, &arguments) {
                    Ok(Effect::Refused(_)) => Expected::Refusal,
                    Ok(Effect::Unspecified(_)) => Expected::Unspecified,
                    _ => continue,
                };
                // The nearest is the likeliest to get past a looser check before the narrowing.
                let rank = (is_idle, side * number);
                for is_signed in [false, true] {
                    let key = (part.place.clone(), bits, side, is_signed);
                    if word(bits, is_signed).contains(part.number)
                        && best.get(&key).is_none_or(|(known, _)| rank < *known)
                    {
                        let aim = format!("{number} wraps to {} in {bits} bits", part.number);
                        best.insert(key, (rank, (arguments.clone(), expected.clone(), aim)));
                    }
                }
            }
        }
        let calls = best.into_values().map(|(_, call)| call).unique_by(|call| call.0.clone());
        for (arguments, expected, aim) in calls.filter(|call| call.0 != first.route.arguments) {
            let call = digest(&self.model.printer().literal_call(self.index, &arguments));
            let id = format!("{}{WRAP_MARK}{}", first.id, &call[..ID_DIGITS]);
            let route = Route { arguments, expected, ..first.route.clone() };
            self.suite.tests.push(Test { aim: Some(aim), ..Test::new(id, index, route) });
        }
    }

    /// Arguments that are valid in the loaded `state`, each with whether the call has no effect.
    /// A controller that wrongly makes such a call can look like one that refuses it.
    fn valid_calls(
        &self,
        evaluator: &mut Evaluator,
        state: &State,
        invalid: &[Value],
    ) -> Vec<(bool, Vec<Value>)> {
        let neighbours = iproduct!(&parts(invalid), [-1, 1])
            .map(|(part, step)| with_part(invalid, &part.place, part.number + step))
            .collect_vec();
        let own = self.suite.tests[tests_of(self.suite, self.index)].iter();
        let own = own.filter(|it| it.route.outcome().is_some());
        let tested = own.map(|it| it.route.arguments.clone()).unique().take(WRAPPED_CALLS);
        let usual = std::mem::replace(&mut evaluator.breadth, WRAPPED_CALLS);
        let sample = evaluator.solutions(&self.operation.inputs).map_or(Vec::new(), |it| it.values);
        evaluator.breadth = usual;
        let valid = |arguments: Vec<Value>| match evaluator.call(self.operation, &arguments) {
            Ok(Effect::Allowed(outcomes)) => {
                Some((outcomes.values.iter().any(|it| it.state == *state), arguments))
            }
            _ => None,
        };
        neighbours.into_iter().chain(tested).chain(sample).unique().filter_map(valid).collect()
    }
}

fn word(bits: u32, is_signed: bool) -> Range {
    let min = if is_signed { -(1 << (bits - 1)) } else { 0 };
    Range::new(min, min + (1 << bits) - 1)
}

/// The values directly inside `value`. The last element of a set stands for all.
fn inside(value: &Value) -> Vec<&Value> {
    match value {
        Value::Pair(pair) => vec![&pair.0, &pair.1],
        Value::Record(fields) => fields.iter().map(|(_, field)| field).collect(),
        Value::Set(set) => set.last().into_iter().collect(),
        _ => Vec::new(),
    }
}

fn parts<'v>(values: impl IntoIterator<Item = &'v Value>) -> Vec<Part> {
    let of_value = |(index, value): (usize, &Value)| {
        let own = match value {
            Value::Int(number) => Vec::from_iter(
                number.to_i64().map(|it| Part { place: Vec::new(), number: it.into() }),
            ),
            other => parts(inside(other)),
        };
        own.into_iter().map(move |it| Part { place: [vec![index], it.place].concat(), ..it })
    };
    values.into_iter().enumerate().flat_map(of_value).collect()
}

/// `values` with `number` at `place`.
fn with_part<'v>(
    values: impl IntoIterator<Item = &'v Value>,
    place: &[usize],
    number: i128,
) -> Vec<Value> {
    let mut values = values.into_iter().cloned().collect_vec();
    let value = &mut values[place[0]];
    let changed = || with_part(inside(value), &place[1..], number);
    *value = match &*value {
        Value::Pair(_) => changed().into_iter().reduce(Value::pair).expect("a pair has two sides"),
        Value::Record(fields) => {
            Value::Record(Arc::new(fields.iter().map(|it| it.0.clone()).zip(changed()).collect()))
        }
        Value::Set(set) => Value::set(set.iter().dropping_back(1).cloned().chain(changed())),
        _ => Value::int(number),
    };
    values
}
