//! Where, and in which states, a test may join its route.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use hil_model::{Expr, State, Value};
use hil_search::Expected;
use hil_suite::{Suite, Test};
use itertools::Itertools;

use super::space::{History, Id, Move, Space};
use crate::runner::test_run::{Intent, plan};

/// The states in which these variables have these values.
#[derive(Clone, Default)]
pub struct Goal {
    pub variables: Arc<[usize]>,
    pub values: Vec<Id>,
}

/// A test, as the planner sees it. Its steps are numbered from 0, and it enters before one of them.
pub struct ChainedTest<'a> {
    pub test: &'a Test,
    pub operation: usize,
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
    pub fn new(space: &mut Space, suite: &Suite, test: &'a Test) -> Self {
        let (operation, route) = (suite.classes[test.class].operation, &test.route);
        let conditions = test.classes().flat_map(|class| &suite.classes[class].conditions);
        let pinned = match route.expected {
            // An oracle may speak of any variable, and its author has seen this state.
            Expected::Unspecified => (0..route.start.len()).collect(),
            _ => space.indices(conditions.flat_map(Expr::free_symbols).collect()),
        };
        space.compact(&route.start);
        let (mut moves, mut state) = (Vec::new(), route.start.clone());
        let mut histories = vec![(History::EMPTY, 0)];
        for (depth, Intent { stimulus, planned, .. }) in
            (1..).zip(plan::along(route, test, operation))
        {
            let call = space.number(&stimulus.expect("a route has no reset"));
            let history = space.after(histories[histories.len() - 1].0, call, &state);
            if space.footprint(call).writes_hidden {
                histories.push((history, depth));
            }
            if let Some(after) = planned {
                space.note(call, &state, &after, depth);
                state = after;
            }
            moves.push(call);
        }
        let reads_hidden =
            space.has_hidden(&pinned) || moves.iter().any(|&it| space.footprint(it).reads_hidden);
        ChainedTest {
            test,
            operation,
            moves,
            latest: route.preamble.len().saturating_sub(test.essential),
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
            (Expected::Unspecified, _) => route.preamble.len() + 1,
            (_, Some(last)) => self.loss(space, &last.outcome.state),
            (Expected::Outcome(outcome), None) => self.loss(space, &outcome.state),
            (Expected::Refusal, None) => 0,
        };
    }

    fn loss(&self, space: &Space, end: &[Value]) -> usize {
        let Goal { variables, values } = &self.goal;
        let ends = space.project(end, variables);
        let apart = |(&index, (&start, end))| steps_between(space, index, start, end);
        variables.iter().zip(values.iter().zip(ends)).map(apart).max().unwrap_or(0)
    }

    fn state_at(&self, entry: usize) -> &'a State {
        let route = &self.test.route;
        entry.checked_sub(1).map_or(&route.start, |step| &route.preamble[step].outcome.state)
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
        state: &[Value],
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
        state: &[Value],
    ) -> impl Iterator<Item = Intent> {
        let variables = self.variables_at(space, entry);
        let transplant = move |planned: State| {
            let mut after = state.to_vec();
            variables.iter().for_each(|&index| after[index] = planned[index].clone());
            after.into()
        };
        let steps = plan::along(&self.test.route, self.test, self.operation).skip(entry);
        steps.map(move |step| Intent { planned: step.planned.map(&transplant), ..step })
    }

    /// Whether steps that start in a state of the goal are this test's from its last entry on.
    pub fn is_run_by(&self, moves: &[Move], steps: &[Intent]) -> bool {
        let own = || plan::along(&self.test.route, self.test, self.operation).skip(self.latest);
        // Where the model leaves a choice, the same call may be meant to have another outcome.
        let agrees = |(own, step): (Intent, &Intent)| match (own.planned, &step.planned) {
            (Some(own), Some(state)) => self.goal.variables.iter().all(|&it| own[it] == state[it]),
            (own, state) => own.is_none() && state.is_none(),
        };
        moves.starts_with(&self.moves[self.latest..]) && own().zip(steps).all(agrees)
    }
}

/// A guess, from how deep in the tests each of the two values first comes up.
fn steps_between(space: &Space, variable: usize, one: Id, other: Id) -> usize {
    space.depth(variable, one).abs_diff(space.depth(variable, other)).max(usize::from(one != other))
}
