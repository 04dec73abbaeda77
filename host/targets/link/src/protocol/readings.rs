//! Puts a control loop's readings together from pieces that may be lost or repeated.

use hil_harness::wire::Piece;
use serde::de::DeserializeOwned;

/// What a piece has brought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    New,
    /// Nothing that is of use now.
    Nothing,
    /// An earlier piece is missing, and the target must be asked to repeat it.
    Gap,
    /// An earlier piece is missing for good.
    Loss,
}

#[derive(Default)]
pub(super) struct Readings {
    /// Of the next byte in the session.
    pub offset: u32,
    /// What has come, and has not been taken.
    bytes: Vec<u8>,
    is_gap_known: bool,
}

impl Readings {
    pub fn push(&mut self, piece: &Piece<'_>) -> Arrival {
        // Offsets wrap, so one is behind another if it is less than half their range behind.
        let behind = |offset: u32| usize::try_from(self.offset.wrapping_sub(offset) as i32).ok();
        match (behind(piece.oldest), behind(piece.offset)) {
            (None, _) => Arrival::Loss,
            // A target with nothing more to send has not heard of the gap.
            (_, None) if self.is_gap_known && !piece.bytes.is_empty() => Arrival::Nothing,
            (_, None) => {
                self.is_gap_known = true;
                Arrival::Gap
            }
            (_, Some(known)) if known >= piece.bytes.len() => Arrival::Nothing,
            (_, Some(known)) => {
                let new = &piece.bytes[known..];
                self.bytes.extend(new);
                self.offset = self.offset.wrapping_add(new.len() as u32);
                self.is_gap_known = false;
                Arrival::New
            }
        }
    }

    /// The next reading or entry, if all of it has come.
    pub fn pop<T: DeserializeOwned>(&mut self) -> postcard::Result<Option<T>> {
        match postcard::take_from_bytes(&self.bytes) {
            Ok((reading, rest)) => {
                self.bytes = rest.to_vec();
                Ok(Some(reading))
            }
            Err(postcard::Error::DeserializeUnexpectedEnd) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use hil_harness::wire::Reading;

    use super::*;

    #[test]
    fn pieces_join_across_repeats_gaps_and_the_wrap_of_their_offsets() {
        let start = u32::MAX - 2;
        let mut readings = Readings { offset: start, ..Readings::default() };
        let mut push = |oldest, offset, bytes: &[u8]| {
            let [oldest, offset] = [oldest, offset].map(|it| start.wrapping_add(it));
            (readings.push(&Piece { oldest, offset, bytes }), readings.pop().unwrap())
        };
        assert_eq!(push(0, 0, &[4, 9]), (Arrival::New, None));
        assert_eq!(push(0, 4, &[7]), (Arrival::Gap, None));
        assert_eq!(push(0, 5, &[8]), (Arrival::Nothing, None));
        assert_eq!(push(0, 6, &[]), (Arrival::Gap, None));
        let whole = Reading { step: 4, at_us: 9, is_glitch: false, observed: vec![7_u8, 8] };
        assert_eq!(push(0, 0, &[4, 9, 0, 2, 7, 8]), (Arrival::New, Some(whole)));
        assert_eq!(push(0, 0, &[4, 9]), (Arrival::Nothing, None));
        assert_eq!(push(7, 7, &[1]), (Arrival::Loss, None));
    }
}
