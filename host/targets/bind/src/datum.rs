//! One value of a wire type, to postcard bytes and back.

use std::sync::Arc;

use hil_harness::{SET_OVERFLOW, STRAY_ITEM};
use hil_model::{Range, Value};
use itertools::Itertools;
use serde::ser::{Serialize, SerializeTuple, Serializer};

use crate::{Defect, Field, Narrow, WireType};

/// A value as firmware holds it. It sorts as the generated types do, which is not as the model's
/// values do, and that fixes the order of a set's elements on the wire.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Datum {
    Unsigned(u32),
    Signed(i64),
    /// Signed or not.
    Byte(i64),
    Tuple(Vec<Datum>),
    Counted(Vec<Datum>),
}

impl Serialize for Datum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            // A varint does not depend on its type's width, and 0 and 1 are a boolean's bytes too.
            Self::Unsigned(number) => number.serialize(serializer),
            Self::Signed(number) => number.serialize(serializer),
            Self::Byte(number) => (*number as u8).serialize(serializer),
            Self::Counted(elements) => elements.as_slice().serialize(serializer),
            Self::Tuple(parts) => {
                let mut tuple = serializer.serialize_tuple(parts.len())?;
                parts.iter().try_for_each(|part| tuple.serialize_element(part))?;
                tuple.end()
            }
        }
    }
}

impl WireType {
    /// Whether firmware can hold `value` in this type.
    pub fn holds(&self, value: &Value) -> bool {
        let is_in = |range: Range| value.as_int().to_i128().is_some_and(|it| range.contains(it));
        match (self, value) {
            (Self::Bool, Value::Bool(_)) => true,
            (Self::I32, Value::Int(_)) => is_in(Range::I32),
            (Self::I64, Value::Int(_)) => is_in(Range::I64),
            (Self::Narrow(word), Value::Int(_)) => is_in(word.range()),
            (Self::Float(float), Value::Int(_)) => float.units(value).is_some(),
            // In C a NUL would end it.
            (Self::Text { capacity }, Value::String(text)) => {
                text.len() as u64 <= *capacity && !text.contains('\0')
            }
            (Self::Enumerated(it), Value::Element(_, index)) => {
                (*index as usize) < it.elements.len()
            }
            (Self::Deferred { .. }, Value::Element(..)) => true,
            (Self::Pair(left, right), Value::Pair(pair)) => {
                left.holds(&pair.0) && right.holds(&pair.1)
            }
            (Self::Record(fields), Value::Record(values)) => {
                fields.iter().zip(values.iter()).all(|(field, (_, value))| field.ty.holds(value))
            }
            (Self::Set { element, capacity }, Value::Set(set)) => {
                set.len() as u64 <= *capacity && set.iter().all(|it| element.holds(it))
            }
            (Self::Sequence { item, capacity }, Value::Set(set)) => {
                set.len() as u64 <= *capacity
                    && (set.is_empty() || set.is_sequence())
                    && set.pairs().all(|(_, it)| item.holds(it))
            }
            (Self::Array { len, item, .. }, Value::Set(set)) => {
                set.len() as u64 == *len
                    && self.keys().all(|key| !set.at(&key).is_empty())
                    && set.pairs().all(|(_, it)| item.holds(it))
            }
            _ => false,
        }
    }

    /// Appends `value` to `bytes`, unless it does not fit this type.
    pub(crate) fn write(&self, value: &Value, bytes: Vec<u8>) -> Option<Vec<u8>> {
        postcard::to_extend(&self.holds(value).then(|| self.datum(value))?, bytes).ok()
    }

    /// Takes a value from the front of `bytes`.
    ///
    /// The target compares bytes, so a second spelling of a value must not be read as that value.
    /// A float with a tolerance is the exception: it is never compared so.
    pub(crate) fn read(&self, bytes: &mut &[u8]) -> Result<Value, Defect> {
        let start = *bytes;
        let value = self.parse(bytes)?;
        let spelling = &start[..start.len() - bytes.len()];
        match self.write(&value, Vec::new()) {
            Some(canonical) if canonical == spelling => Ok(value),
            _ if self.float().is_some_and(|float| float.parts > 1) => Ok(value),
            _ => Err(Defect::NotCanonical),
        }
    }

    /// Of a value that it [holds](Self::holds).
    fn datum(&self, value: &Value) -> Datum {
        let number = || value.as_int().to_i64().unwrap_or_default();
        match (self, value) {
            (Self::Bool, Value::Bool(truth)) => Datum::Unsigned((*truth).into()),
            (Self::Narrow(Narrow { bits: 8, .. }), _) => Datum::Byte(number()),
            (Self::Narrow(Narrow { is_signed: false, .. }), _) => Datum::Unsigned(number() as u32),
            (Self::I32 | Self::I64 | Self::Narrow(_), _) => Datum::Signed(number()),
            (Self::Float(float), _) => Datum::Signed(float.units(value).unwrap_or_default()),
            (Self::Text { .. }, Value::String(text)) => {
                Datum::Counted(text.bytes().map(|byte| Datum::Byte(byte.into())).collect())
            }
            (Self::Enumerated(enumeration), Value::Element(_, index)) => {
                let before = enumeration.elements.iter().take_while(|(_, at)| at != index);
                Datum::Unsigned(before.count() as u32)
            }
            (Self::Deferred { .. }, Value::Element(_, index)) => Datum::Unsigned(index + 1),
            (Self::Pair(left, right), Value::Pair(pair)) => {
                Datum::Tuple(vec![left.datum(&pair.0), right.datum(&pair.1)])
            }
            (Self::Record(fields), Value::Record(values)) => {
                let parts = fields.iter().zip(values.iter());
                Datum::Tuple(parts.map(|(field, (_, value))| field.ty.datum(value)).collect())
            }
            (Self::Set { element, .. }, Value::Set(set)) => {
                Datum::Counted(set.iter().map(|value| element.datum(value)).sorted().collect())
            }
            (Self::Array { key, item, .. }, Value::Set(set)) if !key.is_integer() => {
                let items = self.keys().map(|key| item.datum(set.at(&key)[0].as_pair().1));
                Datum::Counted(items.collect())
            }
            (Self::Sequence { item, .. } | Self::Array { item, .. }, Value::Set(set)) => {
                Datum::Counted(set.pairs().map(|(_, value)| item.datum(value)).collect())
            }
            _ => unreachable!("{self} does not hold {value:?}"),
        }
    }

    fn parse(&self, bytes: &mut &[u8]) -> Result<Value, Defect> {
        let outside =
            |number: i64, set: &str| Defect::OutsideType { number, type_name: set.into() };
        Ok(match self {
            Self::Bool => match take::<u8>(bytes)? {
                byte @ (0 | 1) => Value::Bool(byte == 1),
                byte => return Err(outside(byte.into(), "BOOL")),
            },
            Self::I32 => match take::<i64>(bytes)? {
                number if i32::try_from(number).is_ok() => Value::int(number),
                number => return Err(outside(number, "i32")),
            },
            Self::I64 => Value::int(take::<i64>(bytes)?),
            Self::Narrow(word) => Value::int(match (word.bits, word.is_signed) {
                (8, false) => take::<u8>(bytes)?.into(),
                (8, true) => take::<i8>(bytes)?.into(),
                (_, false) => take::<u32>(bytes)?.into(),
                (_, true) => take::<i64>(bytes)?,
            }),
            Self::Float(float) => float.nearest(take(bytes)?)?,
            Self::Text { capacity } => {
                let text = (0..take_count(bytes, *capacity)?).map(|_| take(bytes)).try_collect()?;
                let text = String::from_utf8(text).ok().filter(|it| !it.contains('\0'));
                Value::String(text.ok_or(Defect::NotText)?.into())
            }
            Self::Enumerated(enumeration) => {
                let number = take::<u32>(bytes)?;
                let element = enumeration.elements.get(number as usize);
                let (_, index) =
                    element.ok_or_else(|| outside(number.into(), &enumeration.name))?;
                Value::Element(enumeration.set, *index)
            }
            Self::Deferred { set, name, size } => match take::<u32>(bytes)? {
                number if (1..=*size).contains(&number) => Value::Element(*set, number - 1),
                number => return Err(outside(number.into(), name)),
            },
            Self::Pair(left, right) => Value::pair(left.parse(bytes)?, right.parse(bytes)?),
            Self::Record(fields) => {
                let field = |Field { name, ty }: &Field| Ok((name.clone(), ty.parse(bytes)?));
                Value::Record(Arc::new(fields.iter().map(field).try_collect()?))
            }
            Self::Set { element, capacity } => {
                let count = take_count(bytes, *capacity)?;
                Value::Set((0..count).map(|_| element.parse(bytes)).try_collect()?)
            }
            Self::Sequence { item, capacity: len } | Self::Array { item, len, .. } => {
                if let Ok((STRAY_ITEM, number)) = take::<(u32, i64)>(&mut &**bytes) {
                    return Err(outside(number, "the range of its items"));
                }
                let keys = self.keys().take(take_count(bytes, *len)? as usize);
                Value::Set(keys.map(|key| Ok(Value::pair(key, item.parse(bytes)?))).try_collect()?)
            }
        })
    }
}

/// The number of elements that follow.
fn take_count(bytes: &mut &[u8], capacity: u64) -> Result<u32, Defect> {
    match take::<u32>(bytes)? {
        SET_OVERFLOW => match take::<u64>(bytes)? {
            room if room < capacity => Err(Defect::BindingTooSmall { room }),
            _ => Err(Defect::TooManyElements),
        },
        count if u64::from(count) > capacity => Err(Defect::TooManyElements),
        count => Ok(count),
    }
}

pub(crate) fn take<T: for<'a> serde::Deserialize<'a>>(bytes: &mut &[u8]) -> Result<T, Defect> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|_| Defect::Unreadable)?;
    *bytes = rest;
    Ok(value)
}
