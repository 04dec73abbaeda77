//! The types that a binding can hold: the model's types, with every size made finite.

use std::fmt;

use hil_model::{Domain, Model, Name, Range, SetId, Sizing, Type};
use itertools::Itertools;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WireType {
    Bool,
    I32,
    I64,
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
    /// Relations, functions and sequences are sets of pairs.
    Set {
        element: Box<WireType>,
        capacity: u64,
    },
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
    String,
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
            Type::String => return Err(Unbindable::String),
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
                let wire_element = part(element, &domain.element())?;
                let allowed = if *domain == Domain::Nothing { Some(0) } else { domain.capacity() };
                // Room for one too many: an invalid test passes such a set, and a report can then
                // show the surplus element of a faulty controller.
                let spare = allowed.ok_or(Unbindable::UnboundedSet)?.saturating_add(1);
                let distinct = Domain::of_type(element, model).count().unwrap_or(u64::MAX);
                Self::Set { element: wire_element.into(), capacity: spare.min(distinct) }
            }
        })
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

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    /// The most bytes that firmware can write for this type, whatever the model allows.
    pub(crate) fn max_bytes(&self) -> u64 {
        const U32_BYTES: u64 = varint_bytes(u32::MAX as u64);
        match self {
            Self::Bool => 1,
            Self::I32 | Self::Deferred { .. } => U32_BYTES,
            Self::I64 => varint_bytes(u64::MAX),
            Self::Enumerated(enumeration) => varint_bytes(enumeration.elements.len() as u64),
            Self::Pair(left, right) => left.max_bytes().saturating_add(right.max_bytes()),
            Self::Record(fields) => max_bytes(fields),
            Self::Set { element, capacity } => {
                let elements = element.max_bytes().saturating_mul(*capacity);
                // A set that has overflowed writes a marker and its capacity.
                elements.max(U32_BYTES).saturating_add(varint_bytes(*capacity))
            }
        }
    }
}

pub(crate) fn max_bytes(fields: &[Field]) -> u64 {
    fields.iter().map(|field| field.ty.max_bytes()).fold(0, u64::saturating_add)
}

/// postcard writes seven bits to a byte.
const fn varint_bytes(number: u64) -> u64 {
    (number | 1).ilog2() as u64 / 7 + 1
}

/// The text that is hashed. It leaves out sizes and capacities, which do not change the bytes.
impl fmt::Display for WireType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::I32 => write!(f, "i32"),
            Self::I64 => write!(f, "i64"),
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
