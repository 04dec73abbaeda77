//! When a step's outcome must be there, and how near its integers must be.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;

use hil_harness::wire::Timing;
use hil_harness::wire::tolerance::Tolerance;
use hil_model::{Name, State, Value};

use crate::wire_type::in_wire_order;
use crate::{Answer, Clause, Field, Interface, Observation, Time, WireType};

/// What a step is held to besides its outcome. None of it is in the firmware.
#[derive(Clone, Debug, Default)]
pub struct Demands {
    /// For each operation, in the model's order, and for a reset.
    pub timing: Option<(Vec<Timing>, Timing)>,
    /// The greatest difference that passes, by the name of an integer variable or result.
    pub margins: BTreeMap<Name, u32>,
    /// The invariant, as far as it can be observed.
    pub clauses: Vec<Clause>,
    /// What the settings call those that may lag.
    pub lagging: Vec<String>,
    /// How long one call or cycle may block, if the settings say.
    pub deadline_ms: Option<NonZeroU32>,
    /// If the settings name an operation that stands for time, or any of the controller's own.
    pub time: Option<Time>,
}

/// Here `operation` is an index in the model's operations, and `None` is a reset.
impl Interface {
    /// `None` if the settings give no timing. A step is `open` if it has no single expectation.
    pub fn timing(&self, operation: Option<usize>, is_open: bool) -> Option<Timing> {
        let (operations, reset) = self.demands.timing.as_ref()?;
        let timing = *operation.and_then(|index| operations.get(index)).unwrap_or(reset);
        // Without those, the target would take noise for a glitch.
        let is_held = !is_open || self.open_tolerances().is_some();
        Some(if is_held { timing } else { Timing { hold_us: 0, ..timing } })
    }

    /// Where the integers with a margin lie in the bytes of `expected`.
    pub fn tolerances(&self, operation: Option<usize>, expected: &Observation) -> Vec<Tolerance> {
        if self.demands.margins.is_empty() {
            return Vec::new();
        }
        let (mut place, mut found) = (0, Vec::new());
        let mut pass = |fields: &[Field], values: &[Value]| {
            for (at, field) in in_wire_order(fields) {
                let bytes = field.ty.write(&values[at], Vec::new()).unwrap_or_default();
                let count = bytes.iter().filter(|&byte| byte & 0x80 == 0).count() as u32;
                found.extend(self.tolerances_of(field, place..place + count));
                place += count;
            }
            // The byte for "refused or not".
            place += 1;
        };
        pass(self.variables(), &expected.state);
        if let (Some(operation), Answer::Results(results)) = (operation, &expected.answer) {
            pass(&self.operation(operation).1.results, results);
        }
        found
    }

    /// For a step with no expectation, in which the target holds each reading to that of the
    /// deadline. Both may be off. `None` if the places depend on the size of a set.
    pub fn open_tolerances(&self) -> Option<Vec<Tolerance>> {
        let (mut place, mut found) = (Some(0), Vec::new());
        for field in self.variables() {
            let end = place.zip(varints(&field.ty)).map(|(place, count)| place + count);
            if self.margin_on_wire(field).is_some() {
                let own = self.tolerances_of(field, place?..end?);
                found.extend(own.map(|it| Tolerance { margin: it.margin.saturating_mul(2), ..it }));
            }
            place = end;
        }
        Some(found)
    }

    /// For a field whose varints have these `places`. The first of an array's is its length.
    fn tolerances_of(&self, field: &Field, places: Range<u32>) -> impl Iterator<Item = Tolerance> {
        let (margin, lengths) = (self.margin_on_wire(field), usize::from(!field.ty.is_integer()));
        places.skip(lengths).map_while(move |place| Some(Tolerance { place, margin: margin? }))
    }

    fn margin_on_wire(&self, Field { name, ty }: &Field) -> Option<u32> {
        let margin = *self.demands.margins.get(name)?;
        match ty.float() {
            Some(float) if float.parts > 1 => Some(float.tolerance),
            Some(_) => Some(margin),
            None => ty.is_integer().then_some(margin),
        }
    }

    /// Whether the observable variables may show as `observed` in the model's `state`.
    pub fn state_agrees(&self, state: &State, observed: &[Value]) -> bool {
        let mut all = self.variables().iter().zip(self.observable()).zip(observed);
        all.all(|((field, &index), observed)| self.is_near(&field.name, &state[index], observed))
    }

    /// The same for results. One that the model leaves unassigned may be anything.
    pub fn results_agree(
        &self,
        operation: Option<usize>,
        allowed: &[Option<Value>],
        observed: &[Value],
    ) -> bool {
        let fields = operation.into_iter().flat_map(|index| &self.operation(index).1.results);
        fields.zip(allowed).zip(observed).all(|((field, allowed), observed)| {
            allowed.as_ref().is_none_or(|allowed| self.is_near(&field.name, allowed, observed))
        })
    }

    /// Whether the variable or result `name` may show as `observed` where the model has `expected`.
    pub fn is_near(&self, name: &str, expected: &Value, observed: &Value) -> bool {
        let has_floats = || self.fields().any(|it| *it.name == *name && it.ty.float().is_some());
        let is_within = |&margin: &u32| match (expected, observed) {
            (Value::Set(one), Value::Set(other)) if has_floats() && one.len() == other.len() => {
                let mut pairs = one.pairs().zip(other.pairs());
                pairs.all(|(one, other)| one.0 == other.0 && is_within(one.1, other.1, margin))
            }
            _ => is_within(expected, observed, margin),
        };
        expected == observed || self.demands.margins.get(name).is_some_and(is_within)
    }

    /// Whether an observation may leave several values of one variable possible.
    pub fn has_margins(&self) -> bool {
        !self.demands.margins.is_empty()
    }
}

fn is_within(one: &Value, other: &Value, margin: u32) -> bool {
    let (Value::Int(one), Value::Int(other)) = (one, other) else { return false };
    one.to_i64()
        .zip(other.to_i64())
        .is_some_and(|(one, other)| one.abs_diff(other) <= margin.into())
}

/// How many a value takes, if all values of the type take the same number.
fn varints(ty: &WireType) -> Option<u32> {
    match ty {
        WireType::Set { .. } | WireType::Sequence { .. } => None,
        _ if ty.has_bytes() => None,
        WireType::Array { len, item, .. } => Some(1 + *len as u32 * varints(item)?),
        WireType::Pair(left, right) => Some(varints(left)? + varints(right)?),
        WireType::Record(fields) => fields.iter().map(|field| varints(&field.ty)).sum(),
        _ => Some(1),
    }
}
