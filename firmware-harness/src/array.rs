//! The arrays, sequences and strings of generated bindings, as they are sent: a length and the items.
//!
//! Glue sees the plain type that each wraps, except inside a set, a pair or another of these.

use core::fmt;
use core::marker::PhantomData;

use heapless::{String, Vec};
use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};

/// Stands in place of the length of a sequence or an array in C that was given a number which its
/// items cannot hold. That number follows.
pub const STRAY_ITEM: u32 = u32::MAX - 1;

/// A total function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Array<T, const N: usize>(pub [T; N]);

/// A sequence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sequence<T, const N: usize>(pub Vec<T, N>);

/// A string.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Text<const N: usize>(pub String<N>);

/// Sends a plain type as its wrapper, for `#[serde(serialize_with, deserialize_with)]`.
macro_rules! plain {
    ($plain:ty, $view:ident $(, $item:ident)?) => {
        /// Writes the plain type.
        pub fn write<S: Serializer>(plain: &$plain, to: S) -> Result<S::Ok, S::Error>
        where
            $($item: Serialize)?
        {
            plain.$view().serialize(to)
        }

        /// Reads the plain type.
        pub fn read<'de, D: Deserializer<'de>>(from: D) -> Result<$plain, D::Error>
        where
            $($item: Deserialize<'de>)?
        {
            Self::deserialize(from).map(|wrapped| wrapped.0)
        }
    };
}

impl<T, const N: usize> Array<T, N> {
    plain!([T; N], as_slice, T);
}

impl<T, const N: usize> Sequence<T, N> {
    plain!(Vec<T, N>, as_slice, T);
}

impl<const N: usize> Text<N> {
    plain!(String<N>, as_str);
}

impl<T: Serialize, const N: usize> Serialize for Array<T, N> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::write(&self.0, to)
    }
}

impl<T: Serialize, const N: usize> Serialize for Sequence<T, N> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::write(&self.0, to)
    }
}

impl<const N: usize> Serialize for Text<N> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::write(&self.0, to)
    }
}

impl<'de, T: Deserialize<'de>, const N: usize> Deserialize<'de> for Array<T, N> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let items = Sequence::<T, N>::read(from)?.into_array();
        items.map(Self).map_err(|short| D::Error::invalid_length(short.len(), &"every item"))
    }
}

impl<'de, T: Deserialize<'de>, const N: usize> Deserialize<'de> for Sequence<T, N> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_seq(Items(PhantomData)).map(Self)
    }
}

impl<'de, const N: usize> Deserialize<'de> for Text<N> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = <&str>::deserialize(from)?;
        text.try_into().map(Self).map_err(|_| D::Error::invalid_length(text.len(), &"fewer bytes"))
    }
}

struct Items<T, const N: usize>(PhantomData<T>);

impl<'de, T: Deserialize<'de>, const N: usize> Visitor<'de> for Items<T, N> {
    type Value = Vec<T, N>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "at most {N} items")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut all = Vec::new();
        while let Some(item) = items.next_element()? {
            all.push(item).map_err(|_| A::Error::invalid_length(N + 1, &self))?;
        }
        Ok(all)
    }
}
