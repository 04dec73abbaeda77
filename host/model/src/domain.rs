//! Outer bounds on values: what a solver or a binding must be able to hold.

use std::sync::Arc;

use itertools::Itertools;

use crate::{Bounds, Model, Name, SetId, Type, Value};

/// A type with bounds. It holds at least the values that it describes, and maybe more.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// No value at all: what the empty set's elements are.
    Nothing,
    /// Nothing is known. Never part of [`Instance::domain`](crate::Instance::domain).
    Anything,
    Bool,
    Int(Range),
    /// With the most bytes that it may have.
    String(Option<u64>),
    /// A given set, and the number of its elements.
    Given(SetId, u32),
    Pair(Box<Domain>, Box<Domain>),
    Set(Box<SetDomain>),
    Record(Vec<(Name, Domain)>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SetDomain {
    pub element: Domain,
    pub shape: Shape,
    /// A stated bound on the size; see [`SetDomain::capacity`].
    pub max_len: Option<u64>,
    /// It has at least so many elements, which is how a function is known to be total.
    pub min_len: u64,
}

/// Each is a special case of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    Plain,
    Function,
    Sequence,
}

/// Integers from `min` to `max`; `None` is no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub min: Option<i128>,
    pub max: Option<i128>,
}

impl Range {
    pub const ALL: Range = Range { min: None, max: None };
    pub const I32: Range = Range::new(i32::MIN as i128, i32::MAX as i128);
    pub const I64: Range = Range::new(i64::MIN as i128, i64::MAX as i128);

    pub const fn new(min: i128, max: i128) -> Range {
        Range { min: Some(min), max: Some(max) }
    }

    pub const fn at_least(min: i128) -> Range {
        Range { min: Some(min), max: None }
    }

    pub fn ends(self) -> Option<(i128, i128)> {
        self.min.zip(self.max)
    }

    pub fn count(self) -> Option<u64> {
        let (min, max) = self.ends()?;
        max.checked_sub(min)?.checked_add(1)?.max(0).try_into().ok()
    }

    pub fn contains(self, number: i128) -> bool {
        self.min.is_none_or(|min| min <= number) && self.max.is_none_or(|max| number <= max)
    }

    pub fn meet(self, other: Range) -> Range {
        Range { min: self.min.max(other.min), max: least(self.max, other.max) }
    }

    pub fn join(self, other: Range) -> Range {
        Range { min: self.min.min(other.min), max: greatest(self.max, other.max) }
    }

    /// The integers that a binding can hold for this range: an `i32`, or an `i64` where needed.
    pub fn machine_word(self) -> Range {
        if self.meet(Range::I32) == self { Range::I32 } else { Range::I64 }
    }

    /// Closes each open side with `MININT` or `MAXINT`, as ProB does when it enumerates.
    pub fn clipped(self, bounds: &Bounds) -> (i128, i128) {
        self.closed((bounds.min_int.into(), bounds.max_int.into()))
    }

    /// Closes each open side with one of these ends, or as near to it as leaves a member.
    pub fn closed(self, (low, high): (i128, i128)) -> (i128, i128) {
        let min = self.min.unwrap_or(low.min(self.max.unwrap_or(low)));
        (min, self.max.unwrap_or(high.max(min)))
    }
}

/// The lower of two upper bounds.
fn least<T: Ord>(left: Option<T>, right: Option<T>) -> Option<T> {
    left.into_iter().chain(right).min()
}

/// The higher of two upper bounds.
fn greatest<T: Ord>(left: Option<T>, right: Option<T>) -> Option<T> {
    left.zip(right).map(|(left, right)| left.max(right))
}

impl SetDomain {
    /// The most elements that such a set can have, if that is bounded.
    pub fn capacity(&self) -> Option<u64> {
        let distinct = match &self.element {
            Domain::Pair(key, _) if self.shape >= Shape::Function => key.count(),
            element => element.count(),
        };
        least(self.max_len, distinct)
    }
}

impl Domain {
    pub fn of_type(ty: &Type, model: &Model) -> Domain {
        let of = |ty| Domain::of_type(ty, model);
        match ty {
            Type::Bool => Domain::Bool,
            Type::Int => Domain::Int(Range::ALL),
            Type::String => Domain::String(None),
            Type::Given(set) => Domain::Given(*set, model[*set].elements.len() as u32),
            Type::Pair(left, right) => Domain::pair(of(left), of(right)),
            Type::Set(element) => Domain::set(of(element), Shape::Plain, None),
            Type::Record(fields) => Domain::Record(
                fields.iter().map(|(name, field)| (name.clone(), of(field))).collect(),
            ),
        }
    }

    pub fn of_value(value: &Value, model: &Model) -> Domain {
        let of = |value| Domain::of_value(value, model);
        match value {
            Value::Bool(_) => Domain::Bool,
            Value::Int(number) => {
                Domain::Int(Range { min: number.to_i128(), max: number.to_i128() })
            }
            Value::String(text) => Domain::String(Some(text.len() as u64)),
            Value::Element(set, _) => Domain::of_type(&Type::Given(*set), model),
            Value::Pair(pair) => Domain::pair(of(&pair.0), of(&pair.1)),
            Value::Set(set) => {
                let element = set.iter().fold(Domain::Nothing, |all, next| all.join(&of(next)));
                let shape = if set.is_sequence() { Shape::Sequence } else { Shape::Plain };
                Domain::set(element, shape, Some(set.len() as u64)).at_least(set.len() as u64)
            }
            Value::Record(fields) => Domain::Record(
                fields.iter().map(|(name, field)| (name.clone(), of(field))).collect(),
            ),
        }
    }

    pub fn pair(left: Domain, right: Domain) -> Domain {
        Domain::Pair(Box::new(left), Box::new(right))
    }

    pub fn set(mut element: Domain, shape: Shape, max_len: Option<u64>) -> Domain {
        if shape == Shape::Sequence {
            let indices = Domain::Int(Range { min: Some(1), max: max_len.map(i128::from) });
            element = element.meet(&Domain::pair(indices, Domain::Anything));
        }
        Domain::Set(Box::new(SetDomain { element, shape, max_len, min_len: 0 }))
    }

    /// Those of these sets that have at least `len` elements.
    pub fn at_least(mut self, len: u64) -> Domain {
        if let Domain::Set(set) = &mut self {
            set.min_len = set.min_len.max(len);
        }
        self
    }

    /// Holds what both hold.
    pub fn meet(&self, other: &Domain) -> Domain {
        match (self, other) {
            (Domain::Anything, kept) | (kept, Domain::Anything) => kept.clone(),
            (Domain::Nothing, _) | (_, Domain::Nothing) => Domain::Nothing,
            (Domain::Int(left), Domain::Int(right)) => Domain::Int(left.meet(*right)),
            (Domain::Set(left), Domain::Set(right)) => Domain::set(
                left.element.meet(&right.element),
                left.shape.max(right.shape),
                least(left.max_len, right.max_len),
            )
            .at_least(left.min_len.max(right.min_len)),
            (Domain::String(left), Domain::String(right)) => Domain::String(least(*left, *right)),
            _ => self.zip_parts(other, Domain::meet),
        }
    }

    /// Holds what either holds.
    pub fn join(&self, other: &Domain) -> Domain {
        match (self, other) {
            (Domain::Nothing, kept) | (kept, Domain::Nothing) => kept.clone(),
            (Domain::Anything, _) | (_, Domain::Anything) => Domain::Anything,
            (Domain::Int(left), Domain::Int(right)) => Domain::Int(left.join(*right)),
            (Domain::Set(left), Domain::Set(right)) => {
                // The empty set has every shape.
                let shapes = [left, right].into_iter().filter(|it| it.max_len != Some(0));
                Domain::set(
                    left.element.join(&right.element),
                    shapes.map(|it| it.shape).min().unwrap_or(left.shape.max(right.shape)),
                    greatest(left.capacity(), right.capacity()),
                )
                .at_least(left.min_len.min(right.min_len))
            }
            (Domain::String(left), Domain::String(right)) => {
                Domain::String(greatest(*left, *right))
            }
            _ => self.zip_parts(other, Domain::join),
        }
    }

    fn zip_parts(&self, other: &Domain, combine: fn(&Domain, &Domain) -> Domain) -> Domain {
        match (self, other) {
            (Domain::Pair(a, b), Domain::Pair(c, d)) => Domain::pair(combine(a, c), combine(b, d)),
            (Domain::Record(left), Domain::Record(right)) => Domain::Record(
                left.iter()
                    .zip(right)
                    .map(|((name, a), (_, b))| (name.clone(), combine(a, b)))
                    .collect(),
            ),
            _ => self.clone(),
        }
    }

    /// The same domain with each range of integers in it replaced, and no bound on any size.
    pub fn map_ranges(&self, replace: &impl Fn(Range) -> Range) -> Domain {
        match self {
            Domain::Int(range) => Domain::Int(replace(*range)),
            Domain::Pair(left, right) => {
                Domain::pair(left.map_ranges(replace), right.map_ranges(replace))
            }
            Domain::Set(set) => Domain::set(set.element.map_ranges(replace), Shape::Plain, None),
            Domain::Record(fields) => Domain::Record(
                fields
                    .iter()
                    .map(|(name, field)| (name.clone(), field.map_ranges(replace)))
                    .collect(),
            ),
            _ => self.clone(),
        }
    }

    /// See [`Range::clipped`].
    pub fn clipped(&self, bounds: &Bounds) -> Domain {
        self.closed((bounds.min_int.into(), bounds.max_int.into()))
    }

    /// See [`Range::closed`].
    pub fn closed(&self, ends: (i128, i128)) -> Domain {
        self.meet(&self.map_ranges(&|range| {
            let (min, max) = range.closed(ends);
            Range::new(min, max)
        }))
    }

    /// A bound on the number of values, if there is one that fits.
    pub fn count(&self) -> Option<u64> {
        match self {
            Domain::Nothing => Some(0),
            Domain::Anything | Domain::String(_) => None,
            Domain::Bool => Some(2),
            Domain::Int(range) => range.count(),
            Domain::Given(_, size) => Some((*size).into()),
            Domain::Pair(left, right) => left.count()?.checked_mul(right.count()?),
            Domain::Set(set) => 2_u64.checked_pow(set.element.count()?.try_into().ok()?),
            Domain::Record(fields) => {
                fields.iter().try_fold(1_u64, |all, (_, field)| all.checked_mul(field.count()?))
            }
        }
    }

    /// Every value in ascending order, unless there may be more than `limit`.
    pub fn values(&self, limit: u64) -> Option<Vec<Value>> {
        if self.count().filter(|&count| count <= limit)? == 0 {
            return Some(Vec::new());
        }
        Some(match self {
            Domain::Nothing | Domain::Anything | Domain::String(_) => Vec::new(),
            Domain::Bool => vec![Value::Bool(false), Value::Bool(true)],
            Domain::Int(range) => (range.min?..=range.max?).map(Value::int).collect(),
            Domain::Given(set, size) => {
                (0..*size).map(|index| Value::Element(*set, index)).collect()
            }
            Domain::Pair(left, right) => {
                let pairs = left.values(limit)?.into_iter().cartesian_product(right.values(limit)?);
                pairs.map(|(left, right)| Value::pair(left, right)).collect()
            }
            Domain::Set(set) => {
                set.element.values(limit)?.into_iter().powerset().map(Value::set).sorted().collect()
            }
            Domain::Record(fields) => {
                let named = |(name, field): &(Name, Domain)| {
                    Some(
                        field
                            .values(limit)?
                            .into_iter()
                            .map(|value| (name.clone(), value))
                            .collect_vec(),
                    )
                };
                let columns: Vec<_> = fields.iter().map(named).collect::<Option<_>>()?;
                columns
                    .into_iter()
                    .multi_cartesian_product()
                    .map(|row| Value::Record(Arc::new(row)))
                    .collect()
            }
        })
    }

    /// The plainest value: false, the integer nearest zero, the first element, the empty set.
    pub fn simplest(&self) -> Value {
        match self {
            Domain::Nothing | Domain::Anything | Domain::Set(_) => Value::set([]),
            Domain::Bool => Value::Bool(false),
            Domain::Int(range) => {
                Value::int(range.min.unwrap_or(0).max(0).min(range.max.unwrap_or(i128::MAX)))
            }
            Domain::String(_) => Value::String(Arc::default()),
            Domain::Given(set, _) => Value::Element(*set, 0),
            Domain::Pair(left, right) => Value::pair(left.simplest(), right.simplest()),
            Domain::Record(fields) => Value::Record(Arc::new(
                fields.iter().map(|(name, field)| (name.clone(), field.simplest())).collect(),
            )),
        }
    }

    pub fn range(&self) -> Range {
        match self {
            Domain::Int(range) => *range,
            _ => Range::ALL,
        }
    }

    /// The domain of the elements of such a set.
    pub fn element(&self) -> Domain {
        match self {
            Domain::Set(set) => set.element.clone(),
            Domain::Nothing => Domain::Nothing,
            _ => Domain::Anything,
        }
    }

    /// The domains of the two sides of such a pair.
    pub fn sides(&self) -> (Domain, Domain) {
        match self {
            Domain::Pair(left, right) => ((**left).clone(), (**right).clone()),
            Domain::Nothing => (Domain::Nothing, Domain::Nothing),
            _ => (Domain::Anything, Domain::Anything),
        }
    }

    /// See [`SetDomain::min_len`].
    pub fn min_len(&self) -> u64 {
        match self {
            Domain::Set(set) => set.min_len,
            _ => 0,
        }
    }

    /// See [`SetDomain::capacity`].
    pub fn capacity(&self) -> Option<u64> {
        match self {
            Domain::Set(set) => set.capacity(),
            _ => None,
        }
    }
}
