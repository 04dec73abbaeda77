//! What can be told of an operation without calling it.

use std::collections::BTreeSet;

use hil_model::{Action, ActionKind, Expr, Model, Operation, SymbolId};

use crate::log::rules::Rules;

/// What the text of an operation says about all its calls.
pub struct Summary {
    /// For each variable, whether some call assigns it.
    pub writes: Vec<bool>,
    /// What the body chooses.
    pub choices: Vec<SymbolId>,
    /// For each parameter, the index of a variable that every valid call stores it in.
    pub stores: Vec<Option<usize>>,
    /// The clauses that give the parameters their types.
    pub typing: Vec<Expr>,
    /// Whether an invalid call can be explained: by a false guard, a policy or an oracle.
    pub may_be_invalid: bool,
    /// Whether, in one state, some arguments of the right types may be valid and others not.
    pub is_selective: bool,
}

impl Summary {
    pub fn new(rules: Rules, index: usize) -> Summary {
        let (model, options) = (rules.model(), rules.options);
        let operation = &model.operations[index];
        let written = operation.body.writes();
        let is_typing =
            |it: &Expr| model.typed_by(it).is_some_and(|it| operation.parameters.contains(&it));
        let (typing, others): (Vec<_>, Vec<_>) =
            operation.inputs.conjuncts().iter().cloned().partition(is_typing);
        let restricts =
            |it: &Expr| operation.parameters.iter().any(|p| it.free_symbols().contains(p));
        let blocks = |it: &ActionKind| matches!(it, ActionKind::Guard(..) | ActionKind::Any(..));
        let demands = |it: &ActionKind| blocks(it) || matches!(it, ActionKind::Require(..));
        Summary {
            writes: model.variables.iter().map(|it| written.contains(it)).collect(),
            choices: choices(&operation.body),
            stores: operation.parameters.iter().map(|&it| store(model, operation, it)).collect(),
            typing,
            may_be_invalid: contains(&operation.body, blocks)
                || options.policies.contains_key(&index)
                || !options.oracles.all().is_empty(),
            is_selective: others.iter().any(restricts) || contains(operation.inner_body(), demands),
        }
    }
}

/// The symbols that `action` chooses values for.
pub fn choices(action: &Action) -> Vec<SymbolId> {
    let mut choices = BTreeSet::new();
    action.walk(&mut |part| {
        if let ActionKind::Any(binder, _) = &part.kind {
            let open = binder.stages().iter().filter(|stage| stage.equation().is_none());
            choices.extend(open.flat_map(|stage| &stage.symbols));
        }
    });
    choices.into_iter().collect()
}

fn contains(action: &Action, is_wanted: impl Fn(&ActionKind) -> bool) -> bool {
    let mut is_found = false;
    action.walk(&mut |part| is_found |= is_wanted(&part.kind));
    is_found
}

fn store(model: &Model, operation: &Operation, parameter: SymbolId) -> Option<usize> {
    fn target(action: &Action, parameter: SymbolId) -> Option<SymbolId> {
        match &action.kind {
            ActionKind::Assign(to, value) if value.as_symbol() == Some(parameter) => Some(*to),
            ActionKind::Parallel(parts) => parts.iter().find_map(|part| target(part, parameter)),
            _ => None,
        }
    }
    let target = target(operation.inner_body(), parameter)?;
    model.variables.iter().position(|&variable| variable == target)
}
