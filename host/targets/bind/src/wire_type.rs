//! The types that a binding can hold: the model's types, with every size made finite.

use std::fmt;

use hil_model::{Domain, Layout, Model, Name, Range, SetId, Sizing, Type, Value};
use itertools::Itertools;

use crate::Float;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WireType {
    Bool,
    I32,
    I64,
    /// Only the items of sequences and arrays are of these types.
    Narrow(Narrow),
    /// An integer of the model that the firmware holds as a float.
    Float(Float),
    /// Of at most so many bytes of UTF-8.
    Text {
        capacity: u64,
    },
    Enumerated(Enumeration),
    /// A deferred set. Its elements are numbered from 1.
    Deferred {
        set: SetId,
        name: Name,
        size: u32,
    },
    Pair(Box<WireType>, Box<WireType>),
    /// Fields are sorted by name.
    Record(Vec<Field>),
    /// Relations and partial functions are sets of pairs.
    Set {
        element: Box<WireType>,
        capacity: u64,
    },
    Sequence {
        item: Box<WireType>,
        capacity: u64,
    },
    /// A total function on an enumeration, or on the integers from `first`.
    Array {
        key: Box<WireType>,
        first: i64,
        len: u64,
        item: Box<WireType>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Narrow {
    pub is_signed: bool,
    pub bits: u32,
}

impl Narrow {
    pub fn range(self) -> Range {
        let min = if self.is_signed { -(1 << (self.bits - 1)) } else { 0 };
        Range::new(min, min + (1 << self.bits) - 1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enumeration {
    pub set: SetId,
    pub name: Name,
    /// Each element's name and its index in the model. The wire numbers them in this order, which
    /// is that of their names, so that reordering the model's text changes nothing.
    pub elements: Vec<(Name, u32)>,
}

/// A variable, a parameter, a result, or a field of a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: Name,
    pub ty: WireType,
}

/// Why a type has no wire type.
pub(crate) enum Unbindable {
    UnboundedString,
    UnboundedSet,
}

impl WireType {
    pub(crate) fn new(ty: &Type, domain: &Domain, model: &Model) -> Result<Self, Unbindable> {
        let part = |ty, domain: &Domain| Self::new(ty, domain, model);
        Ok(match ty {
            Type::Bool => Self::Bool,
            Type::Int if *domain == Domain::Nothing => Self::I32,
            Type::Int if domain.range().machine_word() == Range::I32 => Self::I32,
            Type::Int => Self::I64,
            Type::String => match domain {
                Domain::Nothing => Self::Text { capacity: 1 },
                Domain::String(Some(bytes)) => Self::Text { capacity: bytes.saturating_add(1) },
                _ => return Err(Unbindable::UnboundedString),
            },
            Type::Given(set) => Self::given(*set, model),
            Type::Pair(left, right) => {
                let sides = domain.sides();
                Self::Pair(part(left, &sides.0)?.into(), part(right, &sides.1)?.into())
            }
            Type::Record(fields) => {
                let field = |(place, (name, ty)): (usize, &(Name, Type))| {
                    let domain = match domain {
                        Domain::Record(fields) => &fields[place].1,
                        nothing => nothing,
                    };
                    Ok(Field { name: name.clone(), ty: Self::new(ty, domain, model)? })
                };
                Self::Record(fields.iter().enumerate().map(field).try_collect()?)
            }
            Type::Set(element) => {
                let allowed = if *domain == Domain::Nothing { Some(0) } else { domain.capacity() };
                // Room for one too many: an invalid test passes such a set, and a report can then
                // show the surplus element of a faulty controller.
                let spare = allowed.ok_or(Unbindable::UnboundedSet)?.saturating_add(1);
                let layout = match domain {
                    Domain::Set(set) => set.layout(model),
                    _ => Layout::Set,
                };
                match (layout, &**element) {
                    (Layout::Sequence, Type::Pair(_, item)) => Self::Sequence {
                        item: Self::item(item, &domain.item(), model)?.into(),
                        capacity: spare,
                    },
                    (Layout::Array, Type::Pair(key, item)) => {
                        let keys = domain.element().sides().0;
                        Self::Array {
                            key: part(key, &keys)?.into(),
                            first: keys.range().min.map_or(0, |first| first as i64),
                            len: domain.min_len(),
                            item: Self::item(item, &domain.item(), model)?.into(),
                        }
                    }
                    _ => Self::Set {
                        element: part(element, &domain.element())?.into(),
                        capacity: spare
                            .min(Domain::of_type(element, model).count().unwrap_or(spare)),
                    },
                }
            }
        })
    }

    fn item(ty: &Type, domain: &Domain, model: &Model) -> Result<Self, Unbindable> {
        let narrow = [(false, 8), (true, 8), (false, 16), (true, 16), (false, 32)];
        let mut narrow = narrow.into_iter().map(|(is_signed, bits)| Narrow { is_signed, bits });
        match narrow.find(|it| it.range() == domain.range().narrowest_word()) {
            Some(word) => Ok(Self::Narrow(word)),
            None => Self::new(ty, domain, model),
        }
    }

    fn given(set: SetId, model: &Model) -> Self {
        let (name, elements) = (model[set].name.clone(), &model[set].elements);
        match model[set].sizing {
            Sizing::Enumerated => {
                let elements = elements.iter().cloned().zip(0..).sorted().collect();
                Self::Enumerated(Enumeration { set, name, elements })
            }
            Sizing::Stated | Sizing::Configured | Sizing::Preferred | Sizing::Default => {
                Self::Deferred { set, name, size: elements.len() as u32 }
            }
        }
    }

    /// Whether the model's values of this type are integers.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::I32 | Self::I64 | Self::Narrow(_) | Self::Float(_))
    }

    /// The keys of an array, in the order of the wire. A sequence's have no end.
    pub(crate) fn keys(&self) -> impl Iterator<Item = Value> {
        (0..).map_while(move |place: u32| match self {
            Self::Array { len, .. } if u64::from(place) >= *len => None,
            Self::Array { key, first, .. } => Some(match &**key {
                Self::Enumerated(it) => Value::Element(it.set, it.elements[place as usize].1),
                _ => Value::int(first + i64::from(place)),
            }),
            _ => Some(Value::int(i64::from(place) + 1)),
        })
    }

    /// Whether it is, or has a part that is, of a type that `is_wanted`.
    pub(crate) fn has(&self, is_wanted: fn(&Self) -> bool) -> bool {
        is_wanted(self)
            || match self {
                Self::Pair(left, right) => left.has(is_wanted) || right.has(is_wanted),
                Self::Record(fields) => fields.iter().any(|field| field.ty.has(is_wanted)),
                Self::Set { element: item, .. }
                | Self::Sequence { item, .. }
                | Self::Array { item, .. } => item.has(is_wanted),
                _ => false,
            }
    }

    /// Whether some of its bytes are no part of a varint.
    pub(crate) fn has_bytes(&self) -> bool {
        self.has(|it| matches!(it, Self::Narrow(Narrow { bits: 8, .. }) | Self::Text { .. }))
    }

    /// The most bytes that firmware can write for this type, whatever the model allows.
    pub(crate) fn max_bytes(&self) -> u64 {
        const U32_BYTES: u64 = varint_bytes(u32::MAX as u64);
        // In place of its length and items, C may write a marker and a number.
        let counted = |item: u64, len: u64| {
            item.saturating_mul(len).saturating_add(varint_bytes(len)).max(2 * U32_BYTES)
        };
        match self {
            Self::Bool => 1,
            Self::I32 | Self::Deferred { .. } => U32_BYTES,
            Self::I64 | Self::Float(_) => varint_bytes(u64::MAX),
            Self::Narrow(Narrow { bits: 8, .. }) => 1,
            Self::Narrow(Narrow { bits, .. }) => bits.div_ceil(7).into(),
            Self::Enumerated(enumeration) => varint_bytes(enumeration.elements.len() as u64),
            Self::Pair(left, right) => left.max_bytes().saturating_add(right.max_bytes()),
            Self::Record(fields) => max_bytes(fields),
            Self::Set { element, capacity } => {
                let elements = element.max_bytes().saturating_mul(*capacity);
                // A set that has overflowed writes a marker and its capacity.
                elements.max(U32_BYTES).saturating_add(varint_bytes(*capacity))
            }
            Self::Sequence { item, capacity: len } | Self::Array { item, len, .. } => {
                counted(item.max_bytes(), *len)
            }
            Self::Text { capacity } => counted(1, *capacity),
        }
    }
}

pub(crate) fn max_bytes(fields: &[Field]) -> u64 {
    fields.iter().map(|field| field.ty.max_bytes()).fold(0, u64::saturating_add)
}

/// The order in which results travel, each with its place in the signature. Those with bytes come
/// last, as they do in the state, so that a target can find an integer that has a tolerance.
pub(crate) fn in_wire_order(results: &[Field]) -> impl Iterator<Item = (usize, &Field)> {
    results.iter().enumerate().sorted_by_key(|(_, field)| field.ty.has_bytes())
}

/// postcard writes seven bits to a byte.
const fn varint_bytes(number: u64) -> u64 {
    (number | 1).ilog2() as u64 / 7 + 1
}

/// The text that is hashed. It leaves out the sizes of sets, which say so when they are too small.
impl fmt::Display for WireType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::I32 => write!(f, "i32"),
            Self::I64 => write!(f, "i64"),
            Self::Narrow(Narrow { is_signed, bits }) => {
                write!(f, "{}{bits}", if *is_signed { 'i' } else { 'u' })
            }
            Self::Float(float) => write!(f, "{float}"),
            Self::Text { capacity } => write!(f, "text({capacity})"),
            Self::Sequence { item, capacity } => write!(f, "sequence({capacity},{item})"),
            Self::Array { key, first, len, item } => write!(f, "array({key},{first},{len},{item})"),
            Self::Enumerated(Enumeration { name, elements, .. }) => {
                let names = elements.iter().map(|(name, _)| Counted(name));
                write!(f, "enum {}({})", Counted(name), names.format(","))
            }
            Self::Deferred { name, .. } => write!(f, "deferred {}", Counted(name)),
            Self::Pair(left, right) => write!(f, "pair({left},{right})"),
            Self::Record(fields) => write!(f, "record({})", fields.iter().format(",")),
            Self::Set { element, .. } => write!(f, "set({element})"),
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", Counted(&self.name), self.ty)
    }
}

/// A name after its length, so that no name can pass for punctuation.
pub(crate) struct Counted<'a>(pub &'a str);

impl fmt::Display for Counted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0.len(), self.0)
    }
}
