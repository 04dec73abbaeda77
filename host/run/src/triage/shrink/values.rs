//! Values that are simpler than a given one.

use std::sync::Arc;

use hil_model::{Domain, Value};
use itertools::Itertools;

/// Zero for FALSE, 0, a first element and an empty set. Every simpler value weighs less.
pub fn weight(value: &Value) -> u128 {
    let sum = |weights: &mut dyn Iterator<Item = u128>| weights.fold(0, u128::saturating_add);
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Int(number) => number.to_i128().map_or(u128::MAX, |it| {
            it.unsigned_abs().saturating_mul(2).saturating_add((it < 0).into())
        }),
        Value::String(text) => text.len() as u128,
        Value::Element(_, index) => (*index).into(),
        Value::Pair(pair) => weight(&pair.0).saturating_add(weight(&pair.1)),
        Value::Set(set) => sum(&mut set.iter().map(|element| weight(element).saturating_add(1))),
        Value::Record(fields) => sum(&mut fields.iter().map(|field| weight(&field.1))),
    }
}

/// The boldest come first. A number halves its distance to the simplest, so that taking the first
/// that still fails, again and again, is a binary search.
pub fn simpler(value: &Value, domain: &Domain) -> Vec<Value> {
    let candidates = match value {
        Value::Bool(_) => vec![Value::Bool(false)],
        Value::Int(number) => {
            let simplest = Domain::Int(domain.range()).simplest();
            let (Some(own), Some(simplest)) = (number.to_i64(), simplest.as_int().to_i64()) else {
                return Vec::new();
            };
            let (own, simplest) = (i128::from(own), i128::from(simplest));
            let gaps = std::iter::successors(Some(own - simplest), |gap| Some(gap / 2));
            gaps.take_while(|&gap| gap != 0)
                .map(|gap| own - gap)
                .chain([-own])
                .map(Value::int)
                .collect()
        }
        Value::String(_) => Vec::new(),
        Value::Element(set, index) => (0..*index).map(|it| Value::Element(*set, it)).collect(),
        Value::Pair(pair) => {
            let (left, right) = domain.sides();
            let lefts =
                simpler(&pair.0, &left).into_iter().map(|it| Value::pair(it, pair.1.clone()));
            let rights = simpler(&pair.1, &right).into_iter();
            lefts.chain(rights.map(|it| Value::pair(pair.0.clone(), it))).collect()
        }
        Value::Set(set) => {
            let replaced = |old: &Value, new: Option<Value>| {
                Value::set(set.iter().filter(|it| *it != old).cloned().chain(new))
            };
            // The last first, since a sequence can lose no other.
            let smaller = set.iter().rev().map(|old| replaced(old, None));
            let plainer = set.iter().flat_map(|old| {
                simpler(old, &domain.element()).into_iter().map(move |new| replaced(old, Some(new)))
            });
            [Value::set([])].into_iter().chain(smaller).chain(plainer).collect()
        }
        Value::Record(fields) => {
            let with = |place: usize| {
                simpler(&fields[place].1, &Domain::Anything).into_iter().map(move |new| {
                    let mut fields = fields.to_vec();
                    fields[place].1 = new;
                    Value::Record(Arc::new(fields))
                })
            };
            (0..fields.len()).flat_map(with).collect()
        }
    };
    candidates.into_iter().filter(|it| weight(it) < weight(value)).unique().collect()
}

#[cfg(test)]
mod tests {
    use hil_model::Range;

    use super::*;

    #[test]
    fn taking_the_first_that_fails_finds_the_least_number_in_few_tries() {
        for (start, least) in [(2_000_000_000_i64, 12_345_i64), (20, 1), (-900, -7)] {
            let domain = Domain::Int(if start > 0 { Range::at_least(1) } else { Range::ALL });
            let fails = |it: &Value| it.as_int().to_i64().unwrap() * start.signum() >= least.abs();
            let (mut value, mut tries) = (Value::int(start), 0);
            while let Some(next) =
                simpler(&value, &domain).into_iter().inspect(|_| tries += 1).find(fails)
            {
                value = next;
            }
            assert_eq!(value, Value::int(least));
            assert!(tries < 200, "{tries}");
        }
    }

    #[test]
    fn a_sequence_loses_its_end_and_has_its_items_simplified() {
        let sequence = |items: &[i64]| Value::sequence(items.iter().map(|&it| Value::int(it)));
        let simpler = simpler(&sequence(&[4, 9]), &Domain::Anything);
        assert_eq!(simpler[..2], [sequence(&[]), sequence(&[4])]);
        assert!(simpler.contains(&sequence(&[0, 9])) && simpler.contains(&sequence(&[4, 8])));
    }
}
