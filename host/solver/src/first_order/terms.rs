//! Values that are not known. Equal constructions are one term, so they need no proof of that.

use hil_model::{Name, SetId, Type, Value};
use itertools::Itertools;

use super::Prover;
use super::sets::{Set, Unknown};
use crate::lit::Lit;
use crate::word::Word;

/// An unknown integer has this many bits more than any in the model, as it may be a sum or a
/// multiple of those.
const SPARE_BITS: u32 = 24;
/// Such a multiple may take this many of them.
const FACTOR_BITS: u32 = 20;
const MAX_BITS: u32 = 104;
/// A larger set is too much to compare with, element by element.
pub const MAX_LISTED: usize = 64;

/// Its place among the nodes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub usize);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    /// An integer, or the number of a truth value, a string or an element.
    Scalar(Type, Word),
    Pair(Term, Term),
    Record(Vec<(Name, Term)>),
    Set(Set),
}

/// The accessors panic on a term of another type, which the type checker rules out.
impl Prover {
    pub(super) fn intern(&mut self, node: Node) -> Term {
        Term(self.nodes.insert_full(node).0)
    }

    pub(super) fn pair(&mut self, left: Term, right: Term) -> Term {
        self.intern(Node::Pair(left, right))
    }

    pub(super) fn truth(&mut self, holds: Lit) -> Term {
        self.intern(Node::Scalar(Type::Bool, Word::of_lit(holds)))
    }

    pub(super) fn number(&mut self, number: i64) -> Term {
        self.intern(Node::Scalar(Type::Int, Word::small(number)))
    }

    /// `None` if an unknown integer might be too narrow to equal it.
    pub(super) fn integer(&mut self, word: Option<Word>) -> Option<Term> {
        let (word, bits) = (word?, self.integer_bits());
        let most = if word.min == word.max { bits - FACTOR_BITS } else { bits + FACTOR_BITS };
        (word.bits().len() as u32 <= most).then(|| self.intern(Node::Scalar(Type::Int, word)))
    }

    fn integer_bits(&self) -> u32 {
        (self.model.bounds.horizon().1.ilog2() + 1 + SPARE_BITS).min(MAX_BITS)
    }

    pub(super) fn word(&self, term: Term) -> Word {
        match &self.nodes[term.0] {
            Node::Scalar(_, word) => word.clone(),
            _ => unreachable!("it was typed as a scalar"),
        }
    }

    pub(super) fn sides(&self, term: Term) -> (Term, Term) {
        match self.nodes[term.0] {
            Node::Pair(left, right) => (left, right),
            _ => unreachable!("it was typed as a pair"),
        }
    }

    pub(super) fn field(&self, term: Term, wanted: &str) -> Term {
        if let Node::Record(fields) = &self.nodes[term.0]
            && let Some(&(_, field)) = fields.iter().find(|(name, _)| &**name == wanted)
        {
            return field;
        }
        unreachable!("it was typed as a record with a field {wanted}")
    }

    pub(super) fn less(&mut self, left: Term, right: Term) -> Lit {
        self.circuit.less(&self.word(left), &self.word(right))
    }

    pub(super) fn add(&mut self, left: Term, right: Term) -> Option<Term> {
        let sum = self.circuit.add(&self.word(left), &self.word(right));
        self.integer(sum)
    }

    pub(super) fn subtract(&mut self, left: Term, right: Term) -> Option<Term> {
        let difference = self.circuit.subtract(&self.word(left), &self.word(right));
        self.integer(difference)
    }

    /// Any value of `ty`.
    pub(super) fn fresh(&mut self, ty: &Type) -> Term {
        let node = match ty {
            Type::Pair(left, right) => Node::Pair(self.fresh(left), self.fresh(right)),
            Type::Record(fields) => Node::Record(
                fields.iter().map(|(name, it)| (name.clone(), self.fresh(it))).collect(),
            ),
            Type::Set(element) => {
                self.unknowns.push(Unknown::new(Type::clone(element)));
                Node::Set(Set::Unknown(self.unknowns.len() - 1))
            }
            Type::Bool => Node::Scalar(Type::Bool, Word::of_lit(self.circuit.input())),
            Type::Given(set) => Node::Scalar(ty.clone(), self.fresh_element(*set)),
            Type::Int | Type::String => {
                let size = 1 << self.integer_bits();
                let word = Word::build(-size, size - 1, |_| self.circuit.input());
                Node::Scalar(ty.clone(), word.expect("its bits are limited"))
            }
        };
        self.intern(node)
    }

    /// One of a set of no stated size has room to differ from all that came before it.
    fn fresh_element(&mut self, set: SetId) -> Word {
        let mut count = self.model[set].elements.len().max(1);
        if self.model.is_unsized(set) {
            self.elements += 1;
            count = (count + self.elements).next_power_of_two();
        }
        self.circuit.word_input(0, count as i128 - 1).expect("the range is narrow, and not empty")
    }

    pub(super) fn of_value(&mut self, value: &Value) -> Option<Term> {
        let node = match value {
            Value::Bool(holds) => return Some(self.truth((*holds).into())),
            Value::Int(number) => return self.integer(Word::constant(number.to_i128()?)),
            Value::String(text) => {
                let number = self.strings.insert_full(text.clone()).0;
                Node::Scalar(Type::String, Word::small(number as i64))
            }
            Value::Element(set, index) => {
                Node::Scalar(Type::Given(*set), Word::small((*index).into()))
            }
            Value::Pair(pair) => Node::Pair(self.of_value(&pair.0)?, self.of_value(&pair.1)?),
            Value::Record(fields) => {
                let field = |(name, it): &(Name, Value)| Some((name.clone(), self.of_value(it)?));
                Node::Record(fields.iter().map(field).collect::<Option<_>>()?)
            }
            Value::Set(set) => Node::Set(match &set[..] {
                [min @ Value::Int(low), .., max @ Value::Int(high)]
                    if (high - low).to_i64() == Some(set.len() as i64 - 1) =>
                {
                    Set::Range(Some(self.of_value(min)?), Some(self.of_value(max)?))
                }
                all if all.len() > MAX_LISTED => return None,
                all => Set::Listed(all.iter().map(|it| self.of_value(it)).collect::<Option<_>>()?),
            }),
        };
        Some(self.intern(node))
    }

    pub(super) fn equal(&mut self, left: Term, right: Term) -> Lit {
        let each = match (self.nodes[left.0].clone(), self.nodes[right.0].clone()) {
            _ if left == right => Vec::new(),
            (Node::Scalar(_, left), Node::Scalar(_, right)) => {
                vec![self.circuit.words_equal(&left, &right)]
            }
            (Node::Pair(a, b), Node::Pair(c, d)) => vec![self.equal(a, c), self.equal(b, d)],
            (Node::Record(left), Node::Record(right)) => {
                left.iter().zip(right).map(|(left, right)| self.equal(left.1, right.1)).collect()
            }
            _ => vec![self.is_subset(left, right), self.is_subset(right, left)],
        };
        self.circuit.all(each)
    }

    pub(super) fn select_term(&mut self, condition: Lit, then: Term, other: Term) -> Option<Term> {
        let node = match (self.nodes[then.0].clone(), self.nodes[other.0].clone()) {
            (node, _) if then == other => node,
            (Node::Scalar(ty, then), Node::Scalar(_, other)) => {
                Node::Scalar(ty, self.circuit.select_word(condition, &then, &other)?)
            }
            (Node::Pair(a, b), Node::Pair(c, d)) => {
                Node::Pair(self.select_term(condition, a, c)?, self.select_term(condition, b, d)?)
            }
            (Node::Record(then), Node::Record(other)) => {
                let field = |((name, then), (_, other)): ((Name, Term), (Name, Term))| {
                    Some((name, self.select_term(condition, then, other)?))
                };
                Node::Record(then.into_iter().zip(other).map(field).collect::<Option<_>>()?)
            }
            _ => Node::Set(Set::Select(condition, then, other)),
        };
        Some(self.intern(node))
    }

    /// `None` where the term does not tell, as `{}` does not.
    pub(super) fn type_of(&self, term: Term) -> Option<Type> {
        Some(match &self.nodes[term.0] {
            Node::Scalar(ty, _) => ty.clone(),
            Node::Pair(left, right) => pair_type(self.type_of(*left)?, self.type_of(*right)?),
            Node::Record(fields) => {
                let field = |(name, it): &(Name, Term)| Some((name.clone(), self.type_of(*it)?));
                Type::Record(fields.iter().map(field).collect::<Option<_>>()?)
            }
            Node::Set(_) => Type::Set(self.element_type(term)?.into()),
        })
    }

    /// Equal for terms that are the same in a solution, unless they hold sets.
    pub(super) fn reading(&self, term: Term, value: &impl Fn(Lit) -> bool) -> Vec<i128> {
        match &self.nodes[term.0] {
            Node::Scalar(_, word) => word.read(&|lit| Some(value(lit))).into_iter().collect(),
            Node::Pair(left, right) => [left, right].map(|it| self.reading(*it, value)).concat(),
            Node::Record(fields) => fields.iter().map(|it| self.reading(it.1, value)).concat(),
            Node::Set(_) => vec![term.0 as i128],
        }
    }
}

pub fn pair_type(left: Type, right: Type) -> Type {
    Type::Pair(left.into(), right.into())
}
