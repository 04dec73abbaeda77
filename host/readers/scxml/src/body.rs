//! Writes what an event does as an action.
//!
//! Where the event has few cases, that is a tree of `IF`s with plain assignments for leaves, from
//! which the best classes are read. Parallel regions multiply the cases, and then each variable
//! gets an `IF` of its own.

use hil_model::{Action, ActionKind, BinaryOp, Expr, ExprKind, Span, SymbolId, Type, Value};
use hil_solver::Budget;
use itertools::Itertools;

use crate::run::{Case, Effects, Emitter, Passed, Run};
use crate::terms::{any, select};

/// A tree may have this many leaves, and two more for each transition that the event may take.
const SPARE_CASES: usize = 16;
const MAX_CASES: usize = 256;
/// The solver's work on one tree.
const TREE_WORK: u64 = 300_000;

struct Writer<'w, 'a> {
    emitter: &'w mut Emitter<'a>,
    event: &'w str,
    span: Span,
    sent: Option<SymbolId>,
    cases_left: usize,
    /// The tree is given up when the budget falls to this.
    floor: Budget,
}

/// `merged` is the run of all cases at once, and `sent` the result that lists the outputs.
pub fn of(
    emitter: &mut Emitter,
    event: &str,
    span: Span,
    merged: &Effects,
    sent: Option<SymbolId>,
) -> Action {
    let transitions = merged.passed.iter().filter(|it| matches!(it.0, Passed::Transition(_)));
    let cases_left = MAX_CASES.min(SPARE_CASES + 2 * transitions.count());
    let floor = Budget(emitter.budget.0.saturating_sub(TREE_WORK));
    let mut writer = Writer { emitter, event, span, sent, cases_left, floor };
    let tree = merged.overrun.is_empty().then(|| writer.tree(Vec::new())).flatten();
    tree.unwrap_or_else(|| writer.merged(merged))
}

fn conditional(condition: Expr, then: Action, otherwise: Action) -> Action {
    let span = condition.span();
    let (later, otherwise) = match otherwise.kind {
        ActionKind::If(arms, otherwise) => (arms, otherwise),
        _ => (Vec::new(), otherwise.into()),
    };
    let arms = std::iter::once((condition, then)).chain(later).collect();
    Action { kind: ActionKind::If(arms, otherwise), span }
}

impl Writer<'_, '_> {
    /// The part of the tree under these answers to its first conditions.
    fn tree(&mut self, answers: Vec<bool>) -> Option<Action> {
        self.cases_left =
            self.cases_left.checked_sub(1).filter(|_| *self.emitter.budget > self.floor)?;
        let mut run = Run::new(self.emitter, Some(Case::new(answers)));
        run.input(self.event, self.span);
        let (effects, case) = (run.effects, run.case?);
        if case.is_unwieldy || !effects.overrun.is_empty() {
            return None;
        }
        let mut action = self.assignments(&effects);
        for (depth, condition) in
            case.conditions.into_iter().enumerate().skip(case.answers.len()).rev()
        {
            let mut answers = case.answers.clone();
            answers.resize(depth, true);
            answers.push(false);
            action = conditional(condition, action, self.tree(answers)?);
        }
        Some(action)
    }

    fn merged(&self, effects: &Effects) -> Action {
        let (mut action, span) = (self.assignments(effects), self.span);
        if let Some((transition, _)) = effects.overrun.first() {
            let at = self.emitter.layout.chart.transitions[*transition].span;
            let ends = any(effects.overrun.iter().map(|(_, guard)| guard.clone()), at).negated();
            action = Action { kind: ActionKind::Require(ends, action.into()), span };
        }
        match self.emitter.binder(action.reads(), span) {
            Some(binder) => Action { kind: ActionKind::Any(binder, action.into()), span },
            None => action,
        }
    }

    fn assignments(&self, effects: &Effects) -> Action {
        let span = self.span;
        let mut values = effects.values.clone();
        for &payload in self.emitter.payloads.values() {
            let nothing = match self.emitter.symbols[payload.index()].ty {
                Type::Bool => Value::Bool(false),
                _ => Value::int(0_i64),
            };
            values.entry(payload).or_insert(Expr::literal(nothing, span));
        }
        let mut parts = values
            .iter()
            .filter_map(|(&symbol, value)| self.assignment(symbol, value))
            .collect_vec();
        parts.extend(
            self.sent
                .map(|sent| Action { kind: ActionKind::Assign(sent, self.outputs(effects)), span }),
        );
        Action { kind: ActionKind::Parallel(parts), span }
    }

    /// A value that is chosen by conditions becomes an `IF`, so that each is a class.
    fn assignment(&self, symbol: SymbolId, value: &Expr) -> Option<Action> {
        let assign = |value: &Expr| {
            let kind = ActionKind::Assign(symbol, value.clone());
            (value.as_symbol() != Some(symbol)).then(|| Action { kind, span: value.span() })
        };
        let or_skip = |action: Option<Action>| action.unwrap_or(Action::skip(self.span));
        let (mut arms, mut rest) = (Vec::new(), value);
        while let ExprKind::If(condition, then, otherwise) =
            self.emitter.feasibility.unfold(rest).kind()
        {
            arms.push((condition.clone(), or_skip(assign(then))));
            rest = otherwise;
        }
        match arms.is_empty() {
            true => assign(value),
            false => Some(Action {
                kind: ActionKind::If(arms, or_skip(assign(rest)).into()),
                span: value.span(),
            }),
        }
    }

    /// The sequence of the events that are sent.
    fn outputs(&self, effects: &Effects) -> Expr {
        let (layout, span) = (self.emitter.layout, self.span);
        let sequence = |items| Expr::new(ExprKind::Sequence(items), span);
        let item = |event: &String| {
            let index = layout.events.outputs.get_index_of(event)? as u32;
            Some(Expr::literal(Value::Element(layout.outputs?, index), span))
        };
        let runs = effects.outputs.iter().chunk_by(|(guard, _)| guard);
        let parts = runs.into_iter().map(|(guard, same)| {
            let items = same.filter_map(|(_, event)| item(event)).collect();
            select(guard, &sequence(items), &sequence(Vec::new()))
        });
        let joined = parts.tree_reduce(|left, right| left.binary(BinaryOp::Concatenate, &right));
        joined.unwrap_or(sequence(Vec::new()))
    }
}
