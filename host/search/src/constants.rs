//! Gives a model's constants values, and says where that took a guess.

use std::collections::BTreeSet;
use std::sync::Arc;

use hil_model::{
    Comparison, Constant, Diagnostic, EvalError, Evaluator, Expr, ExprKind, Found, Instance, Model,
    Role, SetId, Sizing, SymbolId, Value,
};
use hil_solver::{Answer, Budget, propose_constants};
use itertools::Itertools;

use crate::reach::Survey;
use crate::tuning::{
    COMPARING_WORK, CONSTANTS_COMPARED, CONSTANTS_SOLVER_WORK, ROOMY, SOLUTION_SETUP_WORK,
    SOLUTION_SURVEY_WORK,
};

#[derive(Debug)]
pub struct Chosen {
    pub instance: Instance,
    /// Constants that tests depend on, and that are not shown to have only one value.
    pub guessed_constants: Vec<SymbolId>,
    /// Deferred sets that tests depend on, and that have the default size.
    pub guessed_sets: Vec<SetId>,
}

/// Solves the properties together with `fixed`, which holds what the user has set.
pub fn choose_constants(model: Model, fixed: &[Expr]) -> Result<Chosen, Diagnostic> {
    let unsolved = Instance::new(Arc::new(model), Vec::new());
    let model = &unsolved.model;
    let found = solve(&unsolved, fixed, CONSTANTS_COMPARED);
    let solutions = found.iter().flat_map(|found| &found.values);
    let Some(best) =
        most_testable(model, solutions.sorted_by_key(|values| cramp(values)).collect())
    else {
        return Err(no_solution(model, fixed, found));
    };
    let is_complete = found.as_ref().is_ok_and(|found| found.complete);
    let mut known = BTreeSet::new();
    let mut guessed_constants = Vec::new();
    let needed = tested_symbols(model);
    for (index, &symbol) in
        model.constants.iter().enumerate().filter(|(_, symbol)| needed.contains(symbol))
    {
        let has_no_other = |value: &Value| {
            let other = Expr::symbol(symbol, model.span)
                .compare(Comparison::NotEqual, &Expr::literal(value.clone(), model.span));
            solve(&unsolved, &[fixed, &[other]].concat(), 1)
                .is_ok_and(|found| found.complete && found.values.is_empty())
        };
        let is_unique =
            found.iter().flat_map(|found| &found.values).all(|values| values[index] == best[index])
                && match &best[index] {
                    Constant::Formula(_) => true,
                    Constant::Value(value) => {
                        is_complete
                            || is_defined_by(model, fixed, symbol, &known)
                            || has_no_other(value)
                    }
                };
        if is_unique {
            known.insert(symbol);
        } else {
            guessed_constants.push(symbol);
        }
    }
    // Asking for `a` is pointless where `a = b` and `b` is asked for.
    for derived in guessed_constants.clone() {
        let others =
            guessed_constants.iter().copied().filter(|&other| other != derived).collect_vec();
        let given = known.iter().chain(&others).copied().collect();
        if !others.is_empty() && is_defined_by(model, fixed, derived, &given) {
            guessed_constants = others;
        }
    }
    let is_tested = |set: SetId| {
        needed.iter().any(|&symbol| model[symbol].ty.mentions(set)) || mentions_set(model, set)
    };
    let sets = (0..).map(SetId).take(model.sets.len());
    let guessed_sets =
        sets.filter(|&set| model[set].sizing == Sizing::Default && is_tested(set)).collect();
    Ok(Chosen {
        instance: Instance::new(model.clone(), best.clone()),
        guessed_constants,
        guessed_sets,
    })
}

/// The first of `solutions` with which the most operations are seen to be enabled.
fn most_testable<'s>(
    model: &Arc<Model>,
    solutions: Vec<&'s Vec<Constant>>,
) -> Option<&'s Vec<Constant>> {
    let (mut best, mut budget) = ((None, *solutions.first()?), Budget(COMPARING_WORK));
    let has_all = |survey: &Survey| survey.enabled_operations() == model.operations.len();
    for &values in solutions.iter().filter(|_| solutions.len() > 1) {
        let instance = Instance::new(model.clone(), values.clone());
        let enabled = Survey::new(&instance).map(|mut survey| {
            budget.lend(SOLUTION_SURVEY_WORK, |budget| survey.explore(budget, has_all));
            survey.enabled_operations()
        });
        if enabled > best.0 {
            best = (enabled, values);
        }
        if enabled == Some(model.operations.len()) || !budget.spend(SOLUTION_SETUP_WORK) {
            break;
        }
    }
    Some(best.1)
}

/// The evaluator alone where it can try every candidate, and with the solver's proposal otherwise.
fn solve(
    unsolved: &Instance,
    extra: &[Expr],
    limit: usize,
) -> Result<Found<Vec<Constant>>, EvalError> {
    let mut evaluator = Evaluator::new(&unsolved.model);
    evaluator.work_limit /= 10;
    let found = evaluator.constants(extra, limit);
    if found.as_ref().is_ok_and(|found| found.complete || !found.values.is_empty()) {
        return found;
    }
    let propose = |instance| propose_constants(instance, extra, &mut Budget(CONSTANTS_SOLVER_WORK));
    let proposal = match propose(unsolved) {
        Answer::Impossible => propose(unsolved.unbounded()),
        other => other,
    };
    match proposal {
        Answer::Impossible if found.as_ref().err().is_none_or(EvalError::is_limit) => {
            Ok(Found { values: Vec::new(), complete: true })
        }
        Answer::Found(hints) => {
            let span = unsolved.model.span;
            let equation = |(symbol, values): (SymbolId, Vec<Value>)| {
                let value = values
                    .into_iter()
                    .next()
                    .filter(|_| unsolved.model[symbol].role == Role::Constant)?;
                Some(
                    Expr::symbol(symbol, span)
                        .compare(Comparison::Equal, &Expr::literal(value, span)),
                )
            };
            let proposal =
                hints.into_iter().filter_map(equation).chain(extra.iter().cloned()).collect_vec();
            evaluator.constants(&proposal, 1).map(|found| Found { complete: false, ..found })
        }
        _ => found,
    }
}

fn no_solution(
    model: &Model,
    fixed: &[Expr],
    found: Result<Found<Vec<Constant>>, EvalError>,
) -> Diagnostic {
    let place = fixed.iter().chain(&model.properties).next().map_or(model.span, Expr::span);
    let set_them = format!("set them under `[models.{}.constants]` in hil.toml", model.name);
    match found {
        Err(error) if error.is_limit() => {
            error.diagnostic().help(format!("the constants could not be solved: {set_them}"))
        }
        Err(error) => error.diagnostic(),
        Ok(found) if found.complete => {
            Diagnostic::error("no values of the constants satisfy the PROPERTIES and CONSTRAINTS")
                .at(place)
                .help("check them, and any constants and set sizes in hil.toml")
        }
        Ok(_) => {
            Diagnostic::error("no values were found for the constants").at(place).help(set_them)
        }
    }
}

/// How far the values are from leaving tests room to move.
fn cramp(constants: &[Constant]) -> u128 {
    let size = |constant: &Constant| match constant {
        Constant::Value(Value::Int(number)) => number.to_i64().map(i128::from),
        Constant::Value(Value::Set(set)) => Some(set.len() as i128),
        _ => None,
    };
    constants.iter().filter_map(size).map(|size| size.abs_diff(ROOMY)).sum()
}

/// Whether an equation gives `symbol` from constants that are `known` to have one value.
fn is_defined_by(
    model: &Model,
    fixed: &[Expr],
    symbol: SymbolId,
    known: &BTreeSet<SymbolId>,
) -> bool {
    fixed.iter().chain(&model.properties).any(|property| {
        matches!(property.kind(), ExprKind::Compare(Comparison::Equal, left, right)
            if left.as_symbol() == Some(symbol) && right.free_symbols().is_subset(known))
    })
}

fn tested_expressions(model: &Model) -> Vec<&Expr> {
    let mut all = model.invariant.iter().collect_vec();
    for action in
        model.operations.iter().map(|operation| &operation.body).chain([&model.initialisation])
    {
        action.walk(&mut |action| all.extend(action.expressions()));
    }
    all
}

/// What the behaviour mentions, and what the constants in it may be formulas of.
fn tested_symbols(model: &Model) -> BTreeSet<SymbolId> {
    let signatures = model
        .operations
        .iter()
        .flat_map(|it| it.parameters.iter().chain(&it.results))
        .chain(&model.variables);
    let mut symbols: BTreeSet<SymbolId> = tested_expressions(model)
        .into_iter()
        .flat_map(Expr::free_symbols)
        .chain(signatures.copied())
        .collect();
    let mut count = 0;
    while std::mem::replace(&mut count, symbols.len()) < symbols.len() {
        for property in &model.properties {
            if let ExprKind::Compare(Comparison::Equal, left, right) = property.kind()
                && left.as_symbol().is_some_and(|defined| symbols.contains(&defined))
            {
                symbols.extend(right.free_symbols());
            }
        }
    }
    symbols
}

fn mentions_set(model: &Model, set: SetId) -> bool {
    let mut is_mentioned = false;
    for expr in tested_expressions(model) {
        expr.walk(&mut |part| is_mentioned |= *part.kind() == ExprKind::Given(set));
    }
    is_mentioned
}
