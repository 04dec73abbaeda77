//! Which calls a target may be given. Every step passes through here before it is sent.

use hil_model::{Expr, State};

use crate::runner::Verdict;
use crate::runner::belief::{Belief, Prediction, Stimulus, Tracker};
use crate::runner::judge::Finding;
use crate::runner::oracle_check::waived;

/// The verdict of `tests` on a physical target that is not armed.
pub fn not_armed(tests: &str) -> Finding {
    let message = format!("{tests} on a physical target only with `--allow-invalid`");
    Finding::new(Verdict::Skipped, message).help(
        "once the actuators can do no harm, give that flag or set the target's `allow_invalid`",
    )
}

impl<'a> Tracker<'a> {
    /// Fails if the call must not be made. Whatever may be so in a state of `belief` counts.
    pub fn permit(
        &mut self,
        belief: &Belief,
        stimulus: &Stimulus,
        prediction: &Prediction,
    ) -> Result<(), Finding> {
        let Some((operation, arguments)) = stimulus else { return Ok(()) };
        if !self.is_call(*operation) {
            return Ok(());
        }
        if prediction.unspecified_at.is_some() || !prediction.refusals.is_empty() {
            let applicable = self.options.oracles.applicable(*operation, arguments, &belief.values);
            waived(&applicable).map_or(Ok(()), Err)?;
            return if self.is_armed { Ok(()) } else { Err(not_armed("invalid calls are made")) };
        }
        if self.is_armed {
            return Ok(());
        }
        match prediction.outcomes.iter().find_map(|it| self.broken_clause(&it.state)) {
            Some(clause) => {
                Err(not_armed("calls that break the invariant are made").at(clause.span()))
            }
            None => Ok(()),
        }
    }

    fn broken_clause(&mut self, state: &State) -> Option<&'a Expr> {
        self.evaluator.load_state(state);
        self.instance.model.invariant.iter().find(|clause| self.evaluator.refutes(clause))
    }
}
