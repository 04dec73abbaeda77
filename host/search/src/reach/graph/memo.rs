//! Remembers what depends on a few columns of a row alone.

use rustc_hash::FxHashMap;

use crate::tuning::{MEMO_COLUMNS, MEMO_ENTRIES};

pub struct Memo<T> {
    pub columns: Vec<usize>,
    known: FxHashMap<[u32; MEMO_COLUMNS], T>,
}

impl<T: Clone> Memo<T> {
    pub fn new(columns: Vec<usize>) -> Self {
        Memo { columns, known: Default::default() }
    }

    /// `compute` is given the columns.
    pub fn get(&mut self, row: &[u32], compute: impl FnOnce(&[usize]) -> T) -> T {
        if self.columns.len() > MEMO_COLUMNS {
            return compute(&self.columns);
        }
        let key = std::array::from_fn(|at| self.columns.get(at).map_or(0, |&column| row[column]));
        self.known.get(&key).cloned().unwrap_or_else(|| {
            let result = compute(&self.columns);
            if self.known.len() < MEMO_ENTRIES {
                self.known.insert(key, result.clone());
            }
            result
        })
    }
}
