//! Makes one call on a device, and observes what comes of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hil_bind::{Answer, Interface, Malformed, Observation, Timing};
use hil_link::RigError;
use hil_model::Value;
use itertools::Itertools;

use crate::device::connections::Connections;
use crate::device::fault::Fault;
use crate::device::protocol::Reply;
use crate::device::transcript::{Fields, Notice};
use crate::device::window::{Moment, Progress, Window};
use crate::mapping::{Act, Address, Comparison, Leaf, Mapping, Raw, Routine, Source};
use crate::step::{Action, End, Reading, Seen, Step};

/// What this computer's scheduler may add to a time without anybody noticing.
const JITTER: Duration = Duration::from_millis(10);

pub struct Driver {
    pub connections: Connections,
    pub interface: Interface,
    /// What the device showed last.
    pub state: Option<Vec<Value>>,
    /// The events that have not been taken yet, each with its connection.
    pub notices: Vec<(usize, Notice)>,
    /// The least time that an observation has taken.
    round_trip: Duration,
}

/// Why a step has no observation to be judged by.
pub enum Mishap {
    Fault(Fault),
    /// Nothing was sent.
    Unsendable(String),
    Rig(RigError),
}

/// A call that has been made.
pub struct Call {
    pub reply: Reply,
    /// When its last action was sent, and when that was answered.
    sent_at: Instant,
    answered_at: Instant,
    /// All its actions are known to have arrived as they were sent.
    pub is_delivered: bool,
}

impl From<Fault> for Mishap {
    fn from(fault: Fault) -> Mishap {
        Mishap::Fault(fault)
    }
}

impl From<RigError> for Mishap {
    fn from(error: RigError) -> Mishap {
        Mishap::Rig(error)
    }
}

impl Driver {
    pub fn new(connections: Connections, interface: &Interface) -> Driver {
        let interface = interface.clone();
        Driver {
            connections,
            interface,
            state: None,
            notices: Vec::new(),
            round_trip: Duration::MAX,
        }
    }

    fn mapping(&self) -> Arc<Mapping> {
        Arc::clone(&self.connections.mapping)
    }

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

    pub fn perform<'m>(
        &mut self,
        mapping: &'m Mapping,
        action: &Action,
    ) -> Result<(&'m Routine, Call), Mishap> {
        let lacking = |what: &str| Mishap::Unsendable(format!("the mapping has no way to {what}"));
        let (routine, arguments) = match action {
            Action::Reset => (&mapping.reset, &[][..]),
            Action::Inject(state) => {
                (mapping.inject.as_ref().ok_or_else(|| lacking("inject a state"))?, &state[..])
            }
            Action::Call(operation, arguments) => {
                let lacking = || {
                    lacking(&format!(
                        "call `{}`",
                        mapping.instance.model.operations[*operation].name
                    ))
                };
                (mapping.operations[*operation].as_ref().ok_or_else(lacking)?, &arguments[..])
            }
        };
        match self.call(routine, arguments)? {
            Call { reply: Reply::Refused, .. } if *action == Action::Reset => {
                Err(Fault::Unexpected("the device refused the reset".to_owned()).into())
            }
            call => Ok((routine, call)),
        }
    }

    fn restart(&mut self) -> Result<(), RigError> {
        self.connections.restart()?.then_some(()).ok_or_else(|| RigError::Mapping {
            message: "the mapping has no `reset`, and the target has no way to restart the device"
                .to_owned(),
            help: "add `reset` to the mapping, or a `reset` or `power_cycle` command to the target"
                .to_owned(),
        })
    }

    /// Sends the actions of `routine`, up to the first that is refused.
    pub fn call(&mut self, routine: &Routine, arguments: &[Value]) -> Result<Call, Mishap> {
        let values =
            self.connections.mapping.encode(routine, arguments).map_err(Mishap::Unsendable)?;
        let (mut fields, mut is_refused, mut is_delivered) = (Fields::new(), false, true);
        let (mut sent_at, mut answered_at) = (Instant::now(), Instant::now());
        for (place, (act, values)) in routine.actions.iter().zip(&values).enumerate() {
            match act {
                Act::Send { at, .. } => {
                    let connection = &mut self.connections.all[at.connection];
                    let reboots = matches!(routine.actions.get(place + 1), Some(Act::Boot(_)));
                    sent_at = Instant::now();
                    match connection.act(at.index, values) {
                        Ok(Reply::Accepted(own)) => fields.extend(own),
                        Ok(Reply::Refused) => is_refused = true,
                        Err(Fault::Silent(_) | Fault::Lost(_)) if reboots => {}
                        Err(fault) => return Err(fault.into()),
                    }
                    answered_at = Instant::now();
                    is_delivered &= connection.has_delivered();
                }
                Act::Wait(time) => self.pause(*time)?,
                Act::Boot(time) => {
                    self.connections.await_boot(*time)?;
                    (sent_at, answered_at) = (Instant::now(), Instant::now());
                }
                Act::Restart => {
                    self.restart()?;
                    (sent_at, answered_at) = (Instant::now(), Instant::now());
                }
                Act::Await(comparison) => self.await_value(comparison, &values[0])?,
                Act::Require(comparison) => is_refused = !self.holds(comparison, &values[0])?,
            }
            if is_refused {
                break;
            }
        }
        let reply = if is_refused { Reply::Refused } else { Reply::Accepted(fields) };
        Ok(Call { reply, sent_at, answered_at, is_delivered })
    }

    pub fn pause(&mut self, time: Duration) -> Result<(), Fault> {
        self.notices.extend(self.connections.listen(time)?);
        Ok(())
    }

    fn holds(&mut self, comparison: &Comparison, wanted: &Raw) -> Result<bool, Fault> {
        Ok(self.connections.read(&[comparison.at])?[0].is_same(wanted))
    }

    fn await_value(&mut self, comparison: &Comparison, wanted: &Raw) -> Result<(), Fault> {
        let mapping = self.mapping();
        let stated = mapping.connections[comparison.at.connection].port.timeout;
        let (limit, started) =
            (stated.unwrap_or(self.connections.options.step_deadline), Instant::now());
        loop {
            let is_last = started.elapsed() > limit;
            if self.holds(comparison, wanted)? {
                return Ok(());
            } else if is_last {
                return Err(Fault::Silent(format!(
                    "`until` did not see {wanted} within {limit:.1?}"
                )));
            }
            self.pause(mapping.period)?;
        }
    }

    /// The observable variables, as they are now.
    pub fn read_state(&mut self) -> Result<Result<Vec<Value>, Malformed>, Fault> {
        let mapping = self.mapping();
        self.read(&mapping.variables.iter().collect_vec(), &[])
    }

    pub fn read(
        &mut self,
        sources: &[&Source],
        fields: &[(String, Raw)],
    ) -> Result<Result<Vec<Value>, Malformed>, Fault> {
        let (readings, started) = (readings(sources), Instant::now());
        let values = self.connections.read(&readings)?;
        self.round_trip = self.round_trip.min(started.elapsed());
        let given = |leaf: &Leaf| match leaf.reading {
            Some(at) => readings.binary_search(&at).ok().map(|place| &values[place]),
            None => fields.iter().rfind(|field| field.0 == leaf.name).map(|field| &field.1),
        };
        Ok(sources.iter().map(|source| source.decode(&given)).collect())
    }

    fn look(&mut self, step: &Step, routine: &Routine, call: &Call) -> Result<Seen, Fault> {
        let mapping = self.mapping();
        let (results, fields) = match &call.reply {
            Reply::Accepted(fields) => (&routine.results[..], &fields[..]),
            Reply::Refused => Default::default(),
        };
        let seen = self.read(&mapping.variables.iter().chain(results).collect_vec(), fields)?.map(
            |mut state| {
                let results = state.split_off(mapping.variables.len());
                let answer = match (&call.reply, &step.action) {
                    (Reply::Refused, _) => Answer::Refused,
                    (_, Action::Call(..)) => Answer::Results(results),
                    _ => Answer::None,
                };
                Observation { state, answer }
            },
        );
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
        let mut all = self.interface.variables().iter().zip(&held.state).zip(&seen.state);
        all.all(|((field, one), other)| {
            match (self.interface.demands.margins.get(&field.name), one, other) {
                (Some(&margin), Value::Int(one), Value::Int(other)) => one
                    .to_i128()
                    .zip(other.to_i128())
                    .is_some_and(|(a, b)| a.abs_diff(b) <= 2 * u128::from(margin)),
                _ => one == other,
            }
        })
    }

    /// Observes the device again and again, until the step has kept its `timing` or broken it.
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
        let is_atomic = is_atomic(&mapping);
        let timing =
            Timing { earliest_us: if before.is_some() { timing.earliest_us } else { 0 }, ..timing };
        let (mut window, mut held, mut last) = (None, None, None);
        loop {
            self.connections.options.check_stop()?;
            let least = call.answered_at.elapsed();
            let seen = self.look(step, routine, call)?;
            let moment = Moment { least, most: call.sent_at.elapsed() };
            let slack = 3 * self.round_trip + 2 * mapping.period + JITTER;
            let window = window.get_or_insert_with(|| {
                Window::new(timing, slack, expected.is_none(), is_unchanged)
            });
            let was_holding = window.is_holding();
            let is_right = held
                .as_ref()
                .map_or(self.is_expected(step, routine, &seen), |it| self.is_held(it, &seen));
            let progress = window.judge(moment, is_right);

            // Several requests may show a mixture of two states, but hardly the same one twice.
            let is_real = is_atomic || last.replace(seen.clone()).as_ref() == Some(&seen);
            let on_the_way = seen
                .as_ref()
                .ok()
                .map(|it| &it.state)
                .filter(|it| !is_right && Some(*it) != before.as_ref());
            if is_real
                && step
                    .watch
                    .as_ref()
                    .zip(on_the_way)
                    .is_some_and(|(accepts, state)| !accepts(state))
            {
                let glitch = if let (Progress::Broken(glitch), true) = (progress, was_holding) {
                    Some(glitch)
                } else {
                    None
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
            self.pause(
                mapping.period.min(window.next_limit().saturating_sub(call.answered_at.elapsed())),
            )?;
        }
    }
}

/// In ascending order.
fn readings(sources: &[&Source]) -> Vec<Address> {
    let leaves = sources.iter().flat_map(|source| source.leaves());
    leaves.filter_map(|leaf| leaf.reading).sorted().collect()
}

fn is_atomic(mapping: &Mapping) -> bool {
    let readings = readings(&mapping.variables.iter().collect_vec());
    let indices = readings.iter().map(|at| at.index).collect_vec();
    readings.iter().map(|at| at.connection).all_equal()
        && readings.first().is_none_or(|&at| mapping.protocol(at).is_atomic(&indices))
}
