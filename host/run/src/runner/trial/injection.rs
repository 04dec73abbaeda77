//! The step that puts a controller in a state to which no calls lead.

use hil_bind::{Answer, Observation};
use hil_link::{Action, End, Step, Terms};
use hil_model::{Model, State};
use hil_suite::oracle::Values;

use crate::runner::Verdict;
use crate::runner::belief::{Belief, Prediction, Tracker};
use crate::runner::judge::Finding;
use crate::runner::step::Prepared;

/// The target checks that the controller then shows this state.
pub fn prepare(tracker: &Tracker, state: &State) -> Result<Prepared, Finding> {
    let skipped = |why: String| Finding::new(Verdict::Skipped, why);
    let injection = tracker.interface.encode_injection(state).ok_or_else(|| {
        skipped("its state must be injected, and `binding.inject` is not set".to_owned())
            .help("set it, or generate the suite again")
    })?;
    let (operation, arguments, expect) = injection.map_err(|error| skipped(error.to_string()))?;
    let shown = Observation { state: tracker.observable(state), answer: Answer::None };
    let terms = Terms {
        timing: tracker.interface.timing(None, false),
        tolerances: tracker.interface.tolerances(None, &shown),
        watch: None,
    };
    Ok(Prepared {
        step: Step { action: Action::Call { operation, arguments }, expect: Some(expect), terms },
        prediction: Prediction::default(),
        then: Some((shown, Belief { values: vec![state.clone()], complete: true })),
    })
}

/// The model says nothing of this step, so whatever goes wrong in it is not the controller's fault.
pub fn failure(tracker: &Tracker, end: &End) -> Finding {
    let broken = |how: &str| Finding::new(Verdict::Error, format!("the glue's `inject` {how}"));
    match end {
        End::Mismatch(bytes) if tracker.interface.is_refused_injection(bytes) => {
            Finding::new(Verdict::Skipped, "the controller cannot hold the state to be injected")
                .help("let the glue's `inject` take that state, or rule it out in the invariant")
        }
        End::Crashed(how) | End::Restarted(how) => broken(&format!("did not return: {how}")),
        End::Rejected(why) => Finding::new(Verdict::Error, why),
        End::Interrupted(why) => Finding::interrupted(why),
        End::Hung => broken("hung"),
        _ => broken("left another state than it was given"),
    }
}

pub fn values(model: &Model, state: &State) -> Values {
    let named = model.variables.iter().zip(state.iter());
    named.map(|(&it, value)| (model[it].name.to_string(), model.printer().value(value))).collect()
}
