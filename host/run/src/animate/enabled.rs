//! Some of the calls that an operation allows in a state.

use hil_model::{Effect, EvalResult, Found, Instance, State, Value, outcomes_with};
use hil_solver::{Answer, Budget, CallSolver, Goal, Hints, Validity};

/// The most values that are tried for one parameter or choice, so that the prompt stays quick.
pub const BREADTH: usize = 1_024;
pub const SOLVER_WORK: u64 = 500_000;

/// The arguments of up to `wanted` valid calls.
pub fn calls(
    instance: &Instance,
    state: &State,
    index: usize,
    wanted: usize,
) -> EvalResult<Found<Vec<Value>>> {
    let (operation, mut evaluator) = (&instance.model.operations[index], instance.evaluator());
    evaluator.breadth = BREADTH;
    evaluator.load_state(state);
    let Found { values: inputs, mut complete } = match evaluator.solutions(&operation.inputs) {
        Err(error) if error.is_limit() => Found { values: Vec::new(), complete: false },
        inputs => inputs?,
    };
    let (mut values, mut failure) = (Vec::new(), None);
    for arguments in inputs {
        match evaluator.call(operation, &arguments) {
            Ok(Effect::Allowed(_)) if values.len() == wanted => {
                return Ok(Found { values, complete: false });
            }
            Ok(Effect::Allowed(_)) => values.push(arguments),
            Ok(_) => {}
            Err(error) if error.is_limit() => complete = false,
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    if values.is_empty() && !complete {
        let answer = witness(instance, state, index, None);
        complete = answer.is_impossible();
        values.extend(answer.found().and_then(|hints| {
            let hinted = |parameter| hints.get(parameter)?.first().cloned();
            let arguments: Vec<Value> =
                operation.parameters.iter().map(hinted).collect::<Option<_>>()?;
            let effect = outcomes_with(&mut evaluator, operation, &arguments, &hints);
            matches!(effect, Ok(Effect::Allowed(_))).then_some(arguments)
        }));
    }
    failure.filter(|_| values.is_empty()).map_or(Ok(Found { values, complete }), Err)
}

/// The solver's arguments and choices for a valid call: any, or one with these arguments.
pub fn witness(
    instance: &Instance,
    state: &State,
    operation: usize,
    arguments: Option<&[Value]>,
) -> Answer<Hints> {
    let conditions =
        arguments.map(|it| crate::animate::save::equations(&instance.model, operation, it));
    let goal =
        Goal { operation, conditions: conditions.unwrap_or_default(), call: Validity::Valid };
    let mut solver = CallSolver::in_state(instance, state);
    solver.witness(&goal, state, &[], &mut Budget(SOLVER_WORK))
}
