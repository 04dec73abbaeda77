//! One step: what is sent for it, and what its end means.

use hil_bind::Observation;
use hil_model::State;
use hil_suite::oracle::Behaviour;
use hil_target::{Action, End, Reading, Step};

use crate::runner::belief::{Belief, Prediction, Stimulus, Tracker};
use crate::runner::judge::Finding;
use crate::runner::{Verdict, readings};

/// A step that is ready to be sent.
pub struct Prepared {
    pub step: Step,
    pub prediction: Prediction,
    /// The belief once the target has confirmed the step's expectation, if it has one.
    pub then: Option<Belief>,
}

/// What the controller showed, or else what it did instead.
pub type Response = Result<Observation, Behaviour>;

impl Tracker<'_> {
    pub fn prepare(
        &mut self,
        belief: &Belief,
        stimulus: &Stimulus,
        prediction: Prediction,
    ) -> Result<Prepared, Finding> {
        self.permit(belief, stimulus, &prediction)?;
        let action = stimulus.clone().map_or(Action::Reset, |call| Action::Call(call.0, call.1));
        let expect = self.only_observation(&prediction, stimulus);
        let then = expect.as_ref().map(|only| self.matching(stimulus, &prediction, only));
        let watch = self.watch.get_or_init(|| readings::watch(self.instance, self.interface));
        let is_watched = prediction.unspecified_at.is_none() || prediction.must_keep_invariant;
        let step = Step { action, expect, watch: watch.clone().filter(|_| is_watched) };
        self.sendable(Prepared { step, prediction, then })
    }

    /// Fails if the interface cannot carry the step's values.
    pub fn sendable(&self, prepared: Prepared) -> Result<Prepared, Finding> {
        match prepared.step.check(self.interface) {
            Ok(()) => Ok(prepared),
            Err(too_wide) => Err(Finding::new(Verdict::Skipped, too_wide.to_string())),
        }
    }

    /// Fails if the rig is at fault.
    pub fn response(&self, end: &End) -> Result<Response, Finding> {
        Ok(match end {
            End::Reported(seen)
            | End::Mismatch(seen)
            | End::Untimely(seen, _)
            | End::Nonconforming(seen, _)
            | End::Forbidden(Reading { observed: seen, .. }) => match seen {
                Ok(observed) => Ok(observed.clone()),
                Err(it) if it.blames_controller() => {
                    Err(Behaviour::Malformed { how: it.to_string() })
                }
                Err(it) => return Err(Finding::new(Verdict::Error, it.to_string())),
            },
            End::Crashed(how) => Err(Behaviour::Crashed { how: how.clone() }),
            End::Restarted(how) => Err(Behaviour::Restarted { how: how.clone() }),
            End::Hung => Err(Behaviour::Hung),
            End::Rejected(why) => return Err(Finding::new(Verdict::Error, why)),
            End::Unsendable(why) => return Err(Finding::new(Verdict::Skipped, why)),
            End::Interrupted(why) => return Err(Finding::interrupted(why)),
            End::Diverged(how) => return Err(Finding::diverged(how)),
            End::Done | End::Stopped => unreachable!("these are not about a step"),
        })
    }

    /// Adds to a failure the `states` that came before it, and what was seen at its `end`.
    pub fn illustrate<'s>(
        &self,
        mut finding: Finding,
        states: impl Iterator<Item = &'s State>,
        end: &End,
    ) -> Finding {
        if finding.verdict == Verdict::Fail {
            let seen = self.response(end).ok().and_then(Result::ok);
            let last = seen.as_ref().map(|seen| &seen.state[..]);
            finding.is_crash = matches!(end, End::Crashed(_));
            let timeline = self.timeline(states, last, &finding.differences);
            finding.evidence.get_or_insert_default().timeline = Some(timeline);
        }
        finding
    }

    /// The belief after a step that the model speaks about, or else how the test ends with it.
    pub fn conclude(
        &mut self,
        belief: &Belief,
        stimulus: &Stimulus,
        prediction: &Prediction,
        end: &End,
    ) -> Result<Belief, Finding> {
        if let End::Forbidden(reading) = end {
            return Err(self.forbidden(belief, stimulus, prediction, reading));
        }
        let model = &self.instance.model;
        if let End::Nonconforming(_, how) = end {
            return Err(Finding::nonconforming(how, model));
        }
        let span = stimulus.as_ref().map_or(model.span, |call| model.operations[call.0].span);
        let judged = match self.response(end)? {
            Ok(observed) => self.judge(belief, stimulus, prediction, &observed),
            Err(behaviour) => {
                Err(Finding::new(Verdict::Fail, format!("the controller {behaviour}")).at(span))
            }
        };
        match (end, judged) {
            (End::Untimely(_, untimely), judged) => {
                Err(Finding::untimely(untimely, judged.err(), span))
            }
            (End::Mismatch(_), Ok(_)) => {
                let message = "the target reported a mismatch, yet what it observed is right";
                Err(Finding::new(Verdict::Error, message))
            }
            (_, judged) => judged,
        }
    }
}
