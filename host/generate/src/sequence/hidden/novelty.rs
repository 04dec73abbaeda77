//! Keeps a search polynomial: a state is expanded only if it has a feature, or at width 2 a pair
//! of features, that none before it had (Lipovetzky and Geffner).

use std::hash::{BuildHasher, Hash};

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

pub fn hash(item: impl Hash) -> u64 {
    FxBuildHasher.hash_one(item)
}

pub struct Novelty {
    width: usize,
    seen: FxHashSet<(u64, u64)>,
}

impl Novelty {
    pub fn new(width: usize) -> Self {
        Novelty { width, seen: FxHashSet::default() }
    }

    /// Notes the features of a state, and says whether any was new among the states of its `group`.
    pub fn admits(&mut self, group: u64, features: impl Iterator<Item = impl Hash>) -> bool {
        let atoms = features.enumerate().map(|it| hash((group, it))).collect_vec();
        // Most states repeat an earlier one in every feature.
        if !self.seen.insert((hash(&atoms), 0)) {
            return false;
        }
        let known = self.seen.len();
        for (index, &atom) in atoms.iter().enumerate() {
            let partners = &atoms[if self.width > 1 { 0 } else { index }..=index];
            self.seen.extend(partners.iter().map(|&other| (atom, other)));
        }
        self.seen.len() > known
    }
}
