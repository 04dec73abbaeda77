//! Orders tests so that each goes on from where the last one ended.
//!
//! A test may join its route at any step before the essential ones, provided that every variable
//! that its remaining steps or its classes mention has the planned value there. It then makes the
//! very transitions that the suite has. The planner takes the nearest test that it finds a path to.

mod distance;
mod entry;
mod order;
mod pieces;
mod postamble;
mod space;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::sync::Arc;

use hil_model::State;
use hil_search::Expected;
use hil_search::store::Row;
use hil_suite::Test;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::entry::{ChainedTest, Goal};
pub use self::order::PlannedTest;
use self::pieces::Cuts;
use self::postamble::PostambleFinder;
pub use self::space::History;
use self::space::{Id, Move, Space};
use crate::runner::Runner;
use crate::runner::test_run::{Intent, Role, plan};

/// How many tests are weighed on each side of the last one, in the order of their calls.
const NEIGHBOURS: usize = 384;
/// Before it resets, the planner searches for a path to this many of the nearest tests.
const SEARCHED: usize = 4;
/// Of this many, it checks whether the current state lies on their own route.
const CONSIDERED: usize = 64;
/// A route with this many steps left is counting something, and no search will find a shorter path.
const COUNTING: usize = 32;

/// Where the controller stands between two tests.
#[derive(Clone, Debug)]
pub struct Position {
    pub state: State,
    pub history: History,
}

/// The steps that run one test.
pub struct Segment {
    /// The index in the planner's tests.
    pub test: usize,
    /// They start with a reset, or where the last segment ended.
    pub steps: Vec<Intent>,
    /// Further tests that these steps run, if they go as planned.
    pub in_passing: Vec<usize>,
    /// Afterwards.
    pub history: History,
}

/// Tests that ask the same variables to have certain values, by those values.
type Waiting = FxHashMap<Arc<[usize]>, FxHashMap<Vec<Id>, Vec<usize>>>;

pub struct Planner<'a> {
    space: Space<'a>,
    finder: PostambleFinder,
    /// Tests with the same first calls are neighbours here.
    chained: Vec<ChainedTest<'a>>,
    pending: BTreeSet<usize>,
    last: usize,
    /// By the first step that must run as planned.
    waiting: FxHashMap<Move, Waiting>,
}

impl<'a> Planner<'a> {
    pub fn new(runner: Runner<'a>, tests: &[&'a Test]) -> Self {
        let mut space = Space::new(runner.instance, runner.interface);
        let cuts = Cuts::new(&mut space, runner.suite, tests);
        let chain = |&test: &&'a Test| {
            let steps = cuts.pieces(&mut space, runner.suite, test);
            ChainedTest::new(&mut space, runner.suite, test, steps)
        };
        let mut chained = tests.iter().map(chain).collect_vec();
        space.borrow_calls(runner.suite);
        chained.iter_mut().for_each(|it| it.estimate_costs(&mut space));
        // The call that counts up sorts last, so the tests along a count are in its order.
        chained.sort_by_cached_key(|test| {
            test.moves.iter().map(|&it| (space.uses(it), it)).collect_vec()
        });
        let mut waiting = FxHashMap::<Move, Waiting>::default();
        for (index, test) in chained.iter().enumerate() {
            let Goal { variables, values } = test.goal.clone();
            let tests =
                waiting.entry(test.moves[test.latest]).or_default().entry(variables).or_default();
            tests.entry(values).or_default().push(index);
        }
        let finder = PostambleFinder::new(&space, chained.len());
        Planner { space, finder, pending: (0..chained.len()).collect(), chained, last: 0, waiting }
    }

    pub fn test(&self, index: usize) -> &'a Test {
        self.chained[index].test
    }

    /// The test is to be planned again.
    pub fn give_back(&mut self, index: usize) {
        self.pending.insert(index);
    }

    /// An operation that has failed is called only by the tests whose own steps have it.
    pub fn avoid(&mut self, operation: usize) {
        self.finder.avoid(operation);
    }

    /// Without a position, the segment starts with a reset.
    pub fn next(&mut self, position: Option<&Position>) -> Option<Segment> {
        let mut segment = position
            .and_then(|position| self.without_reset(position))
            .or_else(|| self.after_reset())?;
        self.pending.remove(&segment.test);
        self.last = segment.test;
        self.follow(&mut segment, position);
        Some(segment)
    }

    fn after_reset(&mut self) -> Option<Segment> {
        let first = self.pending.iter().take(NEIGHBOURS).copied();
        let test =
            first.min_by_key(|&index| self.test(index).steps() + self.chained[index].undo_steps)?;
        let steps =
            plan::to_start(self.test(test)).chain(self.chained[test].steps.clone()).collect();
        Some(Segment { test, steps, in_passing: Vec::new(), history: History::EMPTY })
    }

    fn without_reset(&mut self, position: &Position) -> Option<Segment> {
        let here = self.space.compact(&position.state);
        let (later, earlier) =
            (self.pending.range(self.last..), self.pending.range(..self.last).rev());
        let weigh = |&index: &usize| {
            let cost = self.chained[index].cost(&self.space, &here, position.history)?;
            Some(Reverse((cost, index)))
        };
        let nearest =
            later.take(NEIGHBOURS).chain(earlier.take(NEIGHBOURS)).filter_map(weigh).collect_vec();
        // Further off, a test is taken only if this very state lies on its route.
        let mut nearest = BinaryHeap::from(nearest);
        let mut ranked = std::iter::from_fn(|| nearest.pop()).take(CONSIDERED).enumerate();
        ranked.find_map(|(rank, Reverse(((is_unlikely, _), index)))| {
            self.segment_to(index, &here, position, rank < if is_unlikely { 1 } else { SEARCHED })
        })
    }

    fn segment_to(
        &mut self,
        test: usize,
        here: &[Id],
        position: &Position,
        may_search: bool,
    ) -> Option<Segment> {
        let (chained, space) = (&self.chained[test], &mut self.space);
        let entries = chained.entries(position.history)?;
        let joined = chained.join(space, &position.state, entries.clone());
        let detour = |entry: usize, finder: &mut PostambleFinder, space: &mut Space| {
            let goal = chained.goal_at(space, entry);
            Some((
                finder.find(space, here, &goal, &chained.moves[..entry], chained.moves.len())?,
                entry,
            ))
        };
        let (first, last) = entries.into_inner();
        let along = joined.map(|entry| (Vec::new(), entry));
        let (path, entry) = match joined.map(|entry| chained.calls(entry..last)) {
            Some(0 | 1 | COUNTING..) => along,
            _ if !may_search => along,
            rest => detour(last, &mut self.finder, space)
                .filter(|(path, _)| rest.is_none_or(|rest| path.len() < rest))
                .or(along)
                .or_else(|| (first < last).then(|| detour(first, &mut self.finder, space))?),
        }?;
        let step = |(call, state): &(Move, Row)| Intent {
            stimulus: Some(space.call(*call).clone()),
            times: 1,
            planned: Some(space.expand(state)),
            role: Role::Transfer,
        };
        let mut steps = path.iter().map(step).collect_vec();
        let state =
            steps.last().and_then(|step| step.planned.clone()).unwrap_or(position.state.clone());
        steps.extend(chained.steps_from(space, entry, &state));
        Some(Segment { test, steps, in_passing: Vec::new(), history: position.history })
    }

    /// Finds the history after the segment, and the tests that it runs in passing.
    fn follow(&mut self, segment: &mut Segment, position: Option<&Position>) {
        let (mut state, steps) = match (&segment.steps[0], position) {
            (Intent { stimulus: Some(_), .. }, Some(position)) => {
                (position.state.clone(), &segment.steps[..])
            }
            _ => (self.test(segment.test).route.start.clone(), &segment.steps[1..]),
        };
        let moves = steps
            .iter()
            .flat_map(|step| &step.stimulus)
            .map(|call| self.space.number(call))
            .collect_vec();
        // A test that an oracle judges runs no other in passing, and no other runs it.
        let is_modelled =
            |chained: &ChainedTest| chained.test.route.expected != Expected::Unspecified;
        for (index, step) in steps.iter().enumerate() {
            let groups = self
                .waiting
                .get(&moves[index])
                .filter(|_| is_modelled(&self.chained[segment.test]));
            for (variables, tests) in groups.into_iter().flatten() {
                let values = self.space.project(&state, variables);
                for &other in tests.get(&values).into_iter().flatten() {
                    let chained = &self.chained[other];
                    let is_run = is_modelled(chained)
                        && chained
                            .entries(segment.history)
                            .is_some_and(|it| *it.end() == chained.latest)
                        && chained.is_run_by(&moves[index..], &steps[index..]);
                    if is_run && self.pending.remove(&other) {
                        segment.in_passing.push(other);
                    }
                }
            }
            segment.history = self.space.after(segment.history, moves[index], step.times, &state);
            state = step.planned.clone().unwrap_or(state);
        }
        segment.in_passing.sort_unstable();
    }
}
