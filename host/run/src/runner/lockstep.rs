//! Drives a target one step at a time, for someone who picks each call after seeing the last.

use hil_bind::{Answer, Interface};
use hil_model::{Instance, Span, State, Value};
use hil_suite::oracle::Behaviour;
use hil_target::{End, Ran, RigError};
use itertools::Itertools;

use crate::runner::belief::{Belief, Prediction, Stimulus, Tracker, before_reset};
use crate::runner::judge::Finding;
use crate::runner::step::Prepared;
use crate::runner::{Difference, RunOptions, Session, Verdict};

pub struct Lockstep<'a> {
    tracker: Tracker<'a>,
    session: &'a mut Session,
    /// `None` while the controller needs a reset.
    belief: Option<Belief>,
    /// The values in its last answer.
    shown: Vec<(usize, Value)>,
}

/// What came of a step.
pub enum StepResult {
    /// The controller did what the model allows, and is now in one of these states.
    Conforms { states: Vec<State>, results: Option<Vec<Value>> },
    /// The model promises nothing. In words, what the controller did; it now needs a reset.
    Unjudged(String),
    /// Unless the verdict is `skipped`, the controller now needs a reset.
    Ended { verdict: Verdict, message: String, differences: Vec<Difference>, span: Option<Span> },
}

impl From<Finding> for StepResult {
    fn from(Finding { verdict, message, differences, span, .. }: Finding) -> StepResult {
        StepResult::Ended { verdict, message: message.unwrap_or_default(), differences, span }
    }
}

impl<'a> Lockstep<'a> {
    pub fn new(
        instance: &'a Instance,
        interface: &'a Interface,
        options: &'a RunOptions,
        session: &'a mut Session,
    ) -> Self {
        let tracker = Tracker::new(instance, interface, options, (&*session).into());
        Lockstep { tracker, session, belief: None, shown: Vec::new() }
    }

    /// What the controller showed after its last step, by the index of the variable.
    pub fn shown(&self) -> &[(usize, Value)] {
        &self.shown
    }

    /// Otherwise it needs a reset.
    pub fn is_in_step(&self) -> bool {
        self.belief.is_some()
    }

    /// Makes a call, given by the index of its operation, or else a reset. What the target prints
    /// meanwhile goes to `logs`.
    pub fn step(&mut self, call: Stimulus, logs: &mut Vec<String>) -> Result<StepResult, RigError> {
        let skipped = |why: String| Ok(Finding::new(Verdict::Skipped, why).into());
        let belief = match (&call, &self.belief) {
            (None, _) => before_reset(),
            (_, Some(belief)) => belief.clone(),
            (_, None) => return skipped("the controller is out of step, and needs a reset".into()),
        };
        let prediction = match self.tracker.predict(&belief, &call) {
            Ok(prediction) => prediction,
            Err(error) => return skipped(error.to_string()),
        };
        let Prepared { step, prediction, then } =
            match self.tracker.prepare(&belief, &call, prediction) {
                Ok(prepared) => prepared,
                Err(Finding { verdict: Verdict::Waived, message, .. }) => {
                    return skipped(format!(
                        "an oracle waives this call: {}",
                        message.unwrap_or_default()
                    ));
                }
                Err(finding) => return Ok(Finding { verdict: Verdict::Skipped, ..finding }.into()),
            };
        let (tracker, mut seen) = (&mut self.tracker, None);
        self.belief = None;
        self.shown.clear();
        self.session.exchange(
            std::slice::from_ref(&step),
            |Ran { end, logs: printed, .. }, _| {
                logs.extend(printed.into_iter().map(|log| log.text));
                let observed = match &end {
                    End::Done => step.expect.clone(),
                    End::Stopped => None,
                    end => tracker.response(end).ok().and_then(Result::ok),
                };
                let values = observed.iter().flat_map(|it| it.state.iter().cloned());
                self.shown.extend(tracker.interface.observable().iter().copied().zip(values));
                let judged = match (end, step.expect.clone().zip(then)) {
                    (End::Stopped, _) => return false,
                    (End::Done, Some((observed, belief))) => Ok((belief, observed.answer)),
                    (end, _) => judge(tracker, &belief, &call, &prediction, &end),
                };
                seen.insert(judged).is_err()
            },
        )?;
        Ok(match seen.ok_or(RigError::Stopped)? {
            Ok((belief, answer)) => {
                let results = if let Answer::Results(all) = answer { Some(all) } else { None };
                StepResult::Conforms { states: self.belief.insert(belief).values.clone(), results }
            }
            Err(seen) => seen,
        })
    }
}

/// The belief and the answer, if the controller can go on.
fn judge(
    tracker: &mut Tracker,
    belief: &Belief,
    call: &Stimulus,
    prediction: &Prediction,
    end: &End,
) -> Result<(Belief, Answer), StepResult> {
    match (tracker.response(end)?, prediction.unspecified_at) {
        (Ok(observed), Some(_)) => {
            let model = &tracker.instance.model;
            let variables = tracker.interface.observable().iter().map(|&at| model.variables[at]);
            let shown = |(variable, value)| {
                format!(
                    "{} = {}",
                    model.printer().name(variable),
                    model.printer().value_of(variable, value)
                )
            };
            let verb = if observed.answer == Answer::Refused { "refused" } else { "accepted" };
            let state = variables.zip(&observed.state).map(shown).join(", ");
            Err(StepResult::Unjudged(format!("the controller {verb} it, and shows: {state}")))
        }
        (Err(behaviour @ (Behaviour::Restarted { .. } | Behaviour::Malformed { .. })), Some(_)) => {
            Err(StepResult::Unjudged(format!("the controller {behaviour}")))
        }
        (response, _) => {
            let belief = tracker.conclude(belief, call, prediction, end)?;
            Ok((belief, response.map_or(Answer::None, |observed| observed.answer)))
        }
    }
}
