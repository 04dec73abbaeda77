//! Where, and in which states, a test may join its route.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use hil_model::{Expr, State, TraceStep};
use hil_search::Expected;
use hil_suite::{Suite, Test};
use itertools::Itertools;

use super::space::{History, Id, Move, Space};
use crate::runner::test_run::Intent;

/// The states in which these variables have these values.
#[derive(Clone, Default)]
pub struct Goal {
    pub variables: Arc<[usize]>,
    pub values: Vec<Id>,
}

/// A test, as the planner sees it. Its steps are numbered from 0, and it enters before one of them.
pub struct ChainedTest<'a> {
    pub test: &'a Test,
    /// After the reset. A repeated step of the test may be several here.
    pub steps: Vec<Intent>,
    /// The call of each step.
    pub moves: Vec<Move>,
    /// The last entry: the first essential step, or else the body.
    pub latest: usize,
    /// For the last entry.
    pub goal: Goal,
    /// About how many steps it takes to undo the test.
    pub undo_steps: usize,
    /// The variables that must be as planned, whatever steps remain.
    pinned: Vec<usize>,
    /// A hidden variable cannot be seen to be back at a value. So a test that reads one is entered
    /// only after the very transitions that would have changed one if it had run alone. This has
    /// the first entry after each of them.
    histories: Option<Vec<(History, usize)>>,
}

impl<'a> ChainedTest<'a> {
    pub fn new(space: &mut Space, suite: &Suite, test: &'a Test, steps: Vec<Intent>) -> Self {
        let route = &test.route;
        let conditions = test.classes().flat_map(|class| &suite.classes[class].conditions);
        let pinned = match route.expected {
            // An oracle may speak of any variable, and its author has seen this state.
            Expected::Unspecified => (0..route.start.len()).collect(),
            _ => space.indices(conditions.flat_map(Expr::free_symbols).collect()),
        };
        space.compact(&route.start);
        let (mut moves, mut state) = (Vec::new(), route.start.clone());
        let mut histories = vec![(History::EMPTY, 0)];
        let first_essential = route.preamble.len().saturating_sub(test.essential);
        let optional_calls = TraceStep::count(&route.preamble[..first_essential]);
        let (mut depth, mut latest) = (0, 0);
        for (entry, Intent { stimulus, times, planned, .. }) in (1..).zip(&steps) {
            let call = space.number(stimulus.as_ref().expect("a route has no reset"));
            let history = space.after(histories[histories.len() - 1].0, call, *times, &state);
            if space.footprint(call).writes_hidden {
                histories.push((history, entry));
            }
            depth += times;
            latest += usize::from(depth <= optional_calls);
            if let Some(after) = planned {
                space.note(call, *times, &state, after, depth);
                state = after.clone();
            }
            moves.push(call);
        }
        let reads_hidden =
            space.has_hidden(&pinned) || moves.iter().any(|&it| space.footprint(it).reads_hidden);
        ChainedTest {
            test,
            steps,
            moves,
            latest,
            goal: Goal::default(),
            undo_steps: 0,
            pinned,
            histories: reads_hidden.then_some(histories),
        }
    }

    /// Once the space has seen the steps of all tests.
    pub fn estimate_costs(&mut self, space: &mut Space) {
        self.goal = self.goal_at(space, self.latest);
        let route = &self.test.route;
        self.undo_steps = match (&route.expected, self.test.identification.last()) {
            (Expected::Unspecified, _) => route.preamble_calls() + 1,
            (_, Some(last)) => self.loss(space, &last.outcome.state),
            (Expected::Outcome(outcome), None) => self.loss(space, &outcome.state),
            (Expected::Refusal, None) => 0,
        };
    }

    fn loss(&self, space: &Space, end: &State) -> usize {
        let Goal { variables, values } = &self.goal;
        let ends = space.project(end, variables);
        let apart = |(&index, (&start, end))| steps_between(space, index, start, end);
        variables.iter().zip(values.iter().zip(ends)).map(apart).max().unwrap_or(0)
    }

    fn state_at(&self, entry: usize) -> &State {
        let planned = self.steps[..entry].last().and_then(|step| step.planned.as_ref());
        planned.unwrap_or(&self.test.route.start)
    }

    /// How many calls these steps make.
    pub fn calls(&self, steps: Range<usize>) -> usize {
        self.steps[steps].iter().map(|step| step.times).sum()
    }

    fn variables_at(&self, space: &Space, entry: usize) -> Vec<usize> {
        let operations = self.moves[entry..].iter().dedup().map(|&it| space.call(it).0).unique();
        let mentioned = operations.flat_map(|operation| &space.footprints[operation].all);
        mentioned.chain(&self.pinned).copied().collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn goal_at(&self, space: &Space, entry: usize) -> Goal {
        let variables = self.variables_at(space, entry);
        Goal {
            values: space.project(self.state_at(entry), &variables),
            variables: variables.into(),
        }
    }

    pub fn entries(&self, history: History) -> Option<RangeInclusive<usize>> {
        let Some(histories) = &self.histories else { return Some(0..=self.latest) };
        // The histories along one route were numbered in its order.
        let index = histories.binary_search_by_key(&history, |(history, _)| *history).ok()?;
        let last =
            histories.get(index + 1).map_or(self.latest, |(_, next)| self.latest.min(next - 1));
        Some(histories[index].1..=last).filter(|entries| !entries.is_empty())
    }

    /// Whether a variable would have to move in a direction that it never has, and a guess at
    /// what it costs to take this test next. `None` if the history rules it out.
    pub fn cost(&self, space: &Space, here: &[Id], history: History) -> Option<(bool, usize)> {
        self.entries(history)?;
        let (mut is_unlikely, mut cost) = (false, self.undo_steps);
        for (&index, &wanted) in self.goal.variables.iter().zip(&self.goal.values) {
            if here[index] != wanted {
                is_unlikely = is_unlikely || !space.may_go(index, here[index], wanted);
                cost += steps_between(space, index, here[index], wanted);
            }
        }
        Some((is_unlikely, cost))
    }

    /// The last of `entries` that `state` will do for.
    pub fn join(
        &self,
        space: &Space,
        state: &State,
        entries: RangeInclusive<usize>,
    ) -> Option<usize> {
        let mut variables = self.variables_at(space, *entries.end());
        let mut seen = vec![false; space.footprints.len()];
        entries.rev().find(|&entry| {
            let operation = space.call(self.moves[entry]).0;
            if !std::mem::replace(&mut seen[operation], true) {
                variables.extend(&space.footprints[operation].all);
            }
            variables.iter().all(|&index| self.state_at(entry)[index] == state[index])
        })
    }

    /// The test's own steps from `entry` on, as they go from `state`.
    pub fn steps_from(
        &self,
        space: &Space,
        entry: usize,
        state: &State,
    ) -> impl Iterator<Item = Intent> {
        let variables = self.variables_at(space, entry);
        let transplant = move |planned: State| {
            let mut after = state.to_vec();
            variables.iter().for_each(|&index| after[index] = planned[index].clone());
            after.into()
        };
        let steps = self.steps[entry..].iter().cloned();
        steps.map(move |step| Intent { planned: step.planned.map(&transplant), ..step })
    }

    /// Whether steps that start in a state of the goal are this test's from its last entry on.
    pub fn is_run_by(&self, moves: &[Move], steps: &[Intent]) -> bool {
        // Where the model leaves a choice, the same call may be meant to have another outcome.
        let agrees = |(own, step): (&Intent, &Intent)| match (&own.planned, &step.planned) {
            _ if own.times != step.times => false,
            (Some(own), Some(state)) => self.goal.variables.iter().all(|&it| own[it] == state[it]),
            (own, state) => own.is_none() && state.is_none(),
        };
        moves.starts_with(&self.moves[self.latest..])
            && self.steps[self.latest..].iter().zip(steps).all(agrees)
    }
}

/// A guess, from how deep in the tests each of the two values first comes up.
fn steps_between(space: &Space, variable: usize, one: Id, other: Id) -> usize {
    space.depth(variable, one).abs_diff(space.depth(variable, other)).max(usize::from(one != other))
}
