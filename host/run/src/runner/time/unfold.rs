//! Finds the positions that the controller may have come to by a given time, with nothing seen.
//!
//! A tick, an internal operation and the effect of a call each have a window of time. They may
//! happen once it has opened, and time cannot go beyond the end of any.

use hil_bind::{Answer, Timing};
use hil_model::{Effect, State, Value};
use hil_target::Moment;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::position::Position;
use super::rules::{Enabled, Rules, changes};

/// The most branches of one unfolding.
const MAX_BRANCHES: usize = 20_000;

/// Positions that follow one another by single ticks.
pub type Run = Vec<Position>;

/// What must happen by some time.
#[derive(Clone, Copy, PartialEq)]
pub enum Duty {
    Call,
    /// The index among the controller's own operations.
    Own(usize),
    Tick,
}

/// The times at which the rig kept the controller from running, in order.
#[derive(Clone, Default)]
pub struct Stalls(pub Vec<Moment>);

impl Stalls {
    /// When the controller has been running for `slack_us` since `from_us`.
    pub fn end_us(&self, from_us: u64, slack_us: u64) -> u64 {
        let later = &self.0[self.0.partition_point(|stall| stall.latest_us <= from_us)..];
        let mut end_us = from_us + slack_us;
        for stall in later {
            if stall.earliest_us > end_us {
                break;
            }
            end_us += stall.latest_us - stall.earliest_us.max(from_us);
        }
        end_us
    }
}

pub struct Unfolding<'r, 'a> {
    pub rules: &'r mut Rules<'a>,
    pub stalls: &'r Stalls,
    /// Whatever has not been accounted for happened no sooner.
    pub since_us: u64,
    /// Whatever had to happen before its earliest has, and nothing has that opens after its latest.
    pub to: Moment,
    /// What the observable variables have shown all the while, if that is known.
    pub held: Option<&'r [Value]>,
    /// Of the positions that cannot last until `to`, that which lasts longest.
    pub stuck: Option<(Position, u64, Duty)>,
}

impl Rules<'_> {
    pub fn timing(&self, operation: Option<usize>) -> Timing {
        let at_once = Timing { earliest_us: 0, deadline_us: 0, hold_us: 0 };
        self.interface.timing(operation, false).unwrap_or(at_once)
    }

    /// When the own operation with this index may first happen, if it is enabled.
    pub fn opens_us(&self, position: &Position, own: usize) -> Option<u64> {
        let nominal_us = position.clocks[own]?.from.earliest_us + self.time.own[own].earliest_us;
        Some(nominal_us.saturating_sub(self.time.tolerance_us))
    }

    /// When it must have happened, if it must.
    pub fn closes_us(&mut self, position: &Position, index: usize, stalls: &Stalls) -> Option<u64> {
        let (own, clock) = (&self.time.own[index], position.clocks[index]?);
        let prospects = self.prospects(&position.state);
        let from_us = match (&prospects.own[index], own.is_optional) {
            (Enabled::Yes(_), false) => clock.from.latest_us,
            (Enabled::Yes(_), true) if self.time.tick.is_some() && prospects.ticks.is_empty() => {
                position.entered.latest_us
            }
            _ => return None,
        };
        let slack_us = own.deadline_us - own.earliest_us + self.time.tolerance_us;
        Some(stalls.end_us(from_us + own.earliest_us, slack_us))
    }

    /// When the calls that are under way must have taken effect.
    pub fn calls_end_us(&self, position: &Position, stalls: &Stalls) -> Option<u64> {
        let ends = position.calls.iter().map(|call| {
            let deadline_us = u64::from(self.timing(Some(call.operation)).deadline_us);
            stalls.end_us(call.at.latest_us, deadline_us + self.time.tolerance_us)
        });
        ends.min()
    }

    /// The first thing that must happen, and by when.
    pub fn duty(&mut self, position: &Position, stalls: &Stalls) -> Option<(u64, Duty)> {
        let tolerance_us = self.time.tolerance_us;
        let call = self.calls_end_us(position, stalls).map(|end_us| (end_us, Duty::Call));
        let may_stay = self.prospects(&position.state).ticks.contains(&position.state);
        let tick =
            position.tick_due().filter(|_| !may_stay && !self.ticks(&position.state).is_empty());
        let tick = tick.map(|due| (stalls.end_us(due.latest_us, tolerance_us), Duty::Tick));
        let own = (0..position.clocks.len())
            .filter_map(|index| Some((self.closes_us(position, index, stalls)?, Duty::Own(index))));
        call.into_iter().chain(own).chain(tick).min_by_key(|it| it.0)
    }
}

impl Unfolding<'_, '_> {
    /// The positions that the controller may be in at `to`.
    pub fn runs(&mut self, starts: &[Position]) -> Vec<Run> {
        let mut known: FxHashSet<Position> = starts.iter().cloned().collect();
        let (mut work, mut runs) = (starts.to_vec(), Vec::new());
        while let Some(start) = work.pop() {
            let mut branches = Vec::new();
            runs.push(self.run(start, &mut branches));
            work.extend(branches.into_iter().filter(|it| known.insert(it.clone())));
            if known.len() > MAX_BRANCHES {
                self.rules.doubt = Some("too much may have happened unseen to follow".to_owned());
                break;
            }
        }
        runs.retain(|run| !run.is_empty());
        runs
    }

    /// Lets ticks pass. Whatever else may happen on the way goes to `branches`.
    fn run(&mut self, start: Position, branches: &mut Vec<Position>) -> Run {
        let (mut run, mut called, mut next) = (Run::new(), Vec::new(), Some(start));
        while let Some(position) = next {
            let duty = self.rules.duty(&position, self.stalls);
            let limit_us = duty.map_or(self.to.latest_us, |it| it.0.min(self.to.latest_us));
            self.act_internally(&position, limit_us, branches);
            called.extend(self.take_call(&position, limit_us));
            let mut ticked = self.tick(&position, limit_us);
            next = ticked.pop();
            branches.extend(ticked);
            match duty.filter(|it| it.0 < self.to.earliest_us) {
                None => run.push(position),
                Some((end_us, _)) if self.stuck.as_ref().is_some_and(|it| it.1 > end_us) => {}
                Some((end_us, duty)) => self.stuck = Some((position, end_us, duty)),
            }
        }
        branches.extend(distinct(self.rules, called));
        run
    }

    /// The part of a window that is left, if any is.
    fn when(&self, position: &Position, opens_us: u64, limit_us: u64) -> Option<Moment> {
        let earliest_us = opens_us.max(position.not_before_us);
        let since_us = self.since_us.min(limit_us);
        (earliest_us <= limit_us)
            .then(|| Moment { earliest_us: earliest_us.max(since_us), latest_us: limit_us })
    }

    fn may_become(&self, state: &State) -> bool {
        self.held.is_none_or(|view| self.rules.interface.state_agrees(state, view))
    }

    fn tick(&mut self, position: &Position, limit_us: u64) -> Vec<Position> {
        let opens_us = |due: Moment| due.earliest_us.saturating_sub(self.rules.time.tolerance_us);
        let when = position.tick_due().and_then(|due| self.when(position, opens_us(due), limit_us));
        let Some(when) = when else { return Vec::new() };
        let mut states = self.rules.ticks(&position.state);
        states.retain(|state| self.may_become(state));
        states.into_iter().map(|state| position.after_tick(self.rules, state, when)).collect()
    }

    fn act_internally(&mut self, position: &Position, limit_us: u64, branches: &mut Vec<Position>) {
        let internal = self.rules.time.own.iter().enumerate().filter(|(_, own)| !own.is_reported);
        for (index, own) in internal {
            let opens_us = self.rules.opens_us(position, index);
            let Some(when) = opens_us.and_then(|us| self.when(position, us, limit_us)) else {
                continue;
            };
            for (arguments, outcome) in self.rules.prospects(&position.state).own[index].choices() {
                if self.may_become(&outcome.state) {
                    let call = Some((own.operation, &arguments[..]));
                    branches.push(position.after(self.rules, call, outcome.state.clone(), when));
                }
            }
        }
    }

    /// What comes of the oldest call if it takes effect here.
    fn take_call(&mut self, position: &Position, limit_us: u64) -> Option<Alternative> {
        let (call, rules) = (position.calls.first()?, &mut *self.rules);
        let may_be_refused = call.answer == Answer::Refused || !rules.can_refuse;
        let (states, is_taken) =
            match rules.effect(&position.state, call.operation, &call.arguments) {
                Some(Effect::Allowed(outcomes)) => {
                    let fitting = outcomes.values.into_iter();
                    let fitting =
                        fitting.filter(|it| rules.has_answer(call.operation, it, &call.answer));
                    (fitting.map(|it| it.state).collect(), true)
                }
                Some(Effect::Unspecified(_)) if !call.is_meant_invalid => {
                    let name = &rules.model.operations[call.operation].name;
                    rules.doubt =
                        Some(format!("`{name}` may have come when its precondition was false"));
                    (Vec::new(), false)
                }
                Some(_) if may_be_refused => (vec![position.state.clone()], false),
                _ => (Vec::new(), false),
            };
        let timing = rules.timing(Some(call.operation));
        let shows_us = (call.at.earliest_us + u64::from(timing.earliest_us))
            .saturating_sub(rules.time.tolerance_us);
        let latest_us =
            self.stalls.end_us(call.at.latest_us, timing.deadline_us.into()).min(limit_us);
        let at = Moment { earliest_us: call.at.earliest_us.min(latest_us), latest_us };
        let rest = Position { calls: position.calls[1..].to_vec(), ..position.clone() };
        let is_held =
            |state: &State| self.held.is_none_or(|it| rules.interface.state_agrees(state, it));
        let is_due =
            |state: &State| shows_us <= limit_us || rules.looks_same(&position.state, state);
        let states =
            states.into_iter().filter(|state| is_held(state) && is_due(state)).collect_vec();
        let mut outcomes = Vec::new();
        for state in states {
            if !is_taken {
                outcomes.push(rest.clone());
            } else {
                outcomes.push(rest.after(
                    rules,
                    Some((call.operation, &call.arguments)),
                    state,
                    at,
                ));
            }
        }
        Some(Alternative::new(position, latest_us, outcomes))
    }
}

/// What comes of an operation if it happens at one position of a run.
pub struct Alternative {
    /// How far off the model's time is then.
    offset_us: u64,
    outcomes: Vec<Position>,
}

impl Alternative {
    pub fn new(position: &Position, at_us: u64, outcomes: Vec<Position>) -> Alternative {
        // The position is exact until its next tick is due, and since it was entered.
        let due_us = position.tick_due().map_or(u64::MAX, |due| due.latest_us);
        let early_us = position.entered.earliest_us.saturating_sub(at_us);
        Alternative { offset_us: early_us.max((at_us + 1).saturating_sub(due_us)), outcomes }
    }
}

/// The outcomes that differ in more than a tick or two.
///
/// An operation is placed off its exact time only where that changes what it does, which is a race.
/// Otherwise the tolerance would count twice: as a timer starts, and as it ends.
pub fn distinct(rules: &mut Rules, alternatives: Vec<Alternative>) -> Vec<Position> {
    let (mut kept, mut line) = (Vec::new(), Vec::<(u64, Position)>::new());
    let (mut last, mut slope) = (None::<State>, None);
    for Alternative { offset_us, outcomes } in alternatives {
        let only = outcomes.into_iter().exactly_one();
        let before = std::mem::replace(&mut last, only.as_ref().ok().map(|it| it.state.clone()));
        let (before, outcome) = match (before, only) {
            (before, Ok(outcome)) => (before, outcome),
            (_, Err(several)) => {
                kept.extend(several);
                continue;
            }
        };
        // It has commuted with the tick, so the outcome before stands for this one.
        if before.as_ref().is_some_and(|it| rules.ticks(it).contains(&outcome.state)) {
            kept.extend(line.pop().map(|it| it.1));
            end_line(&mut line, &mut kept);
            continue;
        }
        let is_unseen = |it: &State| rules.looks_same(it, &outcome.state);
        let step = before.filter(is_unseen).map(|it| changes(&it, &outcome.state));
        let step = step.filter(|all| all.iter().all(|(_, distance)| distance.is_some()));
        if step.is_none() || (line.len() > 1 && step != slope) {
            end_line(&mut line, &mut kept);
        }
        slope = step;
        line.push((offset_us, outcome));
    }
    end_line(&mut line, &mut kept);
    kept
}

/// Of outcomes whose hidden integers lie on a line, keeps the most exact. Any two lie on one.
fn end_line(line: &mut Vec<(u64, Position)>, kept: &mut Vec<Position>) {
    match &line[..] {
        [(_, one), (_, other)] if one.state != other.state => {
            kept.extend(line.drain(..).map(|it| it.1));
        }
        _ => kept.extend(line.drain(..).min_by_key(|it| it.0).map(|it| it.1)),
    }
}
