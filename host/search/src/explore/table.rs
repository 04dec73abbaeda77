//! Numbers distinct slices, and stores them end to end.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

#[derive(Default)]
pub struct Table<T> {
    rows: Rows<T>,
    /// Each row's number, with enough of its hash to place it again and to rule out most others.
    index: HashTable<(u32, u32)>,
}

/// A list of slices in one allocation.
#[derive(Default)]
pub struct Rows<T> {
    items: Vec<T>,
    ends: Vec<usize>,
}

impl<T: Copy> Rows<T> {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.items[..]) + size_of_val(&self.ends[..])
    }

    pub fn push(&mut self, row: &[T]) {
        self.items.extend_from_slice(row);
        self.ends.push(self.items.len());
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[T] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.items[start..self.ends[number as usize]]
    }
}

pub fn hash<T: Hash>(row: &[T]) -> u32 {
    FxBuildHasher.hash_one(row) as u32
}

/// The table places by the low bits, and tells neighbours apart by the high ones.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T: Copy + Eq> Table<T> {
    pub fn rows(&self) -> &Rows<T> {
        &self.rows
    }

    #[inline]
    pub fn find(&self, row: &[T], hash: u32) -> Option<u32> {
        // Rows are too short to be worth a call of `memcmp`.
        let is_it =
            |&(number, known): &(u32, u32)| known == hash && self.rows.get(number).iter().eq(row);
        self.index.find(widened(hash), is_it).map(|&(number, _)| number)
    }

    /// Numbers a row that is not there yet.
    pub fn add(&mut self, row: &[T], hash: u32) -> u32 {
        let number = self.rows.len() as u32;
        self.rows.push(row);
        self.index.insert_unique(widened(hash), (number, hash), |&(_, hash)| widened(hash));
        number
    }
}
