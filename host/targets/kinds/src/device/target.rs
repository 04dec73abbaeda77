//! Runs steps on a device, and decides who is to blame when one goes wrong.
//!
//! | What went wrong | If replays from the reset repeat it | If they do not |
//! |---|---|---|
//! | A wrong outcome that the line cannot have caused; a crash | It fails, with no replay | |
//! | Any other wrong outcome; silence; an unknown reply | It fails | An error, which stands |
//! | The port went away | It fails | An error, and the test is run again |
//! | A wrong checksum, or the like | An error with no replay, and the test is run again | |
//!
//! So no action is ever sent again, other than in a whole new attempt that starts with a reset.

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;
use std::time::Duration;

use hil_bind::{Defect, Interface, Malformed};
use hil_link::{Log, RigError, TargetInfo};
use hil_model::Value;

use crate::device::connections::Connections;
use crate::device::driver::{Driver, Mishap};
use crate::device::fault::Fault;
use crate::device::protocol::Reply;
use crate::device::transcript::Entry;
use crate::mapping::{Act, Routine};
use crate::polling::HostClock;
use crate::probe::Claim;
use crate::recording::{Cue, Recording};
use crate::step::{Action, End, Ran, Step};
use crate::target::Target;

/// How often a doubtful failure must recur. A noisy line may well hit the same step twice.
const REPLAYS: usize = 2;
/// The exchanges that are shown of a step that has not passed.
const LAST_EXCHANGES: usize = 12;
/// A cycle of a slow PLC.
const SECOND_LOOK: Duration = Duration::from_millis(100);

pub struct Device {
    driver: Driver,
    info: TargetInfo,
    clock: HostClock,
    /// The steps since the last reset, each with what it was seen to do.
    history: Vec<Step>,
    /// How operations have been shown to fail. The same again needs no replay.
    convicted: HashSet<(Option<usize>, Symptom)>,
    /// No wrong state has yet been seen to stay wrong.
    may_lag: bool,
    is_safe: bool,
    /// Nothing more may be sent until the connections are in step again.
    is_lost: bool,
    /// It is left for the next use of the device, so that it hides no verdict.
    error: Option<RigError>,
    /// Last, so that it is let go when the ports have closed.
    _claim: Claim,
}

/// How one try at a step went.
enum Attempt {
    /// The line has no part in this.
    Certain(End),
    /// A wrong outcome, which damage on the line could explain.
    Doubtful(End),
    Fault(Fault),
}

#[derive(PartialEq, Eq, Hash)]
enum Symptom {
    End(Discriminant<End>),
    Fault(Discriminant<Fault>),
}

impl Attempt {
    fn symptom(&self) -> Symptom {
        match self {
            Attempt::Certain(end) | Attempt::Doubtful(end) => Symptom::End(discriminant(end)),
            Attempt::Fault(fault) => Symptom::Fault(discriminant(fault)),
        }
    }
}

impl Device {
    pub fn new(
        mut connections: Connections,
        interface: &Interface,
        claim: Claim,
    ) -> Result<Device, RigError> {
        connections.greet()?;
        connections.transcript.take();
        let Connections { mapping, settings, options, .. } = &connections;
        let mut routines = mapping.operations.iter().flatten();
        let info = TargetInfo {
            name: options.name.clone(),
            description: connections.description(),
            emulated: settings.is_emulated(),
            physical: settings.is_physical(),
            identity: connections.identity.clone().unwrap_or_default(),
            can_refuse: mapping.can_refuse,
            is_timed: interface.timing(None, false).is_some()
                || routines.any(|it| !mapping.is_synchronous(it)),
            sends_readings: true,
            ..TargetInfo::default()
        };
        Ok(Device {
            driver: Driver::new(connections, interface),
            info,
            clock: HostClock::default(),
            history: Vec::new(),
            convicted: HashSet::new(),
            may_lag: true,
            // Until a step runs, the device is as it was found.
            is_safe: true,
            is_lost: false,
            error: None,
            _claim: claim,
        })
    }

    fn get_in_step(&mut self) -> Result<(), RigError> {
        if self.is_lost {
            self.driver.connections.recover()?;
            (self.is_lost, self.driver.state) = (false, None);
        }
        Ok(())
    }

    /// What the device prints goes to `log`, and so do the exchanges of a step that does not pass.
    fn attempt(&mut self, step: &Step, log: &mut dyn FnMut(String)) -> Result<Attempt, RigError> {
        self.driver.connections.options.check_stop()?;
        self.get_in_step()?;
        self.is_safe = false;
        let attempt = match self.driver.step(step) {
            Ok((end, is_delivered)) => {
                self.weigh(step, end, is_delivered).unwrap_or_else(Attempt::Fault)
            }
            Err(Mishap::Fault(fault)) => Attempt::Fault(fault),
            Err(Mishap::Unsendable(why)) => Attempt::Certain(End::Unsendable(why)),
            Err(Mishap::Rig(error)) => {
                self.is_lost = !matches!(error, RigError::Stopped);
                return Err(error);
            }
        };
        self.is_lost = matches!(attempt, Attempt::Fault(_));
        let entries = self.driver.connections.transcript.take();
        let restart = restart(&entries, Some(&step.action));
        self.is_lost |= restart.is_some();
        let attempt = restart.map_or(attempt, Attempt::Certain);
        let has_passed = matches!(attempt, Attempt::Certain(End::Done | End::Reported(_)));
        worth_showing(&entries, !has_passed || self.driver.connections.options.is_trial)
            .for_each(log);
        Ok(attempt)
    }

    /// On a line with no checksum, a state counts once it has been read twice.
    fn weigh(&mut self, step: &Step, end: End, is_delivered: bool) -> Result<Attempt, Fault> {
        let is_checked = self.driver.connections.all.iter().all(|it| it.is_checked());
        let mut is_steady = |state: &[Value]| {
            let again = self.driver.read_state()?;
            Ok::<_, Fault>(again.is_ok_and(|it| it == state || self.driver.interface.has_margins()))
        };
        let is_certain = match (&end, &step.expect) {
            (End::Done, _) => true,
            _ if is_checked => true,
            (End::Reported(Ok(seen)), _) => is_steady(&seen.state)?,
            (End::Mismatch(Ok(seen)), Some(expected)) => {
                is_delivered
                    && is_steady(&seen.state)?
                    && !self.driver.is_near(&expected.state, &seen.state)
            }
            _ => false,
        };
        if let (End::Mismatch(Ok(seen)), Some(expected)) = (&end, &step.expect)
            && !self.driver.is_near(&expected.state, &seen.state)
            && self.may_lag
        {
            self.may_lag = self.look_twice(&expected.state)?;
        }
        Ok(if is_certain { Attempt::Certain(end) } else { Attempt::Doubtful(end) })
    }

    /// Finds out whether the device is only slower than the settings say.
    fn look_twice(&mut self, expected: &[Value]) -> Result<bool, Fault> {
        self.driver.pause(SECOND_LOOK)?;
        let lags =
            self.driver.read_state()?.is_ok_and(|state| self.driver.is_near(expected, &state));
        if lags {
            self.driver.connections.transcript.add(Entry::Printed(format!(
                "the state was right {SECOND_LOOK:?} later: if the device may take that long, \
                 give it a deadline under `[models.{}.binding.timing]` in hil.toml",
                self.driver.interface.machine()
            )));
        }
        Ok(lags)
    }

    fn examine(&mut self, step: &Step, log: &mut dyn FnMut(String)) -> Result<End, RigError> {
        let attempt = match self.attempt(step, log)? {
            Attempt::Certain(end) => return Ok(end),
            Attempt::Fault(fault @ Fault::Crashed(_)) => {
                return Ok(End::Crashed(fault.to_string()));
            }
            Attempt::Fault(fault @ Fault::Disturbed(_)) => {
                return Ok(End::Interrupted(fault.to_string()));
            }
            Attempt::Doubtful(End::Reported(Ok(_))) => {
                return Ok(End::Rejected(
                    "two readings differ, on a line that has no checksum".to_owned(),
                ));
            }
            attempt => attempt,
        };
        let charge = (step.action.operation(), attempt.symptom());
        let recurs = self.convicted.contains(&charge) || self.recurs(step, &charge.1)?;
        // Silence counts only from a device that can be heard again.
        self.get_in_step()?;
        self.convicted.extend(recurs.then_some(charge));
        let once = |account: &dyn std::fmt::Display| {
            format!(
                "{account}\nit did not happen again on a replay, so the line or the device may be at fault"
            )
        };
        Ok(match (attempt, recurs) {
            (Attempt::Certain(end) | Attempt::Doubtful(end), true) => end,
            (Attempt::Certain(_) | Attempt::Doubtful(_), false) => {
                End::Rejected(once(&"the outcome was wrong, on a line that has no checksum"))
            }
            (Attempt::Fault(fault @ Fault::Lost(_)), true) => End::Crashed(fault.to_string()),
            (Attempt::Fault(fault @ Fault::Lost(_)), false) => End::Interrupted(once(&fault)),
            (Attempt::Fault(fault), false) => End::Rejected(once(&fault)),
            // No test has got under way, so the mapping may as well be wrong.
            (Attempt::Fault(fault), true) if step.action == Action::Reset => {
                End::Rejected(format!("in the reset, {fault}"))
            }
            (Attempt::Fault(fault @ Fault::Silent(_)), true) => {
                log(fault.to_string());
                End::Hung
            }
            (Attempt::Fault(fault), true) => {
                let defect =
                    Defect::Unexpected(format!("is not one that the mapping knows: {fault}"));
                let seen = Err(Malformed { name: None, defect });
                if step.expect.is_some() { End::Mismatch(seen) } else { End::Reported(seen) }
            }
        })
    }

    /// Whether each replay comes as far as `step`, and then goes wrong in the same way.
    fn recurs(&mut self, step: &Step, symptom: &Symptom) -> Result<bool, RigError> {
        let lead_in = std::mem::take(&mut self.history);
        for _ in 0..REPLAYS {
            for earlier in &lead_in {
                if !matches!(self.attempt(earlier, &mut drop)?, Attempt::Certain(End::Done)) {
                    return Ok(false);
                }
            }
            match self.attempt(step, &mut drop)? {
                Attempt::Certain(End::Reported(Ok(_)))
                | Attempt::Doubtful(End::Reported(Ok(_))) => return Ok(false),
                again if again.symptom() != *symptom => return Ok(false),
                _ => {}
            }
        }
        Ok(true)
    }

    fn run_steps(
        &mut self,
        steps: &[Step],
        progress: &mut dyn FnMut(usize),
        logs: &mut Vec<Log>,
    ) -> Result<(usize, End), RigError> {
        for (index, step) in steps.iter().enumerate() {
            if step.action == Action::Reset {
                self.history.clear();
            } else if self.history.is_empty() {
                let problem = "the device's state is not known, and the run starts with no reset";
                return Ok((index, End::Interrupted(problem.to_owned())));
            }
            match self.examine(step, &mut |text| logs.push(Log { step: index, text })) {
                Ok(End::Done) => self.history.push(step.clone()),
                Ok(End::Reported(Ok(seen))) => {
                    self.history.push(Step { expect: Some(seen.clone()), ..step.clone() });
                    return Ok((index, End::Reported(Ok(seen))));
                }
                Ok(end) => {
                    self.error = self.make_safe().err();
                    return Ok((index, end));
                }
                Err(RigError::Stopped) => return Ok((index, End::Stopped)),
                Err(error) => return Err(error),
            }
            progress(index + 1);
        }
        Ok((steps.len(), End::Done))
    }

    /// Sends every action that it can, whatever becomes of the others.
    fn take_safe_state(&mut self) -> Result<(), String> {
        self.get_in_step().map_err(|error| error.to_string())?;
        let mapping = Arc::clone(&self.driver.connections.mapping);
        let routine = &mapping.safe_state;
        let mut problem = None;
        for actions in routine.actions.chunk_by(|_, next| !matches!(next, Act::Send { .. })) {
            let part = Routine { actions: actions.to_vec(), ..routine.clone() };
            problem = problem.or(match self.driver.call(&part, &[]) {
                Ok(call) => {
                    (call.reply == Reply::Refused).then(|| "the device refused it".to_owned())
                }
                Err(Mishap::Fault(fault)) => Some(fault.to_string()),
                Err(Mishap::Unsendable(why)) => Some(why),
                Err(Mishap::Rig(error)) => Some(error.to_string()),
            });
        }
        if !mapping.is_synchronous(routine) {
            problem = problem.or(self.driver.pause(SECOND_LOOK).err().map(|it| it.to_string()));
        }
        // Some commands get no answer, but a reading after them does.
        let state = self.driver.read_state();
        self.driver.state = state.clone().ok().and_then(Result::ok);
        problem.or(state.err().map(|fault| fault.to_string())).map_or(Ok(()), Err)
    }
}

/// A banner that no reset has asked for.
fn restart(entries: &[Entry], action: Option<&Action>) -> Option<End> {
    let banner = entries.iter().find(|it| matches!(it, Entry::Restarted(_)));
    let banner = banner.filter(|_| action != Some(&Action::Reset))?;
    Some(End::Restarted(format!("the device restarted: {banner}")))
}

/// What the device has printed, and the last exchanges if those `are_wanted`.
fn worth_showing(entries: &[Entry], are_wanted: bool) -> impl Iterator<Item = String> {
    let first = entries.len().saturating_sub(if are_wanted { LAST_EXCHANGES } else { 0 });
    let shown = entries
        .iter()
        .enumerate()
        .filter(move |(place, it)| *place >= first || matches!(it, Entry::Printed(_)));
    shown.map(|(_, entry)| entry.to_string())
}

impl Target for Device {
    fn info(&self) -> &TargetInfo {
        &self.info
    }

    fn run(&mut self, steps: &[Step], progress: &mut dyn FnMut(usize)) -> Result<Ran, RigError> {
        self.error.take().map_or(Ok(()), Err)?;
        let mut logs = Vec::new();
        let (passed, end) =
            self.run_steps(steps, progress, &mut logs).inspect_err(|_| self.history.clear())?;
        Ok(Ran { passed, end, logs })
    }

    fn record(&mut self, cue: &Cue) -> Result<Recording, RigError> {
        self.error.take().map_or(Ok(()), Err)?;
        self.get_in_step()?;
        self.is_safe = false;
        let mut recording = self.clock.record(&mut self.driver, cue)?;
        let entries = self.driver.connections.transcript.take();
        recording.end = restart(&entries, cue.action.as_ref()).unwrap_or(recording.end);
        self.is_lost = !matches!(recording.end, End::Done | End::Stopped | End::Unsendable(_));
        recording.logs.extend(
            worth_showing(&entries, self.is_lost || self.driver.connections.options.is_trial)
                .map(|text| Log { step: 0, text }),
        );
        if self.is_lost {
            self.error = self.make_safe().err();
        }
        Ok(recording)
    }

    fn restart(&mut self) -> Result<bool, RigError> {
        self.make_safe()?;
        let is_done = self.driver.connections.restart()?;
        self.is_safe &= !is_done;
        Ok(is_done)
    }

    fn make_safe(&mut self) -> Result<(), RigError> {
        self.history.clear();
        if !self.is_safe {
            let taken = self.take_safe_state();
            self.driver.connections.transcript.take();
            (self.is_safe, self.is_lost) = (taken.is_ok(), taken.is_err());
            taken.map_err(|problem| RigError::Unconfirmed {
                link: self.info.description.clone(),
                problem,
            })?;
        }
        Ok(())
    }

    fn close(mut self: Box<Self>) -> Result<Option<String>, RigError> {
        let closed = self.make_safe();
        // It has had its one try.
        self.is_safe = true;
        closed.map(|()| None)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // Nobody is left to tell.
        let _ = self.make_safe();
    }
}
