//! Floats, which travel as whole numbers of a unit.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Stands for a float that is infinite, no number, or too large to count.
pub const NOT_FINITE: i64 = i64::MIN;

/// A float that is sent in units of `NUMERATOR / DENOMINATOR`. The fraction makes 101 tenths the
/// float that is nearest to 10.1, which 101 × 0.1 is not.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Scaled<T, const NUMERATOR: u64, const DENOMINATOR: u64>(pub T);

/// `f32` or `f64`.
pub trait Float: Copy + Into<f64> {
    /// The nearest to `exact`.
    fn nearest(exact: f64) -> Self;
}

impl Float for f32 {
    fn nearest(exact: f64) -> Self {
        exact as f32
    }
}

impl Float for f64 {
    fn nearest(exact: f64) -> Self {
        exact
    }
}

impl<T: Float, const N: u64, const D: u64> From<T> for Scaled<T, N, D> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T: Float, const N: u64, const D: u64> Serialize for Scaled<T, N, D> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let units = self.0.into() * D as f64 / N as f64;
        let nearest = (units + 0.5_f64.copysign(units)) as i64;
        serializer.serialize_i64(if units.abs() < 9e18 { nearest } else { NOT_FINITE })
    }
}

impl<'de, T: Float, const N: u64, const D: u64> Deserialize<'de> for Scaled<T, N, D> {
    fn deserialize<De: Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
        let units = i64::deserialize(deserializer)?;
        Ok(Self(T::nearest(units as f64 * N as f64 / D as f64)))
    }
}

/// For `#[serde(serialize_with, deserialize_with)]` on a plain float.
impl<T: Float, const N: u64, const D: u64> Scaled<T, N, D> {
    /// Writes `value` in these units.
    pub fn write<S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        Self(*value).serialize(serializer)
    }

    /// Reads a value in these units.
    pub fn read<'de, De: Deserializer<'de>>(deserializer: De) -> Result<T, De::Error> {
        Self::deserialize(deserializer).map(|scaled| scaled.0)
    }
}
