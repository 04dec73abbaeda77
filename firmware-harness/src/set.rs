//! The finite sets of generated bindings. Relations and partial functions are sets of pairs.

use core::fmt;
use core::marker::PhantomData;

use heapless::Vec;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};

/// Stands in place of the element count of a [`Set`] that overflowed. Its capacity follows.
pub const SET_OVERFLOW: u32 = u32::MAX;

/// A set with room for `N` elements. It keeps them sorted, so equal sets have equal bytes.
///
/// A set that is given too many elements remembers it, and equals no expectation. Dropping the
/// surplus in silence could make a wrong state look right.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Set<T, const N: usize> {
    elements: Vec<T, N>,
    overflowed: bool,
}

impl<T: Ord, const N: usize> Set<T, N> {
    /// The empty set.
    pub const fn new() -> Self {
        Self { elements: Vec::new(), overflowed: false }
    }

    /// Adds an element, unless it is there already.
    pub fn insert(&mut self, element: T) {
        if let Err(place) = self.elements.binary_search(&element) {
            self.overflowed |= self.elements.insert(place, element).is_err();
        }
    }

    /// Whether `element` is a member.
    pub fn contains(&self, element: &T) -> bool {
        self.elements.binary_search(element).is_ok()
    }

    /// The elements in ascending order.
    pub fn as_slice(&self) -> &[T] {
        &self.elements
    }
}

impl<T: Ord, const N: usize> Set<(i32, T), N> {
    /// The set of these items, each paired with its position from 1.
    pub fn sequence(items: impl IntoIterator<Item = T>) -> Self {
        (1..=i32::MAX).zip(items).collect()
    }
}

impl<T: Ord, const N: usize> Default for Set<T, N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Ord, const N: usize> FromIterator<T> for Set<T, N> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        let mut set = Self::new();
        for element in elements {
            set.insert(element);
        }
        set
    }
}

impl<T: Serialize, const N: usize> Serialize for Set<T, N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.overflowed {
            (SET_OVERFLOW, N).serialize(serializer)
        } else {
            self.elements.as_slice().serialize(serializer)
        }
    }
}

impl<'de, T: Deserialize<'de> + Ord, const N: usize> Deserialize<'de> for Set<T, N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Elements(PhantomData))
    }
}

struct Elements<T, const N: usize>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + Ord, const N: usize> Visitor<'de> for Elements<T, N> {
    type Value = Set<T, N>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "at most {N} elements")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Self::Value, A::Error> {
        let mut set = Set::new();
        while let Some(element) = elements.next_element()? {
            set.insert(element);
            if set.overflowed {
                return Err(de::Error::invalid_length(N + 1, &self));
            }
        }
        Ok(set)
    }
}
