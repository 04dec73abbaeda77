//! Operators on sets, relations and sequences whose candidate members are listed.

use hil_model::{BinaryOp, UnaryOp};
use itertools::Itertools;

use super::Encoder;
use crate::lit::Lit;
use crate::term::{Members, Term, pairings};
use crate::word::Word;

type Listed<'m> = &'m [(Lit, Term)];

impl Encoder<'_> {
    pub(super) fn on_set(&mut self, operator: UnaryOp, set: Listed) -> Option<Term> {
        use UnaryOp::*;
        let members = match operator {
            Card | Size => return self.circuit.card(set).map(Term::Int),
            Min | Max => return self.extreme(set, operator == Min).map(Term::Int),
            First | Last => {
                let index =
                    if operator == First { Word::small(1) } else { self.circuit.card(set)? };
                let items = self.images(set, &Term::Int(index))?;
                return self.only(&items);
            }
            Dom => self.map(set, |pair| pair.left().clone()),
            Ran => self.map(set, |pair| pair.right().clone()),
            Inverse => self.map(set, |pair| Term::pair(pair.right(), pair.left())),
            Identity => self.map(set, |element| Term::pair(element, element)),
            UnionOf => {
                let all = set.iter().flat_map(|(outer, part)| {
                    part.members().iter().map(move |member| (*outer, member))
                });
                let members = all
                    .map(|(outer, (inner, element))| {
                        (self.circuit.and(outer, *inner), element.clone())
                    })
                    .collect_vec();
                self.circuit.set(members)
            }
            Closure1 => self.transitive_closure(set),
            Tail => self.cut(BinaryOp::Drop, set, &Word::small(1)),
            Front => {
                let size = self.circuit.card(set)?;
                let shorter = self.circuit.subtract(&size, &Word::small(1))?;
                self.cut(BinaryOp::Take, set, &shorter)
            }
            Reverse => {
                let size = self.circuit.card(set)?;
                let past_end = self.circuit.add(&size, &Word::small(1))?;
                self.renumber(set, |this, index| this.circuit.subtract(&past_end, index))
            }
            _ => None,
        };
        members.map(Term::Set)
    }

    pub(super) fn combine(
        &mut self,
        operator: BinaryOp,
        left: &Term,
        right: &Term,
    ) -> Option<Members> {
        use BinaryOp::*;
        let alone = |item: &Term| [(Lit::TRUE, Term::pair(&Term::Int(Word::small(1)), item))];
        match operator {
            Union => self.union(left.members(), right.members()),
            Override => {
                let replaced = self.map(right.members(), |pair| pair.left().clone())?;
                pairings(left.members().len(), replaced.len())?;
                let kept = |(guard, pair): &(Lit, Term)| {
                    let is_replaced = self.circuit.contains(&replaced, pair.left())?;
                    Some((self.circuit.and(*guard, !is_replaced), pair.clone()))
                };
                let kept: Vec<_> = left.members().iter().map(kept).collect::<Option<_>>()?;
                self.union(&kept, right.members())
            }
            Product => self.join(left.members(), right.members(), |a, b| (None, Term::pair(a, b))),
            Compose => self.compose(left.members(), right.members()),
            DirectProduct => self.join(left.members(), right.members(), |a, b| {
                (
                    Some((a.left(), b.left())),
                    Term::pair(a.left(), &Term::pair(a.right(), b.right())),
                )
            }),
            ParallelProduct => self.join(left.members(), right.members(), |a, b| {
                (
                    None,
                    Term::pair(&Term::pair(a.left(), b.left()), &Term::pair(a.right(), b.right())),
                )
            }),
            Concatenate => self.concatenate(left.members(), right.members()),
            Prepend => self.concatenate(&alone(left), right.members()),
            Append => self.concatenate(left.members(), &alone(right)),
            Take | Drop => self.cut(operator, left.members(), right.word()),
            _ => None,
        }
    }

    pub(super) fn map(&mut self, set: Listed, change: impl Fn(&Term) -> Term) -> Option<Members> {
        self.circuit.set(set.iter().map(|(guard, element)| (*guard, change(element))))
    }

    fn union(&mut self, left: Listed, right: Listed) -> Option<Members> {
        self.circuit.set(left.iter().chain(right).cloned())
    }

    /// What a relation maps `key` to.
    pub(super) fn images(&mut self, relation: Listed, key: &Term) -> Option<Members> {
        let image = |(guard, pair): &(Lit, Term)| {
            let is_key = self.circuit.equal(pair.left(), key)?;
            Some((self.circuit.and(*guard, is_key), pair.right().clone()))
        };
        let images: Vec<_> = relation.iter().map(image).collect::<Option<_>>()?;
        self.circuit.set(images)
    }

    /// For each two members, `rule` gives the parts that must be equal, and the member that they make.
    fn join(
        &mut self,
        left: Listed,
        right: Listed,
        rule: impl for<'t> Fn(&'t Term, &'t Term) -> (Option<(&'t Term, &'t Term)>, Term),
    ) -> Option<Members> {
        self.effort(left.len() * right.len())?;
        let mut members = Vec::new();
        for ((left_guard, a), (right_guard, b)) in left.iter().cartesian_product(right) {
            let (link, made) = rule(a, b);
            let is_linked =
                link.map_or(Some(Lit::TRUE), |(from, to)| self.circuit.equal(from, to))?;
            members.push((self.circuit.all([*left_guard, *right_guard, is_linked]), made));
        }
        self.circuit.set(members)
    }

    fn compose(&mut self, first: Listed, second: Listed) -> Option<Members> {
        self.join(first, second, |a, b| {
            (Some((a.right(), b.left())), Term::pair(a.left(), b.right()))
        })
    }

    /// Each round doubles the length of the paths, and no path needs a pair twice.
    fn transitive_closure(&mut self, relation: Listed) -> Option<Members> {
        let longest = self.map(relation, |pair| pair.left().clone())?.len();
        (0..longest.next_power_of_two().ilog2()).try_fold(Members::from(relation), |closure, _| {
            let longer = self.compose(&closure, &closure)?;
            self.union(&closure, &longer)
        })
    }

    fn extreme(&mut self, set: Listed, is_least: bool) -> Option<Word> {
        let (mut is_found, mut best) = (Lit::FALSE, set.first()?.1.word().clone());
        for (guard, element) in set {
            let word = element.word();
            let is_better = if is_least {
                self.circuit.less(word, &best)
            } else {
                self.circuit.less(&best, word)
            };
            let is_wanted = self.circuit.or(!is_found, is_better);
            let is_taken = self.circuit.and(*guard, is_wanted);
            best = self.circuit.select_word(is_taken, word, &best)?;
            is_found = self.circuit.or(is_found, *guard);
        }
        self.fault_unless(is_found);
        Some(best)
    }

    fn renumber(
        &mut self,
        sequence: Listed,
        mut index: impl FnMut(&mut Self, &Word) -> Option<Word>,
    ) -> Option<Members> {
        let moved = |(guard, pair): &(Lit, Term)| {
            Some((*guard, Term::pair(&Term::Int(index(self, pair.left().word())?), pair.right())))
        };
        sequence.iter().map(moved).collect()
    }

    fn concatenate(&mut self, left: Listed, right: Listed) -> Option<Members> {
        let offset = self.circuit.card(left)?;
        let moved = self.renumber(right, |this, index| this.circuit.add(index, &offset))?;
        self.union(left, &moved)
    }

    /// The first `count` items, or the rest.
    fn cut(&mut self, operator: BinaryOp, sequence: Listed, count: &Word) -> Option<Members> {
        let size = self.circuit.card(sequence)?;
        let is_inside = self.is_between(count, &Word::small(0), &size);
        self.fault_unless(is_inside);
        let side = |(guard, pair): &(Lit, Term)| {
            let is_after = self.circuit.less(count, pair.left().word());
            (self.circuit.and(*guard, is_after.is(operator == BinaryOp::Drop)), pair.clone())
        };
        let kept = sequence.iter().map(side).collect_vec();
        let kept = self.circuit.set(kept)?;
        if operator == BinaryOp::Take {
            Some(kept)
        } else {
            self.renumber(&kept, |this, index| this.circuit.subtract(index, count))
        }
    }
}
