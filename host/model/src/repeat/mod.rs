//! The same call many times, at the cost of a few (loop acceleration).
//!
//! A [`Stretch`] is as many repeats of a call as take one path through the operation, while each
//! integer in the state changes by a fixed amount. The evaluator makes its first call, which gives
//! those amounts. `horizon` then proves by induction that the others follow suit, and the evaluator
//! confirms the last. Where nothing can be proved, a stretch is one call.

mod horizon;
mod line;
mod membership;
mod path;

use self::horizon::Horizon;
use self::line::Line;
use self::path::{Path, written};
use crate::{Effect, Expr, Operation, Outcome, State, Stepper, TraceStep, Value};

/// The most calls that one step of a suite or of a scenario may stand for.
pub const MAX_REPEAT: usize = 100_000_000;
/// Fewer calls in a row are easier to review one by one.
pub const SHORTEST_RUN: usize = 8;

/// Valid calls in a row, all the same, of which none leaves a choice of the next state.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// At least one, and [`Stretch::ENDLESS`] if nothing ever stops them.
    pub times: usize,
    first: Outcome,
    /// From before the first call on. Without them, there is just one call.
    lines: Option<Lines>,
}

#[derive(Clone, Debug)]
struct Lines {
    state: Vec<Line>,
    results: Vec<Option<Line>>,
}

impl Stretch {
    /// More calls than can ever be made.
    pub const ENDLESS: usize = 1 << 48;

    fn single(first: Outcome) -> Stretch {
        Stretch { times: 1, first, lines: None }
    }

    /// That of the last of `calls`, which are from 1 to [`times`](Self::times).
    pub fn outcome(&self, calls: usize) -> Outcome {
        debug_assert!((1..=self.times).contains(&calls));
        let Some(Lines { state, results }) = self.lines.as_ref().filter(|_| calls > 1) else {
            return self.first.clone();
        };
        Outcome {
            state: state.iter().map(|line| line.after(calls)).collect(),
            results: results.iter().map(|it| Some(it.as_ref()?.after(calls - 1))).collect(),
        }
    }

    /// Whether the calls leave the state as it is.
    pub fn is_idle(&self) -> bool {
        self.lines.as_ref().is_some_and(|it| it.state.iter().all(Line::is_steady))
    }
}

impl Stepper<'_> {
    /// As many calls from `state` on as take one path, and are each fit for [`step`](Self::step).
    pub fn stretch(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> Option<Stretch> {
        let first = self.step(state, operation, arguments)?.outcome;
        let own = &self.instance.model.operations[operation];
        let mut stretch = self.extend(state, own, arguments, first);
        if stretch.times > 1 && !stretch.is_idle() {
            let invariant = Expr::and(self.instance.model.invariant.iter().cloned(), own.span);
            stretch.times = self.settled_for(&stretch, &invariant, 1);
        }
        // What the interface carries is a range for each integer, so a line leaves it only once.
        let (mut carried, mut beyond) = (1, stretch.times + 1);
        let mut tried = stretch.times;
        while tried > carried {
            match self.carries(operation, arguments, &[stretch.outcome(tried)]) {
                true => carried = tried,
                false => beyond = tried,
            }
            tried = carried.midpoint(beyond);
        }
        Some(Stretch { times: carried, ..stretch })
    }

    /// As [`stretch`](Self::stretch), but of what the model says alone: the calls may break the
    /// invariant, and the operation need not be the model's own.
    pub fn stretch_of(
        &mut self,
        state: &State,
        operation: &Operation,
        arguments: &[Value],
    ) -> Option<Stretch> {
        let first = self.only_outcome(state, operation, arguments)?;
        Some(self.extend(state, operation, arguments, first))
    }

    /// The call `times` times, as one step. `None` unless each is fit for [`step`](Self::step).
    pub fn repeat(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
        times: usize,
    ) -> Option<TraceStep> {
        let outcome = through(state, times, |state, is_worth_proving| match is_worth_proving {
            true => self.stretch(state, operation, arguments),
            false => self.step(state, operation, arguments).map(|it| Stretch::single(it.outcome)),
        })?;
        Some(TraceStep { operation, arguments: arguments.to_vec(), outcome, times })
    }

    /// The outcome of the last of `times` calls, made as [`stretch_of`](Self::stretch_of) does.
    pub fn after_calls(
        &mut self,
        state: &State,
        operation: &Operation,
        arguments: &[Value],
        times: usize,
    ) -> Option<Outcome> {
        through(state, times, |state, is_worth_proving| match is_worth_proving {
            true => self.stretch_of(state, operation, arguments),
            false => self.only_outcome(state, operation, arguments).map(Stretch::single),
        })
    }

    /// The state in which the last call of `step` is made, if its first is made in `before`.
    pub fn before_last(&mut self, before: &State, step: &TraceStep) -> Option<State> {
        if step.times == 1 {
            return Some(before.clone());
        }
        let operation = &self.instance.model.operations[step.operation];
        Some(self.after_calls(before, operation, &step.arguments, step.times - 1)?.state)
    }

    /// Makes one step of each long run of the same call in `steps`, which lead on from `start`.
    pub fn fold(&mut self, start: &State, steps: &[TraceStep]) -> Vec<TraceStep> {
        fold_runs(steps, |earlier, last, times| {
            let operation = &self.instance.model.operations[last.operation];
            let before = earlier.last().map_or(start, |it| &it.outcome.state);
            !operation.body.may_choose()
                || self.after_calls(before, operation, &last.arguments, times).as_ref()
                    == Some(&last.outcome)
        })
    }

    /// Each call of `step` as a step of its own, if the first is made in `before`.
    pub fn expand(&self, before: &State, step: &TraceStep) -> impl Iterator<Item = TraceStep> {
        let earlier = self.outcomes_along(before, step.operation, &step.arguments);
        let single = |outcome| TraceStep::once(step.operation, step.arguments.clone(), outcome);
        earlier.take(step.times - 1).chain([step.outcome.clone()]).map(single)
    }

    /// The outcome of one call after another, while they are valid and leave no choice.
    pub fn outcomes_along(
        &self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> impl Iterator<Item = Outcome> {
        let operation = &self.instance.model.operations[operation];
        let (mut stepper, mut state) = (Stepper::thorough(self.instance), state.clone());
        std::iter::from_fn(move || {
            let outcome = stepper.only_outcome(&state, operation, arguments)?;
            state = outcome.state.clone();
            Some(outcome)
        })
    }

    /// Up to how many calls of `stretch` a predicate over the state is known to stay as it is
    /// after `calls` of them. That is at least `calls`.
    pub fn settled_for(&mut self, stretch: &Stretch, predicate: &Expr, calls: usize) -> usize {
        let Some(Lines { state, .. }) = &stretch.lines else { return calls };
        let later = |it: &Line| Line { now: it.after(calls), next: it.after(calls + 1) };
        let state: Vec<Line> = state.iter().map(later).collect();
        let mut horizon = Horizon::new(self.instance, self.evaluator.clone(), &state);
        let more = horizon.test(predicate).map_or(0, |_| horizon.calls - 1);
        stretch.times.min(calls.saturating_add(more))
    }

    fn only_outcome(
        &mut self,
        state: &State,
        operation: &Operation,
        arguments: &[Value],
    ) -> Option<Outcome> {
        let Ok(Effect::Allowed(mut all)) = self.effect_of(state, operation, arguments) else {
            return None;
        };
        all.is_deterministic().then(|| all.values.swap_remove(0))
    }

    fn extend(
        &mut self,
        state: &State,
        operation: &Operation,
        arguments: &[Value],
        first: Outcome,
    ) -> Stretch {
        let proved = self.prove_lines(state, operation, arguments, &first);
        let longer = proved.map(|(lines, times)| Stretch {
            times: times.min(Stretch::ENDLESS),
            first: first.clone(),
            lines: Some(lines),
        });
        let is_confirmed = |it: &Stretch| {
            it.times == 1 || {
                let last = self.effect_of(&it.outcome(it.times - 1).state, operation, arguments);
                matches!(last, Ok(Effect::Allowed(all)) if all.values == [it.outcome(it.times)])
            }
        };
        longer.filter(is_confirmed).unwrap_or(Stretch::single(first))
    }

    /// The lines through `state` and `first`, and for how many calls the operation keeps to them.
    fn prove_lines(
        &self,
        state: &State,
        operation: &Operation,
        arguments: &[Value],
        first: &Outcome,
    ) -> Option<(Lines, usize)> {
        let both = state.iter().zip(first.state.iter());
        let state: Vec<Line> = both
            .map(|(now, next)| Line::through(now.clone(), next.clone()))
            .collect::<Option<_>>()?;
        let mut horizon = Horizon::new(self.instance, self.evaluator.clone(), &state);
        for (&parameter, argument) in operation.parameters.iter().zip(arguments) {
            horizon.bind(parameter, Line::steady(argument.clone()));
        }
        let Path::Taken(writes) = horizon.run(&operation.body)? else { return None };
        let moves_on = |(&variable, line): (_, &Line)| match written(&writes, variable) {
            Some(after) => after.now == line.next && after.next == line.after(2),
            None => line.is_steady(),
        };
        let results = operation.results.iter().map(|&it| written(&writes, it).cloned()).collect();
        let is_inductive = self.instance.model.variables.iter().zip(&state).all(moves_on);
        is_inductive.then_some((Lines { state, results }, horizon.calls))
    }
}

impl TraceStep {
    /// As [`Stepper::fold`], for steps that are known to leave no choice.
    pub fn folded(steps: &[TraceStep]) -> Vec<TraceStep> {
        fold_runs(steps, |_, _, _| true)
    }
}

/// `is_certain` is given the steps before a run, its last, and its number of calls.
fn fold_runs(
    steps: &[TraceStep],
    mut is_certain: impl FnMut(&[TraceStep], &TraceStep, usize) -> bool,
) -> Vec<TraceStep> {
    let mut folded = Vec::new();
    for run in steps.chunk_by(|a, b| (a.operation, &a.arguments) == (b.operation, &b.arguments)) {
        let (last, times) = (&run[run.len() - 1], TraceStep::count(run));
        match times >= SHORTEST_RUN && is_certain(&folded, last, times) {
            true => folded.push(TraceStep { times, ..last.clone() }),
            false => folded.extend_from_slice(run),
        }
    }
    folded
}

/// The outcome after `times` calls, which are at least one, through one stretch after another.
/// A proof costs as much as several calls, so while none succeeds, ever fewer are tried.
fn through(
    state: &State,
    mut times: usize,
    mut stretch_from: impl FnMut(&State, bool) -> Option<Stretch>,
) -> Option<Outcome> {
    let (mut state, mut singles) = (state.clone(), 1_usize);
    loop {
        let stretch =
            stretch_from(&state, times > 1 && (singles < 4 || singles.is_power_of_two()))?;
        let outcome = stretch.outcome(stretch.times.min(times));
        if stretch.times >= times {
            return Some(outcome);
        }
        singles = if stretch.times == 1 { singles + 1 } else { 1 };
        (state, times) = (outcome.state, times - stretch.times);
    }
}
