//! Which states a transition enters: its targets, their defaults, and what history has recorded.

use hil_model::{Comparison, Expr};
use itertools::Itertools;

use super::{Passed, Run};
use crate::chart::{Kind, StateId};
use crate::terms::{compare, is_true};

/// Each state with a guard. It may stand here several times.
#[derive(Default)]
pub(super) struct Entry {
    pub states: Vec<(StateId, Expr)>,
    /// The compound and history states whose default transition is taken.
    pub defaults: Vec<(StateId, Expr)>,
}

impl Run<'_, '_> {
    /// Enters the children of `state` on the way to `targets`, and by default where there are none.
    pub(super) fn descend(
        &mut self,
        state: StateId,
        targets: &[StateId],
        guard: &Expr,
        entry: &mut Entry,
    ) {
        let (chart, own) = (self.chart, &self.chart.states[state]);
        if guard.is_truth(false) {
            return;
        }
        if let Some(&history) = targets.iter().find(|it| own.histories.contains(it)) {
            let is_recorded = self.is_recorded(history, state, guard);
            let recorded = self.narrow(guard, &is_recorded);
            self.restore(history, state, &recorded, entry);
            let unrecorded = self.narrow(guard, &is_recorded.negated());
            entry.defaults.push((history, unrecorded.clone()));
            return self.descend(state, &chart.states[history].default_targets, &unrecorded, entry);
        }
        if targets.is_empty() && own.is_compound() {
            entry.defaults.push((state, guard.clone()));
            return self.descend(state, &own.default_targets, guard, entry);
        }
        for &child in &own.children {
            let inside =
                targets.iter().copied().filter(|&it| chart.contains(child, it)).collect_vec();
            if own.kind == Kind::Parallel || !inside.is_empty() || targets.contains(&child) {
                self.mark(child, guard, entry);
                self.descend(child, &inside, guard, entry);
            }
        }
    }

    fn mark(&mut self, state: StateId, guard: &Expr, entry: &mut Entry) {
        self.emitter.budget.spend(4);
        entry.states.push((state, guard.clone()));
        self.effects.passed.push((Passed::State(state), guard.clone()));
    }

    fn is_recorded(&mut self, history: StateId, parent: StateId, guard: &Expr) -> Expr {
        let (memory, span) = (&self.layout.memories[&history], self.chart.states[history].span);
        if let Some(flag) = memory.flag {
            return is_true(&self.value_under(flag, guard, span));
        }
        let last = self.value_under(memory.copies[&parent], guard, span);
        compare(Comparison::NotEqual, &last, &self.layout.regions[&parent].unset(span), span)
    }

    /// Enters the children of `state` that were active when `history` last recorded it.
    fn restore(&mut self, history: StateId, state: StateId, guard: &Expr, entry: &mut Entry) {
        let (own, span) = (&self.chart.states[history], self.chart.states[history].span);
        let copy = self.layout.memories[&history].copies.get(&state);
        let last = copy.map(|&copy| self.value_under(copy, guard, span));
        for (place, &child) in self.chart.states[state].children.iter().enumerate() {
            let was_active = last.as_ref().map_or(Expr::truth(true, span), |last| {
                compare(
                    Comparison::Equal,
                    last,
                    &self.layout.regions[&state].child(place, span),
                    span,
                )
            });
            let guard = self.narrow(guard, &was_active);
            if guard.is_truth(false) {
                continue;
            }
            self.mark(child, &guard, entry);
            match own.kind {
                Kind::DeepHistory => self.restore(history, child, &guard, entry),
                _ => self.descend(child, &[], &guard, entry),
            }
        }
    }
}
