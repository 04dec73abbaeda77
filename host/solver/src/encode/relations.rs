//! Operators on sets and relations whose candidate members are listed.

use hil_model::{BinaryOp, UnaryOp};
use itertools::Itertools;

use super::Encoder;
use crate::lit::Lit;
use crate::symbolic::Symbolic;
use crate::term::{Members, Term, pairings};
use crate::word::Word;

type Listed<'m> = &'m [(Lit, Term)];

impl Encoder<'_> {
    pub(super) fn on_set(&mut self, operator: UnaryOp, set: Listed) -> Option<Term> {
        use UnaryOp::*;
        let members = match operator {
            Card | Size => return self.circuit.card(set).map(Term::Int),
            Min | Max => return self.extreme(set, operator == Min).map(Term::Int),
            Dom => self.map(set, |pair| pair.left().clone()),
            Ran => self.map(set, |pair| pair.right().clone()),
            Inverse => self.map(set, |pair| Term::pair(pair.right(), pair.left())),
            Identity => self.map(set, |element| Term::pair(element, element)),
            UnionOf => {
                let mut members = Vec::new();
                for (outer, part) in set {
                    for (inner, element) in self.circuit.members(part)?.iter() {
                        members.push((self.circuit.and(*outer, *inner), element.clone()));
                    }
                }
                self.circuit.set(members)
            }
            Closure1 => self.transitive_closure(set),
            _ => None,
        };
        members.map(Term::Set)
    }

    pub(super) fn combine(
        &mut self,
        operator: BinaryOp,
        left: Listed,
        right: Listed,
    ) -> Option<Members> {
        use BinaryOp::*;
        match operator {
            Union => self.union(left, right),
            Override => {
                let replaced = self.map(right, |pair| pair.left().clone())?;
                pairings(left.len(), replaced.len())?;
                let kept = |(guard, pair): &(Lit, Term)| {
                    let is_replaced = self.circuit.contains(&replaced, pair.left())?;
                    Some((self.circuit.and(*guard, !is_replaced), pair.clone()))
                };
                let kept: Vec<_> = left.iter().map(kept).collect::<Option<_>>()?;
                self.union(&kept, right)
            }
            Product => self.join(left, right, |a, b| (None, Term::pair(a, b))),
            Compose => self.compose(left, right),
            DirectProduct => self.join(left, right, |a, b| {
                (
                    Some((a.left(), b.left())),
                    Term::pair(a.left(), &Term::pair(a.right(), b.right())),
                )
            }),
            ParallelProduct => self.join(left, right, |a, b| {
                (
                    None,
                    Term::pair(&Term::pair(a.left(), b.left()), &Term::pair(a.right(), b.right())),
                )
            }),
            _ => None,
        }
    }

    pub(super) fn map(&mut self, set: Listed, change: impl Fn(&Term) -> Term) -> Option<Members> {
        self.circuit.set(set.iter().map(|(guard, element)| (*guard, change(element))))
    }

    fn union(&mut self, left: Listed, right: Listed) -> Option<Members> {
        self.circuit.set(left.iter().chain(right).cloned())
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
}
