//! Values as C holds them, to the wire and back. The generated header describes each with a table.

use core::cmp::Ordering;
use core::ffi::c_void;

use hil_harness::serde::ser::{Serialize, SerializeTuple, Serializer};
use hil_harness::{Arguments, Reject, SET_OVERFLOW, STRAY_ITEM};

use crate::slice;

const BOOL: u32 = 0;
const SIGNED: u32 = 1;
const UNSIGNED: u32 = 2;
const ENUM: u32 = 3;
const STRUCT: u32 = 4;
const SET: u32 = 5;
const SEQUENCE: u32 = 6;
const ARRAY: u32 = 7;
const TEXT: u32 = 8;
const FLOAT: u32 = 9;

/// A value outside its type is sent as at most this, so that it takes no more room than a sound one.
const LARGEST_BYTE: u32 = 0x7f;

/// `hil_field_t`.
#[repr(C)]
pub struct Field {
    offset: u32,
    size: u32,
    kind: u32,
    count: u32,
    parts: *const c_void,
}

/// `hil_scale_t`.
#[repr(C)]
struct Scale {
    to_units: extern "C" fn(*const u8) -> i64,
    from_units: extern "C" fn(*mut u8, i64),
}

impl Field {
    /// The members of a struct, or the first item of a set. A sequence has its first item and its
    /// `stray`, and an array has those and its index.
    fn members(&self) -> &'static [Field] {
        let count = match self.kind {
            STRUCT => self.count,
            SET => 1,
            SEQUENCE => 2,
            ARRAY => 3,
            _ => 0,
        };
        // SAFETY: for these kinds the generated header points at so many constant fields.
        unsafe { slice(self.parts.cast(), count as usize) }
    }

    /// An enum's number on the wire, for each of its values in C.
    fn numbers(&self) -> &'static [u32] {
        let count = if self.kind == ENUM { self.count } else { 0 };
        // SAFETY: for an enum the generated header points at so many constant numbers.
        unsafe { slice(self.parts.cast(), count as usize) }
    }

    fn scale(&self) -> Option<&'static Scale> {
        // SAFETY: for a float the generated header points at a constant scale.
        (self.kind == FLOAT).then(|| unsafe { &*self.parts.cast() })
    }

    /// How many items the value has. It may be more than there is room for.
    fn len(&self, bytes: &[u8]) -> u32 {
        match self.kind {
            ARRAY => self.count,
            TEXT => bytes.iter().take_while(|&&byte| byte != 0).count() as u32,
            _ => count(bytes),
        }
    }

    /// Where C keeps the item that has this `place` on the wire. They differ if an enum is the index.
    fn index(&self, place: u32) -> u32 {
        let numbers = self.members().get(2).map_or(&[][..], Field::numbers);
        numbers.iter().position(|&it| it == place).map_or(place, |index| index as u32)
    }

    /// The bytes of the value in those of its `owner`, or of the item `index` places on.
    fn of<'a>(&self, owner: &'a [u8], index: u32) -> &'a [u8] {
        owner.get(self.range(index)).unwrap_or_default()
    }

    pub fn of_mut<'a>(&self, owner: &'a mut [u8], index: u32) -> &'a mut [u8] {
        owner.get_mut(self.range(index)).unwrap_or_default()
    }

    fn range(&self, index: u32) -> core::ops::Range<usize> {
        let start = self.offset.wrapping_add(self.size.wrapping_mul(index));
        start as usize..start.wrapping_add(self.size) as usize
    }

    /// A scalar as the wire numbers it.
    fn number(&self, bytes: &[u8]) -> i64 {
        if let Some(scale) = self.scale() {
            return (scale.to_units)(bytes.as_ptr());
        }
        let value = match *bytes {
            [a] if self.kind == SIGNED => a as i8 as u32,
            [a, b] if self.kind == SIGNED => i16::from_ne_bytes([a, b]) as u32,
            [a] => a.into(),
            [a, b] => u16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]),
            _ => return bytes.try_into().map_or(0, i64::from_ne_bytes),
        };
        let outside = value.min(LARGEST_BYTE).max(self.count);
        match self.kind {
            SIGNED => (value as i32).into(),
            BOOL => outside.into(),
            ENUM => self.numbers().get(value as usize).map_or(outside, |&number| number).into(),
            _ => value.into(),
        }
    }

    /// Fills the value's `bytes` from the next argument.
    pub fn take(&self, bytes: &mut [u8], arguments: &mut Arguments<'_>) -> Result<(), Reject> {
        let number: i64 = match self.kind {
            STRUCT => {
                let mut members = self.members().iter();
                return members.try_for_each(|it| it.take(it.of_mut(bytes, 0), arguments));
            }
            SET | SEQUENCE | ARRAY => {
                let count = Some(arguments.take::<u32>()?).filter(|&count| count <= self.count);
                let (count, item) =
                    count.zip(self.members().first()).ok_or(Reject::BadArguments)?;
                if self.kind != ARRAY {
                    set_count(bytes, count);
                }
                let mut indices = (0..count).map(|place| self.index(place));
                return indices.try_for_each(|at| item.take(item.of_mut(bytes, at), arguments));
            }
            // The bytes start as zeros, so it ends in one.
            TEXT => {
                let text = Some(arguments.take::<&[u8]>()?).filter(|it| it.len() < bytes.len());
                let text = text.ok_or(Reject::BadArguments)?;
                bytes.iter_mut().zip(text).for_each(|(to, byte)| *to = *byte);
                return Ok(());
            }
            FLOAT => {
                let units = arguments.take()?;
                self.scale().into_iter().for_each(|it| (it.from_units)(bytes.as_mut_ptr(), units));
                return Ok(());
            }
            BOOL => arguments.take::<bool>()?.into(),
            SIGNED | UNSIGNED if bytes.len() == 1 => arguments.take::<u8>()?.into(),
            SIGNED if bytes.len() == 8 => arguments.take()?,
            SIGNED => i32::try_from(arguments.take::<i64>()?).or(Err(Reject::BadArguments))?.into(),
            ENUM => {
                let number = arguments.take::<u32>()?;
                let value = self.numbers().iter().position(|&it| it == number);
                value.ok_or(Reject::BadArguments)? as i64
            }
            _ => arguments.take::<u32>()?.into(),
        };
        store(bytes, number);
        Ok(())
    }

    /// Sorts every set in the value's `bytes`, and drops its repeats, as the wire wants it.
    pub fn tidy(&self, bytes: &mut [u8]) {
        match (self.kind, self.members()) {
            (STRUCT, members) => members.iter().for_each(|it| it.tidy(it.of_mut(bytes, 0))),
            (SET, [item]) if count(bytes) <= self.count => {
                let mut kept = 0;
                for next in 0..count(bytes) {
                    item.tidy(item.of_mut(bytes, next));
                    let order = |at| item.compare(item.of(bytes, at), item.of(bytes, next));
                    let below = (0..kept).rev().find(|&at| order(at).is_le());
                    if below.is_none_or(|at| order(at).is_lt()) {
                        item.swap(bytes, kept, next);
                        let place = below.map_or(0, |at| at + 1);
                        (place..kept).rev().for_each(|at| item.swap(bytes, at, at + 1));
                        kept += 1;
                    }
                }
                set_count(bytes, kept);
            }
            (SEQUENCE | ARRAY, [item, ..]) if !item.members().is_empty() => {
                let len = self.len(bytes).min(self.count);
                (0..len).for_each(|at| item.tidy(item.of_mut(bytes, at)));
            }
            _ => {}
        }
    }

    /// Swaps the item at `low` with one that comes no sooner.
    fn swap(&self, set: &mut [u8], low: u32, high: u32) {
        if let Some((head, tail)) = set.split_at_mut_checked(self.range(high).start) {
            let pairs = self.of_mut(head, low).iter_mut().zip(tail);
            pairs.for_each(|(one, other)| core::mem::swap(one, other));
        }
    }

    /// Orders two tidy values as the Rust binding's types would.
    fn compare(&self, one: &[u8], other: &[u8]) -> Ordering {
        let parts = |part: &Field, at| part.compare(part.of(one, at), part.of(other, at));
        match (self.kind, self.members()) {
            (STRUCT, members) => members
                .iter()
                .map(|it| parts(it, 0))
                .find(|it| it.is_ne())
                .unwrap_or(Ordering::Equal),
            (_, [item, rest @ ..]) => {
                let lens = [self.len(one), self.len(other)];
                let shared = 0..lens[0].min(lens[1]).min(self.count);
                let items = shared.map(|place| parts(item, self.index(place)));
                // One with a stray must not be dropped as a repeat.
                let stray = rest.first().map(|stray| parts(stray, 0));
                let mut all = items.chain([lens[0].cmp(&lens[1])]).chain(stray);
                all.find(|it| it.is_ne()).unwrap_or(Ordering::Equal)
            }
            (TEXT, _) => {
                let [one, other] = [one, other].map(|it| it.iter().take(self.len(it) as usize));
                one.cmp(other)
            }
            _ => self.number(one).cmp(&self.number(other)),
        }
    }
}

/// Makes `bytes` as much of `number` as they hold.
pub fn store(bytes: &mut [u8], number: i64) {
    bytes.iter_mut().zip(number.to_le_bytes()).for_each(|(to, byte)| *to = byte);
    if cfg!(target_endian = "big") {
        bytes.reverse();
    }
}

/// A set begins with its `uint32_t count`, and a sequence with its `length`.
fn count(set: &[u8]) -> u32 {
    set.first_chunk().map_or(0, |&bytes| u32::from_ne_bytes(bytes))
}

fn set_count(set: &mut [u8], count: u32) {
    set.first_chunk_mut().into_iter().for_each(|bytes| *bytes = count.to_ne_bytes());
}

/// The tidy values of `fields` in the bytes of their `owner`, for the wire.
pub struct Values<'a> {
    pub fields: &'a [Field],
    pub owner: &'a [u8],
}

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Postcard writes a tuple as its elements and nothing else, so its length is of no account.
        let mut out = serializer.serialize_tuple(0)?;
        self.fields.iter().try_for_each(|field| write(field, field.of(self.owner, 0), &mut out))?;
        out.end()
    }
}

fn write<S: SerializeTuple>(field: &Field, bytes: &[u8], out: &mut S) -> Result<(), S::Error> {
    let mut unsigned = |number: u32| out.serialize_element(&number);
    match (field.kind, field.members()) {
        (STRUCT, members) => members.iter().try_for_each(|it| write(it, it.of(bytes, 0), out)),
        (SET | SEQUENCE | TEXT, _) if field.len(bytes) > field.count => {
            [SET_OVERFLOW, field.count].into_iter().try_for_each(unsigned)
        }
        (_, [_, stray, ..]) if stray.number(stray.of(bytes, 0)) != 0 => {
            unsigned(STRAY_ITEM)?;
            write(stray, stray.of(bytes, 0), out)
        }
        (_, [item, ..]) => {
            unsigned(field.len(bytes))?;
            let mut indices = (0..field.len(bytes)).map(|place| field.index(place));
            indices.try_for_each(|at| write(item, item.of(bytes, at), out))
        }
        (TEXT, _) => {
            unsigned(field.len(bytes))?;
            bytes.iter().take_while(|&&byte| byte != 0).try_for_each(|it| out.serialize_element(it))
        }
        (SIGNED | UNSIGNED, _) if bytes.len() == 1 => {
            out.serialize_element(&(field.number(bytes) as u8))
        }
        (SIGNED | FLOAT, _) => out.serialize_element(&field.number(bytes)),
        _ => unsigned(field.number(bytes) as u32),
    }
}
