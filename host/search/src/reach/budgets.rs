//! Shares out the work among goals, so that hard ones can neither starve the rest nor take for ever.

use hil_solver::{Budget, Goal};

use super::Depth;
use crate::tuning::{
    FIRST_ORDER_WORK, FULLY_COUNTED_OPERATIONS, GOAL_WORK, HALVING_WORK, OPERATIONS_PER_HALVING,
    SHARED_WORK, SHARED_WORK_PER_OPERATION,
};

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
    /// What first-order proofs that failed have taken.
    unproved: u64,
}

impl Budgets {
    pub fn new(effort: u32, operations: usize) -> Budgets {
        let (effort, operations) = (u64::from(effort), operations as u64);
        let counted = operations.min(FULLY_COUNTED_OPERATIONS)
            + operations.saturating_sub(FULLY_COUNTED_OPERATIONS) / 4;
        Budgets {
            effort,
            scale: 1 + operations / OPERATIONS_PER_HALVING,
            used: [0; 3],
            abandoned: Vec::new(),
            unproved: 0,
            stock: Budget(effort * (SHARED_WORK + SHARED_WORK_PER_OPERATION * counted)),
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
            let halving = HALVING_WORK[depth] * self.scale;
            GOAL_WORK[depth] * halving / (halving + self.used[depth])
        };
        Budget(self.effort * (0..=depth as usize).map(at).sum::<u64>())
    }

    /// Gives a first-order proof its share, which falls as a goal's does.
    pub fn prove_in_general(&mut self, prove: impl FnOnce(&mut Budget) -> bool) -> bool {
        let (first, halving) = FIRST_ORDER_WORK;
        let share = self.effort * first * halving / (halving + self.unproved);
        let mut budget = Budget(share);
        let is_proved = prove(&mut budget);
        if !is_proved {
            self.unproved += (share - budget.0) * first / share.max(1);
        }
        is_proved
    }

    pub fn succeeded(&mut self, depth: Depth, work: u64) {
        self.used[depth as usize] += work / self.effort / 4;
    }

    pub fn failed(&mut self, goal: &Goal, depth: Depth) {
        self.used[depth as usize] += GOAL_WORK[depth as usize];
        self.abandoned.extend((depth == Depth::Full).then(|| goal.clone()));
    }
}
