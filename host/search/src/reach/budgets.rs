//! Shares out the work among goals, so that hard ones can neither starve the rest nor take for ever.

use hil_solver::{Budget, Goal};

use super::Depth;

/// What the first goals may take at each depth, at effort 1.
const NOMINAL: [u64; 3] = [10_000, 60_000, 800_000];
/// After this much work at a depth, and as much again for each few operations, a goal gets half of that.
const HALVING: [u64; 3] = [300_000, 400_000, 600_000];
const OPERATIONS_PER_HALVING: u64 = 4;
/// What the methods whose results serve all goals may take, in all slices together.
const STOCK: u64 = 2_000_000;
const STOCK_PER_OPERATION: u64 = 400_000;
/// Beyond this many, each adds only a quarter as much.
const DEAR_OPERATIONS: u64 = 24;

/// A goal's share falls as 1/n with the failures before it. So it is never nothing, and all
/// failures together take work that grows only with the logarithm of their number.
pub struct Budgets {
    pub effort: u64,
    scale: u64,
    /// By depth: the work of the goals so far, with a failure counted at its nominal share.
    used: [u64; 3],
    /// Those that were given up at full depth.
    abandoned: Vec<Goal>,
    pub stock: Budget,
}

impl Budgets {
    pub fn new(effort: u32, operations: usize) -> Budgets {
        let (effort, operations) = (u64::from(effort), operations as u64);
        let counted =
            operations.min(DEAR_OPERATIONS) + operations.saturating_sub(DEAR_OPERATIONS) / 4;
        Budgets {
            effort,
            scale: 1 + operations / OPERATIONS_PER_HALVING,
            used: [0; 3],
            abandoned: Vec::new(),
            stock: Budget(effort * (STOCK + STOCK_PER_OPERATION * counted)),
        }
    }

    /// A goal that asks for more than an abandoned one gets only a glance.
    pub fn depth_for(&self, goal: &Goal, wanted: Depth) -> Depth {
        let is_harder = |given_up: &Goal| {
            (given_up.operation, &given_up.call) == (goal.operation, &goal.call)
                && given_up.conditions.iter().all(|it| goal.conditions.contains(it))
        };
        if self.abandoned.iter().any(is_harder) { Depth::Glance } else { wanted }
    }

    pub fn share(&self, depth: Depth) -> Budget {
        let at = |depth: usize| {
            let halving = HALVING[depth] * self.scale;
            NOMINAL[depth] * halving / (halving + self.used[depth])
        };
        Budget(self.effort * (0..=depth as usize).map(at).sum::<u64>())
    }

    pub fn succeeded(&mut self, depth: Depth, work: u64) {
        self.used[depth as usize] += work / self.effort / 4;
    }

    pub fn failed(&mut self, goal: &Goal, depth: Depth) {
        self.used[depth as usize] += NOMINAL[depth as usize];
        self.abandoned.extend((depth == Depth::Full).then(|| goal.clone()));
    }
}
