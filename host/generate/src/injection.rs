//! Tests of the classes that no calls reach, for a binding that can inject a state.

use hil_model::{Instance, State};
use hil_search::Route;
use hil_search::reach::member_at;
use hil_search::tuning::QUERY_WORK;
use hil_solver::{Budget, CallSolver};
use hil_suite::{Class, Kind, Status, Suite, Test};
use itertools::Itertools;

/// Such a class stays `unreachable`. Its test starts in a state that keeps the whole invariant.
pub fn add_tests(instance: &Instance, suite: &mut Suite) {
    let is_wanted =
        |class: &Class| class.status == Status::Unreachable && class.kind != Kind::BrokenInvariant;
    let wanted = suite.classes.iter().enumerate().filter(|(_, class)| is_wanted(class));
    for (_, classes) in &wanted.chunk_by(|(_, class)| class.operation) {
        let mut solver = CallSolver::within_invariant(instance);
        for (index, class) in classes {
            match route(instance, &mut solver, class) {
                Some(route) => suite
                    .tests
                    .push(Test { is_injected: true, ..Test::new(class.id.clone(), index, route) }),
                None => suite.omissions.push(format!("{}: no state to inject was found", class.id)),
            }
        }
    }
}

fn route(instance: &Instance, solver: &mut CallSolver, class: &Class) -> Option<Route> {
    let (model, goal) = (&instance.model, class.goal());
    let mut conditions = solver.conditions(&goal);
    conditions.extend((0..model.invariant.len()).map(|index| solver.invariant_clause(index)));
    let proposal = solver.simplest_state(&conditions, &mut Budget(QUERY_WORK)).found()?;
    let or_simplest = |(value, &variable): (Option<_>, _)| {
        value.unwrap_or_else(|| instance.domain(variable).simplest())
    };
    let state: State = proposal.into_iter().zip(&model.variables).map(or_simplest).collect();
    let mut evaluator = instance.evaluator();
    evaluator.load_state(&state);
    matches!(evaluator.broken_clause(), Ok(None)).then(|| member_at(instance, &state, &goal))?
}
