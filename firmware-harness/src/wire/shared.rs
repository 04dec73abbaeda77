//! Postcard inlines its varint code at every field. Fields that name this module share one copy
//! for each type, which saves a Cortex-M0 about a tenth of the harness's flash.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[inline(never)]
pub fn serialize<T: Serialize, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
    value.serialize(to)
}

#[inline(never)]
pub fn deserialize<'de, T: Deserialize<'de>, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    T::deserialize(from)
}

/// For a field at the end of a message, which a peer that does not know it leaves out.
pub fn or_default<'de, T, D>(from: D) -> Result<T, D::Error>
where
    T: Deserialize<'de> + Default,
    D: Deserializer<'de>,
{
    Ok(deserialize(from).unwrap_or_default())
}
