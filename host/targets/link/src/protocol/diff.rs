//! Writes an expectation as edits to the previous observation.

use hil_harness::wire::edits::{ADD, DELETE, INSERT, KEEP, MAX_KEEP, REPLACE};
use similar::{Algorithm, capture_diff_slices};

/// Edits of up to so many bytes are not worth a search for shorter ones.
const SHORT: usize = 32;

/// Edits that turn `old` into `new`. A change is an addition, if the target `can_add`.
pub(super) fn edits(old: &[u8], new: &[u8], can_add: bool) -> Vec<u8> {
    let script = |parts: &mut dyn Iterator<Item = (&[u8], &[u8])>| {
        let mut script = Script { can_add, ..Script::default() };
        parts.for_each(|(old, new)| script.change(old, new));
        script.bytes
    };
    let plain = script(&mut [(old, new)].into_iter());
    if plain.len() <= SHORT {
        return plain;
    }
    // Arrays may have grown or shrunk in several places.
    let parts = capture_diff_slices(Algorithm::Myers, old, new);
    let (mut old, mut new) = (old, new);
    let mut parts = parts.iter().filter_map(|part| {
        old.split_off(..part.old_range().len()).zip(new.split_off(..part.new_range().len()))
    });
    std::cmp::min_by_key(plain, script(&mut parts), Vec::len)
}

/// Where to change the length so that the fewest bytes differ: those before that point are
/// compared from the left, and those after it from the right.
fn best_split(old: &[u8], new: &[u8]) -> usize {
    let shared = old.len().min(new.len());
    let from_left = old.iter().zip(new);
    let from_right = (old[old.len() - shared..].iter()).zip(&new[new.len() - shared..]);
    let (mut cost, mut best) = (0, (0, 0));
    for (index, (left, right)) in from_left.zip(from_right).enumerate() {
        cost += i32::from(left.0 != left.1) - i32::from(right.0 != right.1);
        best = best.min((cost, index + 1));
    }
    best.1
}

#[derive(Default)]
struct Script {
    bytes: Vec<u8>,
    /// Bytes passed over since the last edit.
    kept: usize,
    can_add: bool,
}

impl Script {
    /// By changes of single bytes, and one run of insertions or deletions.
    fn change(&mut self, old: &[u8], new: &[u8]) {
        let split = best_split(old, new);
        let (old_head, old_rest) = old.split_at(split);
        let (new_head, new_rest) = new.split_at(split);
        let shared = old_rest.len().min(new_rest.len());
        let (deleted, old_tail) = old_rest.split_at(old_rest.len() - shared);
        let (inserted, new_tail) = new_rest.split_at(new_rest.len() - shared);

        self.replace(old_head, new_head);
        deleted.iter().for_each(|_| self.edit(DELETE, None));
        (inserted.iter()).for_each(|&byte| self.edit(INSERT, Some(byte)));
        self.replace(old_tail, new_tail);
    }

    fn replace(&mut self, old: &[u8], new: &[u8]) {
        for (old, new) in old.iter().zip(new) {
            if old == new {
                self.kept += 1;
            } else if self.can_add {
                self.edit(ADD, Some(new.wrapping_sub(*old)));
            } else {
                self.edit(REPLACE, Some(*new));
            }
        }
    }

    fn edit(&mut self, kind: u8, data: Option<u8>) {
        while self.kept >= usize::from(MAX_KEEP) + usize::from(kind != ADD) {
            self.bytes.push(KEEP | MAX_KEEP);
            self.kept -= usize::from(MAX_KEEP);
        }
        self.bytes.push(kind | std::mem::take(&mut self.kept) as u8);
        self.bytes.extend(data);
    }
}

#[cfg(test)]
mod tests {
    use hil_harness::wire::edits::produce;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_change_costs_two_bytes_even_where_it_shifts_the_rest() {
        assert!(edits(&[1, 2, 3], &[1, 2, 3], false).is_empty());
        assert_eq!(edits(&[1, 2, 3], &[1, 9, 3], false), [REPLACE | 1, 9]);
        assert_eq!(edits(&[1, 2, 3, 4], &[1, 9, 2, 3, 4], false), [INSERT | 1, 9]);
        assert_eq!(edits(&[1, 9, 2, 3, 4], &[1, 2, 3, 4], false), [DELETE | 1]);
    }

    #[test]
    fn a_queue_that_loses_its_head_and_gains_a_tail_costs_those_changes() {
        let queue: Vec<u8> = (0..1001).map(|at: u32| (at % 251) as u8).collect();
        let (old, new) = (&queue[..1000], &queue[1..]);
        let edits = edits(old, new, true);
        assert!(produce(old, &edits, new));
        assert_eq!(edits.len(), 1 + 999 / 63 + 2);
    }

    /// Mostly zeros, so that long runs are kept.
    fn observation() -> impl Strategy<Value = Vec<u8>> {
        prop::collection::vec(prop_oneof![60 => Just(0), 1 => any::<u8>()], 0..200)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn edits_match_the_expectation_and_nothing_near_it(
            old in observation(),
            new in observation(),
            can_add in any::<bool>(),
            index in any::<prop::sample::Index>(),
        ) {
            let edits = edits(&old, &new, can_add);
            prop_assert!(produce(&old, &edits, &new));
            prop_assert!(!produce(&old, &edits, &[&new[..], &[0]].concat()));
            if let Some((_, shorter)) = new.split_last() {
                prop_assert!(!produce(&old, &edits, shorter));
                let mut flipped = new.clone();
                *index.get_mut(&mut flipped) ^= 1;
                prop_assert!(!produce(&old, &edits, &flipped));
            }
        }
    }
}
