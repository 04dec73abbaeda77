//! Gates that compare words, and compute with them.

use crate::circuit::Circuit;
use crate::lit::Lit;
use crate::word::{Word, width};

impl Circuit {
    pub fn word_input(&mut self, min: i128, max: i128) -> Option<Word> {
        let word = Word::build(min, max, |_| self.input())?;
        let [low, high] = [Word::constant(min)?, Word::constant(max)?];
        let outside = [self.bits_less(&word, &low), self.bits_less(&high, &word)];
        outside.into_iter().for_each(|outside| self.confine(!outside));
        Some(word)
    }

    pub fn words_equal(&mut self, left: &Word, right: &Word) -> Lit {
        if left.max < right.min || right.max < left.min {
            return Lit::FALSE;
        }
        if let Some(open) = self.open_equation(left, right) {
            return open;
        }
        let indices = 0..left.bits().len().max(right.bits().len());
        let same: Vec<Lit> =
            indices.map(|index| self.same(left.bit(index), right.bit(index))).collect();
        self.all(same)
    }

    pub fn less(&mut self, left: &Word, right: &Word) -> Lit {
        if left.max < right.min || left.min >= right.max {
            return (left.max < right.min).into();
        }
        self.bits_less(left, right)
    }

    pub fn is_between(&mut self, word: &Word, min: &Word, max: &Word) -> Lit {
        let (is_below, is_above) = (self.less(word, min), self.less(max, word));
        self.and(!is_below, !is_above)
    }

    /// Does not rely on the ranges.
    fn bits_less(&mut self, left: &Word, right: &Word) -> Lit {
        let sign = left.bits().len().max(right.bits().len()) - 1;
        (0..=sign).fold(Lit::FALSE, |below, index| {
            let same = self.same(left.bit(index), right.bit(index));
            self.select(same, below, if index == sign { left.bit(index) } else { right.bit(index) })
        })
    }

    pub fn select_word(&mut self, condition: Lit, then: &Word, otherwise: &Word) -> Option<Word> {
        if let Some(value) = condition.constant() {
            return Some(if value { then } else { otherwise }.clone());
        }
        let word =
            Word::build(then.min.min(otherwise.min), then.max.max(otherwise.max), |index| {
                self.select(condition, then.bit(index), otherwise.bit(index))
            })?;
        self.ledger.iter_mut().for_each(|it| it.note_select(&word, condition, then, otherwise));
        Some(word)
    }

    /// The sum bit. Updates the carry.
    fn full_adder(&mut self, left: Lit, right: Lit, carry: &mut Lit) -> Lit {
        let same = self.same(left, right);
        let sum = self.same(same, *carry);
        *carry = self.select(same, left, *carry);
        sum
    }

    pub fn add(&mut self, left: &Word, right: &Word) -> Option<Word> {
        let mut carry = Lit::FALSE;
        let sum = Word::build(left.min + right.min, left.max + right.max, |index| {
            self.full_adder(left.bit(index), right.bit(index), &mut carry)
        })?;
        self.ledger.iter_mut().for_each(|it| it.note_sum(&sum, left, right, 1));
        Some(sum)
    }

    pub fn subtract(&mut self, left: &Word, right: &Word) -> Option<Word> {
        let mut carry = Lit::TRUE;
        let difference = Word::build(left.min - right.max, left.max - right.min, |index| {
            self.full_adder(left.bit(index), !right.bit(index), &mut carry)
        })?;
        self.ledger.iter_mut().for_each(|it| it.note_sum(&difference, left, right, -1));
        Some(difference)
    }

    /// Adds in a balanced tree, which keeps the words narrow.
    pub fn sum(&mut self, terms: &[Word]) -> Option<Word> {
        match terms {
            [] => Some(Word::small(0)),
            [only] => Some(only.clone()),
            _ => {
                let (left, right) = terms.split_at(terms.len() / 2);
                let (left, right) = (self.sum(left)?, self.sum(right)?);
                self.add(&left, &right)
            }
        }
    }

    pub fn multiply(&mut self, left: &Word, right: &Word) -> Option<Word> {
        let corners = [
            (left.min, right.min),
            (left.min, right.max),
            (left.max, right.min),
            (left.max, right.max),
        ];
        let products: Vec<i128> =
            corners.into_iter().map(|(a, b)| a.checked_mul(b)).collect::<Option<_>>()?;
        let (&min, &max) = products.iter().min().zip(products.iter().max())?;
        let mut bits = vec![Lit::FALSE; width(min, max)];
        let (left, right) = if left.min == left.max { (right, left) } else { (left, right) };
        for shift in (0..bits.len()).filter(|&shift| right.bit(shift) != Lit::FALSE) {
            let mut carry = Lit::FALSE;
            for (index, bit) in bits[shift..].iter_mut().enumerate() {
                let term = self.and(left.bit(index), right.bit(shift));
                *bit = self.full_adder(*bit, term, &mut carry);
            }
        }
        Word::build(min, max, |index| bits[index])
    }

    fn negate_if(&mut self, condition: Lit, word: &Word) -> Option<Word> {
        let negated = self.subtract(&Word::small(0), word)?;
        self.select_word(condition, &negated, word)
    }

    fn magnitude(&mut self, word: &Word) -> Option<Word> {
        let magnitude = self.negate_if(word.sign(), word)?;
        Word::build(0, word.max.max(-word.min), |index| magnitude.bit(index))
    }

    /// The quotient, rounded toward zero, and the remainder of the magnitudes. A zero divisor acts as 1.
    pub fn divide(&mut self, dividend: &Word, divisor: &Word) -> Option<(Word, Word)> {
        if dividend.min >= 0 && divisor.min == divisor.max && divisor.min.count_ones() == 1 {
            let shift = divisor.min.ilog2() as usize;
            let (min, max) = (dividend.min >> shift, dividend.max >> shift);
            let quotient = Word::build(min, max, |index| dividend.bit(index + shift))?;
            let most = dividend.max.min(divisor.min - 1);
            return Some((quotient, Word::build(0, most, |index| dividend.bit(index))?));
        }
        let is_zero = self.words_equal(divisor, &Word::small(0));
        let divisor = self.select_word(is_zero, &Word::small(1), divisor)?;
        let (top, bottom) = (self.magnitude(dividend)?, self.magnitude(&divisor)?);
        let mut remainder = Word::small(0);
        let mut quotient = vec![Lit::FALSE; top.bits().len()];
        for (index, fits) in quotient.iter_mut().enumerate().rev() {
            let shifted =
                |at: usize| at.checked_sub(1).map_or(top.bit(index), |below| remainder.bit(below));
            let widened = Word::build(0, remainder.max * 2 + 1, shifted)?;
            *fits = !self.less(&widened, &bottom);
            let reduced = self.subtract(&widened, &bottom)?;
            let next = self.select_word(*fits, &reduced, &widened)?;
            remainder = Word::build(0, widened.max.min(bottom.max - 1), |at| next.bit(at))?;
        }
        let quotient = Word::build(0, top.max / divisor.min.max(1), |index| quotient[index])?;
        let is_negative = !self.same(dividend.sign(), divisor.sign());
        Some((self.negate_if(is_negative, &quotient)?, remainder))
    }

    /// A free choice in place of the equation, if the ledger leaves it open.
    fn open_equation(&mut self, left: &Word, right: &Word) -> Option<Lit> {
        let sides = self.ledger.as_mut()?.long_sums(left, right)?;
        let lit = self.input();
        self.ledger.as_mut()?.note_equation(lit, sides);
        Some(lit)
    }
}
