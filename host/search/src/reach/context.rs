//! What all searches of an instance share: the stepper with its work counted, and the solvers.

use std::collections::BTreeMap;
use std::rc::Rc;

use fixedbitset::FixedBitSet;
use hil_model::{
    Dependencies, Diagnostic, Effect, EvalError, EvalResult, Evaluator, Expr, Found, Instance,
    Outcome, Problem, Severity, Span, State, Stepper, Value, outcomes_with,
};
use hil_solver::{Budget, CallSolver, Goal, Hints, Validity, has_product};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::slice;
use super::tally::Tally;
use crate::tuning::{
    CALL_BREADTH, CALL_WORK, FULL_BREADTH, LONG_CALL_WORK, MAX_KEPT_SOLVER_SIZE, MAX_KEPT_SOLVERS,
    MAX_LONG_CALLS, MAX_SOLVER_GROWTH, STEPS_PER_WORK,
};

/// One call, and the choices that lead to the outcome that was wanted of it.
#[derive(Clone, Debug)]
pub struct Move {
    pub operation: usize,
    pub arguments: Vec<Value>,
    pub hints: Option<Rc<Hints>>,
    /// How often it is made in a row. If more than once, it leaves no choice.
    pub times: usize,
}

impl Move {
    pub fn is_same_call(&self, other: &Move) -> bool {
        self.operation == other.operation && self.arguments == other.arguments
    }

    pub fn repeated(&self, times: usize) -> Rc<Move> {
        Rc::new(Move { hints: None, times, ..self.clone() })
    }
}

pub struct Context<'a> {
    pub instance: &'a Instance,
    pub stepper: Stepper<'a>,
    /// Work that the stepper has not counted, and that has yet to be charged.
    pub extra_work: u64,
    pub uses: &'a Dependencies,
    /// The operations that are enabled only where the model has broken its invariant.
    pub only_when_broken: FixedBitSet,
    /// By operation; see [`has_product`].
    pub has_product: Vec<bool>,
    pub tally: Tally,
    /// By operation, each with its size after its first goal.
    solvers: BTreeMap<usize, (CallSolver<'a>, u64)>,
    /// By operation, once a call of it has had too many candidates to try: whether its conditions
    /// leave few of them, as in `ANY fare WHERE fare : 0..1000 & ...`. Then all are always tried.
    is_narrowed: Vec<Option<bool>>,
    long_calls: u32,
    /// Those on routes, so that routes share them.
    states: FxHashSet<State>,
    ill_defined: BTreeMap<Span, Diagnostic>,
}

impl<'a> Context<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        Context {
            instance,
            stepper: Stepper::new(instance, CALL_BREADTH).with_work_limit(CALL_WORK),
            extra_work: 0,
            uses: instance.dependencies(),
            only_when_broken: FixedBitSet::new(),
            has_product: (instance.model.operations.iter())
                .map(|it| has_product(&instance.model, it))
                .collect(),
            tally: Tally::default(),
            solvers: BTreeMap::new(),
            is_narrowed: vec![None; instance.model.operations.len()],
            long_calls: 0,
            states: FxHashSet::default(),
            ill_defined: BTreeMap::new(),
        }
    }

    pub fn variables_in(&self, expr: &Expr) -> Vec<usize> {
        self.instance.model.variables.mentioned_in(expr)
    }

    pub fn deciding(&self, goal: &Goal) -> Vec<usize> {
        slice::deciding(self.instance, goal)
    }

    pub fn solver(&mut self, operation: usize) -> &mut CallSolver<'a> {
        if !self.solvers.contains_key(&operation)
            && (self.solvers.len() == MAX_KEPT_SOLVERS
                || self.solvers.values().map(|it| it.0.size()).sum::<u64>() > MAX_KEPT_SOLVER_SIZE)
        {
            self.solvers.clear();
        }
        let new = || (CallSolver::within_invariant(self.instance), 0);
        &mut self.solvers.entry(operation).or_insert_with(new).0
    }

    /// For a new goal. The conditions that it has given out before may no longer mean anything.
    pub fn lean_solver(&mut self, operation: usize) -> &mut CallSolver<'a> {
        if let Some((solver, first_size)) = self.solvers.get_mut(&operation) {
            if *first_size == 0 {
                *first_size = solver.size();
            } else if solver.size() > *first_size * 2 + MAX_SOLVER_GROWTH {
                self.solvers.remove(&operation);
            }
        }
        self.solver(operation)
    }

    /// Whether a test of the goal has to go where the invariant is broken.
    pub fn needs_broken_state(&self, goal: &Goal) -> bool {
        goal.call == Validity::Valid && self.only_when_broken.contains(goal.operation)
    }

    /// Runs `task` with as many choices tried as can be listed at all.
    pub fn thoroughly<T>(&mut self, task: impl FnOnce(&mut Self) -> T) -> T {
        let usual = std::mem::replace(&mut self.stepper.evaluator.breadth, FULL_BREADTH);
        let result = task(self);
        self.stepper.evaluator.breadth = usual;
        result
    }

    /// The arguments that the guard of `operation` allows in the loaded state, or a sample of them.
    pub fn arguments(&mut self, operation: usize, breadth: usize) -> Found<Vec<Value>> {
        let operation = &self.instance.model.operations[operation];
        let found = self.stepper.solutions(&operation.inputs, breadth);
        // An ill-defined guard ends the enumeration, and so may hide good arguments.
        found.unwrap_or_else(|error| Found {
            values: Vec::new(),
            complete: !error.is_limit() && operation.parameters.is_empty(),
        })
    }

    /// Charges what has been evaluated, and `extra`. Returns whether any budget is left.
    pub fn charge(&mut self, extra: u64, budget: &mut Budget) -> bool {
        let extra = extra + std::mem::take(&mut self.extra_work);
        budget.spend(extra + self.stepper.evaluator.take_steps() / STEPS_PER_WORK)
    }

    /// `None` if it takes too much to tell. What is ill defined does not hold.
    pub fn truth(&mut self, state: &State, predicate: &Expr) -> Option<bool> {
        self.stepper.evaluator.load_state(state);
        self.stepper
            .evaluator
            .holds(predicate)
            .map_or_else(|error| (!error.is_limit()).then_some(false), Some)
    }

    /// Whether `state` keeps the clauses of the invariant that `operation` could break.
    pub fn keeps(&mut self, state: &State, operation: usize) -> bool {
        self.stepper.evaluator.load_state(state);
        let clauses = self.uses.clauses_of(self.uses.operations[operation].writes.iter().copied());
        clauses
            .into_iter()
            .all(|it| !self.stepper.evaluator.refutes(&self.instance.model.invariant[it]))
    }

    /// The effect of a call in the loaded state, [`within_room`](Stepper::within_room). An
    /// ill-defined call is noted, to be warned of.
    pub fn call(&mut self, call: &Move) -> EvalResult<Effect> {
        let mut effect = match self.is_narrowed[call.operation] {
            Some(true) => self.thoroughly(|this| this.patiently(call)),
            _ => self.patiently(call),
        };
        let is_cut_short = |effect: &EvalResult<Effect>| match effect {
            Ok(Effect::Allowed(outcomes)) => !outcomes.complete,
            other => other.as_ref().is_err_and(EvalError::is_limit),
        };
        if self.is_narrowed[call.operation].is_none() && is_cut_short(&effect) {
            let whole = self.thoroughly(|this| this.patiently(call));
            let is_narrowed = !is_cut_short(&whole)
                && !matches!(&whole, Ok(Effect::Allowed(it)) if it.values.len() > CALL_BREADTH);
            self.is_narrowed[call.operation] = Some(is_narrowed);
            effect = if is_narrowed { whole } else { effect };
        }
        let effect = effect.map(|it| self.stepper.within_room(call.operation, &call.arguments, it));
        effect.inspect_err(|error| self.note(error, call))
    }

    /// Gives the first few calls that take long the time that they need.
    fn patiently(&mut self, call: &Move) -> EvalResult<Effect> {
        let operation = &self.instance.model.operations[call.operation];
        let attempt = |evaluator: &mut Evaluator| match &call.hints {
            Some(hints) => outcomes_with(evaluator, operation, &call.arguments, hints),
            None => evaluator.call(operation, &call.arguments),
        };
        let mut effect = attempt(&mut self.stepper.evaluator);
        if self.long_calls < MAX_LONG_CALLS
            && effect.as_ref().is_err_and(|error| *error.problem() == Problem::OutOfWork)
        {
            self.stepper.evaluator.work_limit = LONG_CALL_WORK;
            effect = attempt(&mut self.stepper.evaluator);
            self.stepper.evaluator.work_limit = CALL_WORK;
            self.long_calls += if effect.is_ok() { 1 } else { MAX_LONG_CALLS };
        }
        effect
    }

    /// An outcome of `call` in `state` that `is_wanted`.
    pub fn outcome(
        &mut self,
        state: &State,
        call: &Move,
        is_wanted: impl Fn(&Outcome) -> bool,
    ) -> Option<Outcome> {
        if let Move { operation, arguments, times: times @ 2.., .. } = call {
            let step = self.stepper.repeat(state, *operation, arguments, *times);
            return step.map(|it| it.outcome).filter(is_wanted);
        }
        self.stepper.evaluator.load_state(state);
        let find = |this: &mut Self| this.outcomes(call).values.into_iter().find(&is_wanted);
        let mut outcome = find(self).or_else(|| self.thoroughly(find))?;
        self.share(&mut outcome.state);
        Some(outcome)
    }

    /// Makes `state` the same in memory as an equal one that has been shared before.
    pub fn share(&mut self, state: &mut State) {
        match self.states.get(state) {
            Some(known) => state.clone_from(known),
            None => drop(self.states.insert(state.clone())),
        }
    }

    /// The outcomes of a call in the loaded state; none if it is invalid or ill defined.
    pub fn outcomes(&mut self, call: &Move) -> Found<Outcome> {
        match self.call(call) {
            Ok(Effect::Allowed(outcomes)) => outcomes,
            other => {
                Found { values: Vec::new(), complete: !other.is_err_and(|error| error.is_limit()) }
            }
        }
    }

    fn note(&mut self, error: &EvalError, call: &Move) {
        if error.is_limit() || self.ill_defined.contains_key(&error.span()) {
            return;
        }
        let (model, printer) = (&self.instance.model, self.instance.model.printer());
        let reads = model.operations[call.operation].body.reads();
        let value = |&variable| {
            let value =
                self.stepper.evaluator.evaluate(&Expr::symbol(variable, error.span())).ok()?;
            Some(format!("{} = {}", printer.name(variable), printer.value_of(variable, &value)))
        };
        let state = model
            .variables
            .iter()
            .filter(|variable| reads.contains(variable))
            .filter_map(value)
            .join(", ");
        let place = if state.is_empty() { String::new() } else { format!(" where {state}") };
        let mut warning = Diagnostic { severity: Severity::Warning, ..error.diagnostic() };
        warning.message += &format!(
            ", in {}{place}; no test makes such a call",
            printer.call(call.operation, &call.arguments)
        );
        self.ill_defined.insert(error.span(), warning);
    }

    pub fn into_warnings(self) -> Vec<Diagnostic> {
        self.ill_defined.into_values().collect()
    }
}
