//! Which sets a controller holds as arrays, and in which integers.

use crate::{Domain, Model, Range, SetDomain, Shape, Sizing};

/// How a controller holds a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// As its elements. Relations and partial functions are sets of pairs.
    Set,
    /// As its items and their number.
    Sequence,
    /// As an item for each key: a total function on an interval or an enumerated set.
    Array,
}

impl Range {
    pub const U8: Range = Range::new(0, u8::MAX as i128);
    pub const I8: Range = Range::new(i8::MIN as i128, i8::MAX as i128);
    pub const U16: Range = Range::new(0, u16::MAX as i128);
    pub const I16: Range = Range::new(i16::MIN as i128, i16::MAX as i128);
    pub const U32: Range = Range::new(0, u32::MAX as i128);

    /// The integers that an array holds if its items have this range.
    pub fn narrowest_word(self) -> Range {
        let words = [Range::U8, Range::I8, Range::U16, Range::I16, Range::I32, Range::U32];
        words.into_iter().find(|&word| self.meet(word) == self).unwrap_or(Range::I64)
    }
}

impl SetDomain {
    pub fn layout(&self, model: &Model) -> Layout {
        let key = match &self.element {
            _ if self.shape == Shape::Sequence => return Layout::Sequence,
            Domain::Pair(key, _) if self.shape == Shape::Function => key,
            _ => return Layout::Set,
        };
        let is_index = match **key {
            Domain::Int(range) => range.meet(Range::I64) == range,
            Domain::Given(set, _) => model[set].sizing == Sizing::Enumerated,
            _ => false,
        };
        let is_total = [key.count(), self.capacity()] == [Some(self.min_len); 2];
        if is_index && is_total && self.min_len > 0 { Layout::Array } else { Layout::Set }
    }
}

impl Domain {
    /// The domain of the items of such a sequence or function.
    pub fn item(&self) -> Domain {
        self.element().sides().1
    }

    /// Whether it is, or has a part that is, a sequence or an array.
    pub fn has_arrays(&self, model: &Model) -> bool {
        match self {
            Domain::Pair(left, right) => left.has_arrays(model) || right.has_arrays(model),
            Domain::Record(fields) => fields.iter().any(|(_, field)| field.has_arrays(model)),
            Domain::Set(set) => set.layout(model) != Layout::Set || set.element.has_arrays(model),
            _ => false,
        }
    }
}
