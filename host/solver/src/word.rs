//! Integers as bits. Each result is as wide as its range needs, so nothing ever wraps.

use std::rc::Rc;

use crate::lit::Lit;

/// Keeps the sum of any two ranges inside an `i128`.
const MAX_MAGNITUDE: i128 = 1 << 125;

/// A two's-complement number that always lies in `min..=max`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    /// Least significant first. The last is the sign.
    bits: Rc<[Lit]>,
    pub min: i128,
    pub max: i128,
}

pub fn width(min: i128, max: i128) -> usize {
    let magnitude = |number: i128| if number < 0 { !number } else { number };
    (i128::BITS + 1 - magnitude(min).max(magnitude(max)).leading_zeros()) as usize
}

impl Word {
    /// `None` where the range is empty or too wide.
    pub fn build(min: i128, max: i128, mut bit: impl FnMut(usize) -> Lit) -> Option<Word> {
        if min > max || min < -MAX_MAGNITUDE || max > MAX_MAGNITUDE {
            return None;
        }
        let sign = width(min, max) - 1;
        let is_known = |index| min == max || (index == sign && (min < 0) == (max < 0));
        let bits = (0..=sign)
            .map(|index| if is_known(index) { (min >> index & 1 == 1).into() } else { bit(index) });
        Some(Word { bits: bits.collect(), min, max })
    }

    pub fn constant(number: i128) -> Option<Word> {
        Word::build(number, number, |_| Lit::FALSE)
    }

    pub fn small(number: i64) -> Word {
        Word::constant(number.into()).expect("an i64 is not too wide")
    }

    /// 1 where `lit` is true, and 0 elsewhere.
    pub fn of_lit(lit: Lit) -> Word {
        match lit.constant() {
            Some(value) => Word::small(value.into()),
            None => Word { bits: Rc::new([lit, Lit::FALSE]), min: 0, max: 1 },
        }
    }

    pub fn bits(&self) -> &[Lit] {
        &self.bits
    }

    pub fn sign(&self) -> Lit {
        self.bit(usize::MAX)
    }

    pub fn bit(&self, index: usize) -> Lit {
        self.bits[index.min(self.bits.len() - 1)]
    }

    /// `None` if `bit` has no value for one of the bits.
    pub fn read(&self, bit: &impl Fn(Lit) -> Option<bool>) -> Option<i128> {
        let sign = -i128::from(bit(self.sign())?);
        self.bits
            .iter()
            .rev()
            .skip(1)
            .try_fold(sign, |number, &lit| Some(number << 1 | i128::from(bit(lit)?)))
    }
}
