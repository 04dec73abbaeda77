//! Literals.

use std::ops::Not;

/// The output of a gate, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(u32);

impl Lit {
    /// Gate 0 is the conjunction of nothing.
    pub const TRUE: Lit = Lit(0);
    pub const FALSE: Lit = Lit(1);

    pub(crate) fn of_gate(index: usize) -> Lit {
        Lit(index as u32 * 2)
    }

    pub fn constant(self) -> Option<bool> {
        (self.gate() == 0).then_some(self == Lit::TRUE)
    }

    /// Itself if `value` is true, and otherwise its negation.
    pub fn is(self, value: bool) -> Lit {
        Lit(self.0 ^ u32::from(!value))
    }

    pub(crate) fn gate(self) -> usize {
        self.0 as usize / 2
    }

    pub(crate) fn is_positive(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

impl From<bool> for Lit {
    fn from(value: bool) -> Lit {
        Lit::TRUE.is(value)
    }
}

impl Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        self.is(false)
    }
}
