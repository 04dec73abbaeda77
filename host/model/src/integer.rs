//! Mathematical integers, which cost no more than an `i64` while they fit one.

use std::cmp::Ordering;
use std::sync::Arc;
use std::{fmt, ops};

use num_bigint::{BigInt, Sign};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Integer(Digits);

/// `Big` never holds what `Small` could, so equal numbers have equal digits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Digits {
    Small(i64),
    Big(Arc<BigInt>),
}

impl Integer {
    pub const ZERO: Integer = Integer(Digits::Small(0));
    pub const ONE: Integer = Integer(Digits::Small(1));

    pub fn parse(digits: &str, radix: u32) -> Option<Integer> {
        BigInt::parse_bytes(digits.as_bytes(), radix).map(Integer::from)
    }

    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Digits::Small(small) => Some(small),
            Digits::Big(_) => None,
        }
    }

    pub fn to_i128(&self) -> Option<i128> {
        match &self.0 {
            Digits::Small(small) => Some((*small).into()),
            Digits::Big(big) => big.as_ref().try_into().ok(),
        }
    }

    /// The number of bits in the magnitude.
    pub fn bits(&self) -> u64 {
        match &self.0 {
            Digits::Small(small) => (u64::BITS - small.unsigned_abs().leading_zeros()).into(),
            Digits::Big(big) => big.bits(),
        }
    }

    pub fn pow(&self, exponent: u32) -> Integer {
        let small = self.to_i64().and_then(|base| base.checked_pow(exponent));
        small.map_or_else(|| self.to_big().pow(exponent).into(), Integer::from)
    }

    fn to_big(&self) -> BigInt {
        match &self.0 {
            Digits::Small(small) => (*small).into(),
            Digits::Big(big) => big.as_ref().clone(),
        }
    }
}

impl From<i64> for Integer {
    fn from(small: i64) -> Self {
        Integer(Digits::Small(small))
    }
}

impl From<i128> for Integer {
    fn from(wide: i128) -> Self {
        i64::try_from(wide).map_or_else(|_| BigInt::from(wide).into(), Integer::from)
    }
}

impl From<BigInt> for Integer {
    fn from(big: BigInt) -> Self {
        i64::try_from(&big).map_or_else(|_| Integer(Digits::Big(Arc::new(big))), Integer::from)
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $checked:ident;)*) => {$(
        impl ops::$operator for &Integer {
            type Output = Integer;

            #[inline]
            fn $method(self, other: &Integer) -> Integer {
                if let (Digits::Small(left), Digits::Small(right)) = (&self.0, &other.0)
                    && let Some(small) = left.$checked(*right)
                {
                    return small.into();
                }
                self.to_big().$method(other.to_big()).into()
            }
        }
    )*};
}

// Division rounds toward zero, in Rust as in B. Callers rule out a zero divisor.
arithmetic! {
    Add add checked_add;
    Sub sub checked_sub;
    Mul mul checked_mul;
    Div div checked_div;
    Rem rem checked_rem;
}

impl Ord for Integer {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Digits::Small(left), Digits::Small(right)) => left.cmp(right),
            (Digits::Big(left), Digits::Big(right)) => left.cmp(right),
            (Digits::Big(big), _) => big.sign().cmp(&Sign::NoSign),
            (_, Digits::Big(big)) => Sign::NoSign.cmp(&big.sign()),
        }
    }
}

impl PartialOrd for Integer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Digits::Small(small) => small.fmt(f),
            Digits::Big(big) => big.fmt(f),
        }
    }
}
