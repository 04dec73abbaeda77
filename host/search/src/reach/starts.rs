//! The states in which paths begin.

use hil_model::{ActionKind, Diagnostic, Found, Instance, State, initial_states_with};
use hil_solver::{Budget, CallSolver, ProposedPath};

use crate::tuning::{MAX_STARTS, QUERY_WORK};

#[derive(Clone)]
pub struct Starts {
    pub states: Found<State>,
    /// Otherwise paths begin at one given state.
    are_initial: bool,
}

impl Starts {
    pub fn at(state: &State) -> Starts {
        Starts { states: Found { values: vec![state.clone()], complete: true }, are_initial: false }
    }

    pub fn initial(instance: &Instance) -> Result<Starts, Diagnostic> {
        // A specification in Z need not say how it starts.
        if matches!(&instance.model.initialisation.kind, ActionKind::Choice(it) if it.is_empty()) {
            let states = Found { values: Vec::new(), complete: true };
            return Ok(Starts { states, are_initial: true });
        }
        let mut evaluator = instance.evaluator();
        evaluator.breadth = MAX_STARTS;
        let mut states = evaluator.initial_states();
        if !states.as_ref().is_ok_and(|found| found.complete || !found.values.is_empty()) {
            let proposal =
                CallSolver::new(instance, &[]).explain_start(&[], None, &mut Budget(QUERY_WORK));
            states = initial_states_with(&evaluator, &proposal.found().unwrap_or_default())
                .map(|found| Found { complete: false, ..found });
        }
        let mut states = states.map_err(|error| error.diagnostic())?;
        if states.values.is_empty() {
            let error = Diagnostic::error("no initial state was found").at(instance.model.span);
            return Err(error.help("check that the conditions in the INITIALISATION can be met"));
        }
        if !states.complete {
            states.values.truncate(MAX_STARTS);
        }
        Ok(Starts { states, are_initial: true })
    }

    pub fn are_none(&self) -> bool {
        self.states.values.is_empty()
    }

    /// The one state in which paths begin, unless they begin with the initialisation.
    pub fn given(&self) -> Option<&State> {
        (!self.are_initial).then(|| &self.states.values[0])
    }

    /// The state in which a proposed path begins, if the evaluator confirms that there is one.
    pub fn of(&self, instance: &Instance, path: &ProposedPath) -> Option<State> {
        let agrees = |state: &State| {
            let mut pairs = state.iter().zip(&path.start);
            pairs.all(|(it, wanted)| wanted.as_ref().is_none_or(|wanted| wanted == it))
        };
        self.states.values.iter().find(|it| agrees(it)).cloned().or_else(|| {
            let hinted = initial_states_with(&instance.evaluator(), &path.start_hints);
            hinted.ok().filter(|_| self.are_initial)?.values.into_iter().find(agrees)
        })
    }
}
