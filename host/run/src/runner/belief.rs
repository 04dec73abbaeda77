//! The model's states that agree with everything observed, and what each allows next.

use std::cell::OnceCell;

use hil_bind::{Answer, Interface, Observation, Origin};
use hil_model::{
    Effect, EvalResult, Evaluator, Found, Instance, Outcome, Role, Span, State, Value,
    initial_states_with, outcomes_with,
};
use hil_solver::{Budget, CallSolver, Hints};
use hil_target::Watch;
use itertools::Itertools;

use crate::runner::{RunOptions, Session};

/// The most outcomes of one call that are listed. Beyond that, the solver explains an observation.
pub const BREADTH: usize = 512;
/// The most states that are tracked, and that the solver is asked about.
pub const MAX_STATES: usize = 4_096;
const MAX_EXPLAINED: usize = 16;
const SOLVER_WORK: u64 = 2_000_000;

/// If it is not complete, the controller may be in a state that it does not list.
pub type Belief = Found<State>;

/// A call of the model's operation with this index, or a reset.
pub type Stimulus = Option<(usize, Vec<Value>)>;

/// Before the first reset, the controller is in none of the model's states.
pub fn before_reset() -> Belief {
    Found { values: Vec::new(), complete: true }
}

/// What the model allows a step to do.
#[derive(Clone, Default)]
pub struct Prediction {
    pub outcomes: Vec<Outcome>,
    /// The states in which the call has no outcome, and the condition that is false in the first.
    pub refusals: Vec<State>,
    pub refused_at: Option<Span>,
    /// A precondition that is false in one of the states.
    pub unspecified_at: Option<Span>,
    /// An oracle or a policy holds the call to the invariant, even if it is unspecified.
    pub must_keep_invariant: bool,
    pub is_complete: bool,
}

impl Prediction {
    /// Whether the call has an outcome in every state.
    pub fn is_valid(&self) -> bool {
        self.unspecified_at.is_none() && self.refusals.is_empty() && !self.outcomes.is_empty()
    }
}

/// The outcomes that agree with an observation.
pub enum Agreement {
    Some(Belief),
    None,
    /// None was found, but not all could be tried.
    Undecided,
}

pub struct Tracker<'a> {
    pub instance: &'a Instance,
    pub interface: &'a Interface,
    pub options: &'a RunOptions,
    pub evaluator: Evaluator<'a>,
    /// Whether the binding has a way to refuse.
    pub can_refuse: bool,
    pub is_armed: bool,
    /// It is made when the first step is prepared.
    pub watch: OnceCell<Option<Watch>>,
    initial: Option<Prediction>,
}

/// What the steps that can be sent to a target depend on.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub can_refuse: bool,
    pub is_armed: bool,
}

impl From<&Session> for Abilities {
    fn from(session: &Session) -> Abilities {
        Abilities { can_refuse: session.info().can_refuse, is_armed: session.is_armed }
    }
}

impl<'a> Tracker<'a> {
    pub fn new(
        instance: &'a Instance,
        interface: &'a Interface,
        options: &'a RunOptions,
        Abilities { can_refuse, is_armed }: Abilities,
    ) -> Self {
        let mut evaluator = instance.evaluator();
        evaluator.breadth = BREADTH;
        Tracker {
            instance,
            interface,
            options,
            evaluator,
            can_refuse,
            is_armed,
            watch: OnceCell::new(),
            initial: None,
        }
    }

    pub fn observable(&self, state: &State) -> Vec<Value> {
        self.interface.observable().iter().map(|&index| state[index].clone()).collect()
    }

    /// Whether the host calls the operation. If not, it is time or the controller's own.
    pub fn is_call(&self, operation: usize) -> bool {
        self.interface.origin(operation) == Origin::Call
    }

    pub fn hides_variables(&self) -> bool {
        self.interface.observable().len() < self.instance.model.variables.len()
    }

    /// Fails if the call is ill defined in one of the states.
    pub fn predict(&mut self, belief: &Belief, stimulus: &Stimulus) -> EvalResult<Prediction> {
        if stimulus.is_none() && self.initial.is_none() {
            self.initial = Some(self.predict_with(belief, stimulus, &Hints::new())?);
        }
        match (stimulus, &self.initial) {
            (None, Some(initial)) => Ok(initial.clone()),
            _ => self.predict_with(belief, stimulus, &Hints::new()),
        }
    }

    fn predict_with(
        &mut self,
        belief: &Belief,
        stimulus: &Stimulus,
        hints: &Hints,
    ) -> EvalResult<Prediction> {
        let Some((operation, arguments)) = stimulus else { return self.initial_with(hints) };
        let mut prediction = Prediction { is_complete: belief.complete, ..Prediction::default() };
        for state in &belief.values {
            self.evaluator.load_state(state);
            match outcomes_with(
                &mut self.evaluator,
                &self.instance.model.operations[*operation],
                arguments,
                hints,
            ) {
                Ok(Effect::Allowed(outcomes)) => {
                    prediction.is_complete &= outcomes.complete;
                    prediction.outcomes.extend(outcomes.values);
                }
                Ok(Effect::Unspecified(span)) if self.is_call(*operation) => {
                    prediction.unspecified_at = Some(span);
                }
                // Nobody can break the precondition of what is not called: it is a guard.
                Ok(Effect::Refused(span) | Effect::Unspecified(span)) => {
                    prediction.refusals.push(state.clone());
                    prediction.refused_at.get_or_insert(span);
                }
                Err(error) if error.is_limit() => prediction.is_complete = false,
                Err(error) => return Err(error),
            }
        }
        Ok(prediction)
    }

    fn initial_with(&mut self, hints: &Hints) -> EvalResult<Prediction> {
        let states = match hints.is_empty() {
            true => self.evaluator.clone().initial_states(),
            false => initial_states_with(&self.evaluator, hints),
        };
        let states = match states {
            Err(error) if error.is_limit() => Found { values: Vec::new(), complete: false },
            states => states?,
        };
        let outcomes =
            states.values.into_iter().map(|state| Outcome { state, results: Vec::new() }).collect();
        Ok(Prediction { outcomes, is_complete: states.complete, ..Prediction::default() })
    }

    /// The one observation that the prediction allows, if there is just one. The target can judge that.
    pub fn only_observation(
        &self,
        prediction: &Prediction,
        stimulus: &Stimulus,
    ) -> Option<Observation> {
        let accepted = prediction.outcomes.iter().map(|outcome| {
            let results = outcome.results.iter().cloned().collect::<Option<_>>()?;
            let answer = if stimulus.is_some() { Answer::Results(results) } else { Answer::None };
            Some(Observation { state: self.observable(&outcome.state), answer })
        });
        let refused = |state: &State| {
            self.can_refuse
                .then(|| Observation { state: self.observable(state), answer: Answer::Refused })
        };
        let only =
            accepted.chain(prediction.refusals.iter().map(refused)).all_equal_value().ok()??;
        (prediction.is_complete && prediction.unspecified_at.is_none()).then_some(only)
    }

    /// The states of `prediction` that agree with `observed`.
    pub fn matching(
        &self,
        stimulus: &Stimulus,
        prediction: &Prediction,
        observed: &Observation,
    ) -> Belief {
        let operation = stimulus.as_ref().map(|call| call.0);
        let has_results = |outcome: &&Outcome| match &observed.answer {
            Answer::None => true,
            Answer::Refused => false,
            Answer::Results(results) => {
                self.interface.results_agree(operation, &outcome.results, results)
            }
        };
        let refusals = prediction
            .refusals
            .iter()
            .filter(|_| observed.answer == Answer::Refused || !self.can_refuse);
        let states = prediction
            .outcomes
            .iter()
            .filter(has_results)
            .map(|outcome| &outcome.state)
            .chain(refusals);
        let mut values = states
            .filter(|state| self.interface.state_agrees(state, &observed.state))
            .unique()
            .cloned()
            .collect_vec();
        let is_exact = !self.hides_variables() && !self.interface.has_margins();
        let complete = is_exact || (prediction.is_complete && values.len() <= MAX_STATES);
        values.truncate(MAX_STATES);
        Found { values, complete }
    }

    /// Where the outcomes are too many to list, looks for the choices that give `observed`.
    pub fn agreement(
        &mut self,
        belief: &Belief,
        stimulus: &Stimulus,
        prediction: &Prediction,
        observed: &Observation,
    ) -> Agreement {
        let matching = self.matching(stimulus, prediction, observed);
        if !matching.values.is_empty() {
            return Agreement::Some(matching);
        }
        let is_known = stimulus.is_none() || belief.complete;
        if prediction.is_complete
            || (is_known && observed.answer == Answer::Refused && !prediction.outcomes.is_empty())
        {
            return Agreement::None;
        }
        let (explanations, is_refuted) = self.explanations(belief, stimulus, observed);
        for hints in explanations.iter().chain([&self.echoes(stimulus, observed)]) {
            let Ok(hinted) = self.predict_with(belief, stimulus, hints) else { continue };
            let matching =
                self.matching(stimulus, &Prediction { is_complete: false, ..hinted }, observed);
            if !matching.values.is_empty() {
                return Agreement::Some(matching);
            }
        }
        if is_known && is_refuted && observed.answer != Answer::Refused {
            Agreement::None
        } else {
            Agreement::Undecided
        }
    }

    /// The solver's proposals, and whether it has proved that there are none.
    fn explanations(
        &self,
        belief: &Belief,
        stimulus: &Stimulus,
        observed: &Observation,
    ) -> (Vec<Hints>, bool) {
        let model = &self.instance.model;
        let mut after = vec![None; model.variables.len()];
        for (&index, value) in self.interface.observable().iter().zip(&observed.state) {
            after[index] = Some(value.clone());
        }
        let results = match &observed.answer {
            Answer::Results(results) => results.iter().cloned().map(Some).collect(),
            _ => Vec::new(),
        };
        let mut budget = Budget(SOLVER_WORK);
        let answers = match stimulus {
            None => {
                vec![CallSolver::new(self.instance.unbounded(), &[]).explain_start(
                    &after,
                    None,
                    &mut budget,
                )]
            }
            Some((operation, arguments)) => {
                let explain = |before: &State| {
                    hil_solver::explain_call(
                        self.instance,
                        *operation,
                        arguments,
                        before,
                        &after,
                        &results,
                        &mut budget,
                    )
                };
                belief.values.iter().take(MAX_EXPLAINED).map(explain).collect()
            }
        };
        // The solver is asked for these very values, and others may be near enough.
        let is_refuted = !self.interface.has_margins()
            && answers.iter().all(hil_solver::Answer::is_impossible)
            && (stimulus.is_none() || belief.values.len() <= MAX_EXPLAINED);
        (answers.into_iter().filter_map(hil_solver::Answer::found).collect(), is_refuted)
    }

    /// What is chosen is most often stored or returned as it is, even where the solver has no encoding for it.
    fn echoes(&self, stimulus: &Stimulus, observed: &Observation) -> Hints {
        let model = &self.instance.model;
        let variables = self
            .interface
            .observable()
            .iter()
            .map(|&index| &model.variables[index])
            .zip(&observed.state);
        let results = match (stimulus, &observed.answer) {
            (Some((operation, _)), Answer::Results(results)) => {
                model.operations[*operation].results.iter().zip(results).collect()
            }
            _ => Vec::new(),
        };
        let seen = variables.chain(results).collect_vec();
        let bound = (0..)
            .map(hil_model::SymbolId)
            .zip(&model.symbols)
            .filter(|(_, symbol)| symbol.role == Role::Bound);
        let of_type = |ty| {
            seen.iter()
                .filter(move |(symbol, _)| model[**symbol].ty == ty)
                .map(|(_, value)| (*value).clone())
        };
        bound.map(|(id, symbol)| (id, of_type(symbol.ty.clone()).collect())).collect()
    }
}
