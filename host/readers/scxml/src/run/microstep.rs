//! One microstep: exit states, run the transitions' content, enter states.

use std::collections::{BTreeMap, BTreeSet};

use hil_model::{Comparison, Expr, Value};
use itertools::Itertools;

use super::entry::Entry;
use super::{Passed, Run, Taken};
use crate::chart::{Kind, ROOT, Reading, StateId};
use crate::terms::{all, any, compare};

type Guards = BTreeMap<StateId, Expr>;

impl Run<'_, '_> {
    pub(super) fn microstep(&mut self, taken: &[Taken]) {
        let chart = self.chart;
        let domains = taken
            .iter()
            .filter_map(|(it, guard)| Some((chart.transitions[*it].domain?, guard.clone())));
        let domains = self.joined(domains.collect());
        self.exit(&domains);
        let mut entry = Entry::default();
        for (index, guard) in taken {
            let transition = &chart.transitions[*index];
            self.execute(&transition.content, guard);
            self.effects.passed.push((Passed::Transition(*index), guard.clone()));
            if let Some(domain) = transition.domain {
                self.descend(domain, &transition.targets, guard, &mut entry);
            }
        }
        let entered = self.enter(entry);
        self.commit(&domains, &entered);
    }

    pub(super) fn enter_initial_states(&mut self, always: &Expr) {
        let mut entry = Entry::default();
        self.in_flux = self.watched().into_iter().map(|it| (it, always.negated())).collect();
        self.descend(ROOT, &[], always, &mut entry);
        let entered = self.enter(entry);
        self.commit(&Guards::new(), &entered);
    }

    /// One guard for each state.
    fn joined(&mut self, guards: Vec<(StateId, Expr)>) -> Guards {
        let mut lists: BTreeMap<StateId, Vec<Expr>> = BTreeMap::new();
        guards.into_iter().for_each(|(state, guard)| lists.entry(state).or_default().push(guard));
        let join = |(state, list): (StateId, _)| {
            (state, self.short(any(list, self.chart.states[state].span)))
        };
        lists.into_iter().map(join).collect()
    }

    /// The states whose being active may be asked in the middle of a microstep.
    fn watched(&self) -> BTreeSet<StateId> {
        let named = self.chart.readings.values().filter_map(|reading| match reading {
            Reading::In(state) => Some(*state),
            _ => None,
        });
        named.chain(self.chart.states.iter().positions(|it| it.kind == Kind::Final)).collect()
    }

    /// When a state is exited if it is active: when it lies in the domain of a taken transition.
    fn is_left(&self, state: StateId, domains: &Guards) -> Expr {
        let guards = self.chart.ancestors(state).filter_map(|outer| domains.get(&outer).cloned());
        any(guards, self.chart.states[state].span)
    }

    fn exit(&mut self, domains: &Guards) {
        let (layout, chart, watched) = (self.layout, self.chart, self.watched());
        let inside = domains.keys().flat_map(|&domain| domain + 1..chart.states[domain].end);
        // The variables of regions change only at the end, so history may be recorded on the way.
        for state in inside.sorted().rev().dedup() {
            let own = &chart.states[state];
            let memories =
                own.histories.iter().filter_map(|it| layout.memories.get(it)).collect_vec();
            let has_effect = !own.on_exit.is_empty() || !memories.is_empty();
            if !has_effect && !watched.contains(&state) {
                continue;
            }
            let (is_left, was_active) =
                (self.is_left(state, domains), self.was_active(state, own.span));
            if has_effect {
                let guard = self.narrow(&is_left, &was_active);
                for memory in memories {
                    for (region, &copy) in &memory.copies {
                        let value =
                            self.value_under(layout.regions[region].variable, &guard, own.span);
                        self.assign(copy, &value, &guard);
                    }
                    if let Some(flag) = memory.flag {
                        self.assign(flag, &Expr::literal(Value::Bool(true), own.span), &guard);
                    }
                }
                self.execute(&own.on_exit, &guard);
            }
            if watched.contains(&state) {
                self.in_flux.insert(state, all([was_active, is_left.negated()], own.span));
            }
        }
    }

    /// Returns when each state is entered.
    fn enter(&mut self, entry: Entry) -> Guards {
        let (chart, watched) = (self.chart, self.watched());
        let (entered, defaults) = (self.joined(entry.states), self.joined(entry.defaults));
        // The domain of a transition to a history state is not entered, though its default is taken.
        let holder = |&it: &StateId| {
            chart.states[it].parent.filter(|_| chart.states[it].is_history()).unwrap_or(it)
        };
        for state in entered.keys().copied().chain(defaults.keys().map(holder)).sorted().dedup() {
            let own = &chart.states[state];
            if let Some(guard) = entered.get(&state) {
                if watched.contains(&state) {
                    let is_active = any([self.is_active(state, own.span), guard.clone()], own.span);
                    self.in_flux.insert(state, is_active);
                }
                self.execute(&own.on_entry, guard);
                if own.kind == Kind::Final {
                    self.announce_done(state, guard);
                }
            }
            for default in [&state].into_iter().chain(&own.histories) {
                if let Some(guard) = defaults.get(default) {
                    self.execute(&chart.states[*default].default_content, guard);
                }
            }
        }
        entered
    }

    fn announce_done(&mut self, state: StateId, guard: &Expr) {
        let (states, span) = (&self.chart.states, self.chart.states[state].span);
        let mut outward = self.chart.ancestors(state);
        let (Some(parent), Some(grandparent)) = (outward.next(), outward.next()) else {
            // The chart has ended. No transition starts from here, so it also ignores all events.
            self.execute(&states[state].on_exit, guard);
            for &timer in &self.layout.timers {
                self.assign(timer, &Expr::literal(Value::Bool(false), span), guard);
            }
            return;
        };
        self.raise(&format!("done.state.{}", states[parent].id), guard);
        if states[grandparent].kind == Kind::Parallel {
            let all_done = self.narrow(guard, &self.is_in_final_state(grandparent));
            self.raise(&format!("done.state.{}", states[grandparent].id), &all_done);
        }
    }

    fn is_in_final_state(&self, state: StateId) -> Expr {
        let own = &self.chart.states[state];
        let children = own.children.iter().copied();
        if own.kind == Kind::Parallel {
            return all(children.map(|child| self.is_in_final_state(child)), own.span);
        }
        let finals = children.filter(|&child| self.chart.states[child].kind == Kind::Final);
        any(finals.map(|child| self.is_active(child, self.chart.states[child].span)), own.span)
    }

    fn commit(&mut self, domains: &Guards, entered: &Guards) {
        for (&state, region) in &self.layout.regions {
            let own = &self.chart.states[state];
            if let Some(none) = region.none(own.span) {
                let is_left = self.is_left(state, domains);
                let old = self.value(region.variable, own.span);
                let was_active = compare(Comparison::NotEqual, &old, &none, own.span);
                if !is_left.is_truth(false) && self.decided(&is_left, &was_active) != Some(false) {
                    self.assign(region.variable, &none, &is_left);
                }
            }
            for (place, child) in own.children.iter().enumerate() {
                if let Some(guard) = entered.get(child) {
                    let span = self.chart.states[*child].span;
                    self.assign(region.variable, &region.child(place, span), guard);
                }
            }
        }
        self.in_flux.clear();
    }
}
