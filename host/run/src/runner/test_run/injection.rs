//! The step that puts a controller in a state to which no calls lead.

use hil_bind::{Answer, Observation};
use hil_model::{Model, State};
use hil_suite::oracle::Values;
use hil_target::{Action, End, Step};

use crate::runner::Verdict;
use crate::runner::belief::{Belief, Prediction, Tracker};
use crate::runner::judge::Finding;
use crate::runner::step::Prepared;

/// The target checks that the controller then shows this state.
pub fn prepare(tracker: &Tracker, state: &State) -> Result<Prepared, Finding> {
    if !tracker.interface.has_injection() {
        let why = "its state must be injected, and `binding.inject` is not set";
        return Err(Finding::new(Verdict::Skipped, why).help("set it, or generate the suite again"));
    }
    let shown = Observation { state: tracker.observable(state), answer: Answer::None };
    tracker.sendable(Prepared {
        step: Step { action: Action::Inject(state.clone()), expect: Some(shown), watch: None },
        prediction: Prediction::default(),
        then: Some(Belief { values: vec![state.clone()], complete: true }),
    })
}

/// The model says nothing of this step, so whatever goes wrong in it is not the controller's fault.
pub fn failure(end: &End) -> Finding {
    let broken = |how: &str| Finding::new(Verdict::Error, format!("the glue's `inject` {how}"));
    match end {
        End::Mismatch(Ok(Observation { answer: Answer::Refused, .. })) => {
            Finding::new(Verdict::Skipped, "the controller cannot hold the state to be injected")
                .help("let the glue's `inject` take that state, or rule it out in the invariant")
        }
        End::Crashed(how) | End::Restarted(how) => broken(&format!("did not return: {how}")),
        End::Rejected(why) => Finding::new(Verdict::Error, why),
        End::Unsendable(why) => Finding::new(Verdict::Skipped, why),
        End::Interrupted(why) => Finding::interrupted(why),
        End::Hung => broken("hung"),
        _ => broken("left another state than it was given"),
    }
}

pub fn values(model: &Model, state: &State) -> Values {
    let named = model.variables.iter().zip(state.iter());
    named
        .map(|(&it, value)| (model[it].name.to_string(), model.printer().value_of(it, value)))
        .collect()
}
