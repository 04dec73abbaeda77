//! Which transitions an event enables, and which of them survive their conflicts.

use std::collections::BTreeSet;

use hil_model::Expr;
use itertools::Itertools;

use super::{Run, Taken};
use crate::chart::{Kind, ROOT, Reading, StateId, Transition};
use crate::terms::{all, any};

struct Selection {
    candidates: BTreeSet<usize>,
    /// The sources of the candidates, and their ancestors.
    states: BTreeSet<StateId>,
    taken: Vec<Taken>,
}

impl Run<'_, '_> {
    /// In document order.
    pub(super) fn select(
        &mut self,
        guard: &Expr,
        is_candidate: &dyn Fn(&Self, &Transition) -> bool,
    ) -> Vec<Taken> {
        let chart = self.chart;
        self.emitter.budget.spend(1 + chart.transitions.len() as u64 / 32);
        let candidates: BTreeSet<usize> =
            chart.transitions.iter().positions(|it| is_candidate(self, it)).collect();
        let sources = candidates.iter().map(|&it| chart.transitions[it].source);
        let states = sources.flat_map(|it| chart.ancestors(it).chain([it])).collect();
        let mut selection = Selection { candidates, states, taken: Vec::new() };
        self.select_in(ROOT, guard, &mut selection);
        selection.taken.into_iter().sorted_by_key(|taken| taken.0).collect()
    }

    /// No eventless transition is enabled before an event, so something that it reads must change.
    pub(super) fn may_have_become_enabled(&self, transition: &Transition) -> bool {
        let is_written = |symbol| self.effects.values.contains_key(&symbol);
        let has_moved = |state| {
            self.layout
                .deciding_region(state)
                .is_some_and(|(region, _)| is_written(region.variable))
        };
        let has_changed = |symbol| match self.chart.readings.get(&symbol) {
            Some(Reading::In(state)) => has_moved(*state),
            Some(_) => true,
            None => is_written(symbol),
        };
        transition.descriptors.is_empty()
            && (self.is_start
                || has_moved(transition.source)
                || transition.condition.free_symbols().into_iter().any(has_changed))
    }

    /// Returns when the state is active and each active atomic state in it has found a transition.
    ///
    /// Children come before their parent. That selects what the standard does, in which a parent's
    /// transition may come earlier, but then gives way to those of its descendants.
    fn select_in(&mut self, state: StateId, guard: &Expr, selection: &mut Selection) -> Expr {
        let own = &self.chart.states[state];
        if !selection.states.contains(&state) {
            return Expr::truth(false, own.span);
        }
        let guard = self.narrow(guard, &self.was_active(state, own.span));
        if guard.is_truth(false) {
            return guard;
        }
        let inner =
            own.children.iter().map(|&it| self.select_in(it, &guard, selection)).collect_vec();
        let served = match own.kind == Kind::Parallel && !inner.is_empty() {
            true => all(inner, own.span),
            false => any(inner, own.span),
        };
        let served = self.short(served);
        let candidates = own.transitions.iter().filter(|it| selection.candidates.contains(it));
        let candidates = candidates.copied().collect_vec();
        if candidates.is_empty() {
            return served;
        }
        let mut open = self.narrow(&guard, &served.negated());
        let mut cases = vec![served];
        for index in candidates {
            if open.is_truth(false) {
                break;
            }
            let condition = self.read(&self.chart.transitions[index].condition, &open);
            let enabled = self.narrow(&open, &condition);
            open = self.narrow(&open, &condition.negated());
            self.take_unless_preempted(index, &enabled, &mut selection.taken);
            cases.push(enabled);
        }
        if open.is_truth(false) { guard } else { self.short(any(cases, own.span)) }
    }

    fn take_unless_preempted(&mut self, index: usize, enabled: &Expr, taken: &mut Vec<Taken>) {
        if enabled.is_truth(false) {
            return;
        }
        let transition = &self.chart.transitions[index];
        let rivals =
            taken.iter().filter(|it| self.conflict(&self.chart.transitions[it.0], transition));
        let preempted = any(rivals.map(|(_, guard)| guard.clone()), transition.span);
        let guard = self.narrow(enabled, &preempted.negated());
        taken.extend((!guard.is_truth(false)).then_some((index, guard)));
    }

    /// Whether the two can be enabled together, and would then exit the same state.
    fn conflict(&self, earlier: &Transition, later: &Transition) -> bool {
        let chart = self.chart;
        let (Some(one), Some(other)) = (earlier.domain, later.domain) else { return false };
        let meeting = chart.meeting_point(earlier.source, later.source);
        let is_parallel = |state: StateId| chart.states[state].kind == Kind::Parallel;
        let are_concurrent = match meeting == later.source {
            true => {
                chart.ancestors(earlier.source).take_while(|&it| it >= meeting).any(is_parallel)
            }
            false => is_parallel(meeting),
        };
        are_concurrent && (chart.is_or_contains(one, other) || chart.is_or_contains(other, one))
    }
}
