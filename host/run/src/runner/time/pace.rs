//! How long to wait, and where to start the clock.

use std::mem::{Discriminant, discriminant};

use hil_bind::{Interface, Time};
use hil_model::{Effect, State, Value};
use hil_target::{Action, Step};

use super::position::Position;
use super::rules::{Enabled, Rules};

/// A model that has come to rest is watched for no longer: past 16 bits of milliseconds.
const LONGEST_REST_US: u64 = 70_000_000;

/// Time that a test means to let pass.
pub struct Wait<'w> {
    pub from_us: u64,
    pub length_us: u64,
    /// The state that it is meant to lead to.
    pub planned: &'w State,
    /// The call that follows, and how long that may take to reach the controller.
    pub call: Option<(usize, &'w [Value])>,
    pub lead_us: u64,
    pub longest_us: u64,
}

/// What must be as planned when a wait ends: all but how far the timers have come.
struct Mode {
    state: State,
    enabled: Vec<Discriminant<Enabled>>,
    /// Of the next call, if it is valid. Integers among its results may tell the time.
    outcome: Option<(State, Vec<Option<Value>>)>,
}

impl Mode {
    fn of(rules: &mut Rules, state: &State, call: Option<(usize, &[Value])>) -> Mode {
        let effect =
            call.and_then(|(operation, arguments)| rules.effect(state, operation, arguments));
        let outcome = match effect {
            Some(Effect::Allowed(mut all)) => {
                let mut first = all.values.swap_remove(0);
                first.results.retain(|it| !matches!(it, Some(Value::Int(_))));
                Some((first.state, first.results))
            }
            _ => None,
        };
        let enabled = rules.prospects(state).own.iter().map(discriminant).collect();
        Mode { state: state.clone(), enabled, outcome }
    }

    fn is(&self, other: &Mode, rules: &Rules) -> bool {
        let is_same_outcome = match (&self.outcome, &other.outcome) {
            (Some(one), Some(other)) => rules.is_alike(&one.0, &other.0) && one.1 == other.1,
            (one, other) => one.is_none() && other.is_none(),
        };
        rules.is_alike(&self.state, &other.state)
            && self.enabled == other.enabled
            && is_same_outcome
    }
}

impl Wait<'_> {
    /// When to stop, so that any controller within the tolerance is in the planned mode then. The
    /// time that other steps have used is taken off where it would carry the test beyond a limit.
    pub fn end_us(&self, rules: &mut Rules, position: &Position) -> u64 {
        let (tick_us, tolerance_us) = (rules.tick_us(), rules.time.tolerance_us);
        let rest_us = LONGEST_REST_US.min(self.longest_us / 10);
        let wanted_us = self.from_us.saturating_add(self.length_us);
        let Some(due) = position.tick_due() else { return wanted_us.min(self.from_us + rest_us) };
        let reach_us = (self.length_us.min(self.longest_us) + tolerance_us + self.lead_us) * 2;
        let ticks = (self.from_us + reach_us).saturating_sub(due.earliest_us) / tick_us + 2;

        let planned = Mode::of(rules, self.planned, self.call);
        let (mut ends, mut entered_us, mut state) = (Vec::new(), None, position.state.clone());
        for tick in 0..=ticks {
            let is_planned = Mode::of(rules, &state, self.call).is(&planned, rules);
            let at = due.after(tick.saturating_sub(1) * tick_us);
            match (is_planned, entered_us) {
                (true, None) => entered_us = Some((tick > 0).then_some(at.latest_us)),
                (false, Some(from_us)) => {
                    let least_us = from_us.map_or(0, |us| us + tolerance_us);
                    let most_us = at.earliest_us.saturating_sub(tolerance_us + self.lead_us + 1);
                    ends.push(match least_us <= most_us {
                        true => wanted_us.clamp(least_us, most_us),
                        false => from_us.unwrap_or(0).midpoint(at.earliest_us.saturating_sub(1)),
                    });
                    entered_us = None;
                }
                _ => {}
            }
            match rules.ticks(&state).pop() {
                Some(next) => state = next,
                None if is_planned => {
                    let most_us = at.latest_us.max(self.from_us) + tolerance_us + rest_us;
                    let least_us = entered_us.take().flatten().map_or(0, |us| us + tolerance_us);
                    ends.push(wanted_us.clamp(least_us, most_us));
                    break;
                }
                None => break,
            }
        }
        ends.extend(
            entered_us.map(|from_us| wanted_us.max(from_us.map_or(0, |us| us + tolerance_us))),
        );
        ends.into_iter().min_by_key(|end_us| end_us.abs_diff(wanted_us)).unwrap_or(wanted_us)
    }
}

/// Where the harness's clock starts for a test: at 0, or so that it wraps halfway through the last
/// wait. That depends on nothing but the steps, so a replay has the same.
pub fn clock_ms(time: &Time, interface: &Interface, steps: &[Step]) -> u32 {
    let (mut now_us, mut last, mut waits, mut is_waiting) = (0_u64, 0..0, 0, false);
    for step in steps {
        let operation = step.action.operation();
        let tick = time.tick.as_ref().filter(|tick| Some(tick.operation) == operation);
        let wait_us = match (&step.action, tick, operation.and_then(|it| time.own(it))) {
            (Action::Call(_, arguments), Some(tick), _) => tick.micros(arguments),
            (_, _, Some(own)) => {
                own.earliest_us + own.starts.iter().filter_map(|it| it.delay_us).min().unwrap_or(0)
            }
            _ => {
                let timing = interface.timing(operation, false);
                now_us += timing.map_or(0, |it| u64::from(it.deadline_us) + u64::from(it.hold_us));
                0
            }
        };
        if wait_us > 0 {
            let from_us = if is_waiting { last.start } else { now_us };
            now_us += wait_us.min(u32::MAX.into());
            (last, waits) = (from_us..now_us, waits + u32::from(!is_waiting));
        }
        is_waiting = wait_us > 0;
    }
    let before_ms = last.start.midpoint(last.end).div_ceil(1000) as u32;
    match waits {
        _ if !time.wraps => 0,
        0 => 0,
        // A clock that wraps in 32 bits does so in 16 too, so most tests have that.
        _ if waits % 3 == 2 => u32::from((before_ms as u16).wrapping_neg()),
        _ => before_ms.wrapping_neg(),
    }
}
