//! Actions as the terms that they assign.

use std::collections::BTreeMap;

use hil_model::{Action, ActionKind, Expr, Operation, SymbolId};
use itertools::Itertools;

use super::{Choices, Encoder};
use crate::lit::Lit;
use crate::term::Term;

/// Turns of a loop that are encoded. After more, what the loop writes may be anything.
const MAX_LOOP_TURNS: usize = 12;

/// The new value of each symbol that may be written; `None` if it may be anything.
pub type Writes = BTreeMap<SymbolId, Option<Term>>;

impl Encoder<'_> {
    /// What the initialisation writes, that it is valid, and its choices.
    pub fn initialise(&mut self) -> (Writes, Lit, Choices) {
        let model = &self.instance.model;
        self.load(&model.variables, &vec![None; model.variables.len()]);
        self.checked(|this| this.run(&model.initialisation))
    }

    /// Wherever the action is blocked or promises nothing, that is a fault.
    pub fn run(&mut self, action: &Action) -> Writes {
        match &action.kind {
            ActionKind::Assign(target, value) => Writes::from([(*target, self.term(value))]),
            ActionKind::Parallel(parts) => parts.iter().flat_map(|part| self.run(part)).collect(),
            ActionKind::Sequence(parts) => parts
                .iter()
                .fold(Writes::new(), |writes, part| self.then(writes, |this| this.run(part))),
            ActionKind::Require(condition, body) | ActionKind::Guard(condition, body) => {
                self.demand(condition);
                self.run(body)
            }
            ActionKind::If(arms, otherwise) => self.first_arm(arms, otherwise),
            ActionKind::Choice(parts) => self.any_of(parts),
            ActionKind::Any(binder, body) => {
                self.choose(binder);
                self.run(body)
            }
            ActionKind::Local(locals, body) => {
                let mut writes = self.scoped(locals, |this| this.run(body));
                writes.retain(|symbol, _| !locals.contains(symbol));
                writes
            }
            ActionKind::While { condition, body, .. } => {
                self.repeat(condition, body, MAX_LOOP_TURNS)
            }
            ActionKind::Call { operation, arguments, receivers } => {
                self.inline(operation, arguments, receivers)
            }
        }
    }

    /// Runs `next` as if `writes` had happened.
    pub fn after<T>(&mut self, writes: &Writes, next: impl FnOnce(&mut Self) -> T) -> T {
        let (symbols, terms): (Vec<SymbolId>, Vec<Option<Term>>) =
            writes.clone().into_iter().unzip();
        self.scoped(&symbols, |this| {
            this.load(&symbols, &terms);
            next(this)
        })
    }

    fn then(&mut self, mut writes: Writes, next: impl FnOnce(&mut Self) -> Writes) -> Writes {
        let later = self.after(&writes, next);
        writes.extend(later);
        writes
    }

    fn branch(
        &mut self,
        condition: Lit,
        then: impl FnOnce(&mut Self) -> Writes,
        otherwise: impl FnOnce(&mut Self) -> Writes,
    ) -> Writes {
        if let Some(holds) = condition.constant() {
            return if holds { then(self) } else { otherwise(self) };
        }
        let (then, otherwise) = (self.under(condition, then), self.under(!condition, otherwise));
        let merge = |&symbol: &SymbolId| {
            let [then, otherwise] = [&then, &otherwise]
                .map(|writes| writes.get(&symbol).unwrap_or(&self.values[symbol.index()]).clone());
            (
                symbol,
                then.zip(otherwise).and_then(|(then, otherwise)| {
                    self.circuit.select_term(condition, &then, &otherwise)
                }),
            )
        };
        then.keys().merge(otherwise.keys()).dedup().map(merge).collect()
    }

    fn first_arm(&mut self, arms: &[(Expr, Action)], otherwise: &Action) -> Writes {
        let Some(((condition, arm), rest)) = arms.split_first() else { return self.run(otherwise) };
        let condition = self.predicate(condition);
        self.branch(condition, |this| this.run(arm), |this| this.first_arm(rest, otherwise))
    }

    fn any_of(&mut self, parts: &[Action]) -> Writes {
        match parts {
            [] => {
                self.fault_unless(Lit::FALSE);
                return Writes::new();
            }
            [only] => return self.run(only),
            _ => {}
        }
        let ((first, second), takes_first) =
            (parts.split_at(parts.len() / 2), self.circuit.input());
        self.branch(takes_first, |this| this.any_of(first), |this| this.any_of(second))
    }

    fn repeat(&mut self, condition: &Expr, body: &Action, turns_left: usize) -> Writes {
        let goes_on = self.predicate(condition);
        let turn = |this: &mut Self| match this.effort(1_000).and(turns_left.checked_sub(1)) {
            None => body.writes().into_iter().map(|symbol| (symbol, None)).collect(),
            Some(turns_left) => {
                let writes = this.run(body);
                this.then(writes, |this| this.repeat(condition, body, turns_left))
            }
        };
        self.branch(goes_on, turn, |_| Writes::new())
    }

    fn inline(
        &mut self,
        operation: &Operation,
        arguments: &[Expr],
        receivers: &[SymbolId],
    ) -> Writes {
        let arguments = arguments.iter().map(|argument| self.term(argument)).collect_vec();
        let kept =
            receivers.iter().map(|receiver| self.values[receiver.index()].clone()).collect_vec();
        self.load(&operation.parameters, &arguments);
        self.load(&operation.results, &kept);
        let mut writes = self.run(&operation.body);
        for (result, &receiver) in operation.results.iter().zip(receivers) {
            let written = writes.remove(result);
            writes.extend(written.map(|term| (receiver, term)));
        }
        writes
    }
}
