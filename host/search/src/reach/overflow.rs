//! Proves from ranges alone that no call of a class has an outcome that the interface can carry.
//! The solver is not asked that about a product, which is more than it can answer.

use hil_model::{Action, ActionKind, Domains, Expr, Instance, Range, Role, SymbolId, Type};
use hil_solver::{Goal, Validity};

pub fn always_overflows(instance: &Instance, goal: &Goal) -> bool {
    let (model, operation) = (&*instance.model, &instance.model.operations[goal.operation]);
    let inputs = [&model.variables[..], &operation.parameters].concat();
    let facts = [&model.invariant[..], operation.inputs.conjuncts(), &goal.conditions].concat();
    goal.call == Validity::Valid && Ranges { instance, inputs }.overflows(&operation.body, &facts)
}

struct Ranges<'a> {
    instance: &'a Instance,
    inputs: Vec<SymbolId>,
}

impl Ranges<'_> {
    fn given(&self, facts: &[Expr]) -> Domains<'_> {
        let mut domains = Domains::new(self.instance);
        domains.narrow(&self.inputs, facts);
        domains
    }

    fn overflows(&self, action: &Action, facts: &[Expr]) -> bool {
        let is_empty = |range: Range| range.count() == Some(0);
        match &action.kind {
            ActionKind::Assign(target, value) => {
                let symbol = &self.instance.model[*target];
                let is_passed = matches!(symbol.role, Role::Variable | Role::Result);
                let words = self.instance.words(*target);
                words.filter(|_| is_passed && symbol.ty == Type::Int).is_some_and(|words| {
                    is_empty(self.given(facts).of(value).range().meet(words.range()))
                })
            }
            ActionKind::Parallel(parts) => parts.iter().any(|part| self.overflows(part, facts)),
            ActionKind::Require(_, body) | ActionKind::Guard(_, body) => {
                self.overflows(body, facts)
            }
            ActionKind::If(arms, otherwise) => {
                let is_excluded = |arm: &Action, facts: &[Expr]| {
                    let domains = self.given(facts);
                    self.inputs.iter().any(|&it| is_empty(domains.get(it).range()))
                        || facts.iter().any(|it| facts.contains(&it.negated()))
                        || self.overflows(arm, facts)
                };
                let mut facts = facts.to_vec();
                arms.iter().all(|(condition, arm)| {
                    let own = [&facts[..], &condition.conjuncts()].concat();
                    facts.extend(condition.negated().conjuncts());
                    is_excluded(arm, &own)
                }) && is_excluded(otherwise, &facts)
            }
            _ => false,
        }
    }
}
