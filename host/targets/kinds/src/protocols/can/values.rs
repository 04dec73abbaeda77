//! The bits of a signal as a device's value, and back.

use hil_model::Diagnostic;
use itertools::Itertools;
use serde::Deserialize;

use super::signal::{Encoding, Signal};
use crate::mapping::{Raw, Table};

#[derive(Deserialize)]
#[serde(untagged, expecting = "a number, or a name from the signal's value table, is needed here")]
enum Constant {
    Truth(bool),
    Whole(i64),
    Number(f64),
    Label(String),
}

impl Signal {
    /// The physical value. With `snaps`, a count that is as near to a whole number as any can be
    /// stands for that number.
    pub fn value(&self, bits: u64, snaps: bool) -> Raw {
        if self.is_plain() {
            let number = self.raw(bits);
            let name = self
                .labels
                .iter()
                .find(|it| self.bits_of_raw(it.0) == Some(bits) || it.0 == bits.into());
            // In a signal that has names, an element's place in the model means nothing.
            return match self.labels.is_empty() {
                true => Raw::Int(number),
                false => {
                    Raw::Named { name: name.map_or(number.to_string(), |it| it.1.clone()), number }
                }
            };
        }
        let physical = self.physical(bits);
        let whole = Raw::Int(physical.round() as i128);
        match snaps && self.encoding != Encoding::Float && self.bits(&whole) == Ok(bits) {
            true => whole,
            false => Raw::Float(physical),
        }
    }

    /// Fails unless the signal can have this very value: a device that is sent another one is not
    /// tested with the model's argument.
    pub fn bits(&self, value: &Raw) -> Result<u64, String> {
        let bits = match value {
            Raw::Named { name, .. } | Raw::Text(name) if let Some(raw) = self.labelled(name) => {
                // A table may give the bits of a negative number as a positive one.
                self.bits_of_raw(raw).or(u64::try_from(raw).ok().filter(|_| raw >> self.len == 0))
            }
            Raw::Named { name, .. } | Raw::Text(name)
                if !self.labels.is_empty()
                    && !matches!(&**name, "TRUE" | "FALSE")
                    && Raw::number(name, false).is_none() =>
            {
                let labels = self.labels.iter().map(|it| &it.1).join(", ");
                return Err(format!(
                    "the signal {} has no value `{name}`, but only: {labels}",
                    self.name
                ));
            }
            Raw::Float(number) => {
                self.nearest(*number).filter(|&it| is_close(self.physical(it), *number))
            }
            _ if self.is_plain() => value.integer().and_then(|raw| self.bits_of_raw(raw)),
            _ => value.float().and_then(|whole| {
                self.nearest(whole).filter(|&it| (self.physical(it) - whole).abs() < 0.5)
            }),
        };
        bits.ok_or_else(|| format!("the signal {} cannot hold {value}", self.name))
    }

    /// The bits of the value under `key`.
    pub fn constant(&self, table: &mut Table, key: &str) -> Result<u64, Diagnostic> {
        let value = match table.require(key)? {
            Constant::Truth(truth) => Raw::Int(truth.into()),
            Constant::Whole(number) => Raw::Int(number.into()),
            Constant::Number(number) => Raw::Float(number),
            Constant::Label(name) => Raw::Text(name),
        };
        self.bits(&value).map_err(|cause| table.error(key, cause))
    }

    fn labelled(&self, name: &str) -> Option<i128> {
        let exact = self.labels.iter().find(|it| it.1 == name);
        let alike =
            || self.labels.iter().filter(|it| it.1.eq_ignore_ascii_case(name)).exactly_one().ok();
        exact.or_else(alike).map(|it| it.0)
    }

    fn nearest(&self, physical: f64) -> Option<u64> {
        let raw = Some((physical - self.offset) / self.factor).filter(|it| it.is_finite())?;
        match (self.encoding, self.len) {
            (Encoding::Float, 32) => Some((raw as f32).to_bits().into()),
            (Encoding::Float, _) => Some(raw.to_bits()),
            _ => self.bits_of_raw(raw.round() as i128),
        }
    }
}

/// To the precision of an `f32`.
fn is_close(one: f64, other: f64) -> bool {
    (one - other).abs() <= 2e-7 * one.abs().max(1.0)
}
