//! A state of the model, with the times at which its timers were started.

use std::sync::Arc;

use hil_bind::Answer;
use hil_model::{State, Value};
use hil_target::Moment;

use super::rules::{Enabled, Rules, changes};

/// Where the controller may be.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Position {
    pub state: State,
    /// It cannot have come here sooner.
    pub not_before_us: u64,
    /// When it would have, by an exact clock.
    pub entered: Moment,
    /// The variables that the next tick changes.
    pub timers: Vec<Timer>,
    /// For each of the controller's own operations, while it is enabled.
    pub clocks: Vec<Option<Clock>>,
    /// Calls that have been made, and have yet to take effect.
    pub calls: Vec<Arc<Call>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Timer {
    variable: usize,
    rate: Option<i128>,
    /// When the next tick is due by this timer, which counts from its own start.
    pub due: Moment,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Clock {
    /// When the operation's times count from. A statechart's delay is part of it.
    pub from: Moment,
    pub cause: Cause,
}

/// What has started a timer, and when.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cause {
    /// `None` is the reset.
    pub operation: Option<usize>,
    pub at_us: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Call {
    pub operation: usize,
    pub arguments: Vec<Value>,
    pub answer: Answer,
    pub at: Moment,
    /// If it is outside its precondition, it is held to change nothing.
    pub is_meant_invalid: bool,
}

impl Position {
    pub fn initial(rules: &mut Rules, state: State, at: Moment) -> Position {
        let nowhere = Position {
            state: state.clone(),
            not_before_us: 0,
            entered: at,
            timers: Vec::new(),
            clocks: vec![None; rules.time.own.len()],
            calls: Vec::new(),
        };
        nowhere.after(rules, None, state, at)
    }

    /// After a call or one of the controller's own operations, which has led to `state`.
    pub fn after(
        &self,
        rules: &mut Rules,
        call: Option<(usize, &[Value])>,
        state: State,
        at: Moment,
    ) -> Position {
        let (prospects, due) = (rules.prospects(&state), at.after(rules.tick_us()));
        let cause = Cause { operation: call.map(|it| it.0), at_us: at.latest_us };
        let assigned = match call.filter(|_| !self.timers.is_empty()) {
            Some((operation, arguments)) => rules.assigned(&self.state, operation, arguments),
            None => Vec::new(),
        };
        let kept = |variable| {
            let timer = self.timer(variable).filter(|_| state[variable] == self.state[variable])?;
            // Within a tick of its start, a timer that is started again keeps its value.
            let may_restart = assigned.contains(&variable) && timer.due.latest_us > at.earliest_us;
            Some(Timer { due: if may_restart { timer.due.hull(due) } else { timer.due }, ..timer })
        };
        let timers = match rules.ticks(&state).first() {
            Some(next) => changes(&state, next)
                .into_iter()
                .map(|(variable, rate)| match kept(variable) {
                    Some(timer) => Timer { rate, ..timer },
                    None => Timer { variable, rate, due, cause },
                })
                .collect(),
            // Time waits for the controller, and what was running then makes up for that.
            None if rules.holds_time_up(&state) => {
                self.timers.iter().filter_map(|timer| kept(timer.variable)).collect()
            }
            None => Vec::new(),
        };
        let time = rules.time;
        let clocks = itertools::izip!(&time.own, &prospects.own, &self.clocks);
        let clocks = clocks.map(|(own, enabled, clock)| {
            if *enabled == Enabled::No {
                return None;
            }
            let delay_us = rules.delay_us(own, &self.state, call);
            let goes_on = delay_us.is_none() && cause.operation != Some(own.operation);
            let started = Clock { from: at.after(delay_us.unwrap_or(0)), cause };
            Some(clock.filter(|_| goes_on).unwrap_or(started))
        });
        Position {
            not_before_us: self.not_before_us.max(at.earliest_us),
            entered: at,
            timers,
            clocks: clocks.collect(),
            calls: self.calls.clone(),
            state,
        }
    }

    /// After a tick that came `when`. If that could be seen, the timers that it starts count from then.
    pub fn after_tick(&self, rules: &mut Rules, state: State, when: Moment) -> Position {
        let (prospects, tick_us) = (rules.prospects(&state), rules.tick_us());
        let entered = self.tick_due().unwrap_or(when);
        let operation = rules.time.tick.as_ref().map(|tick| tick.operation);
        let seen = Cause { operation, at_us: when.latest_us };
        let is_seen = !rules.looks_same(&self.state, &state);
        let cause = self.cause().unwrap_or(seen);
        let timer = |(variable, rate): (usize, Option<i128>)| {
            let (due, cause) = match self.timer(variable) {
                Some(timer) if timer.rate == rate || !is_seen => (timer.due, timer.cause),
                _ if is_seen => (when, seen),
                _ => (entered, cause),
            };
            Timer { variable, rate, due: due.after(tick_us), cause }
        };
        let timers = match rules.ticks(&state).first() {
            Some(next) => changes(&state, next).into_iter().map(timer).collect(),
            None if rules.holds_time_up(&state) => {
                self.timers.iter().map(|it| timer((it.variable, it.rate))).collect()
            }
            None => Vec::new(),
        };
        let clock = |(enabled, clock): (&Enabled, &Option<Clock>)| {
            (*enabled != Enabled::No).then(|| clock.unwrap_or(Clock { from: entered, cause }))
        };
        Position {
            state,
            not_before_us: when.earliest_us,
            entered,
            timers,
            clocks: prospects.own.iter().zip(&self.clocks).map(clock).collect(),
            calls: self.calls.clone(),
        }
    }

    fn timer(&self, variable: usize) -> Option<Timer> {
        self.timers.iter().find(|timer| timer.variable == variable).copied()
    }

    /// The model ticks all its timers at once, so a tick may come when it is due by any of them.
    pub fn tick_due(&self) -> Option<Moment> {
        self.timers.iter().map(|timer| timer.due).reduce(Moment::hull)
    }

    /// Of the timer that was started last.
    pub fn cause(&self) -> Option<Cause> {
        self.timers.iter().map(|timer| timer.cause).max_by_key(|cause| cause.at_us)
    }

    /// What was started up to `reach_us` before a stall may have been started only after it.
    pub fn allow_for(&mut self, stall: Moment, reach_us: u64) {
        let timers = self.timers.iter_mut().map(|it| (&mut it.due, &mut it.cause));
        let clocks = self.clocks.iter_mut().flatten().map(|it| (&mut it.from, &mut it.cause));
        for (moment, cause) in timers.chain(clocks) {
            if cause.at_us + reach_us >= stall.earliest_us {
                let length_us = stall.latest_us - stall.earliest_us;
                moment.latest_us += length_us;
                cause.at_us += length_us;
            }
        }
    }

    /// Makes it stand for `other` too, which has the same state and calls.
    pub fn widen(&mut self, other: &Position) {
        self.not_before_us = self.not_before_us.min(other.not_before_us);
        self.entered = self.entered.hull(other.entered);
        for timer in &mut self.timers {
            timer.due = other.timer(timer.variable).map_or(timer.due, |it| it.due.hull(timer.due));
        }
        for (clock, other) in self.clocks.iter_mut().flatten().zip(other.clocks.iter().flatten()) {
            clock.from = clock.from.hull(other.from);
        }
    }
}
