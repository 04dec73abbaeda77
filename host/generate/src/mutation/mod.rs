//! Mutants of the model: each has one small change, of a kind that people make by mistake.

mod equivalence;
mod observer;
mod operators;
mod runs;
mod score;

use std::sync::Arc;

use hil_model::{
    Action, ActionKind, BinaryOp, Binder, Comparison, Expr, ExprKind, Instance, Model, Operation,
    Quantifier, Role, SymbolId, Value,
};
use itertools::Itertools;

pub use self::observer::{Divergence, Observer, stale, stale_after};
use self::operators::Mutator;
pub use self::score::{Fate, Score, StrategyScore};
use crate::partition::logic::{differ, replaced, simplified};
use crate::partition::{Relevance, Site, read, states_a_type};
use crate::strategy::Subject;

#[derive(Clone, Debug)]
pub struct Mutant {
    /// The index of the operation; `None` for the initialisation.
    pub operation: Option<usize>,
    /// A node of the model, and what stands in its place.
    pub old: Expr,
    pub new: Expr,
    /// Whether `new` is the variable that `old` is assigned to.
    is_omission: bool,
}

impl Mutant {
    pub fn describe(&self, model: &Model) -> String {
        let text = |expr: &Expr| match expr.as_truth() {
            Some(truth) => truth.to_string(),
            None => format!("`{}`", model.printer().expr(expr)),
        };
        match self.is_omission {
            true => format!("the assignment to {} left out", text(&self.new)),
            false => format!("{} in place of {}", text(&self.new), text(&self.old)),
        }
    }

    pub fn is_in(&self, expr: &Expr) -> bool {
        expr.is_same_node(&self.old) || expr.children().into_iter().any(|child| self.is_in(child))
    }

    /// When the change gives `expr`, which stands at `site`, another value.
    pub(crate) fn difference(&self, site: &Site, expr: &Expr) -> Option<Expr> {
        let mutated = read(&site.values, &replaced(expr, &self.old, &self.new))?;
        Some(differ(&read(&site.values, expr)?, &simplified(&mutated)))
    }

    /// What a division that the change brings in needs of its operands.
    pub(crate) fn needs(&self, site: &Site) -> Vec<Expr> {
        let is = |it: &Expr, comparison| it.compare(comparison, &Expr::int(0_i64, it.span()));
        let needs = match self.new.kind() {
            ExprKind::Binary(BinaryOp::Divide, _, by) => vec![is(by, Comparison::NotEqual)],
            ExprKind::Binary(BinaryOp::Modulo, number, by) => {
                vec![is(number, Comparison::AtLeast), is(by, Comparison::Greater)]
            }
            _ => Vec::new(),
        };
        needs.iter().filter_map(|it| read(&site.values, it)).collect()
    }

    pub fn applied_to(&self, operation: &Operation) -> Operation {
        let Operation { name, span, parameters, results, body, .. } = operation;
        Operation::new(name.clone(), *span, parameters.clone(), results.clone(), self.action(body))
    }

    pub fn action(&self, action: &Action) -> Action {
        use ActionKind::*;
        let expr = |expr: &Expr| replaced(expr, &self.old, &self.new);
        let each = |parts: &[Action]| parts.iter().map(|part| self.action(part)).collect();
        let inner = |body: &Action| Box::new(self.action(body));
        let kind = match &action.kind {
            Assign(target, value) => Assign(*target, expr(value)),
            Parallel(parts) => Parallel(each(parts)),
            Sequence(parts) => Sequence(each(parts)),
            Choice(parts) => Choice(each(parts)),
            Require(condition, body) => Require(expr(condition), inner(body)),
            Guard(condition, body) => Guard(expr(condition), inner(body)),
            If(arms, otherwise) => If(
                arms.iter().map(|it| (expr(&it.0), self.action(&it.1))).collect(),
                inner(otherwise),
            ),
            Any(binder, body) => {
                Any(Binder::new(binder.symbols().into(), &expr(binder.predicate())), inner(body))
            }
            Local(locals, body) => Local(locals.clone(), inner(body)),
            While { condition, body, invariant, variant } => While {
                condition: expr(condition),
                body: inner(body),
                invariant: invariant.clone(),
                variant: variant.clone(),
            },
            Call { operation, arguments, receivers } => Call {
                operation: Arc::new(self.applied_to(operation)),
                arguments: arguments.iter().map(expr).collect(),
                receivers: receivers.clone(),
            },
        };
        Action { kind, span: action.span }
    }
}

pub(crate) fn mutants_of(subject: &Subject) -> Vec<Mutant> {
    let model = subject.model;
    // With any other variable, an edit elsewhere in the model would change this operation's classes.
    let (relevant, written) =
        (Relevance::of(model, subject.operation).variables, subject.operation.body.writes());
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
