//! How unlike two values are, as a guide for the search.

use hil_model::{Integer, Value};
use itertools::{EitherOrBoth, Itertools};

/// Any difference counts for one unit. Two numbers add up to one more, the further apart they are.
pub const UNIT: u64 = 1 << 32;
/// The gap between two numbers that counts as half a unit more.
const HALF_UNIT_GAP: u128 = 16;

/// The size of a value, which shows whether a variable only ever moves in one direction.
pub fn rank(value: &Value) -> i128 {
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Int(number) => {
            number.to_i128().unwrap_or(if *number < Integer::ZERO { i128::MIN } else { i128::MAX })
        }
        Value::Element(_, index) => (*index).into(),
        Value::Set(set) => set.len() as i128,
        Value::String(_) | Value::Pair(_) | Value::Record(_) => 0,
    }
}

pub fn distance(one: &Value, other: &Value) -> u64 {
    match (one, other) {
        _ if one == other => 0,
        (Value::Int(_), Value::Int(_)) => {
            let gap = rank(one).abs_diff(rank(other)).min(UNIT.into());
            UNIT + (u128::from(UNIT) * gap / (gap + HALF_UNIT_GAP)) as u64
        }
        (Value::Pair(one), Value::Pair(other)) => {
            distance(&one.0, &other.0) + distance(&one.1, &other.1)
        }
        (Value::Record(one), Value::Record(other)) => {
            one.iter().zip(other.iter()).map(|((_, one), (_, other))| distance(one, other)).sum()
        }
        // Two functions are compared argument by argument.
        (Value::Set(one), Value::Set(other)) => {
            let elements =
                one.iter().merge_join_by(other.iter(), |one, other| key(one).cmp(key(other)));
            let apart = |element| match element {
                EitherOrBoth::Both(one, other) => distance(one, other),
                _ => UNIT,
            };
            elements.map(apart).sum()
        }
        _ => UNIT,
    }
}

fn key(element: &Value) -> &Value {
    match element {
        Value::Pair(pair) => &pair.0,
        _ => element,
    }
}
