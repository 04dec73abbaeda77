//! Values to try, where arguments and choices are too many to try all. The evaluator confirms each.

use hil_model::{Comparison, Expr, ExprKind, Hints, Integer, State, SymbolId, Type, Value};
use hil_solver::{Answer, Budget, CallSolver, Goal, PartialState, Validity};
use itertools::Itertools;

use crate::log::row::Call;
use crate::log::rules::Rules;
use crate::log::transition::Question;

/// For one call in one state.
const SOLVER_WORK: u64 = 2_000_000;

/// Values that the log has given reason to try, with their types.
pub type Clues<'a> = Vec<(&'a Type, Value)>;

/// What is chosen is most often stored or returned as it is, or added to what was there.
pub fn clues<'a>(
    rules: Rules<'a>,
    before: &State,
    call: Option<&Call>,
    shown: &[Option<Value>],
) -> Clues<'a> {
    let model = rules.model();
    let mut clues = typed(rules, &model.variables, shown);
    if let Some(call) = call {
        let operation = &model.operations[call.operation];
        clues.extend(typed(rules, &operation.parameters, &call.arguments));
        clues.extend(typed(rules, &operation.results, &call.results));
    }
    for (old, new) in before.iter().zip(shown) {
        if let (Value::Int(old), Some(Value::Int(new))) = (old, new)
            && old != new
        {
            clues.extend([new - old, old - new].map(|it: Integer| (&Type::Int, Value::Int(it))));
        }
    }
    clues
}

pub fn typed<'a>(rules: Rules<'a>, symbols: &[SymbolId], values: &[Option<Value>]) -> Clues<'a> {
    let clue = |(&symbol, value): (&SymbolId, &Option<Value>)| {
        Some((&rules.model()[symbol].ty, value.clone()?))
    };
    symbols.iter().zip(values).filter_map(clue).collect()
}

/// For each of `symbols`, the clues of its type.
pub fn hints<'c>(
    rules: Rules,
    symbols: impl Iterator<Item = SymbolId>,
    clues: impl Iterator<Item = &'c (&'c Type, Value)> + Clone,
) -> Hints {
    let of_type =
        |ty: &Type| clues.clone().filter(|it| it.0 == ty).map(|it| it.1.clone()).collect();
    symbols.map(|symbol| (symbol, of_type(&rules.model()[symbol].ty))).collect()
}

/// Up to `most` sets of arguments and choices for a valid call, and whether there is no other.
pub fn solve(rules: Rules, question: Question, most: usize) -> (Vec<Hints>, bool) {
    let goal = goal(rules, question.call, question.shown);
    let mut solver = CallSolver::in_state(rules.instance.unbounded(), question.state);
    let (mut found, mut budget) = (Vec::new(), Budget(SOLVER_WORK));
    while found.len() < most {
        match solver.witness(&goal, question.state, &found, &mut budget) {
            Answer::Found(hints) => found.push(hints),
            Answer::Impossible => return (found, true),
            Answer::OutOfBudget => break,
        }
    }
    (found, false)
}

/// Choices with which the initialisation may show as `shown`.
pub fn solve_start(rules: Rules, shown: &[Option<Value>]) -> Answer<Hints> {
    let exact = |index: usize| shown[index].clone().filter(|_| rules.fixes(index, shown));
    let state = (0..shown.len()).map(exact).collect_vec();
    CallSolver::new(rules.instance.unbounded(), &[]).explain_start(
        &state,
        None,
        &mut Budget(SOLVER_WORK),
    )
}

/// A state that agrees with `before`, from which a valid call leads to one that agrees with `after`.
pub fn solve_state(
    rules: Rules,
    before: &[Option<Value>],
    call: &Call,
    after: &[Option<Value>],
) -> Answer<PartialState> {
    let (model, mut goal) = (rules.model(), goal(rules, call, after));
    goal.conditions.extend(rules.agreement(&model.variables, before));
    let mut solver = CallSolver::new(rules.instance.unbounded(), &model.invariant);
    let mut conditions = solver.conditions(&goal);
    conditions.extend((0..model.invariant.len()).map(|index| solver.invariant_clause(index)));
    solver.simplest_state(&conditions, &mut Budget(SOLVER_WORK))
}

fn goal(rules: Rules, call: &Call, shown: &[Option<Value>]) -> Goal {
    let (model, span) = (rules.model(), rules.model().span);
    let operation = &model.operations[call.operation];
    let equation = |(&parameter, value): (&SymbolId, &Option<Value>)| {
        let value = Expr::literal(value.clone()?, span);
        Some(Expr::symbol(parameter, span).compare(Comparison::Equal, &value))
    };
    // A result that a path leaves unassigned may be anything.
    let assigned = |(&result, value): (&SymbolId, &Option<Value>)| {
        value.clone().filter(|_| operation.body.always_writes(result))
    };
    let results = operation.results.iter().zip(&call.results).map(assigned).collect_vec();
    let after =
        [rules.agreement(&model.variables, shown), rules.agreement(&operation.results, &results)];
    Goal {
        operation: call.operation,
        conditions: operation.parameters.iter().zip(&call.arguments).filter_map(equation).collect(),
        call: Validity::Breaking(Expr::new(ExprKind::Not(Expr::and(after.concat(), span)), span)),
    }
}
