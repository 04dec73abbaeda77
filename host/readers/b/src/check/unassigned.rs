//! Whether a path that leaves a result or a variable unassigned can be taken.
//!
//! A `CASE` that lists every value has such a path in its text alone.

use std::collections::BTreeSet;
use std::sync::Arc;

use hil_model::{
    Action, ActionKind, Diagnostic, Expr, Instance, Model, Operation, Role, SymbolId, Type,
};
use hil_solver::{Budget, CallSolver};
use itertools::Itertools;

/// The solver's work on all the paths of one warning. Where it runs out, the warning stands.
const WORK: u64 = 500_000;
/// The part of that work which is charged for encoding one path.
const WORK_PER_PATH: u64 = 5_000;

/// A warning that some path through the text does not assign `symbol`.
pub(super) struct Unassigned {
    /// Otherwise it is about the initialisation.
    pub operation: Option<Arc<Operation>>,
    pub symbol: SymbolId,
    pub warning: Diagnostic,
}

/// What is known at one point of a path.
#[derive(Clone)]
struct Facts {
    /// The properties, and the invariant.
    background: Vec<Expr>,
    conditions: Vec<Expr>,
}

struct Search<'a> {
    model: &'a Model,
    budget: Budget,
}

impl Unassigned {
    pub fn is_possible(&self, model: &Model) -> bool {
        let (action, invariant) = match &self.operation {
            Some(operation) => (&operation.body, &model.invariant[..]),
            None => (&model.initialisation, &[][..]),
        };
        let background = [&model.properties[..], invariant].concat();
        let facts = Facts { background, conditions: Vec::new() };
        Search { model, budget: Budget(WORK) }.may_skip(action, self.symbol, facts)
    }
}

impl Facts {
    fn and(&self, condition: &Expr) -> Facts {
        let conditions = [self.conditions.clone(), condition.conjuncts()].concat();
        Facts { conditions, background: self.background.clone() }
    }

    fn forget(&mut self, changed: &BTreeSet<SymbolId>) {
        self.background.retain(|it| it.free_symbols().is_disjoint(changed));
        self.conditions.retain(|it| it.free_symbols().is_disjoint(changed));
    }
}

impl Search<'_> {
    /// Whether `action` can end without having assigned `symbol`.
    fn may_skip(&mut self, action: &Action, symbol: SymbolId, mut facts: Facts) -> bool {
        if !action.writes().contains(&symbol) {
            return self.can_hold(facts);
        }
        match &action.kind {
            ActionKind::Assign(..) => false,
            ActionKind::While { .. } => true,
            ActionKind::Require(condition, body) | ActionKind::Guard(condition, body) => {
                self.may_skip(body, symbol, facts.and(condition))
            }
            ActionKind::Any(binder, body) => {
                self.may_skip(body, symbol, facts.and(binder.predicate()))
            }
            ActionKind::Local(_, body) => self.may_skip(body, symbol, facts),
            ActionKind::Choice(parts) => {
                parts.iter().any(|part| self.may_skip(part, symbol, facts.clone()))
            }
            ActionKind::If(arms, otherwise) => {
                for (condition, arm) in arms {
                    if self.may_skip(arm, symbol, facts.and(condition)) {
                        return true;
                    }
                    facts = facts.and(&condition.negated());
                }
                self.may_skip(otherwise, symbol, facts)
            }
            ActionKind::Parallel(parts) | ActionKind::Sequence(parts) => parts.iter().all(|part| {
                let writes = part.writes();
                let skips = !writes.contains(&symbol) || self.may_skip(part, symbol, facts.clone());
                if matches!(action.kind, ActionKind::Sequence(_)) {
                    facts.forget(&writes);
                }
                skips
            }),
            ActionKind::Call { operation, receivers, .. } => {
                let result = receivers.iter().position(|&receiver| receiver == symbol);
                let symbol = result.map_or(symbol, |index| operation.results[index]);
                self.may_skip(&operation.body, symbol, facts)
            }
        }
    }

    /// Asks the solver for a state of a machine whose invariant is the facts.
    fn can_hold(&mut self, facts: Facts) -> bool {
        if facts.conditions.is_empty() || !self.budget.spend(WORK_PER_PATH) {
            return true;
        }
        let invariant = self.relevant(facts);
        let variables = invariant.iter().flat_map(Expr::free_symbols).unique().collect_vec();
        let mut symbols = self.model.symbols.clone();
        variables.iter().for_each(|it| symbols[it.index()].role = Role::Variable);
        let machine = Model {
            symbols,
            variables: variables.into(),
            invariant,
            constants: Vec::new(),
            properties: Vec::new(),
            initialisation: Action::skip(self.model.span),
            operations: Vec::new(),
            ..self.model.clone()
        };
        let instance = Instance::new(Arc::new(machine), Vec::new());
        let clauses = &instance.model.invariant;
        let mut solver = CallSolver::new(&instance, clauses);
        let all = (0..clauses.len()).map(|index| solver.invariant_clause(index)).collect_vec();
        !solver.solve(&all, &mut self.budget).is_impossible()
    }

    /// The conditions, after the part of the background that bears on them and is cheap to encode.
    fn relevant(&self, Facts { background, conditions }: Facts) -> Vec<Expr> {
        let model = self.model;
        let is_scalar =
            |it: &SymbolId| matches!(model[*it].ty, Type::Bool | Type::Int | Type::Given(_));
        let mut needed: BTreeSet<_> = conditions.iter().flat_map(Expr::free_symbols).collect();
        let bears = |clause: &Expr, needed: &BTreeSet<SymbolId>| {
            let mentioned = clause.free_symbols();
            model.typed_by(clause).is_some_and(|it| needed.contains(&it))
                || (mentioned.iter().all(is_scalar) && !mentioned.is_disjoint(needed))
        };
        loop {
            let kept = background.iter().filter(|it| bears(it, &needed)).cloned().collect_vec();
            let known = needed.len();
            needed.extend(kept.iter().flat_map(Expr::free_symbols));
            if needed.len() == known {
                return [kept, conditions].concat();
            }
        }
    }
}
