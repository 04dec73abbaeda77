//! Mutants of the model: each has one small change, of a kind that people make by mistake.

mod equivalence;
mod observer;
mod operators;
mod runs;
mod score;

use hil_model::{
    Action, ActionKind, Binder, Expr, ExprKind, Instance, Quantifier, Role, SymbolId, Value,
};
use itertools::Itertools;

pub use self::observer::{Divergence, Observer, stale, stale_after};
use self::operators::Mutator;
pub use self::score::{Fate, Score, StrategyScore};
use crate::mutant::Mutant;
use crate::partition::{Relevance, states_a_type};
use crate::strategy::Subject;

pub(crate) fn mutants_of(subject: &Subject) -> Vec<Mutant> {
    let model = subject.model;
    // With any other variable, an edit elsewhere in the model would change this operation's classes.
    let (relevant, written) =
        (Relevance::of(subject.instance, subject.index).variables, subject.operation.body.writes());
    let variables = relevant
        .into_iter()
        .chain(written.into_iter().filter(|&it| model[it].role == Role::Variable));
    let inputs = subject.operation.parameters.iter().copied().chain(variables).unique();
    let mutator = Mutator {
        model,
        inputs: inputs.filter(|&it| subject.is_input(it)).collect(),
        is_number: &|expr| matches!(subject.domain_of(expr), hil_model::Domain::Int(_)),
    };
    mutants(&mutator, Some(subject.index), &subject.operation.body)
}

/// Those of the initialisation, then those of each operation.
pub fn mutants_of_model(instance: &Instance) -> Vec<Mutant> {
    let mutator = Mutator { model: &instance.model, inputs: Vec::new(), is_number: &|_| false };
    let of_operations = (0..instance.model.operations.len())
        .flat_map(|index| mutants_of(&Subject::new(instance, index)));
    mutants(&mutator, None, &instance.model.initialisation)
        .into_iter()
        .chain(of_operations)
        .collect()
}

fn mutants(mutator: &Mutator, operation: Option<usize>, body: &Action) -> Vec<Mutant> {
    let mut mutants = Vec::new();
    body.walk(&mut |action| {
        let expressions = match &action.kind {
            ActionKind::Assign(target, value) => {
                let new = Expr::symbol(*target, value.span());
                if mutator.inputs.contains(target) && new != *value {
                    mutants.push(Mutant { operation, old: value.clone(), new, is_omission: true });
                }
                vec![value.clone()]
            }
            ActionKind::Require(condition, _) | ActionKind::Guard(condition, _) => {
                condition.conjuncts()
            }
            ActionKind::Any(binder, _) => mutable_in(binder),
            // A loop's invariant and variant are there for the proof, and say nothing to the controller.
            ActionKind::While { condition, .. } => vec![condition.clone()],
            _ => action.expressions().into_iter().cloned().collect(),
        };
        expressions.iter().for_each(|expr| collect(mutator, operation, expr, &[], &mut mutants));
    });
    mutants
        .into_iter()
        .unique_by(|it| (std::ptr::from_ref(it.old.kind()), it.new.clone()))
        .collect()
}

/// An equation that defines a name stays an equation: nobody implements `LET x BE x <= y`.
fn mutable_in(binder: &Binder) -> Vec<Expr> {
    let mut parts = binder.conjuncts().to_vec();
    for (conjunct, value) in binder.stages().iter().filter_map(|stage| stage.equation()) {
        if parts[conjunct].children().into_iter().any(|side| side.is_same_node(value)) {
            parts[conjunct] = value.clone();
        }
    }
    parts
}

/// `typed` are the symbols that get their types from the predicate which `expr` is part of.
fn collect(
    mutator: &Mutator,
    operation: Option<usize>,
    expr: &Expr,
    typed: &[SymbolId],
    into: &mut Vec<Mutant>,
) {
    // Without its range, a bound symbol could not be enumerated.
    if states_a_type(expr)
        || mutator.model.typed_by(expr).is_some_and(|it| mutator.model[it].role == Role::Bound)
    {
        return;
    }
    let keeps_types = |new: &Expr| {
        typed.iter().all(|it| new.free_symbols().contains(it) || !expr.free_symbols().contains(it))
    };
    let others =
        mutator.replacements(expr).into_iter().filter(|new| new != expr && keeps_types(new));
    into.extend(others.map(|new| Mutant { operation, old: expr.clone(), new, is_omission: false }));
    let children = expr.children();
    for (position, child) in children.iter().enumerate() {
        match (expr.kind(), child.kind()) {
            // `x = TRUE` turns into `x = FALSE` as a whole.
            (ExprKind::Compare(..), ExprKind::Literal(Value::Bool(_))) => {}
            (ExprKind::Quantified(_, binder, _), _) if position + 1 < children.len() => {
                collect(mutator, operation, child, &[typed, binder.symbols()].concat(), into);
            }
            // Its body is implied by its symbols, and is not written.
            (ExprKind::Quantified(Quantifier::Exists | Quantifier::Comprehension, ..), _) => {}
            _ => collect(mutator, operation, child, typed, into),
        }
    }
}
