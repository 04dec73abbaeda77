//! Compares observations in which some integers need only be near.
//!
//! An integer is known by how many varints come before it. Arrays of bytes stand after the integers
//! of the state, and after those of the results, so no byte is taken for the start of one.

use serde::{Deserialize, Serialize};

/// How far one integer of an observation may be off. A step's come end to end, by `place`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tolerance {
    /// How many varints come before it.
    pub place: u32,
    /// The greatest difference that passes.
    pub margin: u32,
}

/// Whether `observed` is `expected`, within the encoded `tolerances`.
pub fn agrees(expected: &[u8], observed: &[u8], tolerances: &[u8]) -> bool {
    beyond(expected, observed, tolerances).is_some_and(<[u8]>::is_empty)
}

/// What is left of `expected`, if `observed` agrees with its beginning.
pub fn beyond<'a>(
    mut expected: &'a [u8],
    mut observed: &[u8],
    mut tolerances: &[u8],
) -> Option<&'a [u8]> {
    let mut place = 0_u32;
    while let Ok((tolerance, rest)) = postcard::take_from_bytes::<Tolerance>(tolerances)
        && observed.iter().any(|byte| byte & 0x80 == 0)
    {
        let (wanted, found) = (take_varint(&mut expected)?, take_varint(&mut observed)?);
        if tolerance.place == place {
            tolerances = rest;
            let number = |bytes| postcard::from_bytes::<i64>(bytes).ok();
            (number(wanted)?.abs_diff(number(found)?) <= tolerance.margin.into()).then_some(())?;
        } else if wanted.iter().ne(found) {
            return None;
        }
        place = place.wrapping_add(1);
    }
    let (head, rest) = expected.split_at_checked(observed.len())?;
    head.iter().eq(observed).then_some(rest)
}

fn take_varint<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let last = bytes.iter().position(|byte| byte & 0x80 == 0)?;
    let varint;
    (varint, *bytes) = bytes.split_at_checked(last.wrapping_add(1))?;
    Some(varint)
}
