//! Guards, and reading and writing values under them.

use hil_model::{BinaryOp, Diagnostic, Expr, ExprKind, Integer, Role, Span, SymbolId, Type, Value};
use itertools::Itertools;

use super::Run;
use crate::chart::{Reading, StateId};
use crate::terms::{all, any, arithmetic, boolean, compare, is_true, literal_integer, select};

/// A longer expression is given a name where cases are merged, so that it is not copied.
const MAX_MERGED_NODES: usize = 48;
const MAX_CASE_NODES: usize = 200;

impl Run<'_, '_> {
    fn is_possible(&mut self, guard: &Expr, condition: &Expr) -> bool {
        let mut lits = self.case.as_ref().map_or(Vec::new(), |case| case.assumed.clone());
        lits.extend([guard, condition].map(|it| self.emitter.feasibility.predicate(it)));
        self.emitter.feasibility.is_possible(&lits, self.emitter.budget)
    }

    /// The value that `condition` has wherever `guard` holds, if it has just one.
    pub(super) fn decided(&mut self, guard: &Expr, condition: &Expr) -> Option<bool> {
        if let Some(holds) = condition.as_truth() {
            Some(holds)
        } else if !self.is_possible(guard, condition) {
            Some(false)
        } else {
            (!self.is_possible(guard, &condition.negated())).then_some(true)
        }
    }

    /// `condition` without the parts that `guard` decides.
    fn simplified(&mut self, guard: &Expr, condition: &Expr) -> Expr {
        let span = condition.span();
        if let Some(holds) = self.decided(guard, condition) {
            return Expr::truth(holds, span);
        }
        let mut each =
            |parts: &[Expr]| parts.iter().map(|it| self.simplified(guard, it)).collect_vec();
        match condition.kind() {
            ExprKind::And(parts) => all(each(parts), span),
            ExprKind::Or(parts) => any(each(parts), span),
            ExprKind::Not(inner) => self.simplified(guard, inner).negated(),
            _ => condition.clone(),
        }
    }

    /// The guard under which both hold. This is where a case meets a condition that is open.
    pub(super) fn narrow(&mut self, guard: &Expr, condition: &Expr) -> Expr {
        let span = condition.span();
        let has_failed = self.emitter.error.is_some() || self.emitter.budget.is_spent();
        if guard.is_truth(false)
            || has_failed
            || self.case.as_ref().is_some_and(|it| it.is_unwieldy)
        {
            return Expr::truth(false, span);
        }
        let condition = self.simplified(guard, condition);
        if let (Some(case), None) = (&mut self.case, condition.as_truth()) {
            let holds = case.answers.get(case.conditions.len()).copied().unwrap_or(true);
            case.assumed.push(self.emitter.feasibility.predicate(&condition).is(holds));
            case.conditions.push(condition);
            return Expr::truth(holds, span);
        }
        self.short(all([guard.clone(), condition], span))
    }

    /// The predicate, or a name for it.
    pub(super) fn short(&mut self, predicate: Expr) -> Expr {
        match self.is_long(&predicate) {
            true => is_true(&self.emitter.define("when", Type::Bool, boolean(predicate))),
            false => predicate,
        }
    }

    fn is_long(&mut self, expr: &Expr) -> bool {
        match &mut self.case {
            Some(case) => case.is_unwieldy |= expr.node_count() > MAX_CASE_NODES,
            None => return expr.node_count() > MAX_MERGED_NODES,
        }
        false
    }

    pub(super) fn value(&self, symbol: SymbolId, span: Span) -> Expr {
        self.effects.values.get(&symbol).cloned().unwrap_or(Expr::symbol(symbol, span))
    }

    /// The value without the latest assignments that `guard` rules out, or the one that it implies.
    pub(super) fn value_under(&mut self, symbol: SymbolId, guard: &Expr, span: Span) -> Expr {
        let mut value = self.value(symbol, span);
        while let ExprKind::If(condition, then, otherwise) =
            self.emitter.feasibility.unfold(&value).clone().kind()
            && let Some(holds) = self.decided(guard, condition)
        {
            value = if holds { then } else { otherwise }.clone();
        }
        // Taking a long one out of its name would let `n = n + n` double it with each microstep.
        if value.node_count() > MAX_CASE_NODES { self.value(symbol, span) } else { value }
    }

    pub(super) fn assign(&mut self, symbol: SymbolId, value: &Expr, guard: &Expr) {
        if guard.is_truth(false) || self.case.as_ref().is_some_and(|case| case.is_unwieldy) {
            return;
        }
        let hil_model::Symbol { name, ty, role, .. } = self.emitter.symbols[symbol.index()].clone();
        let span = value.span();
        let is_worked_out = ty == Type::Int && (value.as_symbol().is_none() || self.is_start);
        let number = self.emitter.feasibility.number(value).filter(|_| is_worked_out);
        let old = match (role, &ty) {
            _ if self.effects.values.contains_key(&symbol) => self.value(symbol, span),
            (Role::Result, Type::Bool) => Expr::literal(Value::Bool(false), span),
            (Role::Result, _) => Expr::int(0_i64, span),
            _ => Expr::symbol(symbol, span),
        };
        let mut new = select(guard, &number.map_or(value.clone(), |it| Expr::int(it, span)), &old);
        if self.is_long(&new) {
            new = self.emitter.define(&name, ty, new);
        }
        self.effects.values.insert(symbol, new);
    }

    /// Whether a state was active when the running microstep began.
    pub(super) fn was_active(&self, state: StateId, span: Span) -> Expr {
        self.layout.is_active(state, span, |variable| self.value(variable, span))
    }

    pub(super) fn is_active(&self, state: StateId, span: Span) -> Expr {
        self.in_flux.get(&state).cloned().unwrap_or_else(|| self.was_active(state, span))
    }

    /// An expression of the chart, in terms of the state before the event.
    pub fn read(&mut self, expr: &Expr, guard: &Expr) -> Expr {
        let span = expr.span();
        match expr.kind() {
            ExprKind::Symbol(symbol) => match self.chart.readings.get(symbol) {
                None => self.value_under(*symbol, guard, span),
                Some(reading) => self.reading(reading, &self.chart[*symbol].ty, span),
            },
            ExprKind::Compare(how, left, right) => {
                compare(*how, &self.read(left, guard), &self.read(right, guard), span)
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.read(left, guard), self.read(right, guard));
                self.arithmetic(*operator, &left, &right, span)
            }
            ExprKind::And(parts) => all(self.read_until(parts, false, guard), span),
            ExprKind::Or(parts) => any(self.read_until(parts, true, guard), span),
            ExprKind::Not(inner) => self.read(inner, guard).negated(),
            ExprKind::Bool(inner) => boolean(self.read(inner, guard)),
            ExprKind::If(condition, then, otherwise) => match self.read(condition, guard) {
                known if known.is_truth(true) => self.read(then, guard),
                known if known.is_truth(false) => self.read(otherwise, guard),
                open => select(&open, &self.read(then, guard), &self.read(otherwise, guard)),
            },
            _ => expr.clone(),
        }
    }

    /// Parts after a deciding one may ask for data that this event does not have.
    fn read_until(&mut self, parts: &[Expr], deciding: bool, guard: &Expr) -> Vec<Expr> {
        let read = parts.iter().map(|part| self.read(part, guard));
        read.take_while_inclusive(|part| !part.is_truth(deciding)).collect()
    }

    fn reading(&mut self, reading: &Reading, ty: &Type, span: Span) -> Expr {
        match (reading, &self.event) {
            (Reading::In(state), _) => boolean(self.is_active(*state, span)),
            (Reading::EventIs(name), event) => {
                let holds = event.as_ref().is_some_and(|it| it.0 == *name);
                self.need_event(false, span);
                boolean(Expr::truth(holds, span))
            }
            (Reading::Field(field), Some((_, true))) => self.emitter.parameter(field, ty, span),
            (Reading::Field(_), _) => {
                self.need_event(true, span);
                Expr::literal(
                    if *ty == Type::Bool { Value::Bool(false) } else { Value::int(0_i64) },
                    span,
                )
            }
        }
    }

    /// Refuses the chart where reading `_event` at `span` would raise `error.execution`.
    pub(super) fn need_event(&mut self, needs_data: bool, span: Span) {
        let when = match &self.event {
            None => "at the start".to_owned(),
            Some((name, false)) if needs_data => {
                format!("for `{name}`, which the chart itself causes")
            }
            Some(_) => return,
        };
        let help = match needs_data {
            true => "only events from outside carry data; <assign> it in their transitions",
            false => {
                "there is no `_event` before the first one; read it in a transition on an event"
            }
        };
        self.emitter.fail(Diagnostic::error(format!("this is read {when}")).at(span).help(help));
    }

    /// ECMAScript's `%` is B's `mod` only where neither side is negative.
    fn arithmetic(&self, operator: BinaryOp, left: &Expr, right: &Expr, span: Span) -> Expr {
        if operator != BinaryOp::Modulo || (self.is_natural(left) && self.is_natural(right)) {
            return arithmetic(operator, left, right, span);
        }
        let quotient = arithmetic(BinaryOp::Divide, left, right, span);
        let whole = arithmetic(BinaryOp::Multiply, &quotient, right, span);
        arithmetic(BinaryOp::Subtract, left, &whole, span)
    }

    fn is_natural(&self, term: &Expr) -> bool {
        match term.kind() {
            ExprKind::Binary(operator, left, right) => {
                *operator != BinaryOp::Subtract && self.is_natural(left) && self.is_natural(right)
            }
            ExprKind::If(_, then, otherwise) => self.is_natural(then) && self.is_natural(otherwise),
            _ => match literal_integer(self.emitter.feasibility.unfold(term)) {
                Some(number) => *number >= Integer::ZERO,
                None => term
                    .as_symbol()
                    .and_then(|it| self.layout.range_of_datum(it))
                    .is_some_and(|it| it.0 >= 0),
            },
        }
    }
}
