//! Values whose integers each change by a fixed amount from one call to the next.

use std::sync::Arc;

use crate::{Integer, Value};

/// A value at every call of a stretch, given by the first two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub now: Value,
    pub next: Value,
}

impl Line {
    pub fn steady(value: Value) -> Line {
        Line { now: value.clone(), next: value }
    }

    /// `None` unless the two differ only in integers, and in none that decides the order of a set.
    pub fn through(now: Value, next: Value) -> Option<Line> {
        are_aligned(&now, &next).then_some(Line { now, next })
    }

    pub fn is_steady(&self) -> bool {
        self.now == self.next
    }

    /// Of an integer.
    pub fn slope(&self) -> Integer {
        self.next.as_int() - self.now.as_int()
    }

    pub fn after(&self, calls: usize) -> Value {
        extrapolate(&self.now, &self.next, &Integer::from(calls as i128))
    }

    /// `part` must take the same part of both values, or be linear.
    pub fn map(&self, part: impl Fn(&Value) -> Value) -> Line {
        Line { now: part(&self.now), next: part(&self.next) }
    }

    /// The key and the value of each pair of a function.
    pub fn entries(&self) -> impl Iterator<Item = (&Value, Line)> {
        let both = self.now.as_set().pairs().zip(self.next.as_set().pairs());
        both.map(|((key, now), (_, next))| (key, Line { now: now.clone(), next: next.clone() }))
    }
}

fn are_aligned(now: &Value, next: &Value) -> bool {
    match (now, next) {
        _ if now == next => true,
        (Value::Int(_), Value::Int(_)) => true,
        (Value::Pair(now), Value::Pair(next)) => {
            are_aligned(&now.0, &next.0) && are_aligned(&now.1, &next.1)
        }
        (Value::Record(now), Value::Record(next)) => {
            now.iter().zip(next.iter()).all(|(now, next)| are_aligned(&now.1, &next.1))
        }
        (Value::Set(now), Value::Set(next)) => {
            let has_same_key = |both: (&Value, &Value)| match both {
                (Value::Pair(now), Value::Pair(next)) => {
                    now.0 == next.0 && are_aligned(&now.1, &next.1)
                }
                _ => false,
            };
            now.len() == next.len()
                && now.iter().zip(next.iter()).all(has_same_key)
                && now.is_function()
        }
        _ => false,
    }
}

fn extrapolate(now: &Value, next: &Value, calls: &Integer) -> Value {
    let further = |now, next| extrapolate(now, next, calls);
    match (now, next) {
        _ if now == next => now.clone(),
        (Value::Int(now), Value::Int(next)) => Value::Int(now + &(&(next - now) * calls)),
        (Value::Pair(now), Value::Pair(next)) => {
            Value::pair(further(&now.0, &next.0), further(&now.1, &next.1))
        }
        (Value::Record(now), Value::Record(next)) => {
            let fields = now.iter().zip(next.iter());
            let fields = fields.map(|(now, next)| (now.0.clone(), further(&now.1, &next.1)));
            Value::Record(Arc::new(fields.collect()))
        }
        (Value::Set(now), Value::Set(next)) => {
            Value::set(now.iter().zip(next.iter()).map(|(now, next)| further(now, next)))
        }
        _ => unreachable!("{now:?} and {next:?} are not on a line"),
    }
}
