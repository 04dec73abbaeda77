//! A test as a fixed list of steps, for a bench that has no host to judge what it sees.

use hil_model::{Outcome, State, Value};
use hil_suite::{Kind, Test};
use itertools::Itertools;

use crate::runner::belief::{Abilities, Belief, Prediction, Stimulus, Tracker, before_reset};
use crate::runner::{Runner, Verdict};

/// The most observations that one step may be compared with.
const MAX_ALLOWED: usize = 32;

/// The most steps of one test. A counter that is seen has a step for each of its values.
const MAX_STEPS: usize = 100_000;

/// A reset or a call, and all that the model allows to be seen after it.
pub struct FixedStep {
    /// The index of the operation, and its arguments. A reset has none.
    pub call: Option<(usize, Vec<Value>)>,
    pub allowed: Vec<Allowed>,
    /// How often it is made in a row, with the same to be seen after each.
    pub times: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Allowed {
    /// `None` for a reset, and where the controller has no way to refuse.
    pub is_accepted: Option<bool>,
    /// The observable variables, in the order of the interface.
    pub state: Vec<Value>,
    /// Empty after a refusal. `None` for one that may be anything.
    pub results: Vec<Option<Value>>,
}

/// Why a fixed list of steps cannot stand for a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    NotArmed,
    Injected,
    Waived,
    NeedsOracle,
    OtherOracle,
    OpenPath,
    ManyOutcomes,
    TooLong,
    Undefined,
    TakesTime,
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Obstacle::NotArmed => {
                "calls that are invalid or break the invariant are exported only with `--allow-invalid`"
            }
            Obstacle::Injected => "a script cannot inject a state",
            Obstacle::Waived => "an oracle waives the call",
            Obstacle::NeedsOracle => "the call breaks a precondition, and needs an oracle",
            Obstacle::OtherOracle => "a script checks no oracle or policy but `refuse`",
            Obstacle::OpenPath => "the controller may choose a path that misses the test's class",
            Obstacle::ManyOutcomes => "a step has too many outcomes to list",
            Obstacle::TooLong => "it has over 100,000 steps that each expect something else",
            Obstacle::Undefined => "the model does not say what a step must do",
            Obstacle::TakesTime => "a script cannot judge time and events",
        }
    }
}

impl Runner<'_> {
    /// Starts with the reset. Only the last step may allow more than one observation: the steps after
    /// it would depend on which it was.
    pub fn fixed_steps(
        &self,
        test: &Test,
        can_refuse: bool,
        is_armed: bool,
    ) -> Result<Vec<FixedStep>, Obstacle> {
        let class = &self.suite.classes[test.class];
        if self.interface.demands.time.is_some() {
            return Err(Obstacle::TakesTime);
        }
        if test.is_injected {
            return Err(Obstacle::Injected);
        }
        if class.kind != Kind::Valid && !is_armed {
            return Err(Obstacle::NotArmed);
        }
        let call = |step: &hil_model::TraceStep| {
            std::iter::repeat_n(Some((step.operation, step.arguments.clone())), step.times)
        };
        let before_body = test.route.preamble_calls();
        let stimuli = std::iter::once(None)
            .chain(test.route.preamble.iter().flat_map(call))
            .chain([Some((class.operation, test.route.arguments.clone()))])
            .chain(test.identification.iter().flat_map(call));
        let mut tracker = self.tracker(Abilities { can_refuse, is_armed });
        let (mut belief, mut steps) = (before_reset(), Vec::<FixedStep>::new());
        for (made, stimulus) in stimuli.enumerate() {
            let is_past_body = made > before_body + 1;
            let prediction = match self.foresee(&mut tracker, &belief, &stimulus) {
                Err(_) if is_past_body => break,
                prediction => prediction?,
            };
            let allowed = observations(&tracker, &stimulus, &prediction);
            let is_open = allowed.len() > 1;
            // The body is a step of its own.
            let may_join = !is_open && !(before_body + 1..=before_body + 2).contains(&made);
            let is_same =
                |it: &mut FixedStep| may_join && it.call == stimulus && it.allowed == allowed;
            let times = 1 + steps.pop_if(is_same).map_or(0, |last| last.times);
            match allowed.len() {
                _ if steps.len() == MAX_STEPS => return Err(Obstacle::TooLong),
                _ if is_open && made <= before_body => {
                    return Err(Obstacle::OpenPath);
                }
                1..=MAX_ALLOWED => steps.push(FixedStep { call: stimulus, allowed, times }),
                _ if is_past_body => break,
                _ => return Err(Obstacle::ManyOutcomes),
            }
            if is_open {
                break;
            }
            let states = prediction.outcomes.into_iter().map(|outcome| outcome.state);
            belief.values = states.chain(prediction.refusals).unique().collect();
        }
        Ok(steps)
    }

    fn foresee(
        &self,
        tracker: &mut Tracker,
        belief: &Belief,
        stimulus: &Stimulus,
    ) -> Result<Prediction, Obstacle> {
        let mut prediction = tracker.predict(belief, stimulus).or(Err(Obstacle::Undefined))?;
        tracker.permit(belief, stimulus, &prediction).map_err(|bar| match bar.verdict {
            Verdict::Waived => Obstacle::Waived,
            Verdict::NeedsOracle => Obstacle::NeedsOracle,
            _ => Obstacle::NotArmed,
        })?;
        // Hidden variables may leave it open whether the precondition holds.
        if prediction.unspecified_at.is_some() && !prediction.outcomes.is_empty() {
            return Err(Obstacle::Undefined);
        }
        let Some(oracle_check) = tracker.consult_oracles(belief, stimulus, &mut prediction) else {
            return if prediction.is_complete {
                Ok(prediction)
            } else {
                Err(Obstacle::ManyOutcomes)
            };
        };
        let is_decided =
            oracle_check.policy.is_some() || oracle_check.applicable.current().next().is_some();
        match () {
            () if oracle_check.asks_only_refusal() => Ok(prediction),
            () if is_decided => Err(Obstacle::OtherOracle),
            () => Err(Obstacle::NeedsOracle),
        }
    }
}

fn observations(tracker: &Tracker, stimulus: &Stimulus, prediction: &Prediction) -> Vec<Allowed> {
    let shown = |state: &State, is_accepted, results| Allowed {
        is_accepted: (tracker.can_refuse && stimulus.is_some()).then_some(is_accepted),
        state: tracker.observable(state),
        results,
    };
    let accepted = |Outcome { state, results }: &Outcome| shown(state, true, results.clone());
    let refused = prediction.refusals.iter().map(|state| shown(state, false, Vec::new()));
    prediction.outcomes.iter().map(accepted).chain(refused).unique().collect()
}
