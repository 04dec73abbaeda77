//! Values made of bits, in the shape of their type.

mod gates;
mod table;

use std::rc::Rc;
use std::sync::Arc;

use hil_model::{Domain, Name, Range, SetId, Shape, Value};

pub use self::table::{MAX_LISTED, Table};
use crate::circuit::Circuit;
use crate::lit::Lit;
use crate::word::Word;

/// The most candidate elements of a set.
pub const MAX_ELEMENTS: usize = 4_096;
/// The most pairs of elements that one operator may relate.
const MAX_PAIRINGS: usize = 1 << 18;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Bool(Lit),
    Int(Word),
    Element(SetId, Word),
    /// Only ever a constant.
    String(Arc<String>),
    Pair(Rc<(Term, Term)>),
    Record(Rc<[(Name, Term)]>),
    Set(Members),
    Table(Rc<Table>),
}

/// Candidate elements, each with the condition under which it is in the set. Two may be equal.
pub type Members = Rc<[(Lit, Term)]>;

/// `None` where relating each element with each would be too much.
pub fn pairings(left: usize, right: usize) -> Option<()> {
    (left.saturating_mul(right) <= MAX_PAIRINGS).then_some(())
}

/// Whether these are pairs whose keys are known integers, ascending, and so a function.
pub fn has_constant_keys(members: &[(Lit, Term)]) -> bool {
    let key = |(_, member): &(Lit, Term)| match member {
        Term::Pair(pair) if let Term::Int(key) = &pair.0 => (key.min == key.max).then_some(key.min),
        _ => None,
    };
    members.first().is_none_or(|first| key(first).is_some())
        && members.iter().map(key).is_sorted_by(|earlier, later| earlier < later)
}

/// Like [`Value`]'s, the accessors panic on another type, which the type checker rules out.
impl Term {
    pub fn of_value(value: &Value) -> Option<Term> {
        Some(match value {
            Value::Bool(value) => Term::Bool((*value).into()),
            Value::Int(number) => Term::Int(Word::constant(number.to_i128()?)?),
            Value::String(text) => Term::String(text.clone()),
            Value::Element(set, index) => Term::Element(*set, Word::small((*index).into())),
            Value::Pair(pair) => Term::pair(&Term::of_value(&pair.0)?, &Term::of_value(&pair.1)?),
            Value::Set(set) if set.len() > MAX_ELEMENTS => return None,
            Value::Set(set) => Term::Set(
                set.iter()
                    .map(|it| Some((Lit::TRUE, Term::of_value(it)?)))
                    .collect::<Option<_>>()?,
            ),
            Value::Record(fields) => Term::Record(
                fields
                    .iter()
                    .map(|(name, it)| Some((name.clone(), Term::of_value(it)?)))
                    .collect::<Option<_>>()?,
            ),
        })
    }

    pub fn pair(left: &Term, right: &Term) -> Term {
        Term::Pair(Rc::new((left.clone(), right.clone())))
    }

    pub fn word(&self) -> &Word {
        let (Term::Int(word) | Term::Element(_, word)) = self else {
            unreachable!("{self:?} was typed as an integer")
        };
        word
    }

    pub fn left(&self) -> &Term {
        let Term::Pair(pair) = self else { unreachable!("{self:?} was typed as a pair") };
        &pair.0
    }

    pub fn right(&self) -> &Term {
        let Term::Pair(pair) = self else { unreachable!("{self:?} was typed as a pair") };
        &pair.1
    }

    /// Whether its bits in a state say all that there is to say of its value.
    pub fn is_whole(&self) -> bool {
        match self {
            Term::Pair(pair) => pair.0.is_whole() && pair.1.is_whole(),
            Term::Record(fields) => fields.iter().all(|(_, field)| field.is_whole()),
            Term::Set(members) => members.iter().all(|(_, element)| element.is_whole()),
            Term::Table(table) => {
                !table.is_partly_held() && table.free_entries(true).iter().all(|it| it.1.is_whole())
            }
            _ => true,
        }
    }

    pub fn field(&self, wanted: &str) -> Option<&Term> {
        let Term::Record(fields) = self else { return None };
        fields.iter().find(|(name, _)| &**name == wanted).map(|(_, field)| field)
    }

    /// `None` if `bit` has no value for a bit that matters.
    pub fn read(&self, bit: &impl Fn(Lit) -> Option<bool>) -> Option<Value> {
        Some(match self {
            Term::Bool(lit) => Value::Bool(bit(*lit)?),
            Term::Int(word) => Value::int(word.read(bit)?),
            Term::Element(set, word) => Value::Element(*set, word.read(bit)?.try_into().ok()?),
            Term::String(text) => Value::String(text.clone()),
            Term::Pair(pair) => Value::pair(pair.0.read(bit)?, pair.1.read(bit)?),
            Term::Record(fields) => Value::Record(Arc::new(
                fields
                    .iter()
                    .map(|(name, it)| Some((name.clone(), it.read(bit)?)))
                    .collect::<Option<_>>()?,
            )),
            Term::Set(members) => {
                let present = members.iter().filter(|(guard, _)| bit(*guard) != Some(false));
                Value::Set(
                    present
                        .map(|(guard, element)| bit(*guard).and(element.read(bit)))
                        .collect::<Option<_>>()?,
                )
            }
            Term::Table(table) => table.read(bit)?,
        })
    }

    pub fn domain(&self, elements_of: &impl Fn(SetId) -> u32) -> Domain {
        let of = |part: &Term| part.domain(elements_of);
        match self {
            Term::Bool(_) => Domain::Bool,
            Term::Int(word) => Domain::Int(Range::new(word.min, word.max)),
            Term::Element(set, _) => Domain::Given(*set, elements_of(*set)),
            Term::String(_) => Domain::String(None),
            Term::Pair(pair) => Domain::pair(of(&pair.0), of(&pair.1)),
            Term::Record(fields) => {
                Domain::Record(fields.iter().map(|(name, it)| (name.clone(), of(it))).collect())
            }
            Term::Set(members) => {
                let element = members
                    .iter()
                    .fold(Domain::Nothing, |all, (_, element)| all.join(&of(element)));
                Domain::set(element, Shape::Plain, Some(members.len() as u64))
            }
            Term::Table(table) => table.domain(elements_of),
        }
    }

    /// The numbers in it that are not constant.
    pub fn words(&self) -> Vec<Word> {
        match self {
            Term::Bool(_) | Term::String(_) => Vec::new(),
            Term::Int(word) | Term::Element(_, word) => {
                Vec::from_iter((word.min != word.max).then(|| word.clone()))
            }
            Term::Pair(pair) => [pair.0.words(), pair.1.words()].concat(),
            Term::Record(fields) => fields.iter().flat_map(|(_, field)| field.words()).collect(),
            Term::Set(members) => members.iter().flat_map(|(_, element)| element.words()).collect(),
            Term::Table(table) => {
                let images = table.free_entries(true).into_iter().flat_map(|it| it.1.words());
                Term::Int(table.size.clone()).words().into_iter().chain(images).collect()
            }
        }
    }

    /// Every bit that is not constant, in an order that depends only on the shape. Making each
    /// false in turn, where possible, gives small sets and numbers near zero.
    pub fn bits(&self, circuit: &mut Circuit, simplest_first: bool) -> Vec<Lit> {
        let mut bits = match self {
            Term::Bool(lit) => vec![*lit],
            Term::String(_) => Vec::new(),
            Term::Int(word) | Term::Element(_, word) => {
                let digit =
                    |&bit| if simplest_first { !circuit.same(bit, word.sign()) } else { bit };
                [word.sign()]
                    .into_iter()
                    .chain(word.bits().iter().rev().skip(1).map(digit))
                    .collect()
            }
            Term::Pair(pair) => {
                [pair.0.bits(circuit, simplest_first), pair.1.bits(circuit, simplest_first)]
                    .concat()
            }
            Term::Record(fields) => {
                fields.iter().flat_map(|(_, field)| field.bits(circuit, simplest_first)).collect()
            }
            Term::Set(members) => {
                let elements =
                    members.iter().flat_map(|(_, element)| element.bits(circuit, simplest_first));
                members.iter().rev().map(|&(guard, _)| guard).chain(elements).collect()
            }
            Term::Table(table) => {
                let images = table.free_entries(!simplest_first).into_iter().map(|it| it.1);
                let parts = [Term::Int(table.size.clone())].into_iter().chain(images);
                parts.flat_map(|part| part.bits(circuit, simplest_first)).collect()
            }
        };
        bits.retain(|bit| bit.constant().is_none());
        bits
    }
}
