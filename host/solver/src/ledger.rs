//! How each sum in a circuit was made, so that [`sums`](crate::sums) can rearrange it.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::lit::Lit;
use crate::word::Word;

/// A sum is long from this many additions on, unless it is as narrow as the size of a set.
const MIN_ADDITIONS: usize = 2;
const MAX_NARROW: i128 = 64;
/// The most words that are visited to read one equation.
const MAX_VISITS: usize = 4_096;

/// How a word was made from the words at these places in the [`Ledger`].
#[derive(Clone, Copy)]
enum Origin {
    Given,
    /// The sign is that of the second.
    Sum(usize, usize, i128),
    Select(Lit, usize, usize),
}

/// What a circuit keeps while it leaves equations between long sums open.
#[derive(Default)]
pub struct Ledger {
    /// Each with the number of additions in it.
    words: IndexMap<Word, (Origin, usize), FxBuildHasher>,
    equations: Vec<(Lit, usize, usize)>,
}

/// A factor for each word, by its place, and under `None` a constant.
type Linear = BTreeMap<Option<usize>, i128>;

impl Ledger {
    fn place(&mut self, word: &Word) -> usize {
        let entry = self.words.entry(word.clone());
        let place = entry.index();
        entry.or_insert((Origin::Given, 0));
        place
    }

    /// `result` is `left + sign * right`.
    pub fn note_sum(&mut self, result: &Word, left: &Word, right: &Word, sign: i128) {
        let [left, right] = [left, right].map(|it| self.place(it));
        let additions = self.words[left].1.saturating_add(self.words[right].1).saturating_add(1);
        self.words.entry(result.clone()).or_insert((Origin::Sum(left, right, sign), additions));
    }

    pub fn note_select(&mut self, result: &Word, condition: Lit, then: &Word, otherwise: &Word) {
        let [then, otherwise] = [then, otherwise].map(|it| self.place(it));
        let additions = self.words[then].1.max(self.words[otherwise].1);
        let origin = Origin::Select(condition, then, otherwise);
        self.words.entry(result.clone()).or_insert((origin, additions));
    }

    /// The places of the two sides, if an equation between them is to be left open.
    pub fn long_sums(&mut self, left: &Word, right: &Word) -> Option<[usize; 2]> {
        let is_wide = |word: &Word| word.max - word.min > MAX_NARROW;
        let sides =
            (is_wide(left) && is_wide(right)).then(|| [left, right].map(|it| self.place(it)));
        sides.filter(|sides| sides.iter().any(|&it| self.words[it].1 >= MIN_ADDITIONS))
    }

    pub fn note_equation(&mut self, lit: Lit, [left, right]: [usize; 2]) {
        self.equations.push((lit, left, right));
    }

    pub fn has_equations(&self) -> bool {
        !self.equations.is_empty()
    }

    /// `left - right` as the last solution has it, and the conditions on which that rests.
    fn difference(
        &self,
        value: &impl Fn(Lit) -> bool,
        left: usize,
        right: usize,
    ) -> Option<(Linear, Vec<Lit>)> {
        let (mut linear, mut conditions) = (Linear::new(), Vec::new());
        let mut pending = vec![(left, 1), (right, -1)];
        for _ in 0..MAX_VISITS {
            let Some((place, sign)) = pending.pop() else {
                linear.retain(|_, factor| *factor != 0);
                return Some((linear, conditions));
            };
            match self.words.get_index(place)? {
                (word, _) if word.min == word.max => {
                    let constant = linear.entry(None).or_default();
                    *constant = constant.checked_add(sign * word.min)?;
                }
                (_, (Origin::Given, _)) => *linear.entry(Some(place)).or_default() += sign,
                (_, &(Origin::Sum(left, right, own), _)) => {
                    pending.extend([(left, sign), (right, sign * own)]);
                }
                (_, &(Origin::Select(condition, then, otherwise), _)) => {
                    let holds = value(condition);
                    conditions.push(condition.is(holds));
                    pending.push((if holds { then } else { otherwise }, sign));
                }
            }
        }
        None
    }

    /// Literals that hold in the last solution, and that arithmetic does not allow together.
    pub fn contradiction(&self, value: &impl Fn(Lit) -> bool) -> Option<Vec<Lit>> {
        let read = |&(lit, left, right): &(Lit, usize, usize)| {
            let (linear, mut reasons) = self.difference(value, left, right)?;
            reasons.push(lit.is(value(lit)));
            Some((value(lit), linear, reasons))
        };
        let (mut held, denied): (Vec<_>, Vec<_>) =
            self.equations.iter().filter_map(read).partition(|(holds, ..)| *holds);
        held.push((true, Linear::new(), Vec::new()));
        denied.iter().find_map(|(_, linear, reasons)| {
            let negated: Linear = linear.iter().map(|(&place, factor)| (place, -factor)).collect();
            let (.., more) = held.iter().find(|it| it.1 == *linear || it.1 == negated)?;
            Some([&reasons[..], more].concat())
        })
    }
}
