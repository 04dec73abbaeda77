//! One of several equal shares of a suite, for one of several hosts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// More hosts than any lab has. It keeps a slip from asking for millions of shards.
const MAX_COUNT: usize = 10_000;

/// `index` counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };

    /// The positions of this shard's tests, in order, given the steps of all.
    ///
    /// The longest test goes to the lightest shard, and so on down, so no two shards differ by
    /// more than one test's steps. Nothing but `steps` decides, so all hosts agree.
    pub fn positions(self, steps: &[usize]) -> Vec<usize> {
        let mut loads: BinaryHeap<_> = (1..=self.count).map(|index| Reverse((0, index))).collect();
        let longest_first = (0..steps.len()).sorted_by_key(|&position| Reverse(steps[position]));
        let is_own = |&position: &usize| {
            let mut lightest = loads.peek_mut().expect("there is at least one shard");
            lightest.0.0 += steps[position];
            lightest.0.1 == self.index
        };
        longest_first.filter(is_own).sorted().collect()
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let number = |text: &str| text.trim().parse().ok();
        let numbers = text.split_once('/').and_then(|(a, b)| number(a).zip(number(b)));
        match numbers.ok_or("write it as I/N, such as 2/4 for the second of four")? {
            (_, 0) => Err("there must be at least one shard".to_owned()),
            (_, count) if count > MAX_COUNT => Err(format!("{MAX_COUNT} shards are the most")),
            (index, count) if (1..=count).contains(&index) => Ok(Shard { index, count }),
            (_, count) => Err(format!("shards count from 1, so I is from 1 to {count}")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
