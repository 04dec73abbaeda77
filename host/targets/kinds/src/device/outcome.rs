//! Observes the outcome of a step: once, or again and again if the step takes time.

use std::time::Duration;

use hil_bind::{Answer, Observation, Timing};
use hil_link::Breach;
use hil_model::Value;
use itertools::Itertools;

use crate::device::driver::{Call, Driver, Mishap, readings};
use crate::device::fault::Fault;
use crate::device::protocol::Reply;
use crate::device::window::{Moment, Progress, Window};
use crate::mapping::{Mapping, Routine};
use crate::step::{Action, End, Reading, Seen, Step};

/// What this computer's scheduler may add to a time without anybody noticing.
const JITTER: Duration = Duration::from_millis(10);

impl Driver {
    /// Runs a step. Also returns whether its actions are known to have arrived as they were sent.
    pub fn step(&mut self, step: &Step) -> Result<(End, bool), Mishap> {
        let mapping = self.mapping();
        // Only a model with events has any use for them, and that is recorded instead.
        self.notices.clear();
        let (routine, call) = self.perform(&mapping, &step.action)?;
        let stated = self.interface.timing(step.action.operation(), step.expect.is_none());
        let end = match stated.or((!mapping.is_synchronous(routine)).then_some(Timing::DEFAULT)) {
            Some(timing) => self.follow(step, routine, &call, timing)?,
            None => match self.look(step, routine, &call)? {
                seen if step.expect.is_none() => End::Reported(seen),
                seen if self.is_expected(step, routine, &seen) => End::Done,
                seen => End::Mismatch(seen),
            },
        };
        Ok((end, call.is_delivered))
    }

    fn look(&mut self, step: &Step, routine: &Routine, call: &Call) -> Result<Seen, Fault> {
        let mapping = self.mapping();
        let (results, fields) = match &call.reply {
            Reply::Accepted(fields) => (&routine.results[..], &fields[..]),
            Reply::Refused => Default::default(),
        };
        let values = self.read(&mapping.variables.iter().chain(results).collect_vec(), fields)?;
        let seen = values.map(|mut state| {
            let results = state.split_off(mapping.variables.len());
            let answer = match (&call.reply, &step.action) {
                (Reply::Refused, _) => Answer::Refused,
                (_, Action::Call(..)) => Answer::Results(results),
                _ => Answer::None,
            };
            Observation { state, answer }
        });
        self.state = seen.as_ref().ok().map(|seen| seen.state.clone());
        Ok(seen)
    }

    fn is_expected(&self, step: &Step, routine: &Routine, seen: &Seen) -> bool {
        let (Some(expected), Ok(seen)) = (&step.expect, seen) else { return false };
        let is_answered = match (&expected.answer, &seen.answer) {
            (Answer::Results(expected), Answer::Results(seen)) => {
                let expected = expected.iter().cloned().map(Some).collect_vec();
                self.interface.results_agree(step.action.operation(), &expected, seen)
            }
            // Where nothing can show a refusal, it is enough that nothing changes.
            (Answer::Refused, Answer::Results(_)) => !routine.can_refuse,
            (expected, seen) => expected == seen,
        };
        is_answered && self.is_near(&expected.state, &seen.state)
    }

    pub fn is_near(&self, one: &[Value], other: &[Value]) -> bool {
        let mut all = self.interface.variables().iter().zip(one).zip(other);
        all.all(|((field, one), other)| self.interface.is_near(&field.name, one, other))
    }

    /// Whether `seen` is the `held` outcome of a step that has no expectation. Both may be off.
    fn is_held(&self, held: &Seen, seen: &Seen) -> bool {
        let (Ok(held), Ok(seen)) = (held, seen) else { return held == seen };
        let distance = |one: &Value, other: &Value| match (one, other) {
            (Value::Int(one), Value::Int(other)) => Some(one.to_i128()?.abs_diff(other.to_i128()?)),
            _ => None,
        };
        let mut all = self.interface.variables().iter().zip(&held.state).zip(&seen.state);
        all.all(|((field, one), other)| {
            let margin = self.interface.demands.margins.get(&field.name).copied().unwrap_or(0);
            one == other || distance(one, other).is_some_and(|it| it <= 2 * u128::from(margin))
        })
    }

    /// Observes the device until the step has kept its `timing` or broken it.
    fn follow(
        &mut self,
        step: &Step,
        routine: &Routine,
        call: &Call,
        timing: Timing,
    ) -> Result<End, Mishap> {
        let (mapping, before) = (self.mapping(), self.state.clone());
        let expected = step.expect.as_ref().map(|it| &it.state[..]);
        let is_unchanged = expected.zip(before.as_deref()).is_some_and(|(a, b)| self.is_near(a, b));
        let earliest_us = if before.is_some() { timing.earliest_us } else { 0 };
        let mut window =
            Window::new(Timing { earliest_us, ..timing }, expected.is_none(), is_unchanged);
        let is_forbidden = |seen: &Seen| match (&step.watch, seen) {
            (Some(accepts), Ok(seen)) => {
                before.as_ref() != Some(&seen.state) && !accepts(&seen.state)
            }
            _ => false,
        };
        let (is_atomic, mut held, mut last) = (is_atomic(&mapping), None, None);
        loop {
            self.connections.options.check_stop()?;
            let least = call.answered_at.elapsed();
            let seen = self.look(step, routine, call)?;
            let cycle = self.connections.all.iter().map(|it| it.cycle()).max().unwrap_or_default();
            let slack = 3 * self.round_trip + 2 * (mapping.period + cycle) + JITTER;
            let moment = Moment { least, most: call.sent_at.elapsed(), slack };
            let is_right = match &held {
                Some(held) => self.is_held(held, &seen),
                None => self.is_expected(step, routine, &seen),
            };
            let progress = window.judge(moment, is_right);

            // Several requests may show a mixture of two states, but hardly the same one twice.
            let is_real = is_atomic || last.replace(seen.clone()).as_ref() == Some(&seen);
            if is_real && !is_right && is_forbidden(&seen) {
                let glitch = match progress {
                    Progress::Broken(it) if it.breach == Breach::Glitch => Some(it),
                    _ => None,
                };
                let at_us = u32::try_from(least.as_micros()).unwrap_or(u32::MAX);
                return Ok(End::Forbidden(Reading { observed: seen, at_us, glitch }));
            }
            match progress {
                Progress::Open => {}
                Progress::Due => held = Some(seen),
                Progress::Passed if expected.is_some() => return Ok(End::Done),
                Progress::Passed => return Ok(End::Reported(held.unwrap_or(seen))),
                Progress::Broken(untimely) => return Ok(End::Untimely(seen, untimely)),
                Progress::Blurred => {
                    let account = "a reading came too late to tell whether the outcome was in time";
                    return Err(Fault::Disturbed(account.to_owned()).into());
                }
            }
            let left = window.next_limit().saturating_sub(call.answered_at.elapsed());
            self.pause(left.min(mapping.period))?;
        }
    }
}

fn is_atomic(mapping: &Mapping) -> bool {
    let readings = readings(&mapping.variables.iter().collect_vec());
    let indices = readings.iter().map(|at| at.index).collect_vec();
    readings.iter().map(|at| at.connection).all_equal()
        && readings.first().is_none_or(|&at| mapping.protocol(at).is_atomic(&indices))
}
