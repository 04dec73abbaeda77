//! The size of a set: a number that is tied to the sizes of the sets that are nearly the same.

use hil_model::Type;
use itertools::Itertools;

use super::Prover;
use super::sets::{Part, Question, Set};
use super::terms::Term;
use crate::lit::Lit;
use crate::word::Word;

impl Prover {
    pub(super) fn cardinality(&mut self, set: Term) -> Option<Term> {
        match self.definition(set).clone() {
            Set::Sequence(_, size) => Some(size),
            Set::Select(condition, then, otherwise) => {
                let (then, otherwise) = (self.cardinality(then)?, self.cardinality(otherwise)?);
                self.select_term(condition, then, otherwise)
            }
            Set::Range(Some(min), Some(max)) => {
                let (zero, one, span) = (self.number(0), self.number(1), self.subtract(max, min)?);
                let (is_empty, count) = (self.less(max, min), self.add(span, one)?);
                self.select_term(is_empty, zero, count)
            }
            Set::Listed(elements) => {
                let is_new = |(place, &element): (usize, &Term)| {
                    let earlier = self.set(Set::Listed(elements[..place].to_vec()));
                    Word::of_lit(!self.has(earlier, element))
                };
                let ones = elements.iter().enumerate().map(is_new).collect_vec();
                let count = self.circuit.sum(&ones);
                self.integer(count)
            }
            _ => self.cardinalities.get(&set).copied().or_else(|| self.new_cardinality(set)),
        }
    }

    fn new_cardinality(&mut self, set: Term) -> Option<Term> {
        let (size, ty) = (self.fresh(&Type::Int), self.element_type(set));
        let empty = (self.set(Set::Listed(Vec::new())), self.number(0));
        let known = self.cardinalities.iter().map(|(&set, &size)| (set, size));
        let peers = known.filter(|it| ty.is_some() && self.element_type(it.0) == ty).collect_vec();
        self.cardinalities.insert(set, size);
        for peer in peers.into_iter().chain([empty]) {
            self.relate(peer, (set, size))?;
            self.relate((set, size), peer)?;
        }
        Some(size)
    }

    /// Requires what follows for two sizes if the second set has one or two elements more.
    fn relate(&mut self, (set, size): (Term, Term), (other, others): (Term, Term)) -> Option<()> {
        let one = self.number(1);
        let next = self.add(size, one)?;
        // These come first, so that a solution which meets them needs no witnesses.
        let (is_at_least, is_more) = (!self.less(others, size), self.less(size, others));
        let is_two_more = self.less(next, others);
        let rest = self.set(Set::Filter(other, Part::Whole, false, set));
        let (is_subset, has_one) = (self.is_subset(set, other), !self.is_subset(other, set));
        let has_two = self.has_two(rest);
        for either in [
            [is_at_least, !is_subset, Lit::FALSE],
            [is_more, !is_subset, !has_one],
            [is_two_more, !is_subset, !has_two],
            [!is_two_more, has_two, Lit::FALSE],
        ] {
            let holds = self.circuit.any(either);
            self.axiom(holds);
        }
        Some(())
    }

    fn has_two(&mut self, set: Term) -> Lit {
        let differ = |this: &mut Self, one, other| !this.equal(one, other);
        self.ask(Question::HasTwo(set), |this| this.some_two(set, set, differ))
    }
}
