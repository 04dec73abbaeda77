//! The evaluator as searches use it: with a limit on breadth, and its work counted.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hil_model::{
    Diagnostic, Effect, EvalError, EvalResult, Evaluator, Expr, Found, Instance, Operation,
    Outcome, Severity, Span, SymbolId, Value,
};
use hil_solver::{Budget, CallSolver, Hints};
use itertools::Itertools;

/// The most arguments or choices of one call that are tried in full.
pub const BREADTH: usize = 512;
/// The evaluator's work on one call. A search makes many, so none may take long.
const CALL_WORK: u64 = 400_000;
/// The evaluator takes about this many steps in a unit of [`Budget`].
const STEPS_PER_WORK: u64 = 24;

/// One call, and the choices that lead to the outcome that was wanted of it.
#[derive(Clone, Debug)]
pub struct Move {
    pub operation: usize,
    pub arguments: Vec<Value>,
    pub hints: Option<Rc<Hints>>,
}

pub struct Stepper<'a> {
    pub instance: &'a Instance,
    pub evaluator: Evaluator<'a>,
    /// By operation.
    pub writes: Vec<BTreeSet<SymbolId>>,
    /// Operations are planned one after another, so only the latest one's is kept.
    solver: Option<(usize, CallSolver<'a>)>,
    ill_defined: BTreeMap<Span, Diagnostic>,
}

/// Calls an operation in the loaded state, trying `hints` where there are too many choices to try all.
pub fn outcomes_with(
    evaluator: &mut Evaluator,
    operation: &Operation,
    arguments: &[Value],
    hints: &Hints,
) -> EvalResult<Effect> {
    let usual = std::mem::replace(&mut evaluator.hints, hints.clone());
    let mut effect = evaluator.call(operation, arguments);
    // Choices that are each few, but many together, are cut off before the hinted ones come up.
    if !hints.is_empty()
        && !matches!(
            effect,
            Ok(Effect::Allowed(Found { complete: true, .. })
                | Effect::Refused(_)
                | Effect::Unspecified(_))
        )
    {
        let breadth = std::mem::replace(&mut evaluator.breadth, 1);
        effect = match (evaluator.call(operation, arguments), effect) {
            (Ok(Effect::Allowed(hinted)), Ok(Effect::Allowed(mut sample))) => {
                sample.values.extend(hinted.values);
                Ok(Effect::Allowed(sample))
            }
            (Ok(hinted), Err(_)) => Ok(hinted),
            (_, effect) => effect,
        };
        evaluator.breadth = breadth;
    }
    evaluator.hints = usual;
    effect
}

impl<'a> Stepper<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let mut evaluator = instance.evaluator();
        (evaluator.breadth, evaluator.work_limit) = (BREADTH, CALL_WORK);
        let writes = instance.model.operations.iter().map(|it| it.body.writes()).collect();
        Stepper { instance, evaluator, writes, solver: None, ill_defined: BTreeMap::new() }
    }

    pub fn solver(&mut self, operation: usize) -> &mut CallSolver<'a> {
        self.solver.take_if(|(latest, _)| *latest != operation);
        &mut self
            .solver
            .get_or_insert_with(|| {
                (operation, CallSolver::new(self.instance, &self.instance.model.invariant))
            })
            .1
    }

    /// Charges what has been evaluated, and `extra`. Returns whether any budget is left.
    pub fn charge(&mut self, extra: u64, budget: &mut Budget) -> bool {
        budget.spend(extra + self.evaluator.take_steps() / STEPS_PER_WORK)
    }

    /// `None` if it takes too much to tell. What is ill defined does not hold.
    pub fn truth(&mut self, state: &[Value], predicate: &Expr) -> Option<bool> {
        self.evaluator.load_state(state);
        self.evaluator
            .holds(predicate)
            .map_or_else(|error| (!error.is_limit()).then_some(false), Some)
    }

    pub fn keeps(&mut self, state: &[Value], clauses: impl IntoIterator<Item = usize>) -> bool {
        self.evaluator.load_state(state);
        let invariant = &self.instance.model.invariant;
        clauses.into_iter().all(|index| {
            self.evaluator.holds(&invariant[index]).unwrap_or_else(|error| error.is_limit())
        })
    }

    /// The effect of a call in the loaded state. An ill-defined call is noted, to be warned of.
    pub fn call(&mut self, call: &Move) -> EvalResult<Effect> {
        let operation = &self.instance.model.operations[call.operation];
        let effect = match &call.hints {
            Some(hints) => outcomes_with(&mut self.evaluator, operation, &call.arguments, hints),
            None => self.evaluator.call(operation, &call.arguments),
        };
        effect.inspect_err(|error| self.note(error, call))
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
            let value = self.evaluator.evaluate(&Expr::symbol(variable, error.span())).ok()?;
            Some(format!("{} = {}", printer.name(variable), printer.value(&value)))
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
