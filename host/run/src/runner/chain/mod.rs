//! Orders tests so that each goes on from where the last one ended.
//!
//! A test may join its route at any step before the essential ones, provided that every variable
//! that its remaining steps or its classes mention has the planned value there. It then makes the
//! very transitions that the suite has. The planner takes the nearest test that it finds a way to.

mod distance;
mod entry;
mod itinerary;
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

use self::entry::{Goal, Stop};
pub use self::itinerary::Stage;
use self::postamble::PostambleFinder;
pub use self::space::History;
use self::space::{Id, Move, Space};
use crate::runner::Runner;
use crate::runner::trial::{Intent, Role, plan};

/// How many tests are weighed on each side of the last one, in the order of their calls.
const NEIGHBOURS: usize = 384;
/// How many of the nearest tests a way is searched to before a reset, and how many are looked at.
const SEARCHED: usize = 4;
const CONSIDERED: usize = 64;
/// So many steps of a route are counting something, and no search will find a shorter way.
const COUNTING: usize = 32;

/// Where the controller stands between two tests.
#[derive(Clone, Debug)]
pub struct Position {
    pub state: State,
    pub history: History,
}

/// The steps that run one test.
pub struct Leg {
    /// The index in the planner's tests.
    pub test: usize,
    /// They start with a reset, or where the last leg ended.
    pub steps: Vec<Intent>,
    /// Further tests that these steps run, if they go as planned.
    pub riders: Vec<usize>,
    /// Afterwards.
    pub history: History,
}

/// Tests that ask the same variables to have certain values, by those values.
type Waiting = FxHashMap<Arc<[usize]>, FxHashMap<Vec<Id>, Vec<usize>>>;

pub struct Planner<'a> {
    space: Space<'a>,
    finder: PostambleFinder,
    /// Tests with the same first calls are neighbours here.
    stops: Vec<Stop<'a>>,
    pending: BTreeSet<usize>,
    last: usize,
    /// By the first step that must run as planned.
    waiting: FxHashMap<Move, Waiting>,
}

impl<'a> Planner<'a> {
    pub fn new(runner: Runner<'a>, tests: &[&'a Test]) -> Self {
        let mut space = Space::new(runner.instance, runner.interface);
        let mut stops =
            tests.iter().map(|test| Stop::new(&mut space, runner.suite, test)).collect_vec();
        space.borrow_calls(runner.suite);
        stops.iter_mut().for_each(|stop| stop.weigh(&mut space));
        // The call that counts up sorts last, so the tests along a count are in its order.
        stops.sort_by_cached_key(|stop| {
            stop.moves.iter().map(|&it| (space.uses(it), it)).collect_vec()
        });
        let mut waiting = FxHashMap::<Move, Waiting>::default();
        for (index, stop) in stops.iter().enumerate() {
            let Goal { variables, values } = stop.goal.clone();
            let tests =
                waiting.entry(stop.moves[stop.latest]).or_default().entry(variables).or_default();
            tests.entry(values).or_default().push(index);
        }
        let finder = PostambleFinder::new(&space, stops.len());
        Planner { space, finder, pending: (0..stops.len()).collect(), stops, last: 0, waiting }
    }

    pub fn test(&self, index: usize) -> &'a Test {
        self.stops[index].test
    }

    /// The test is to be planned again.
    pub fn give_back(&mut self, index: usize) {
        self.pending.insert(index);
    }

    /// An operation that has failed is called only by the tests whose own steps have it.
    pub fn avoid(&mut self, operation: usize) {
        self.finder.avoid(operation);
    }

    /// Without a position, the leg starts with a reset.
    pub fn next(&mut self, position: Option<&Position>) -> Option<Leg> {
        let mut leg =
            position.and_then(|position| self.go_on(position)).or_else(|| self.start_afresh())?;
        self.pending.remove(&leg.test);
        self.last = leg.test;
        self.follow(&mut leg, position);
        Some(leg)
    }

    fn start_afresh(&mut self) -> Option<Leg> {
        let first = self.pending.iter().take(NEIGHBOURS).copied();
        let test =
            first.min_by_key(|&index| self.stops[index].moves.len() + self.stops[index].damage)?;
        let steps = plan::from_reset(self.test(test), self.stops[test].operation).into();
        Some(Leg { test, steps, riders: Vec::new(), history: History::EMPTY })
    }

    fn go_on(&mut self, position: &Position) -> Option<Leg> {
        let here = self.space.compact(&position.state);
        let (later, earlier) =
            (self.pending.range(self.last..), self.pending.range(..self.last).rev());
        let weigh = |&index: &usize| {
            let cost = self.stops[index].cost(&self.space, &here, position.history)?;
            Some(Reverse((cost, index)))
        };
        let nearest =
            later.take(NEIGHBOURS).chain(earlier.take(NEIGHBOURS)).filter_map(weigh).collect_vec();
        // Further off, a test is taken only if this very state lies on its route.
        let mut nearest = BinaryHeap::from(nearest);
        let mut ranked = std::iter::from_fn(|| nearest.pop()).take(CONSIDERED).enumerate();
        ranked.find_map(|(rank, Reverse(((is_doubtful, _), index)))| {
            self.leg_to(index, &here, position, rank < if is_doubtful { 1 } else { SEARCHED })
        })
    }

    fn leg_to(
        &mut self,
        test: usize,
        here: &[Id],
        position: &Position,
        may_search: bool,
    ) -> Option<Leg> {
        let (stop, space) = (&self.stops[test], &mut self.space);
        let entries = stop.entries(position.history)?;
        let joined = stop.join(space, &position.state, entries.clone());
        let detour = |entry: usize, finder: &mut PostambleFinder, space: &mut Space| {
            let goal = stop.goal_at(space, entry);
            Some((finder.find(space, here, &goal, &stop.moves[..entry], stop.moves.len())?, entry))
        };
        let (first, last) = entries.into_inner();
        let along = joined.map(|entry| (Vec::new(), entry));
        let (way, entry) = match joined.map(|entry| last - entry) {
            Some(0 | 1 | COUNTING..) => along,
            _ if !may_search => along,
            rest => detour(last, &mut self.finder, space)
                .filter(|(way, _)| rest.is_none_or(|rest| way.len() < rest))
                .or(along)
                .or_else(|| (first < last).then(|| detour(first, &mut self.finder, space))?),
        }?;
        let step = |(call, state): &(Move, Row)| Intent {
            stimulus: Some(space.call(*call).clone()),
            planned: Some(space.expand(state)),
            role: Role::Way,
        };
        let mut steps = way.iter().map(step).collect_vec();
        let state =
            steps.last().and_then(|step| step.planned.clone()).unwrap_or(position.state.clone());
        steps.extend(stop.steps_from(space, entry, &state));
        Some(Leg { test, steps, riders: Vec::new(), history: position.history })
    }

    /// Finds the history after the leg, and the tests that it runs in passing.
    fn follow(&mut self, leg: &mut Leg, position: Option<&Position>) {
        let (mut state, steps) = match (&leg.steps[0], position) {
            (Intent { stimulus: Some(_), .. }, Some(position)) => {
                (position.state.clone(), &leg.steps[..])
            }
            _ => (self.test(leg.test).route.start.clone(), &leg.steps[1..]),
        };
        let moves = steps
            .iter()
            .flat_map(|step| &step.stimulus)
            .map(|call| self.space.number(call))
            .collect_vec();
        // A leg that an oracle judges says nothing about other tests, nor does another about it.
        let is_modelled = |stop: &Stop| stop.test.route.expected != Expected::Unspecified;
        for (index, step) in steps.iter().enumerate() {
            let groups =
                self.waiting.get(&moves[index]).filter(|_| is_modelled(&self.stops[leg.test]));
            for (variables, tests) in groups.into_iter().flatten() {
                let values = self.space.project(&state, variables);
                for &rider in tests.get(&values).into_iter().flatten() {
                    let stop = &self.stops[rider];
                    let is_run = is_modelled(stop)
                        && stop.entries(leg.history).is_some_and(|it| *it.end() == stop.latest)
                        && stop.is_run_by(&moves[index..], &steps[index..]);
                    if is_run && self.pending.remove(&rider) {
                        leg.riders.push(rider);
                    }
                }
            }
            leg.history = self.space.after(leg.history, moves[index], &state);
            state = step.planned.clone().unwrap_or(state);
        }
        leg.riders.sort_unstable();
    }
}
