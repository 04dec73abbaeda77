//! One value of a wire type, to postcard bytes and back.

use std::sync::Arc;

use hil_harness::SET_OVERFLOW;
use hil_model::Value;
use itertools::Itertools;
use serde::ser::{Serialize, SerializeTuple, Serializer};

use crate::{Defect, Field, WireType};

/// A value as firmware holds it. It sorts as the generated types do, which is not as the model's
/// values do, and that fixes the order of a set's elements on the wire.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Datum {
    Unsigned(u32),
    Signed(i64),
    Tuple(Vec<Datum>),
    Set(Vec<Datum>),
}

impl Serialize for Datum {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            // A varint does not depend on its type's width, and 0 and 1 are a boolean's bytes too.
            Self::Unsigned(number) => number.serialize(serializer),
            Self::Signed(number) => number.serialize(serializer),
            Self::Set(elements) => elements.as_slice().serialize(serializer),
            Self::Tuple(parts) => {
                let mut tuple = serializer.serialize_tuple(parts.len())?;
                parts.iter().try_for_each(|part| tuple.serialize_element(part))?;
                tuple.end()
            }
        }
    }
}

impl WireType {
    /// Appends `value` to `bytes`, unless it does not fit this type.
    pub(crate) fn write(&self, value: &Value, bytes: Vec<u8>) -> Option<Vec<u8>> {
        postcard::to_extend(&self.datum(value)?, bytes).ok()
    }

    /// Takes a value from the front of `bytes`.
    ///
    /// The target compares bytes, so a second spelling of a value must not be read as that value.
    pub(crate) fn read(&self, bytes: &mut &[u8]) -> Result<Value, Defect> {
        let start = *bytes;
        let value = self.parse(bytes)?;
        let spelling = &start[..start.len() - bytes.len()];
        match self.write(&value, Vec::new()) {
            Some(canonical) if canonical == spelling => Ok(value),
            _ => Err(Defect::NotCanonical),
        }
    }

    fn datum(&self, value: &Value) -> Option<Datum> {
        Some(match (self, value) {
            (Self::Bool, Value::Bool(truth)) => Datum::Unsigned((*truth).into()),
            (Self::I32, Value::Int(number)) => {
                Datum::Signed(i32::try_from(number.to_i64()?).ok()?.into())
            }
            (Self::I64, Value::Int(number)) => Datum::Signed(number.to_i64()?),
            (Self::Enumerated(enumeration), Value::Element(_, index)) => {
                let place = enumeration.elements.iter().position(|(_, at)| at == index)?;
                Datum::Unsigned(place as u32)
            }
            (Self::Deferred { .. }, Value::Element(_, index)) => Datum::Unsigned(index + 1),
            (Self::Pair(left, right), Value::Pair(pair)) => {
                Datum::Tuple(vec![left.datum(&pair.0)?, right.datum(&pair.1)?])
            }
            (Self::Record(fields), Value::Record(values)) => {
                let parts = fields.iter().zip(values.iter());
                let parts = parts.map(|(field, (_, value))| field.ty.datum(value));
                Datum::Tuple(parts.collect::<Option<_>>()?)
            }
            (Self::Set { element, capacity }, Value::Set(set)) if set.len() as u64 <= *capacity => {
                let elements = set.iter().map(|value| element.datum(value));
                let mut elements = elements.collect::<Option<Vec<_>>>()?;
                elements.sort();
                Datum::Set(elements)
            }
            _ => return None,
        })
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
            Self::Set { element, capacity } => match take::<u32>(bytes)? {
                SET_OVERFLOW => {
                    let room = take::<u64>(bytes)?;
                    return Err(match room < *capacity {
                        true => Defect::BindingTooSmall { room },
                        false => Defect::TooManyElements,
                    });
                }
                count if u64::from(count) > *capacity => return Err(Defect::TooManyElements),
                count => Value::Set((0..count).map(|_| element.parse(bytes)).try_collect()?),
            },
        })
    }
}

pub(crate) fn take<T: for<'a> serde::Deserialize<'a>>(bytes: &mut &[u8]) -> Result<T, Defect> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|_| Defect::Unreadable)?;
    *bytes = rest;
    Ok(value)
}
