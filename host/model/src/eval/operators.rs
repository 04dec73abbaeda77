//! Operators on values that are already listed in full.

use itertools::Itertools;

use super::{MAX_SET_LEN, Problem};
use crate::{BinaryOp, Integer, Set, UnaryOp, Value};

/// Far beyond any controller's arithmetic, and small enough to stay fast.
const MAX_INTEGER_BITS: u64 = 1 << 16;

type Built = Result<Value, Problem>;

pub(super) fn unary(operator: UnaryOp, operand: &Value) -> Built {
    use UnaryOp::*;
    if operator == Negate {
        return Ok(Value::Int(&Integer::ZERO - operand.as_int()));
    }
    let set = operand.as_set();
    let not_empty = Problem::IllDefined;
    Ok(match operator {
        Card => Value::int(set.len() as i64),
        Min => set.first().ok_or(not_empty("`min` of the empty set"))?.clone(),
        Max => set.last().ok_or(not_empty("`max` of the empty set"))?.clone(),
        UnionOf => limited(set.iter().flat_map(|part| part.as_set().iter().cloned()))?,
        IntersectionOf => {
            let first = set.first().ok_or(not_empty("the intersection of no sets"))?.as_set();
            Value::Set(
                first.filter(|element| set.iter().all(|part| part.as_set().contains(element))),
            )
        }
        Dom => Value::Set(set.domain()),
        Ran => Value::Set(set.range()),
        Inverse => Value::set(set.pairs().map(|(left, right)| pair(right, left))),
        Identity => identity(set.iter()),
        Closure1 => transitive_closure(set)?,
        ToFunction => Value::set(
            set.domain().iter().map(|key| pair(key, &Value::set(images(set, key).cloned()))),
        ),
        ToRelation => limited(
            set.pairs().flat_map(|(key, all)| all.as_set().iter().map(|one| pair(key, one))),
        )?,
        Size => Value::int(sequence(operand)?.len() as i64),
        Reverse => Value::sequence(sequence(operand)?.images().rev().cloned()),
        Flatten => {
            let parts: Vec<&Set> = sequence(operand)?.images().map(sequence).try_collect()?;
            extended(&[], parts.into_iter().flat_map(Set::images))?
        }
        First | Last | Front | Tail => match (operator, &sequence(operand)?[..]) {
            (First, [pair, ..]) | (Last, [.., pair]) => pair.as_pair().1.clone(),
            (Front, [rest @ .., _]) => extended(rest, [])?,
            (Tail, [_, ..]) => extended(&[], set.images().skip(1))?,
            _ => return Err(not_empty("the sequence is empty")),
        },
        _ => unreachable!("`{}` makes a space, which is listed elsewhere", operator.text()),
    })
}

pub(super) fn binary(operator: BinaryOp, left: &Value, right: &Value) -> Built {
    use BinaryOp::*;
    match operator {
        Add | Subtract | Multiply | Divide | Modulo | Power => {
            arithmetic(operator, left.as_int(), right.as_int()).map(Value::Int)
        }
        Maplet => Ok(pair(left, right)),
        Concatenate => extended(sequence(left)?, sequence(right)?.images()),
        Prepend => extended(&[], [left].into_iter().chain(sequence(right)?.images())),
        Append => extended(sequence(left)?, [right]),
        Take | Drop => {
            let whole = sequence(left)?;
            let count = right.as_int().to_i64().and_then(|count| usize::try_from(count).ok());
            let count = count
                .filter(|&count| count <= whole.len())
                .ok_or(Problem::IllDefined("a sequence is cut outside its length"))?;
            match operator {
                Take => extended(&whole[..count], []),
                _ => extended(&[], whole.images().skip(count)),
            }
        }
        Iterate => iterate(left.as_set(), right.as_int()),
        _ => on_sets(operator, left.as_set(), right.as_set()),
    }
}

fn on_sets(operator: BinaryOp, left: &Set, right: &Set) -> Built {
    use BinaryOp::*;
    let product = || match left.len().saturating_mul(right.len()) {
        ..=MAX_SET_LEN => Ok(left.iter().cartesian_product(right.iter())),
        _ => Err(Problem::TooBig),
    };
    match operator {
        Union => ascending(left.iter().merge(right.iter()).dedup().cloned()),
        Override => overridden(left, right),
        Product => ascending(product()?.map(|(a, b)| pair(a, b))),
        FirstProjection => limited(product()?.map(|(a, b)| pair(&pair(a, b), a))),
        SecondProjection => limited(product()?.map(|(a, b)| pair(&pair(a, b), b))),
        ParallelProduct => limited(product()?.map(|(first, second)| {
            let ((a, b), (c, d)) = (first.as_pair(), second.as_pair());
            Value::pair(pair(a, c), pair(b, d))
        })),
        DirectProduct => limited(
            left.pairs()
                .flat_map(|(key, a)| images(right, key).map(move |b| pair(key, &pair(a, b)))),
        ),
        Compose => limited(
            left.pairs().flat_map(|(from, via)| images(right, via).map(|to| pair(from, to))),
        ),
        _ => unreachable!("`{}` does not list both of its operands", operator.text()),
    }
}

fn arithmetic(operator: BinaryOp, left: &Integer, right: &Integer) -> Result<Integer, Problem> {
    use BinaryOp::*;
    let zero = &Integer::ZERO;
    match operator {
        Add => Ok(left + right),
        Subtract => Ok(left - right),
        Multiply if left.bits() + right.bits() > MAX_INTEGER_BITS => Err(Problem::OutOfWork),
        Multiply => Ok(left * right),
        Divide if right == zero => Err(Problem::IllDefined("division by zero")),
        Divide => Ok(left / right),
        Modulo if left < zero || right <= zero => {
            Err(Problem::IllDefined("`a mod b` needs `a >= 0` and `b > 0`"))
        }
        Modulo => Ok(left % right),
        _ if right < zero => Err(Problem::IllDefined("a negative exponent")),
        _ => right
            .to_i64()
            .and_then(|exponent| u32::try_from(exponent).ok())
            .filter(|&exponent| {
                left.bits().saturating_sub(1) * u64::from(exponent) <= MAX_INTEGER_BITS
            })
            .map(|exponent| left.pow(exponent))
            .ok_or(Problem::OutOfWork),
    }
}

fn iterate(relation: &Set, times: &Integer) -> Built {
    if *times < Integer::ZERO {
        return Err(Problem::IllDefined("a relation is iterated a negative number of times"));
    }
    let mut times = times.to_i64().ok_or(Problem::OutOfWork)?;
    let (mut result, mut square) = (field_identity(relation), Value::Set(relation.clone()));
    while times > 0 {
        if times % 2 == 1 {
            result = binary(BinaryOp::Compose, &result, &square)?;
        }
        square = binary(BinaryOp::Compose, &square, &square)?;
        times /= 2;
    }
    Ok(result)
}

fn transitive_closure(relation: &Set) -> Built {
    limited(relation.domain().iter().flat_map(|from| {
        let mut reached: indexmap::IndexSet<&Value> = images(relation, from).collect();
        let mut next = 0;
        while let Some(&via) = reached.get_index(next) {
            reached.extend(images(relation, via));
            next += 1;
        }
        reached.into_iter().map(|to| pair(from, to))
    }))
}

/// The identity on everything that a relation mentions.
fn field_identity(relation: &Set) -> Value {
    identity(relation.pairs().flat_map(|(left, right)| [left, right]))
}

fn identity<'a>(elements: impl Iterator<Item = &'a Value>) -> Value {
    Value::set(elements.map(|element| pair(element, element)))
}

pub(super) fn images<'a>(
    relation: &'a Set,
    key: &Value,
) -> impl Iterator<Item = &'a Value> + use<'a> {
    relation.at(key).iter().map(|pair| pair.as_pair().1)
}

fn pair(left: &Value, right: &Value) -> Value {
    Value::pair(left.clone(), right.clone())
}

fn sequence(relation: &Value) -> Result<&Set, Problem> {
    let set = Some(relation.as_set()).filter(|it| it.is_empty() || it.is_sequence());
    set.ok_or(Problem::IllDefined("a relation is used as a sequence, and is none"))
}

/// The sequence that begins with the pairs `front`, which it shares, and goes on with `items`.
fn extended<'v>(front: &[Value], items: impl IntoIterator<Item = &'v Value>) -> Built {
    let indices = (front.len() as i64 + 1..).map(Value::int);
    let more = indices.zip(items).map(|(index, item)| Value::pair(index, item.clone()));
    ascending(front.iter().cloned().chain(more))
}

fn overridden(mut old: &[Value], new: &[Value]) -> Built {
    let mut pairs = Vec::with_capacity(old.len() + new.len());
    for pair in new {
        let key = pair.as_pair().0;
        let (before, rest) = old.split_at(old.partition_point(|it| it.as_pair().0 < key));
        pairs.extend(before.iter().chain([pair]).cloned());
        old = &rest[rest.iter().take_while(|it| it.as_pair().0 == key).count()..];
    }
    pairs.extend_from_slice(old);
    if pairs.len() > MAX_SET_LEN {
        Err(Problem::TooBig)
    } else {
        Ok(Value::Set(Set::from_ascending(pairs)))
    }
}

fn limited(elements: impl Iterator<Item = Value>) -> Built {
    listed(elements).map(Value::set)
}

fn ascending(elements: impl Iterator<Item = Value>) -> Built {
    listed(elements).map(|elements| Value::Set(Set::from_ascending(elements)))
}

fn listed(elements: impl Iterator<Item = Value>) -> Result<Vec<Value>, Problem> {
    let elements: Vec<Value> = elements.take(MAX_SET_LEN + 1).collect();
    if elements.len() > MAX_SET_LEN { Err(Problem::TooBig) } else { Ok(elements) }
}
