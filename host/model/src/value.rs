//! Finite values. Each has one representation, so equality, order and hashing are structural.

use std::ops::Deref;
use std::sync::Arc;

use itertools::Itertools;

use crate::{Integer, SetId};

pub type Name = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    Int(Integer),
    String(Arc<String>),
    /// An element of a given set, by its index there.
    Element(SetId, u32),
    Pair(Arc<(Value, Value)>),
    Set(Set),
    /// Fields are sorted by name.
    Record(Arc<Vec<(Name, Value)>>),
}

/// The accessors panic on a value of another type, which the type checker rules out.
impl Value {
    pub fn int(number: impl Into<Integer>) -> Value {
        Value::Int(number.into())
    }

    pub fn pair(left: Value, right: Value) -> Value {
        Value::Pair(Arc::new((left, right)))
    }

    pub fn set(elements: impl IntoIterator<Item = Value>) -> Value {
        Value::Set(elements.into_iter().collect())
    }

    /// A function from `1..n`.
    pub fn sequence(items: impl IntoIterator<Item = Value>) -> Value {
        let pairs = (1_i64..).zip(items).map(|(index, item)| Value::pair(Value::int(index), item));
        Value::Set(Set::from_ascending(pairs.collect()))
    }

    pub fn as_int(&self) -> &Integer {
        match self {
            Value::Int(number) => number,
            _ => unreachable!("{self:?} was typed as an integer"),
        }
    }

    pub fn as_pair(&self) -> (&Value, &Value) {
        match self {
            Value::Pair(pair) => (&pair.0, &pair.1),
            _ => unreachable!("{self:?} was typed as a pair"),
        }
    }

    pub fn as_set(&self) -> &Set {
        match self {
            Value::Set(set) => set,
            _ => unreachable!("{self:?} was typed as a set"),
        }
    }

    /// About the memory that it points to, and that no other value shares.
    pub fn own_bytes(&self) -> usize {
        fn own<'v, T>(whole: &Arc<T>, parts: impl Iterator<Item = &'v Value>) -> usize {
            match Arc::strong_count(whole) {
                1 => parts.map(|part| size_of::<Value>() + part.own_bytes()).sum::<usize>() + 32,
                _ => 0,
            }
        }
        match self {
            Value::Pair(pair) => own(pair, [&pair.0, &pair.1].into_iter()),
            Value::Set(set) => own(&set.0, set.iter()),
            Value::Record(fields) => own(fields, fields.iter().map(|(_, field)| field)),
            _ => 0,
        }
    }

    pub fn field(&self, wanted: &str) -> &Value {
        if let Value::Record(fields) = self
            && let Some((_, value)) = fields.iter().find(|(name, _)| &**name == wanted)
        {
            return value;
        }
        unreachable!("{self:?} was typed as a record with a field {wanted}")
    }
}

/// A finite set. Dereferences to its elements in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set(Arc<Vec<Value>>);

impl Set {
    /// Of elements that are known to be in ascending order, without repeats.
    pub fn from_ascending(elements: Vec<Value>) -> Set {
        debug_assert!(elements.is_sorted_by(|left, right| left < right));
        Set(Arc::new(elements))
    }

    pub fn contains(&self, element: &Value) -> bool {
        self.binary_search(element).is_ok()
    }

    pub fn is_subset(&self, other: &Set) -> bool {
        self.len() <= other.len() && self.iter().all(|element| other.contains(element))
    }

    pub fn filter(&self, mut keep: impl FnMut(&Value) -> bool) -> Set {
        Set(Arc::new(self.iter().filter(|element| keep(element)).cloned().collect()))
    }

    pub fn pairs(&self) -> impl DoubleEndedIterator<Item = (&Value, &Value)> + Clone {
        self.iter().map(Value::as_pair)
    }

    /// The pairs of a relation whose left side is `key`.
    pub fn at(&self, key: &Value) -> &[Value] {
        let from_key = &self[self.partition_point(|pair| pair.as_pair().0 < key)..];
        &from_key[..from_key.iter().take_while(|pair| pair.as_pair().0 == key).count()]
    }

    pub fn domain(&self) -> Set {
        Set::from_ascending(self.pairs().map(|(left, _)| left).dedup().cloned().collect())
    }

    pub fn range(&self) -> Set {
        self.pairs().map(|(_, right)| right.clone()).collect()
    }

    pub fn is_function(&self) -> bool {
        self.windows(2).all(|two| two[0].as_pair().0 != two[1].as_pair().0)
    }

    /// Whether it is a function from `1..n`, and not empty. It may be of any type.
    pub fn is_sequence(&self) -> bool {
        let is_at = |(place, element): (i64, &Value)| match element {
            Value::Pair(pair) => matches!(&pair.0, Value::Int(it) if it.to_i64() == Some(place)),
            _ => false,
        };
        !self.is_empty() && (1..).zip(self.iter()).all(is_at)
    }

    /// The items of a relation, if it is a sequence.
    pub fn items(&self) -> Option<Vec<Value>> {
        (self.is_empty() || self.is_sequence()).then(|| self.images().cloned().collect())
    }

    /// The right sides of a relation, which are the items of a sequence.
    pub fn images(&self) -> impl DoubleEndedIterator<Item = &Value> + ExactSizeIterator {
        self.iter().map(|pair| pair.as_pair().1)
    }
}

impl FromIterator<Value> for Set {
    fn from_iter<I: IntoIterator<Item = Value>>(elements: I) -> Self {
        let mut elements: Vec<Value> = elements.into_iter().collect();
        elements.sort();
        elements.dedup();
        Set(Arc::new(elements))
    }
}

impl Deref for Set {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0
    }
}
