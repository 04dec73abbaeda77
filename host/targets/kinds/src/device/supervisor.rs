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
use std::time::Duration;

use hil_bind::{Defect, Malformed};
use hil_link::RigError;
use hil_model::Value;

use crate::device::driver::{Driver, Mishap};
use crate::device::fault::Fault;
use crate::device::transcript::Entry;
use crate::step::{Action, End, Step};

/// The exchanges that are shown of a step that has not passed.
const LAST_EXCHANGES: usize = 12;
/// A cycle of a slow PLC.
const SECOND_LOOK: Duration = Duration::from_millis(100);

pub struct Supervisor {
    pub driver: Driver,
    /// The steps since the last reset, each with what it was seen to do.
    pub history: Vec<Step>,
    /// Nothing more may be sent until the connections are in step again.
    pub is_lost: bool,
    /// How operations have been shown to fail. The same again needs no replay.
    convicted: HashSet<(Option<usize>, Symptom)>,
    /// No wrong state has yet been seen to stay wrong.
    may_lag: bool,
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

impl Supervisor {
    pub fn new(driver: Driver) -> Supervisor {
        let (history, convicted) = Default::default();
        Supervisor { driver, history, is_lost: false, convicted, may_lag: true }
    }

    pub fn get_in_step(&mut self) -> Result<(), RigError> {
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
        if let Attempt::Certain(End::Mismatch(Ok(seen)))
        | Attempt::Doubtful(End::Mismatch(Ok(seen))) = &attempt
            && let Some(expected) = step
                .expect
                .as_ref()
                .filter(|it| self.may_lag && !self.driver.is_near(&it.state, &seen.state))
        {
            let lags = self.look_twice(&expected.state);
            (self.is_lost, self.may_lag) = (lags.is_err(), lags == Ok(true));
        }
        let has_passed = matches!(attempt, Attempt::Certain(End::Done | End::Reported(_)));
        Ok(self.review(Some(&step.action), has_passed, log).map_or(attempt, Attempt::Certain))
    }

    /// Takes the transcript since `action`, for `log`. Returns the end that a restart in it makes.
    pub fn review(
        &mut self,
        action: Option<&Action>,
        has_passed: bool,
        log: &mut dyn FnMut(String),
    ) -> Option<End> {
        let entries = self.driver.connections.transcript.take();
        let banner = entries.iter().find(|it| matches!(it, Entry::Restarted(_)));
        let banner = banner.filter(|_| action != Some(&Action::Reset));
        self.is_lost |= banner.is_some();
        let is_quiet = has_passed && banner.is_none() && !self.driver.connections.options.is_trial;
        let first = entries.len().saturating_sub(if is_quiet { 0 } else { LAST_EXCHANGES });
        for (place, entry) in entries.iter().enumerate() {
            if place >= first || matches!(entry, Entry::Printed(_)) {
                log(entry.to_string());
            }
        }
        banner.map(|banner| End::Restarted(format!("the device restarted: {banner}")))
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

    /// Runs a step. After any end but a pass or a report, the next must be a reset.
    pub fn run(&mut self, step: &Step, log: &mut dyn FnMut(String)) -> Result<End, RigError> {
        if step.action == Action::Reset {
            self.history.clear();
        } else if self.history.is_empty() {
            let problem = "the device's state is not known, and the run starts with no reset";
            return Ok(End::Interrupted(problem.to_owned()));
        }
        let end = self.examine(step, log);
        match &end {
            Ok(End::Done) => self.history.push(step.clone()),
            Ok(End::Reported(Ok(seen))) => {
                self.history.push(Step { expect: Some(seen.clone()), ..step.clone() })
            }
            _ => self.history.clear(),
        }
        end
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
        let replays = self.driver.connections.all.iter().map(|it| it.replays()).max();
        for _ in 0..replays.unwrap_or(0) {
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
}
