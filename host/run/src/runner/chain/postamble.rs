//! Searches for a postamble: valid calls with one outcome each, that lead to a goal.

use std::cmp::Reverse;

use hil_search::store::{PathFinder, Row};
use itertools::Itertools;

use super::distance::distance;
use super::entry::Goal;
use super::space::{Id, Move, Space};

/// Each step, with the state after it.
pub type Postamble = Vec<(Move, Row)>;

/// The states that one search may expand, and how many more for each step of the test. A path much
/// longer than the test's own costs more than a reset.
const STATES: usize = 48;
const STATES_PER_STEP: usize = 2;
/// The calls of one operation that the wider search tries: those that the tests make most often.
const CALLS_PER_OPERATION: usize = 12;
/// The calls that searches may try in vain: for a start, and then for each test.
const SPARE_CALLS: usize = 200_000;
const SPARE_CALLS_PER_TEST: usize = 500;

pub struct PostambleFinder {
    common: Vec<Move>,
    /// By the index of the operation.
    is_barred: Vec<bool>,
    spare_calls: usize,
}

impl PostambleFinder {
    pub fn new(space: &Space, tests: usize) -> PostambleFinder {
        let valid = space.moves().filter(|&it| space.uses(it) > 0);
        let ranked = valid.sorted_by_key(|&it| (space.call(it).0, Reverse(space.uses(it))));
        let by_operation = ranked.chunk_by(|&it| space.call(it).0);
        PostambleFinder {
            common: by_operation
                .into_iter()
                .flat_map(|(_, calls)| calls.take(CALLS_PER_OPERATION))
                .collect(),
            is_barred: space
                .footprints
                .iter()
                .map(|it| it.writes.is_empty() || it.writes_hidden)
                .collect(),
            spare_calls: SPARE_CALLS + SPARE_CALLS_PER_TEST * tests,
        }
    }

    pub fn avoid(&mut self, operation: usize) {
        self.is_barred[operation] = true;
    }

    /// Tries first the test's `own` calls and those known to give the wanted values, then more.
    pub fn find(
        &mut self,
        space: &mut Space,
        from: &[Id],
        goal: &Goal,
        own: &[Move],
        length: usize,
    ) -> Option<Postamble> {
        let wanted = || goal.variables.iter().zip(&goal.values);
        let producers = |(&index, id): (&usize, &Id)| space.variables[index].producers.get(id);
        let missing = wanted().filter(|&(&index, &id)| from[index] != id);
        let likely = own.iter().dedup().chain(missing.filter_map(producers).flatten());
        let all =
            likely.clone().chain(wanted().filter_map(producers).flatten()).chain(&self.common);
        let is_usable = |call: &Move| !self.is_barred[space.call(*call).0];
        let likely = likely.copied().filter(is_usable).sorted().dedup().collect_vec();
        let all = all.copied().filter(is_usable).sorted().dedup().collect_vec();
        let states = STATES_PER_STEP * length;
        self.search(space, from, goal, &likely, states + STATES / 4)
            .or_else(|| self.search(space, from, goal, &all, states + STATES))
            .filter(|path| path.iter().all(|(_, state)| space.keeps_invariant(state)))
    }

    /// Always goes on from the state that is most like the goal.
    fn search(
        &mut self,
        space: &mut Space,
        from: &[Id],
        goal: &Goal,
        moves: &[Move],
        states: usize,
    ) -> Option<Postamble> {
        let estimate = |space: &Space, state: &[Id]| -> u64 {
            let missing =
                goal.variables.iter().zip(&goal.values).filter(|&(&index, &id)| state[index] != id);
            missing
                .map(|(&index, &id)| {
                    distance(space.value(index, state[index]), space.value(index, id))
                })
                .sum()
        };
        let mut finder = PathFinder::<Row, Move>::new(from.into());
        let (allowed, mut tried) = (self.spare_calls.min(states * moves.len()), 0);
        while let Some(node) = finder.pop() {
            let before = finder.state(node).clone();
            if estimate(space, &before) == 0 {
                let path = finder.path_to(node).into_iter();
                return Some(path.map(|(&call, state)| (call, state.clone())).collect());
            }
            if tried >= allowed {
                break;
            }
            tried += moves.len();
            for &call in moves {
                if let Some(after) = space.apply(&before, call) {
                    finder.push_estimated(node, call, after, |it| estimate(space, it));
                }
            }
        }
        self.spare_calls = self.spare_calls.saturating_sub(tried).max(SPARE_CALLS_PER_TEST);
        None
    }
}
