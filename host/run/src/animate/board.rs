//! Keeps the path and a controller in step. Where the model leaves a choice, the controller makes it.

use hil_model::{Diagnostic, Effect, Instance, Outcome, State, TraceStep, Value};

use crate::animate::outcomes::Move;
use crate::animate::path::Path;
use crate::animate::{Blame, Call, Failure};
use crate::runner::{Difference, Lockstep, StepResult, Verdict};

pub struct Board<'a> {
    pub lockstep: Lockstep<'a>,
    /// After the reset and after each step, the states that agree with what had been seen by then.
    possible: Vec<Vec<State>>,
    /// What the target printed, until it is shown.
    pub logs: Vec<String>,
    pub departure: Option<Departure>,
}

/// The controller's last step, if it has failed that.
pub struct Departure {
    /// `None` for a reset.
    pub call: Option<Call>,
    pub differences: Vec<Difference>,
}

impl<'a> Board<'a> {
    pub fn new(lockstep: Lockstep<'a>) -> Self {
        Board { lockstep, possible: Vec::new(), logs: Vec::new(), departure: None }
    }

    /// Resets the controller, and makes the path's calls again.
    pub fn replay(&mut self, instance: &Instance, path: &mut Path) -> Result<(), Failure> {
        let (states, _) = self.conforming(None)?;
        if !states.contains(&path.start) {
            path.start = states[0].clone();
        }
        self.possible = vec![states];
        let mut steps = std::mem::take(&mut path.steps).into_iter();
        steps.try_for_each(|step| self.follow(instance, path, step))
    }

    /// Makes a valid call, and adds it to the path with the outcome that the controller chose.
    pub fn follow(
        &mut self,
        instance: &Instance,
        path: &mut Path,
        step: TraceStep,
    ) -> Result<(), Failure> {
        let (states, results) = self.conforming(Some((step.operation, step.arguments.clone())))?;
        let results: Vec<_> =
            results.map_or(step.outcome.results.clone(), |it| it.into_iter().map(Some).collect());
        path.steps.push(step);
        self.possible.push(states);
        let last = path.steps.len();
        let (mut position, mut wanted) = (last, self.possible[last].clone());
        // What a controller has chosen unseen may show only later, so earlier steps may need mending.
        while position > 0 {
            let TraceStep { operation, arguments, outcome: known, .. } =
                path.steps[position - 1].clone();
            let current = path.after(position - 1).clone();
            let seen = if position == last { &results } else { &known.results };
            let fit = |before: &State| {
                let Ok(Effect::Allowed(all)) =
                    Move::Call { before, operation, arguments: &arguments }.effect(instance)
                else {
                    return None;
                };
                let differences = |it: &Outcome| {
                    it.results
                        .iter()
                        .zip(seen)
                        .filter(|(own, seen)| own.is_some() && own != seen)
                        .count()
                };
                let fitting = all.values.into_iter().filter(|it| wanted.contains(&it.state));
                let nearest = fitting
                    .min_by_key(differences)
                    .filter(|it| all.complete || differences(it) == 0);
                let unlisted = (!all.complete)
                    .then(|| Outcome { state: wanted[0].clone(), results: seen.clone() });
                nearest.or(unlisted).map(|outcome| (differences(&outcome), before.clone(), outcome))
            };
            let fits = [&current].into_iter().chain(&self.possible[position - 1]).filter_map(fit);
            let Some((_, before, outcome)) = fits.min_by_key(|fit| fit.0) else {
                let error = Diagnostic::error(
                    "the controller refused this, as it may where the call is not enabled",
                );
                path.steps.pop();
                self.possible.pop();
                return Err(Blame::Model
                    .because(error.help("a hidden variable differs from the one shown: `reset`")));
            };
            path.set_outcome(position, outcome);
            if before == current {
                return Ok(());
            }
            (position, wanted) = (position - 1, vec![before]);
        }
        path.start = wanted.remove(0);
        Ok(())
    }

    /// Makes a call that the model rules out, and says what came of it.
    pub fn provoke(&mut self, call: Call) -> Result<String, Failure> {
        Ok(match self.send(Some(call))? {
            StepResult::Unjudged(what) => {
                format!("{what}\nit is now in its safe state: go on with `reset` or `back 0`\n")
            }
            _ => "the controller changed nothing, as it must\n".to_owned(),
        })
    }

    fn conforming(
        &mut self,
        call: Option<Call>,
    ) -> Result<(Vec<State>, Option<Vec<Value>>), Failure> {
        match self.send(call)? {
            StepResult::Conforms { states, results } if !states.is_empty() => Ok((states, results)),
            _ => {
                let error = Diagnostic::error(
                    "this call is invalid in a state that the controller may be in",
                );
                Err(Blame::Model
                    .because(error.help("observe its hidden variables first, after a `reset`")))
            }
        }
    }

    fn send(&mut self, call: Option<Call>) -> Result<StepResult, Failure> {
        let earlier = self.departure.take();
        let (verdict, mut message, differences, span) =
            match self.lockstep.step(call.clone(), &mut self.logs)? {
                StepResult::Ended { verdict, message, differences, span } => {
                    (verdict, message, differences, span)
                }
                seen => return Ok(seen),
            };
        self.departure = match verdict {
            Verdict::Fail => Some(Departure { call, differences: differences.clone() }),
            Verdict::Skipped => earlier,
            _ => None,
        };
        for it in differences {
            message += &format!("\n{it}");
        }
        let error = span.into_iter().fold(Diagnostic::error(message), Diagnostic::at);
        let resume = "`back 0` resets the controller and takes it to the state before this step";
        Err(match verdict {
            Verdict::Skipped => Blame::Command.because(error),
            Verdict::Error => Blame::Rig.because(error.help(resume)),
            _ => Blame::Controller.because(error.help(resume)),
        })
    }
}
