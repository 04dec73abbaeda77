//! Which calls to offer, and why there is none.

use hil_model::{Effect, EvalResult, Expr, Found, Instance, Span, State, Value, outcomes_with};
use hil_solver::{Budget, CallSolver, Goal, Validity};
use itertools::Itertools;

use crate::animate::enabled::{BREADTH, SOLVER_WORK, calls};

const MAX_SUGGESTED: usize = 8;

/// The arguments of a few valid calls. Of many, it is the first and the last that go each way
/// through the operation, as those lie on its boundaries.
pub fn suggested(
    instance: &Instance,
    state: &State,
    index: usize,
) -> EvalResult<Found<Vec<Value>>> {
    let found = calls(instance, state, index, BREADTH)?;
    if found.values.len() <= MAX_SUGGESTED {
        return Ok(found);
    }
    let (operation, mut evaluator) = (&instance.model.operations[index], instance.evaluator());
    // One outcome of each call will do.
    evaluator.breadth = 1;
    evaluator.load_state(state);
    let way = |arguments: &Vec<Value>| {
        let mut flags = Vec::new();
        if let Ok(Effect::Allowed(outcomes)) = evaluator.call(operation, arguments)
            && let Some(first) = outcomes.values.first()
        {
            let values = first.state.iter().chain(first.results.iter().flatten());
            flags.extend(
                values.filter(|it| matches!(it, Value::Bool(_) | Value::Element(..))).cloned(),
            );
        }
        evaluator.load(&operation.parameters, arguments);
        (evaluator.assignments(&operation.body), flags)
    };
    let (simplest, all) =
        (found.values[0].clone(), found.values.into_iter().sorted().collect_vec());
    let ways = all.iter().map(way).collect_vec();
    let firsts = (0..ways.len()).unique_by(|&at| &ways[at]);
    let lasts = (0..ways.len()).rev().unique_by(|&at| &ways[at]);
    let picked = [simplest].into_iter().chain(firsts.chain(lasts).map(|at| all[at].clone()));
    let values = picked.unique().take(MAX_SUGGESTED).sorted().collect();
    Ok(Found { values, complete: false })
}

/// The arguments of a valid call of which `conditions` hold.
pub fn call_where(
    instance: &Instance,
    state: &State,
    index: usize,
    conditions: Vec<Expr>,
) -> Option<Vec<Value>> {
    let (operation, mut evaluator) = (&instance.model.operations[index], instance.evaluator());
    evaluator.breadth = BREADTH;
    evaluator.load_state(state);
    let goal = Goal { operation: index, conditions, call: Validity::Valid };
    let mut fits = |arguments: &[Value], hints| {
        evaluator.load(&operation.parameters, arguments);
        goal.conditions.iter().all(|it| evaluator.holds(it) == Ok(true))
            && matches!(
                outcomes_with(&mut evaluator, operation, arguments, &hints),
                Ok(Effect::Allowed(_))
            )
    };
    let listed = calls(instance, state, index, BREADTH).ok()?;
    match listed.values.into_iter().find(|it| fits(it, Default::default())) {
        None if !listed.complete => {
            let mut solver = CallSolver::in_state(instance, state);
            let hints = solver.witness(&goal, state, &[], &mut Budget(SOLVER_WORK)).found()?;
            let hinted = |parameter| hints.get(parameter)?.first().cloned();
            let arguments = operation.parameters.iter().map(hinted).collect::<Option<Vec<_>>>()?;
            fits(&arguments, hints).then_some(arguments)
        }
        found => found,
    }
}

/// A condition that keeps an operation from being called.
pub struct Obstacle {
    pub text: String,
    pub span: Span,
    /// The indices of the variables that it speaks of.
    pub variables: Vec<usize>,
    /// No arguments make it true. Otherwise it is simply false.
    pub is_over_arguments: bool,
}

/// For an operation that has no valid call in `state`.
pub fn obstacles(instance: &Instance, state: &State, index: usize) -> Vec<Obstacle> {
    let (model, mut evaluator) = (&*instance.model, instance.evaluator());
    let operation = &model.operations[index];
    evaluator.breadth = BREADTH;
    evaluator.load_state(state);
    let obstacle = |clause: &Expr| {
        let free = clause.free_symbols();
        Obstacle {
            text: model.printer().expr(clause),
            span: clause.span(),
            variables: model.variables.positions(free.iter().copied()),
            is_over_arguments: operation.parameters.iter().any(|it| free.contains(it)),
        }
    };
    let clauses = operation.inputs.conjuncts();
    let mut false_ones = Vec::new();
    for clause in clauses {
        let obstacle = obstacle(clause);
        if !obstacle.is_over_arguments && evaluator.holds(clause) == Ok(false) {
            false_ones.push(obstacle);
        }
    }
    if !false_ones.is_empty() {
        return false_ones;
    }
    let inputs = evaluator.solutions(&operation.inputs).ok();
    let Some(arguments) = inputs.and_then(|it| it.values.into_iter().next()) else {
        let over_arguments = clauses.iter().map(obstacle).filter(|it| it.is_over_arguments);
        return over_arguments.collect();
    };
    // The condition lies deeper in the body.
    let Ok(Effect::Refused(span) | Effect::Unspecified(span)) =
        evaluator.call(operation, &arguments)
    else {
        return Vec::new();
    };
    let mut inner = Vec::new();
    operation.body.walk(&mut |action| {
        inner.extend(action.expressions().into_iter().flat_map(Expr::conjuncts));
    });
    let as_written = || Obstacle {
        text: model.sources.place(span).text.to_owned(),
        span,
        variables: Vec::new(),
        is_over_arguments: false,
    };
    vec![inner.iter().find(|it| it.span() == span).map_or_else(as_written, obstacle)]
}
