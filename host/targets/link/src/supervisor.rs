//! Runs steps and, when the target is lost, decides which step is to blame.
//!
//! | The loss is | The step fails |
//! |---|---|
//! | The controller's | always. |
//! | The rig's, by the evidence | if that same step does it again. |
//!
//! The step is known if the target's recorder names it, or if it was the only one unanswered.
//! Otherwise a replay from the last reset sends the suspects one at a time. If that finds
//! nothing, the first suspect fails.

use std::collections::HashSet;
use std::ops::Range;

use crate::connection::{Loss, Outcome};
use crate::history::History;
use crate::incident::{ABANDONED, Incident, Symptom};
use crate::recovery::{Contact, Device};
use crate::{Action, End, Log, Ran, RigError, Step};

/// A session is renewed at a reset after this many steps, long before its counters could wrap.
const LONG_SESSION: u32 = 1 << 30;
/// A replay sends the steps of earlier runs so many at a time.
const REPLAYED_AT_ONCE: usize = 4_096;

pub(crate) struct Supervisor {
    pub device: Device,
    /// The steps of earlier runs since the last reset, each with what it was seen to do.
    history: History,
    /// The operations that have hung (`None` is the reset). Their steps are sent alone, so that a
    /// further hang needs no replay.
    hung: HashSet<Option<u16>>,
}

/// How one try at a list of steps went.
enum Attempt {
    Ended { passed: usize, end: End },
    Lost { suspects: Range<usize>, incident: Incident },
}

impl Supervisor {
    pub fn new(device: Device) -> Self {
        Self { device, history: History::default(), hung: HashSet::new() }
    }

    pub fn run(
        &mut self,
        steps: &[Step],
        progress: &mut dyn FnMut(usize),
    ) -> Result<Ran, RigError> {
        let (mut reported, mut logs) = (0, Vec::new());
        let mut report = |passed| {
            if passed > reported {
                reported = passed;
                progress(passed);
            }
        };
        let (passed, end) = match self.examine(steps, &mut report, &mut logs) {
            Ok((passed, end)) => {
                report(passed);
                (passed, end)
            }
            Err(RigError::Stopped) => (reported, End::Stopped),
            Err(error) => {
                self.history.clear();
                return Err(error);
            }
        };
        self.remember(steps, passed, &end);
        let last = passed.min(steps.len().saturating_sub(1));
        logs.iter_mut().for_each(|log| log.step = log.step.min(last));
        Ok(Ran { passed, end, logs })
    }

    pub fn make_safe(&mut self) -> Result<(), RigError> {
        self.history.clear();
        self.device.make_safe()
    }

    fn examine(
        &mut self,
        steps: &[Step],
        progress: &mut dyn FnMut(usize),
        logs: &mut Vec<Log>,
    ) -> Result<(usize, End), RigError> {
        match steps.first().map(|step| &step.action) {
            None => return Ok((0, End::Done)),
            Some(Action::Reset) => {
                if matches!(&self.device.contact, Contact::Open(it) if it.passed > LONG_SESSION) {
                    self.device.end_session();
                }
            }
            Some(_) if self.history.is_empty() => {
                let problem =
                    "the controller's state is not known, and the run starts with no reset";
                return Ok((0, End::Interrupted(problem.to_owned())));
            }
            Some(_) => {}
        }
        let lock_step = self.device.connection.options.lock_step;
        let hung = self.hung.clone();
        let alone = |index: usize| lock_step || hung.contains(&steps[index].action.operation());
        match self.attempt(steps, &alone, progress, logs)? {
            Attempt::Ended { passed, end } => Ok((passed, end)),
            Attempt::Lost { suspects, incident } => {
                self.investigate(steps, suspects, incident, progress, logs)
            }
        }
    }

    /// Replays until the step is known, or a replay adds nothing.
    fn investigate(
        &mut self,
        steps: &[Step],
        mut suspects: Range<usize>,
        mut incident: Incident,
        progress: &mut dyn FnMut(usize),
        logs: &mut Vec<Log>,
    ) -> Result<(usize, End), RigError> {
        // Each turn leaves one suspect, or blames the controller, so there are at most three.
        let remark = loop {
            let is_known = suspects.len() == 1;
            // An oracle may accept a restart, so the step must be shown to ask for it.
            if is_known && incident.blames_controller && !incident.is_orderly {
                return Ok(self.convict(steps, suspects.start, incident, logs));
            }
            progress(suspects.start);
            match self.replay(steps, &suspects) {
                Ok(Replay::Lost { step: Some(step), incident: again }) => {
                    let recurs = again.symptom == incident.symptom;
                    let is_alike = recurs && !incident.blames_controller;
                    let points_to_step = again.blames_controller || is_alike;
                    incident = incident.and(again);
                    if recurs && is_known {
                        return Ok(self.convict(steps, step, incident, logs));
                    } else if !points_to_step {
                        break "it did not happen again on a replay";
                    }
                    suspects = step..step + 1;
                }
                Ok(Replay::Lost { step: None, incident: again }) => {
                    incident = incident.and(again);
                    break "the replay was cut short by the steps before this one";
                }
                Ok(Replay::Ended { passed, end }) if !incident.blames_controller => {
                    // The replay's verdict must not hide what led to the replay.
                    let text = format!("before a replay: {}", incident.account.replace('\n', "; "));
                    logs.push(Log { step: passed, text });
                    return Ok((passed, end));
                }
                Ok(Replay::Ended { .. }) => break "a replay failed in another way",
                Ok(Replay::Passed) => break "it did not happen again on a replay",
                Ok(Replay::Diverged) => break "a replay did not get as far",
                Err(error) if !incident.blames_controller => return Err(error),
                Err(error) => {
                    self.device.give_up(error);
                    break "no replay was possible";
                }
            }
        };
        incident.account += &format!("\n{remark}");
        if !incident.blames_controller {
            return Ok((suspects.start, End::Interrupted(incident.account)));
        }
        if let later @ 1.. = suspects.len() - 1 {
            incident.account += &format!(
                "\nthe step is not known for certain: it is this one or one of the next {later}"
            );
        }
        Ok(self.convict(steps, suspects.start, Incident { is_orderly: false, ..incident }, logs))
    }

    fn convict(
        &mut self,
        steps: &[Step],
        step: usize,
        incident: Incident,
        logs: &mut Vec<Log>,
    ) -> (usize, End) {
        let end = match incident.symptom {
            Symptom::Restart if incident.is_orderly => End::Restarted(incident.account),
            Symptom::Crash | Symptom::Restart => End::Crashed(incident.account),
            Symptom::Hang => {
                self.hung.insert(steps[step].action.operation());
                logs.push(Log { step, text: incident.account.replace('\n', "; ") });
                End::Hung
            }
        };
        (step, end)
    }

    fn attempt(
        &mut self,
        steps: &[Step],
        alone: &dyn Fn(usize) -> bool,
        progress: &mut dyn FnMut(usize),
        logs: &mut Vec<Log>,
    ) -> Result<Attempt, RigError> {
        let mut session = self.device.take_session()?;
        let first = session.passed;
        let connection = &mut self.device.connection;
        let outcome = connection.transfer(&mut session, steps, alone, progress);
        if let Ok(Outcome::Lost { .. }) = outcome {
            connection.flush_text();
        }
        logs.extend(connection.logbook.take());

        match outcome {
            Ok(Outcome::Ended { passed, end }) => {
                self.device.contact = Contact::Open(session);
                match end {
                    End::Done | End::Reported(_) => {}
                    End::Stopped => match self.device.try_end_session() {
                        // A step that was still on its way may have asked for a restart.
                        Err(incident) if !incident.is_orderly => self.device.note(&incident),
                        _ => {}
                    },
                    _ => self.device.end_session(),
                }
                Ok(Attempt::Ended { passed, end })
            }
            Ok(Outcome::Lost { unanswered, loss: Loss::Abandoned }) => {
                self.device.contact = Contact::Closed(session);
                // If the session expired between two tests, nothing has been lost.
                if first > 0 && unanswered.start == 0 && steps[0].action == Action::Reset {
                    return self.attempt(steps, alone, progress, logs);
                }
                let end = End::Interrupted(ABANDONED.to_owned());
                Ok(Attempt::Ended { passed: unanswered.start, end })
            }
            Ok(Outcome::Lost { unanswered, loss }) => {
                let incident = self.device.recover(&session, &loss);
                // If that step has passed already, the loss falls on the one that was due.
                let suspects = (incident.step)
                    .map(|number| number.saturating_sub(first) as usize)
                    .map(|step| step.clamp(unanswered.start, unanswered.end - 1))
                    .map_or(unanswered, |step| step..step + 1);
                // What the target printed as it started belongs with the loss, not the next test.
                let banner = self.device.connection.logbook.take().into_iter();
                let step = suspects.start;
                logs.extend(banner.map(|log| Log { step, ..log }));
                Ok(Attempt::Lost { suspects, incident })
            }
            Err(error) => {
                self.device.contact = Contact::Open(session);
                self.device.end_session();
                Err(error)
            }
        }
    }

    /// Runs from the last reset before the suspects to their end, sending them one at a time.
    fn replay(&mut self, steps: &[Step], suspects: &Range<usize>) -> Result<Replay, RigError> {
        let reset = last_reset(&steps[..=suspects.start]);
        if reset.is_none() {
            let history = std::mem::take(&mut self.history);
            let stopped = self.replay_history(&history);
            self.history = history;
            if let Some(replay) = stopped? {
                return Ok(replay);
            }
        }
        let lead_in = &steps[reset.unwrap_or(0)..suspects.start];
        let script = &steps[reset.unwrap_or(0)..suspects.end];
        let suspect = |index: usize| Some(suspects.start + index.checked_sub(lead_in.len())?);
        let alone = |index| suspect(index).is_some();
        let replay = match self.attempt(script, &alone, &mut |_| {}, &mut Vec::new())? {
            Attempt::Ended { passed, end } => match (end, suspect(passed)) {
                (End::Stopped, _) => return Err(RigError::Stopped),
                (End::Done | End::Reported(_), _) => Replay::Passed,
                (End::Interrupted(_), _) | (_, None) => Replay::Diverged,
                (end, Some(passed)) => Replay::Ended { passed, end },
            },
            Attempt::Lost { suspects, incident } => {
                Replay::Lost { step: suspect(suspects.start), incident }
            }
        };
        if let Replay::Passed = replay {
            // The run ends here all the same.
            self.device.end_session();
        }
        Ok(replay)
    }

    /// `None` if all of it has passed again.
    fn replay_history(&mut self, history: &History) -> Result<Option<Replay>, RigError> {
        let mut steps = history.steps().peekable();
        while steps.peek().is_some() {
            let part: Vec<Step> = steps.by_ref().take(REPLAYED_AT_ONCE).collect();
            match self.attempt(&part, &|_| false, &mut |_| {}, &mut Vec::new())? {
                Attempt::Ended { end: End::Done, .. } => {}
                Attempt::Ended { end: End::Stopped, .. } => return Err(RigError::Stopped),
                Attempt::Ended { .. } => return Ok(Some(Replay::Diverged)),
                Attempt::Lost { incident, .. } => {
                    return Ok(Some(Replay::Lost { step: None, incident }));
                }
            }
        }
        Ok(None)
    }

    fn remember(&mut self, steps: &[Step], passed: usize, end: &End) {
        let (ran, observed) = match end {
            End::Done => (steps, None),
            End::Reported(observed) => (&steps[..=passed], Some(observed)),
            _ => return self.history.clear(),
        };
        let reset = last_reset(ran);
        if reset.is_some() {
            self.history.clear();
        }
        for step in &ran[reset.unwrap_or(0)..] {
            let expect = step.expect.as_ref().or(observed).cloned();
            self.history.push(Step { expect, ..step.clone() });
        }
    }
}

enum Replay {
    /// Every suspect came through.
    Passed,
    /// It went wrong before it reached the suspects.
    Diverged,
    /// A suspect has a verdict of its own.
    Ended { passed: usize, end: End },
    /// The target was lost in a suspect, or before it reached them.
    Lost { step: Option<usize>, incident: Incident },
}

fn last_reset(steps: &[Step]) -> Option<usize> {
    steps.iter().rposition(|step| step.action == Action::Reset)
}
