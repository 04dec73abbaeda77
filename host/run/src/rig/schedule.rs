//! Which board runs which tests of a job next. It does no I/O.
//!
//! Identical boards form a pool, and each pool runs every test. What a test still needs follows
//! from its attempts on that pool alone:
//!
//! | So far | Next |
//! |---|---|
//! | Nothing | Any board of the pool runs it |
//! | Only interruptions by the rig | Another board runs it, up to [`MAX_ERRORS`] times in all |
//! | A failure, and no pass | The same board runs it `retries` times more, and then another once |
//!
//! Retries come after all first attempts, since they cannot turn a failure into a pass.

use std::collections::VecDeque;

use itertools::Itertools;

use crate::runner::{PlannedTest, Verdict};
use crate::store::{Attempt, JobRecord};

/// A test that itself brings boards down must not take a whole rack with it.
const MAX_ERRORS: usize = 3;
/// A board takes this part of its fair share of what is left. So batches start long, which lets
/// tests be chained, and end short, which lets a pool finish together.
const SHARE_DIVISOR: usize = 2;

pub struct Schedule {
    pub job: JobRecord,
    /// The tests, so that neighbours chain well.
    order: Vec<usize>,
    /// What each test adds to such a chain.
    steps: Vec<usize>,
    retries: usize,
    pools: Vec<Pool>,
}

struct Pool {
    /// Any one member.
    first: usize,
    /// Tests that have no attempt and are with no board, in that order.
    fresh: VecDeque<usize>,
    fresh_steps: usize,
    /// Tests that may need another attempt.
    again: VecDeque<usize>,
    /// How many tests are with a board.
    in_flight: usize,
    /// How many have an attempt.
    attempted: usize,
}

#[derive(Debug, Default)]
pub struct Batch {
    pub tests: Vec<usize>,
    pub steps: usize,
    pub is_retry: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    First,
    AfterError { on: usize },
    Confirmation { on: usize, repeats: usize },
    Nothing,
}

fn attempts(job: &JobRecord, member: usize, test: usize) -> impl Iterator<Item = &Attempt> {
    job.tests[test].attempts.iter().filter(move |attempt| job.are_identical(member, attempt.board))
}

fn need(job: &JobRecord, member: usize, test: usize) -> Need {
    let all = attempts(job, member, test).collect_vec();
    let is = |verdict| move |attempt: &&Attempt| attempt.result.verdict == verdict;
    match (all.iter().position(is(Verdict::Fail)), all.last()) {
        (_, None) => Need::First,
        (None, Some(last))
            if all.iter().all(|it| it.result.is_interrupted) && all.len() < MAX_ERRORS =>
        {
            Need::AfterError { on: last.board }
        }
        (Some(first), _) if !all.iter().any(is(Verdict::Pass)) => {
            let (on, later) = (all[first].board, &all[first + 1..]);
            match later.iter().all(|attempt| attempt.board == on) {
                true => Need::Confirmation { on, repeats: later.len() },
                false => Need::Nothing,
            }
        }
        _ => Need::Nothing,
    }
}

/// Whether some test is still without a verdict that holds for `board`, as far as can be known.
pub fn has_tests_left(job: &JobRecord, board: usize) -> bool {
    let pools = job.pools();
    let own = pools.iter().find(|pool| pool.contains(&board));
    let is_open = |pool: &Vec<usize>, test| {
        matches!(need(job, pool[0], test), Need::First | Need::AfterError { .. })
    };
    let mut relevant = pools.iter().filter(|&pool| own.is_none_or(|own| own == pool));
    relevant.any(|pool| (0..job.tests.len()).any(|test| is_open(pool, test)))
}

impl Schedule {
    /// Takes the tests as they are listed, until it is given a planned order.
    pub fn new(job: JobRecord, retries: usize) -> Schedule {
        let listed = (0..job.tests.len()).map(|test| PlannedTest { test, steps: 1 }).collect_vec();
        let mut schedule = Schedule { job, order: vec![], steps: vec![], retries, pools: vec![] };
        schedule.follow(&listed);
        schedule
    }

    /// Whether boards may share its tests. One that is alone takes them all at once, and so runs
    /// them in an order that no timing has a say in.
    pub fn is_shared(&self) -> bool {
        self.job.head.is_spread && self.job.boards.len() > 1
    }

    /// No board may hold a test.
    pub fn follow(&mut self, planned_order: &[PlannedTest]) {
        self.order = planned_order.iter().map(|it| it.test).collect();
        self.steps = planned_order.iter().sorted_by_key(|it| it.test).map(|it| it.steps).collect();
        self.pools.clear();
        for board in 0..self.job.boards.len() {
            if !self.job.head.is_spread || self.job.boards[board].setup.is_some() {
                self.join_pool(board);
            }
        }
    }

    fn pool_of(&self, board: usize) -> Option<usize> {
        self.pools.iter().position(|pool| self.job.are_identical(pool.first, board))
    }

    /// The board's pool, which is a new one if it is identical to no other.
    pub fn join_pool(&mut self, board: usize) -> usize {
        self.pool_of(board).unwrap_or_else(|| {
            let need = |&test: &usize| need(&self.job, board, test);
            let open = self.order.iter().copied().filter(|test| need(test) != Need::Nothing);
            let (fresh, again): (VecDeque<_>, _) = open.partition(|test| need(test) == Need::First);
            let fresh_steps = fresh.iter().map(|&test| self.steps[test]).sum();
            let attempted = self.steps.len() - fresh.len();
            self.pools.push(Pool {
                first: board,
                fresh,
                fresh_steps,
                again,
                in_flight: 0,
                attempted,
            });
            self.pools.len() - 1
        })
    }

    fn is_usable(&self, board: usize) -> bool {
        self.job.boards[board].set_aside.is_none()
    }

    /// The boards in the pool of `board` that have answered, and have not been lost since.
    fn live_peers(&self, board: usize) -> impl Iterator<Item = usize> {
        (0..self.job.boards.len()).filter(move |&other| {
            other != board
                && self.is_usable(other)
                && self.job.boards[other].info.is_some()
                && self.job.are_identical(board, other)
        })
    }

    fn may_retry(&self, board: usize, test: usize) -> bool {
        match need(&self.job, board, test) {
            Need::First | Need::Nothing => false,
            Need::AfterError { on } => on != board || self.live_peers(board).next().is_none(),
            Need::Confirmation { on, repeats } if repeats < self.retries && self.is_usable(on) => {
                on == board
            }
            Need::Confirmation { on, .. } => self.retries > 0 && on != board,
        }
    }

    /// Every board is opened once even if its pool has left it nothing, so that a dead one, or
    /// one with other firmware, never goes unnoticed.
    pub fn has_work_for(&self, board: usize) -> bool {
        let has_tests = |pool: &Pool| {
            !pool.fresh.is_empty() || pool.again.iter().any(|&test| self.may_retry(board, test))
        };
        self.is_usable(board)
            && !self.steps.is_empty()
            && (self.job.boards[board].info.is_none()
                || self.pool_of(board).is_some_and(|pool| has_tests(&self.pools[pool])))
    }

    /// Whether it is worth waiting for a board that another process has.
    pub fn is_awaited(&self, board: usize) -> bool {
        let is_busy = |pool: &Pool| !pool.fresh.is_empty() || pool.in_flight > 0;
        match self.pool_of(board) {
            Some(pool) => is_busy(&self.pools[pool]) || self.live_peers(board).next().is_none(),
            None => self.pools.is_empty() || self.pools.iter().any(is_busy),
        }
    }

    /// At least one test if there is any for `board`, and beyond that at most `max_steps`.
    pub fn take(&mut self, board: usize, max_steps: usize) -> Batch {
        let max_steps = if self.is_shared() { max_steps } else { usize::MAX };
        let index = self.join_pool(board);
        let pool = &self.pools[index];
        let peers = (0..self.job.boards.len()).filter(|&it| self.is_usable(it));
        let share = match peers.filter(|&it| self.job.are_identical(board, it)).count() {
            0 | 1 => pool.fresh_steps,
            peers => pool.fresh_steps / (SHARE_DIVISOR * peers),
        };
        let is_retry = pool.fresh.is_empty();
        let tests = match is_retry {
            false => self.up_to(max_steps.min(share), pool.fresh.iter()),
            true => {
                self.up_to(max_steps, pool.again.iter().filter(|&&it| self.may_retry(board, it)))
            }
        };
        let steps = tests.iter().map(|&test| self.steps[test]).sum();
        let pool = &mut self.pools[index];
        pool.in_flight += tests.len();
        if is_retry {
            let mut taken = tests.iter().peekable();
            pool.again.retain(|test| taken.next_if_eq(&test).is_none());
        } else {
            pool.fresh.drain(..tests.len());
            pool.fresh_steps -= steps;
        }
        Batch { tests, steps, is_retry }
    }

    fn up_to<'a>(&self, max_steps: usize, tests: impl Iterator<Item = &'a usize>) -> Vec<usize> {
        let mut steps = 0;
        let fits = |&test: &usize| {
            let is_first = steps == 0;
            steps += self.steps[test];
            is_first || steps <= max_steps || self.steps[test] == 0
        };
        tests.copied().take_while(fits).collect()
    }

    /// Returns whether the test had an attempt before.
    pub fn record(&mut self, test: usize, attempt: Attempt) -> bool {
        let (board, pool) = (attempt.board, self.join_pool(attempt.board));
        let is_retry = need(&self.job, board, test) != Need::First;
        self.job.tests[test].attempts.push(attempt);
        let pool = &mut self.pools[pool];
        pool.in_flight -= 1;
        pool.attempted += usize::from(!is_retry);
        pool.again.extend((need(&self.job, board, test) != Need::Nothing).then_some(test));
        is_retry
    }

    /// Takes back the tests that a board was given and did not run.
    pub fn give_back(&mut self, board: usize, tests: &[usize]) {
        for &test in tests.iter().rev() {
            let pool = self.join_pool(board);
            let pool = &mut self.pools[pool];
            pool.in_flight -= 1;
            if need(&self.job, board, test) == Need::First {
                pool.fresh.push_front(test);
                pool.fresh_steps += self.steps[test];
            } else {
                pool.again.push_front(test);
            }
        }
    }

    /// How many first attempts have been made, and how many there will be.
    pub fn progress(&self) -> (usize, usize) {
        let done = self.pools.iter().map(|pool| pool.attempted).sum();
        (done, self.steps.len() * self.pools.len().max(1))
    }
}

#[cfg(test)]
mod tests;
