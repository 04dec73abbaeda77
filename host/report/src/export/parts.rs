//! Takes values apart into the single numbers that a script in C can pass and compare.

use hil_bind::WireType;
use hil_model::Value;

pub enum Part<'v> {
    Single(&'v Value),
    /// Each element as its single values, left to right.
    Set(Vec<Vec<&'v Value>>),
}

/// `name`, or `name.1` and `name.2` for a pair and `name.field` for a record, each with the number
/// of single values in an element if it is a set. `None` if a set holds sets, and for text.
pub fn paths(name: &str, ty: &WireType) -> Option<Vec<(String, Option<usize>)>> {
    let inner = |suffix: &str, ty| paths(&format!("{name}.{suffix}"), ty);
    let singles =
        |ty| paths(name, ty).filter(|it| it.iter().all(|part| part.1.is_none())).map(|it| it.len());
    Some(match ty {
        WireType::Pair(first, second) => [inner("1", first)?, inner("2", second)?].concat(),
        WireType::Record(fields) => {
            fields.iter().map(|it| inner(&it.name, &it.ty)).collect::<Option<Vec<_>>>()?.concat()
        }
        WireType::Set { element, .. } => vec![(name.to_owned(), Some(singles(element)?))],
        // Each element is an index and its item.
        WireType::Sequence { item, .. } | WireType::Array { item, .. } => {
            vec![(name.to_owned(), Some(1 + singles(item)?))]
        }
        WireType::Text { .. } => return None,
        _ => vec![(name.to_owned(), None)],
    })
}

/// In the order of [`paths`].
pub fn parts(value: &Value) -> Vec<Part<'_>> {
    let parts = leaves(value).into_iter().map(|leaf| match leaf {
        Value::Set(set) => Part::Set(set.iter().map(leaves).collect()),
        single => Part::Single(single),
    });
    parts.collect()
}

fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::Pair(pair) => [leaves(&pair.0), leaves(&pair.1)].concat(),
        Value::Record(fields) => fields.iter().flat_map(|(_, field)| leaves(field)).collect(),
        leaf => vec![leaf],
    }
}
