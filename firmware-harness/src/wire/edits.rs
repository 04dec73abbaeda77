//! An expectation, written as edits to the previous observation.
//!
//! An edit is a head byte, `kind << 6 | keep`, and for most kinds one byte of data. It keeps
//! `keep` bytes and then acts on the next. What follows the last edit is kept. Insertions and
//! deletions are there because a varint that grows would otherwise change every byte after it.

/// With [`MAX_KEEP`], only keeps, to bridge a longer gap.
pub const KEEP: u8 = 0x00;
/// With less, adds the data to the next byte. The steps of a count then have the same edits.
pub const ADD: u8 = KEEP;
/// Replaces the next byte with the data.
pub const REPLACE: u8 = 0x40;
/// Inserts the data.
pub const INSERT: u8 = 0x80;
/// Deletes the next byte.
pub const DELETE: u8 = 0xC0;
/// The most bytes that one edit keeps.
pub const MAX_KEEP: u8 = 0x3F;

/// Whether `edits` turn `previous` into exactly `observed`. Malformed edits match nothing.
pub fn produce(previous: &[u8], edits: &[u8], mut observed: &[u8]) -> bool {
    let compare = |byte| (*observed.split_off_first()? == byte).then_some(());
    apply(previous, edits, compare).is_some() && observed.is_empty()
}

/// Hands `take` each byte that `edits` make of `previous`. `None` if it or the edits fail.
pub fn apply(
    mut previous: &[u8],
    mut edits: &[u8],
    mut take: impl FnMut(u8) -> Option<()>,
) -> Option<()> {
    while let Some(head) = edits.split_off_first() {
        for _ in 0..head & MAX_KEEP {
            take(*previous.split_off_first()?)?;
        }
        let (kind, mut base) = (head & !MAX_KEEP, 0);
        if *head == KEEP | MAX_KEEP {
            continue;
        }
        if kind != INSERT {
            let old = *previous.split_off_first()?;
            base = if kind == ADD { old } else { 0 };
        }
        if kind != DELETE {
            take(base.wrapping_add(*edits.split_off_first()?))?;
        }
    }
    previous.iter().copied().try_for_each(take)
}
