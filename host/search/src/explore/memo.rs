//! Remembers an answer under the words of the state that it depends on.

use std::collections::BTreeSet;

use hil_model::{Model, SymbolId};

use crate::explore::codec::Word;
use crate::explore::table::{Rows, Table, hash};

/// Some positions in a state, and maybe others.
pub type Mask = u64;

pub fn mask(positions: impl Iterator<Item = usize>) -> Mask {
    positions.fold(0, |mask, at| mask | 1 << (at % Mask::BITS as usize))
}

pub struct Memo {
    /// Positions in a state.
    pub inputs: Vec<usize>,
    /// No state is visited twice, so an answer that depends on all of it is never asked for again.
    is_worthwhile: bool,
    mask: Mask,
    /// The answer for the current state, if an earlier state with the same inputs has found it.
    current: Option<u32>,
    key: Vec<Word>,
    keys: Table<Word>,
    answers: Rows<Word>,
    max_bytes: usize,
}

/// The positions in a state of the variables among `symbols`.
pub fn positions(model: &Model, symbols: &BTreeSet<SymbolId>) -> Vec<usize> {
    (0..model.variables.len()).filter(|&at| symbols.contains(&model.variables[at])).collect()
}

impl Memo {
    pub fn new(model: &Model, depends_on: &BTreeSet<SymbolId>, max_bytes: usize) -> Memo {
        let mut inputs = positions(model, depends_on);
        let is_worthwhile = inputs.len() < model.variables.len();
        // The last word of a state says which values the constants have.
        if model.constants.iter().any(|constant| depends_on.contains(constant)) {
            inputs.push(model.variables.len());
        }
        let (key, keys, answers) = Default::default();
        let mask = mask(inputs.iter().copied());
        Memo { inputs, is_worthwhile, mask, current: None, key, keys, answers, max_bytes }
    }

    /// Moves on to a state that differs from the last in these positions.
    pub fn leave(&mut self, changed: Mask) {
        self.current = self.current.filter(|_| changed & self.mask == 0);
    }

    #[inline]
    pub fn recall(&mut self, state: &[Word]) -> Option<&[Word]> {
        if self.current.is_none() && self.is_worthwhile {
            self.key.clear();
            self.key.extend(self.inputs.iter().map(|&at| state[at]));
            self.current = self.keys.find(&self.key, hash(&self.key));
        }
        self.current.map(|number| self.answers.get(number))
    }

    /// Gives the answer that the last [`recall`](Self::recall) lacked.
    pub fn remember(&mut self, answer: &[Word]) {
        if !self.is_worthwhile {
            return;
        }
        if self.keys.rows().bytes() + self.answers.bytes() > self.max_bytes {
            (self.keys, self.answers) = Default::default();
        }
        self.current = Some(self.keys.add(&self.key, hash(&self.key)));
        self.answers.push(answer);
    }
}
