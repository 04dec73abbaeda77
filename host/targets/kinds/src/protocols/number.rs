//! Numbers as registers and memory hold them.

use std::fmt;

use hil_model::Diagnostic;
use serde::Deserialize;

use crate::mapping::raw::Raw;
use crate::mapping::table::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Number {
    /// With its width in bits, which is at most 64.
    Unsigned(u32),
    Signed(u32),
    F32,
    F64,
}

/// A number in some bits of a larger word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    pub number: Number,
    /// Its lowest bit. Bit 0 is the word's least significant.
    pub shift: u32,
}

impl Number {
    pub fn bits(self) -> u32 {
        match self {
            Number::Unsigned(bits) | Number::Signed(bits) => bits,
            Number::F32 => 32,
            Number::F64 => 64,
        }
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Fails unless `raw` fits. It is never cut short or wrapped.
    pub fn encode(self, raw: &Raw) -> Result<u64, String> {
        let within = |least: i128, bits: u32| {
            raw.integer().filter(|it| (least..least + (1 << bits)).contains(it))
        };
        // A float that stands for an integer must be that very integer.
        let is_exact =
            |float: f64| matches!(raw, Raw::Float(_)) || raw.integer() == Some(float as i128);
        let word = match self {
            Number::Unsigned(bits) => within(0, bits).map(|it| it as u64),
            Number::Signed(bits) => {
                within(-(1 << (bits - 1)), bits).map(|it| it as u64 & self.mask())
            }
            Number::F32 => raw
                .float()
                .map(|it| it as f32)
                .filter(|&it| is_exact(it.into()))
                .map(|it| it.to_bits().into()),
            Number::F64 => raw.float().filter(|&it| is_exact(it)).map(f64::to_bits),
        };
        word.ok_or_else(|| format!("{raw} does not fit {self}"))
    }

    /// Bits above its own are ignored.
    pub fn decode(self, word: u64) -> Raw {
        match self {
            Number::Unsigned(_) => Raw::Int((word & self.mask()).into()),
            Number::Signed(bits) => Raw::Int(((word << (64 - bits)) as i64 >> (64 - bits)).into()),
            Number::F32 => Raw::Float(f32::from_bits(word as u32).into()),
            Number::F64 => Raw::Float(f64::from_bits(word)),
        }
    }
}

impl TryFrom<String> for Number {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let integers =
            [8, 16, 32, 64].into_iter().flat_map(|it| [Number::Unsigned(it), Number::Signed(it)]);
        let mut all = integers.chain([Number::F32, Number::F64]);
        all.find(|it| it.to_string() == name)
            .ok_or("a number's type is one of u8 to u64, i8 to i64, f32 and f64")
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self {
            Number::Unsigned(_) => 'u',
            Number::Signed(_) => 'i',
            Number::F32 | Number::F64 => 'f',
        };
        write!(f, "{letter}{}", self.bits())
    }
}

impl BitField {
    pub fn whole(number: Number) -> BitField {
        BitField { number, shift: 0 }
    }

    /// The part of this that the entry's `bit = N` or `bits = [FROM, TO]` names, or else all of it.
    pub fn part(self, entry: &mut Table) -> Result<BitField, Diagnostic> {
        let (key, [one, other]) = match (entry.get::<u32>("bit")?, entry.get::<[u32; 2]>("bits")?) {
            (None, None) => return Ok(self),
            (Some(bit), None) => ("bit", [bit, bit]),
            (None, Some(ends)) => ("bits", ends),
            _ => return Err(entry.error("bits", "give `bit` or `bits`, and not both")),
        };
        let (low, high, whole) = (one.min(other), one.max(other), self.number);
        let number = match whole {
            Number::F32 | Number::F64 => return Err(entry.error(key, "a float has no bit fields")),
            _ if high >= whole.bits() => {
                return Err(
                    entry.error(key, format!("{whole} has the bits 0 to {}", whole.bits() - 1))
                );
            }
            Number::Signed(_) if high > low => Number::Signed(high - low + 1),
            _ => Number::Unsigned(high - low + 1),
        };
        Ok(BitField { number, shift: self.shift + low })
    }

    pub fn get(self, word: u64) -> Raw {
        self.number.decode(word >> self.shift)
    }

    /// `word`, with `raw` in this field.
    pub fn set(self, word: u64, raw: &Raw) -> Result<u64, String> {
        Ok(word & !(self.number.mask() << self.shift) | self.number.encode(raw)? << self.shift)
    }
}

/// The text in a field of fixed length, up to its first NUL.
pub fn text(bytes: &[u8]) -> Raw {
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    Raw::Text(String::from_utf8_lossy(text).trim_end().to_owned())
}
