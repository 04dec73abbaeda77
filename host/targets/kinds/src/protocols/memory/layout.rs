//! How a variable of the firmware lies in memory.

use std::sync::Arc;

use hil_model::did_you_mean;
use itertools::Itertools;

use crate::mapping::raw::{Raw, is_same_name};
use crate::protocols::number::{BitField, Number};

#[derive(Clone, Debug)]
pub struct Layout {
    /// In bytes.
    pub size: usize,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// With the names of its values, if it is an enumeration.
    Number(BitField, Vec<(String, i128)>),
    Array(Arc<Layout>, usize),
    /// A union too.
    Struct(Vec<Member>),
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// It is empty for an anonymous struct or union, and for a base class.
    pub name: String,
    pub offset: u64,
    pub layout: Arc<Layout>,
}

/// A variable, or a part of one.
#[derive(Clone, Debug)]
pub struct Place {
    pub address: u64,
    pub layout: Arc<Layout>,
}

impl Layout {
    pub fn number(field: BitField) -> Layout {
        let size = (field.shift + field.number.bits()).div_ceil(8) as usize;
        Layout { size, form: Form::Number(field, Vec::new()) }
    }

    /// Whether it is a number, or an array of them.
    pub fn is_plain(&self) -> bool {
        match &self.form {
            Form::Number(..) => (1..=8).contains(&self.size),
            Form::Array(item, count) => *count > 0 && item.is_plain(),
            Form::Struct(_) | Form::Unknown => false,
        }
    }

    /// Whether it shares a byte with other values.
    pub fn is_partial(&self) -> bool {
        matches!(self.form, Form::Number(field, _) if field.number.bits() as usize != 8 * self.size)
    }

    /// It must be plain.
    pub fn decode(&self, bytes: &[u8]) -> Raw {
        match &self.form {
            Form::Number(field, names) => {
                let raw = field.get(word(bytes));
                let named = names.iter().find(|(_, number)| raw == Raw::Int(*number)).cloned();
                named.map_or(raw, |(name, number)| Raw::Named { name, number })
            }
            Form::Array(item, _) => {
                Raw::List(bytes.chunks(item.size).map(|it| item.decode(it)).collect())
            }
            Form::Struct(_) | Form::Unknown => unreachable!("only plain places are read"),
        }
    }

    /// Puts `raw` in `bytes`. A list that is too short leaves the rest as it is.
    pub fn encode(&self, raw: &Raw, bytes: &mut [u8]) -> Result<(), String> {
        match (&self.form, raw) {
            (Form::Number(field, names), _) => {
                let number = match raw {
                    Raw::Named { name, .. } if !names.is_empty() => {
                        Raw::Int(enumerator(names, name)?)
                    }
                    _ => raw.clone(),
                };
                let word = field.set(word(bytes), &number)?;
                bytes.copy_from_slice(&word.to_le_bytes()[..self.size]);
                Ok(())
            }
            (Form::Array(item, count), Raw::List(items)) if items.len() <= *count => items
                .iter()
                .zip(bytes.chunks_mut(item.size))
                .try_for_each(|(raw, bytes)| item.encode(raw, bytes)),
            (Form::Array(item, _), Raw::Text(text)) if item.size == 1 => self.encode(
                &Raw::List(text.bytes().chain([0]).map(|it| Raw::Int(it.into())).collect()),
                bytes,
            ),
            _ => Err(format!("{raw} does not fit the array")),
        }
    }
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn enumerator(names: &[(String, i128)], wanted: &str) -> Result<i128, String> {
    let found = names.iter().find(|it| is_same_name(&it.0, wanted)).map(|it| it.1);
    let known = || names.iter().map(|it| &it.0).join(", ");
    found.ok_or_else(|| format!("`{wanted}` is none of: {}; list it under `values`", known()))
}

impl Place {
    /// Follows a `path` such as `.doors[2].state`. An error has a message, and help.
    pub fn part(self, path: &str) -> Result<Place, (String, String)> {
        let mut place = self;
        for step in path.split(['.', '[']).skip(1) {
            place = match step.strip_suffix(']') {
                Some(index) => place.unwrapped().item(index)?,
                None => place.member(step).ok_or_else(|| {
                    let layers = std::iter::successors(Some(place.clone()), Place::content);
                    let known = layers.flat_map(|it| it.members()).map(|it| it.0).collect_vec();
                    let listed = match &known[..] {
                        [] => "only a struct has members, and no pointer is followed".to_owned(),
                        _ => format!("the members are: {}", known.join(", ")),
                    };
                    let help =
                        did_you_mean(step, known.iter().map(String::as_str)).unwrap_or(listed);
                    (format!("there is no member `{step}`"), help)
                })?,
            };
        }
        Ok(place.unwrapped())
    }

    fn item(&self, index: &str) -> Result<Place, (String, String)> {
        match (&self.layout.form, index.trim().parse::<usize>()) {
            (Form::Array(item, count), Ok(index)) if index < *count => Ok(Place {
                address: self.address + (index * item.size) as u64,
                layout: Arc::clone(item),
            }),
            (Form::Array(_, count), _) => Err((
                format!("there is no item `{index}`"),
                format!("the array has {count}, from 0"),
            )),
            _ => Err((
                "this indexes what is no array".to_owned(),
                "no pointer is followed".to_owned(),
            )),
        }
    }

    /// Those of anonymous members count as its own.
    pub fn members(&self) -> Vec<(String, Place)> {
        let Form::Struct(members) = &self.layout.form else { return Vec::new() };
        let of_member = |Member { name, offset, layout }: &Member| {
            let place = Place { address: self.address + offset, layout: Arc::clone(layout) };
            // Rust calls the fields of a tuple `__0`, `__1` and so on.
            let name =
                name.strip_prefix("__").filter(|it| it.parse::<u8>().is_ok()).unwrap_or(name);
            if name.is_empty() { place.members() } else { vec![(name.to_owned(), place)] }
        };
        members.iter().filter(|member| member.layout.size > 0).flat_map(of_member).collect()
    }

    fn member(&self, wanted: &str) -> Option<Place> {
        let found = self.members().into_iter().find(|(name, _)| name == wanted);
        found.map(|(_, place)| place).or_else(|| self.content()?.member(wanted))
    }

    /// What a struct of one member holds, as Rust's cells and atomics are.
    fn content(&self) -> Option<Place> {
        self.members().into_iter().exactly_one().ok().map(|(_, place)| place)
    }

    fn unwrapped(self) -> Place {
        self.content().map_or(self, Place::unwrapped)
    }
}

/// The number that a base type of DWARF's stands for.
pub fn base_number(size: usize, is_signed: bool, is_float: bool) -> Option<Number> {
    match (size, is_float) {
        (4, true) => Some(Number::F32),
        (8, true) => Some(Number::F64),
        (1..=8, false) if is_signed => Some(Number::Signed(8 * size as u32)),
        (1..=8, false) => Some(Number::Unsigned(8 * size as u32)),
        _ => None,
    }
}
