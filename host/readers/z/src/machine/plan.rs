//! Turns a predicate between a state and the next into a precondition and an action.
//!
//! Conjuncts that mention nothing unknown are the guard, and equations are assignments. The rest
//! falls into groups that share no unknown. Each is split into cases if it can be, or else chosen.

use std::collections::BTreeMap;

use hil_model::{Action, ActionKind, Expr, ExprKind, Quantifier, Role, Span, SymbolId};
use itertools::Itertools;

use super::export::Exported;
use crate::logic::{Facts, Formulas, all, any, guards_first, is_partial, mentions, sides};

/// Beyond this many for one operation, alternatives stay inside the predicate of a choice.
pub const MAX_CASES: usize = 256;

/// Where the guard holds, and only there, the action has an outcome.
pub struct Step {
    pub guard: Vec<Expr>,
    pub action: Action,
}

pub struct Planner<'a> {
    pub formulas: &'a mut Formulas,
    pub exported: &'a mut Exported,
    /// The variable or result that each unknown gives its value to. Others are only chosen.
    pub targets: BTreeMap<SymbolId, SymbolId>,
    /// Whether the variables have values already.
    pub has_state: bool,
    pub cases_left: usize,
}

/// Unknowns, and all the conjuncts that mention them.
struct Group {
    unknowns: Vec<SymbolId>,
    conjuncts: Vec<Expr>,
}

impl Planner<'_> {
    /// `None` if `predicate` is shown never to hold.
    pub fn plan(
        &mut self,
        facts: &mut Facts,
        predicate: &Expr,
        unknowns: &[SymbolId],
    ) -> Option<Step> {
        facts.scoped(|facts| {
            let (mut guard, mut values) = (Vec::new(), Vec::new());
            let mut rest = Group { unknowns: unknowns.to_vec(), conjuncts: predicate.conjuncts() };
            self.reduce(facts, &mut rest, &mut guard, &mut values)?;
            let assign = |(unknown, value): (SymbolId, Expr)| {
                self.assignment(unknown, &facts.resolve(&value))
            };
            let mut parts = values.into_iter().filter_map(assign).collect_vec();
            for group in rest.independent_parts() {
                let step = self.split_or_choose(facts, group, predicate.span())?;
                guard.extend(facts.assume_each(&step.guard));
                parts.push(step.action);
            }
            let guard = all(guard, predicate.span());
            let action = in_parallel(parts, predicate.span());
            (!guard.is_truth(false)).then(|| Step { guard: guards_first(&guard), action })
        })
    }

    /// Moves guards and equations out of `rest`, for as long as there are any.
    fn reduce(
        &mut self,
        facts: &mut Facts,
        rest: &mut Group,
        guard: &mut Vec<Expr>,
        values: &mut Vec<(SymbolId, Expr)>,
    ) -> Option<()> {
        let mut is_simplified = false;
        loop {
            let span = rest.conjuncts.first().map_or(Span::default(), Expr::span);
            self.open_existentials(rest);
            let whole = Expr::and(rest.conjuncts.drain(..), span);
            self.formulas.weigh(&whole);
            if self.formulas.is_exhausted() {
                return None;
            }
            let (open, closed): (Vec<Expr>, Vec<Expr>) =
                guards_first(&whole).into_iter().partition(|it| mentions(it, &rest.unknowns));
            guard.extend(facts.assume_each(&closed));
            if guard.iter().any(|it| it.is_truth(false)) {
                return None;
            }
            let found = self.formulas.definitions(&open, &rest.unknowns, &rest.unknowns);
            let is_stuck = found.is_empty() && closed.is_empty();
            rest.conjuncts = match (is_stuck, is_simplified) {
                (true, true) => {
                    rest.conjuncts = open;
                    return Some(());
                }
                (true, false) => facts.scoped(|facts| facts.assume_each(&open)),
                (false, _) => self.formulas.substitute(&Expr::and(open, span), &found).conjuncts(),
            };
            is_simplified = is_stuck;
            rest.unknowns.retain(|unknown| !found.contains_key(unknown));
            values.extend(found);
        }
    }

    /// What hiding and composition have bound is one more unknown.
    fn open_existentials(&mut self, group: &mut Group) {
        let mut pending = group.conjuncts.drain(..).rev().collect_vec();
        while let Some(conjunct) = pending.pop() {
            match conjunct.kind() {
                ExprKind::Quantified(Quantifier::Exists, binder, body)
                    if !self.formulas.is_exhausted() && mentions(&conjunct, &group.unknowns) =>
                {
                    let (symbols, predicate, _) = self.formulas.opened(binder, body);
                    group.unknowns.extend(symbols);
                    pending.extend(predicate.conjuncts().into_iter().rev());
                }
                _ => group.conjuncts.push(conjunct),
            }
        }
    }

    fn assignment(&mut self, unknown: SymbolId, value: &Expr) -> Option<Action> {
        let target = *self.targets.get(&unknown).filter(|&&it| value.as_symbol() != Some(it))?;
        let (target, span) = (self.exported.symbol(self.formulas, target), value.span());
        Some(Action {
            kind: ActionKind::Assign(target, self.exported.expr(self.formulas, value)),
            span,
        })
    }

    fn split_or_choose(&mut self, facts: &mut Facts, group: Group, span: Span) -> Option<Step> {
        let splits =
            group.conjuncts.iter().filter_map(|it| Some((it, cases(it, &group.unknowns)?)));
        let affordable = splits.filter(|(_, cases)| cases.len() <= self.cases_left);
        let Some((split, cases)) =
            affordable.min_by_key(|(it, _)| !has_equation(it, &group.unknowns))
        else {
            return Some(self.choose(facts, group, span));
        };
        self.cases_left -= cases.len();
        let plan = |case: &Expr| {
            let conjuncts = group.conjuncts.iter().map(|it| if it == split { case } else { it });
            let predicate = Expr::new(ExprKind::And(conjuncts.cloned().collect()), case.span());
            self.plan(facts, &predicate, &group.unknowns)
        };
        let steps = cases.iter().filter_map(plan).collect_vec();
        match <[Step; 1]>::try_from(steps) {
            Ok([only]) => Some(only),
            Err(steps) => facts.scoped(|facts| self.alternatives(facts, steps, split.span())),
        }
    }

    fn alternatives(&mut self, facts: &mut Facts, steps: Vec<Step>, span: Span) -> Option<Step> {
        // A shared conjunct that may be ill defined stays behind those that are not shared.
        let (mut guard, mut is_leading) = (Vec::new(), true);
        for conjunct in &steps.first()?.guard {
            let is_shared = steps.iter().all(|step| step.guard.contains(conjunct));
            is_leading &=
                is_shared && steps.iter().all(|it| it.guard.get(guard.len()) == Some(conjunct));
            guard.extend(
                (is_leading || (is_shared && !is_partial(conjunct))).then(|| conjunct.clone()),
            );
        }
        guard.iter().for_each(|shared| facts.assume(shared));
        let condition = |step: &Step| {
            all(step.guard.iter().filter(|it| !guard.contains(it)).cloned(), step.action.span)
        };
        let conditions = steps.iter().map(condition).collect_vec();
        let are_exclusive = (conditions.iter().tuple_combinations())
            .all(|(a, b)| facts.imply(&all([a.clone(), b.clone()], span).negated()));
        let one_holds = any(conditions.iter().cloned(), span);
        guard.extend((!facts.imply(&one_holds)).then_some(one_holds));

        let conditions = self.exported.each(self.formulas, &conditions);
        let mut arms =
            conditions.into_iter().zip(steps.into_iter().map(|step| step.action)).collect_vec();
        let kind = if are_exclusive {
            match arms.pop()?.1 {
                Action { kind: ActionKind::If(more, otherwise), .. } => {
                    ActionKind::If([arms, more].concat(), otherwise)
                }
                otherwise => ActionKind::If(arms, otherwise.into()),
            }
        } else {
            ActionKind::Choice(
                arms.into_iter()
                    .map(|(condition, it)| under(ActionKind::Guard, condition, it))
                    .collect(),
            )
        };
        Some(Step { guard, action: Action { kind, span } })
    }

    fn choose(
        &mut self,
        facts: &mut Facts,
        Group { unknowns, conjuncts }: Group,
        span: Span,
    ) -> Step {
        let span = conjuncts.last().map_or(span, Expr::span);
        let is_variable = |it: &SymbolId| {
            self.targets.get(it).is_some_and(|&it| self.formulas[it].role == Role::Variable)
        };
        // A result that is left unassigned may be any value.
        if conjuncts.is_empty() && !unknowns.iter().any(is_variable) {
            return Step { guard: Vec::new(), action: Action::skip(span) };
        }
        let predicate = Expr::and(conjuncts, span);
        let guard = self.solvability(facts, &unknowns, &predicate).conjuncts();
        let assign =
            |&unknown: &SymbolId| self.assignment(unknown, &self.formulas.mention(unknown));
        let assignments = unknowns.iter().filter_map(assign).collect_vec();
        if assignments.is_empty() {
            return Step { guard, action: Action::skip(span) };
        }
        let binder = self.exported.binder(self.formulas, &unknowns, &predicate);
        Step {
            guard,
            action: Action {
                kind: ActionKind::Any(binder, in_parallel(assignments, span).into()),
                span,
            },
        }
    }
}

impl Group {
    fn independent_parts(self) -> Vec<Group> {
        let mut leaders: BTreeMap<SymbolId, SymbolId> =
            self.unknowns.iter().map(|&it| (it, it)).collect();
        let mut anchors = Vec::new();
        for conjunct in &self.conjuncts {
            let joined = conjunct
                .free_symbols()
                .iter()
                .filter_map(|it| leaders.get(it).copied())
                .collect_vec();
            leaders.values_mut().filter(|it| joined.contains(it)).for_each(|it| *it = joined[0]);
            anchors.push(joined[0]);
        }
        let part = |leader: &SymbolId| {
            let conjuncts =
                self.conjuncts.iter().zip(&anchors).filter(|(_, it)| leaders[it] == *leader);
            Group {
                unknowns: self
                    .unknowns
                    .iter()
                    .copied()
                    .filter(|it| leaders[it] == *leader)
                    .collect(),
                conjuncts: conjuncts.map(|(conjunct, _)| conjunct.clone()).collect(),
            }
        };
        self.unknowns.iter().map(|it| &leaders[it]).unique().map(part).collect()
    }
}

/// Predicates of which one holds exactly if `conjunct` does.
fn cases(conjunct: &Expr, unknowns: &[SymbolId]) -> Option<Vec<Expr>> {
    let is_known = |condition: &Expr| !mentions(condition, unknowns);
    let both = |a: &Expr, b: Expr| all([a.clone(), b], conjunct.span());
    match conjunct.kind() {
        ExprKind::Or(cases) => Some(cases.clone()),
        ExprKind::Implies(condition, then) if is_known(condition) => {
            Some(vec![both(condition, then.clone()), condition.negated()])
        }
        ExprKind::Equivalent(a, b) => {
            let (condition, then) = [(a, b), (b, a)].into_iter().find(|(it, _)| is_known(it))?;
            Some(vec![both(condition, then.clone()), both(&condition.negated(), then.negated())])
        }
        _ => None,
    }
}

fn has_equation(predicate: &Expr, unknowns: &[SymbolId]) -> bool {
    let defines =
        |(side, _): &(&Expr, &Expr)| side.as_symbol().is_some_and(|it| unknowns.contains(&it));
    sides(predicate).iter().any(defines)
        || predicate.children().into_iter().any(|part| has_equation(part, unknowns))
}

pub fn under(kind: fn(Expr, Box<Action>) -> ActionKind, condition: Expr, action: Action) -> Action {
    let span = action.span;
    if condition.is_truth(true) {
        action
    } else {
        Action { kind: kind(condition, action.into()), span }
    }
}

fn in_parallel(parts: Vec<Action>, span: Span) -> Action {
    let flattened = parts.into_iter().flat_map(|part| match part.kind {
        ActionKind::Parallel(inner) => inner,
        _ => vec![part],
    });
    match <[Action; 1]>::try_from(flattened.collect_vec()) {
        Ok([only @ Action { kind: ActionKind::Assign(..), .. }]) => {
            Action { kind: ActionKind::Parallel(vec![only]), span }
        }
        Ok([only]) => Action { span, ..only },
        Err(parts) => Action { kind: ActionKind::Parallel(parts), span },
    }
}
