//! Seeded draws of values, which favour those that a controller is likely to get wrong.

use std::sync::Arc;

use hil_model::{Domain, SetDomain, Shape, Value};
use itertools::Itertools;

use crate::tuning::{FEW_INTEGERS, LANDMARK_TRIES, MAX_DRAWN_ELEMENTS};

/// Numbers that a comparison in the model may involve.
#[derive(Default)]
pub struct Landmarks<'a> {
    pub constants: &'a [i128],
    /// Those in the state, and the arguments that have been drawn so far.
    pub present: Vec<i128>,
}

/// Adds the integers in `value` to `numbers`, up to `limit` in all.
pub fn gather(value: &Value, numbers: &mut Vec<i128>, limit: usize) {
    if numbers.len() >= limit {
        return;
    }
    let mut inside = |part| gather(part, numbers, limit);
    match value {
        Value::Int(number) => numbers.extend(number.to_i64().map(i128::from)),
        Value::Pair(pair) => [&pair.0, &pair.1].into_iter().for_each(inside),
        Value::Set(set) => set.iter().take(limit).for_each(inside),
        Value::Record(fields) => fields.iter().for_each(|(_, field)| inside(field)),
        Value::Bool(_) | Value::String(_) | Value::Element(..) => {}
    }
}

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(fastrand::Rng::with_seed(seed))
    }

    /// Drawn as 64 bits, so that a seed means the same on every host.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.u64(..count as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        (!items.is_empty()).then(|| &items[self.below(items.len())])
    }

    /// An index, with odds in proportion to its weight. `None` if all are 0.
    pub fn weighted(&mut self, weights: &[usize]) -> Option<usize> {
        let total = weights.iter().sum();
        let mut left = (total > 0).then(|| self.below(total))?;
        weights.iter().position(|&weight| left.checked_sub(weight).map(|it| left = it).is_none())
    }

    /// From 1 to `most`, with each order of magnitude as likely as any other.
    pub fn magnitude(&mut self, most: u64) -> u64 {
        let least = 1 << self.0.u32(..=most.max(1).ilog2());
        self.0.u64(least..=most.clamp(least, least | (least - 1)))
    }

    /// The ranges in `domain` must have both ends.
    pub fn value(&mut self, domain: &Domain, landmarks: &mut Landmarks) -> Value {
        match domain {
            Domain::Bool => Value::Bool(self.0.bool()),
            Domain::Given(set, size @ 1..) => Value::Element(*set, self.0.u32(..size)),
            Domain::Int(range) if let Some((min, max)) = range.ends().filter(|it| it.0 <= it.1) => {
                let number = self.integer(min, max, landmarks);
                landmarks.present.push(number);
                Value::int(number)
            }
            Domain::Pair(left, right) => {
                Value::pair(self.value(left, landmarks), self.value(right, landmarks))
            }
            Domain::Record(fields) => {
                let drawn =
                    fields.iter().map(|(name, it)| (name.clone(), self.value(it, landmarks)));
                Value::Record(Arc::new(drawn.collect()))
            }
            Domain::Set(set) => self.set(set, landmarks),
            _ => domain.simplest(),
        }
    }

    fn integer(&mut self, min: i128, max: i128, landmarks: &Landmarks) -> i128 {
        let tries = if max.saturating_sub(min) < FEW_INTEGERS { 0 } else { LANDMARK_TRIES };
        (0..tries)
            .find_map(|_| self.notable(min, max, landmarks).filter(|it| (min..=max).contains(it)))
            .unwrap_or_else(|| self.0.i128(min..=max))
    }

    fn notable(&mut self, min: i128, max: i128, landmarks: &Landmarks) -> Option<i128> {
        let (Landmarks { constants, present }, sign) = (landmarks, [-1, 1][self.below(2)]);
        let landmark = match self.below(8) {
            0 => return Some(self.0.i128(min..=max)),
            1 => {
                let width = max.abs_diff(min).try_into().unwrap_or(u64::MAX);
                return 0.clamp(min, max).checked_add(sign * i128::from(self.magnitude(width)));
            }
            2 => min,
            3 => max,
            4 => *self.pick(constants)?,
            5 => *self.pick(present)?,
            // Where `clock - paid_at < 60` and `level + litres <= 100` turn.
            6 => (self.pick(present)? + sign * self.pick(constants)?).abs(),
            _ => self.pick(present)? + sign * self.pick(present)?,
        };
        landmark.checked_add([-1, 0, 0, 1][self.below(4)])
    }

    fn set(&mut self, set: &SetDomain, landmarks: &mut Landmarks) -> Value {
        let most = set.capacity().unwrap_or(u64::MAX).min(MAX_DRAWN_ELEMENTS);
        let count = match self.below(4) {
            0 => 0,
            1 => most,
            _ => self.magnitude(most).min(most),
        };
        if set.shape == Shape::Plain {
            return Value::set(self.distinct(&set.element, count, landmarks));
        }
        let (keys, images) = set.element.sides();
        let keys = match set.shape {
            Shape::Sequence => (1..=i128::from(count)).map(Value::int).collect(),
            _ => self.distinct(&keys, count, landmarks),
        };
        Value::set(keys.into_iter().map(|key| Value::pair(key, self.value(&images, landmarks))))
    }

    /// `count` values if the domain is small enough to list, and otherwise up to that many.
    fn distinct(&mut self, domain: &Domain, count: u64, landmarks: &mut Landmarks) -> Vec<Value> {
        let Some(mut all) = domain.values(MAX_DRAWN_ELEMENTS) else {
            return (0..count).map(|_| self.value(domain, landmarks)).unique().collect();
        };
        while all.len() as u64 > count {
            all.swap_remove(self.below(all.len()));
        }
        all
    }
}
