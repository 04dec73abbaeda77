//! Sequences, as sets of pairs whose size is known.

use hil_model::{Arrow, BinaryOp, UnaryOp};

use super::Prover;
use super::sets::{Part, Set};
use super::terms::Term;
use crate::lit::Lit;
use crate::symbolic::Symbolic;

impl Prover {
    pub(super) fn sequence(&mut self, items: Vec<Term>) -> Term {
        let size = self.number(items.len() as i64);
        let pair = |(place, item)| {
            let place = self.number(place);
            self.pair(place, item)
        };
        let pairs = (1..).zip(items).map(pair).collect();
        let pairs = self.set(Set::Listed(pairs));
        self.set(Set::Sequence(pairs, size))
    }

    fn is_sequence(&mut self, pairs: Term) -> Lit {
        let each = match *self.definition(pairs) {
            Set::Sequence(..) => return Lit::TRUE,
            Set::Select(condition, then, otherwise) => {
                let [then, otherwise] = [then, otherwise].map(|it| self.is_sequence(it));
                return self.circuit.select(condition, then, otherwise);
            }
            _ => {
                let Some(size) = self.cardinality(pairs) else { return self.circuit.input() };
                let (places, items) = (self.up_to(size), self.set(Set::Parts(pairs, Part::Right)));
                self.conditions_for_arrow(Arrow::TotalFunction, places, items, pairs)
            }
        };
        self.circuit.all(each)
    }

    /// `1..last`
    fn up_to(&mut self, last: Term) -> Term {
        let one = self.number(1);
        self.set(Set::Range(Some(one), Some(last)))
    }

    /// What must all hold for `element` to be among the subsets or sequences of `base`.
    pub(super) fn conditions_for_space(
        &mut self,
        space: UnaryOp,
        base: Term,
        element: Term,
    ) -> Vec<Lit> {
        let mut each = Vec::from_iter(space.excludes_empty().then(|| !self.is_empty(element)));
        if space.is_powerset() {
            each.push(self.is_subset(element, base));
            return each;
        }
        let items = self.set(Set::Parts(element, Part::Right));
        each.extend([self.is_sequence(element), self.is_subset(items, base)]);
        each.extend(space.excludes_repeats().then(|| self.is_unique(element, Part::Right)));
        each.extend((space == UnaryOp::Permutations).then(|| self.is_subset(base, items)));
        each
    }

    /// It is a fault if that is no sequence.
    fn length(&mut self, sequence: Term) -> Option<Term> {
        let is_sequence = self.is_sequence(sequence);
        self.fault_unless(is_sequence);
        self.cardinality(sequence)
    }

    pub(super) fn on_sequence(&mut self, operator: UnaryOp, sequence: Term) -> Option<Term> {
        let (size, one) = (self.length(sequence)?, self.number(1));
        match operator {
            UnaryOp::Size => Some(size),
            UnaryOp::First => self.apply(sequence, one),
            UnaryOp::Last => self.apply(sequence, size),
            UnaryOp::Tail => self.on_sequences(BinaryOp::Drop, sequence, one),
            UnaryOp::Front => {
                let kept = self.subtract(size, one)?;
                self.on_sequences(BinaryOp::Take, sequence, kept)
            }
            _ => {
                let end = self.add(size, one)?;
                let reversed = self.set(Set::Moved(sequence, end, false));
                Some(self.set(Set::Sequence(reversed, size)))
            }
        }
    }

    pub(super) fn on_sequences(
        &mut self,
        operator: BinaryOp,
        left: Term,
        right: Term,
    ) -> Option<Term> {
        let (left, right) = match operator {
            BinaryOp::Prepend => (self.sequence(vec![left]), right),
            BinaryOp::Append => (left, self.sequence(vec![right])),
            _ => (left, right),
        };
        let size = self.length(left)?;
        let (pairs, size) = if let BinaryOp::Take | BinaryOp::Drop = operator {
            let zero = self.number(0);
            let cuts = self.set(Set::Range(Some(zero), Some(size)));
            let is_within = self.has(cuts, right);
            self.fault_unless(is_within);
            let (front, is_taken) = (self.up_to(right), operator == BinaryOp::Take);
            let kept = Set::Filter(left, Part::Left, is_taken, front);
            match is_taken {
                true => (kept, right),
                false => {
                    let moved = Set::Moved(self.set(kept), self.subtract(zero, right)?, true);
                    (moved, self.subtract(size, right)?)
                }
            }
        } else {
            let (more, moved) = (self.length(right)?, self.set(Set::Moved(right, size, true)));
            (Set::Union(left, moved), self.add(size, more)?)
        };
        let pairs = self.set(pairs);
        Some(self.set(Set::Sequence(pairs, size)))
    }
}
