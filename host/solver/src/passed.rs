//! What the arguments of a call range over.

use hil_model::{
    Domain, Domains, Expr, ExprKind, Instance, Layout, Operation, Range, Shape, SymbolId, UnaryOp,
};
use itertools::Itertools;

use crate::{Goal, Validity};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Passed {
    Valid,
    /// Any integer that the binding holds, and sets of one element too many. By parameter.
    Invalid(Vec<Form>),
}

/// What an argument of an invalid call is known to be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    /// Its integers go just outside their ranges.
    Any,
    /// The same, but it is a sequence or a function if a valid one is.
    Shaped,
    /// It meets the clauses that type it.
    Typed,
}

impl Passed {
    pub fn for_goal(instance: &Instance, goal: &Goal) -> Passed {
        if goal.call != Validity::Invalid {
            return Passed::Valid;
        }
        let operation = &instance.model.operations[goal.operation];
        let form = |&parameter: &SymbolId| match shape(instance.domain(parameter)) {
            Shape::Plain => Form::Any,
            _ if typing(instance, operation, parameter).all(|it| goal.conditions.contains(it)) => {
                Form::Typed
            }
            Shape::Sequence if goal.conditions.iter().any(|it| compares_size(it, parameter)) => {
                Form::Shaped
            }
            _ if is_array(instance, parameter) => Form::Shaped,
            _ => Form::Any,
        };
        Passed::Invalid(operation.parameters.iter().map(form).collect())
    }

    /// Without the sets that are neither sequences nor functions, if that leaves any out.
    pub fn shaped(&self, instance: &Instance, operation: usize) -> Option<Passed> {
        let Passed::Invalid(forms) = self else { return None };
        let parameters = &instance.model.operations[operation].parameters;
        let shaped =
            forms.iter().zip(parameters).map(|(&form, &it)| match shape(instance.domain(it)) {
                Shape::Plain => form,
                _ => form.max(Form::Shaped),
            });
        Some(Passed::Invalid(shaped.collect())).filter(|it| it != self)
    }

    /// Of the parameter at `position`.
    pub fn domain(&self, instance: &Instance, operation: &Operation, position: usize) -> Domain {
        let parameter = operation.parameters[position];
        let valid = instance.domain(parameter);
        let Passed::Invalid(forms) = self else { return valid.clone() };
        if let Domain::Int(_) = valid {
            return Domain::Int(instance.word(parameter));
        }
        let (mut domains, form) = (Domains::new(instance), forms[position]);
        domains
            .narrow(&[parameter], &typing(instance, operation, parameter).cloned().collect_vec());
        let typed = domains.get(parameter);
        let widened = |typed: &Domain, valid: &Domain| {
            let is_bounded = *typed == typed.clipped(&instance.model.bounds);
            match (is_bounded, form) {
                (true, Form::Typed) => typed.clone(),
                (true, _) => just_outside(typed),
                (false, _) => just_outside(valid),
            }
        };
        let one_too_many = valid.capacity().map(|len| len.saturating_add(1));
        // Of the clauses, only those that type it are known to hold.
        let shape = match form {
            Form::Any => Shape::Plain,
            Form::Shaped => shape(valid),
            Form::Typed => shape(typed),
        };
        let carried = instance.words(parameter).unwrap_or(Domain::Anything);
        if shape == Shape::Sequence {
            // The items of an array on the wire have no bits to spare.
            let carried = carried.element().sides().1;
            let item = widened(&typed.element().sides().1, &valid.element().sides().1);
            return Domain::set(
                Domain::pair(Domain::Anything, item.meet(&carried)),
                shape,
                one_too_many,
            );
        }
        match widened(typed, valid) {
            Domain::Set(set) => {
                Domain::set(set.element.meet(&carried.element()), shape, one_too_many)
            }
            other => other,
        }
    }
}

fn typing<'o>(
    instance: &Instance,
    operation: &'o Operation,
    parameter: SymbolId,
) -> impl Iterator<Item = &'o Expr> {
    let clauses = operation.inputs.conjuncts().iter();
    clauses.filter(move |clause| instance.model.typed_by(clause) == Some(parameter))
}

/// Whether the interface can pass it only as a sequence, or as a total function.
fn is_array(instance: &Instance, parameter: SymbolId) -> bool {
    let domain = instance.wire_domain(parameter);
    matches!(domain, Domain::Set(set) if set.layout(&instance.model) != Layout::Set)
}

fn shape(domain: &Domain) -> Shape {
    if let Domain::Set(set) = domain { set.shape } else { Shape::Plain }
}

fn just_outside(domain: &Domain) -> Domain {
    domain.map_ranges(&|range| {
        Range { min: range.min.map(|min| min - 1), max: range.max.map(|max| max + 1) }
            .meet(range.machine_word())
    })
}

/// If so, `condition` is ill defined unless `symbol` is a sequence.
fn compares_size(condition: &Expr, symbol: SymbolId) -> bool {
    let is_its_size = |side: &Expr| matches!(side.kind(), ExprKind::Unary(UnaryOp::Size, of) if of.as_symbol() == Some(symbol));
    matches!(condition.kind(), ExprKind::Compare(_, left, right) if is_its_size(left) || is_its_size(right))
}
