//! Judges a recording: is there a run of the model that does the same, within the tolerance?

use std::ops::Range;
use std::sync::Arc;

use hil_bind::{Answer, Event};
use hil_model::{State, Value};
use hil_target::{Moment, Nonconformance};
use itertools::Itertools;

use super::account;
use super::position::{Call, Position};
use super::rules::Rules;
use super::unfold::{Alternative, Run, Stalls, Unfolding, distinct};

/// So many calls in a row may all have crossed an event.
const MAX_CALLS_UNDER_WAY: usize = 4;

pub type Judged<T = ()> = Result<T, Box<Nonconformance>>;

#[derive(Clone, Default)]
pub struct Monitor {
    /// Each stands also for those that ticks lead to, within the tolerance.
    pub positions: Vec<Position>,
    pub stalls: Stalls,
    /// The last reading.
    pub view: Vec<Value>,
    /// All before this is accounted for.
    pub since_us: u64,
    /// Nothing has happened since a reading that the model explains, and none would go unnoticed.
    is_view_held: bool,
    transient: Option<Transient>,
}

/// Readings that the model does not explain, while outputs may still be on their way.
#[derive(Clone)]
struct Transient {
    since_us: u64,
    slack_us: u64,
    failure: Box<Nonconformance>,
    /// If nothing has happened since this was shown, to come back to it is a glitch.
    before: Option<Vec<Value>>,
    /// An event has come since the last reading.
    has_news: bool,
}

impl Monitor {
    pub fn new(rules: &mut Rules, states: Vec<State>, at: Moment) -> Monitor {
        let positions = states.into_iter().map(|it| Position::initial(rules, it, at)).collect();
        Monitor { positions, since_us: at.earliest_us, ..Monitor::default() }
    }

    /// Until when the controller must be watched to tell whether it has done what it was told.
    pub fn unsettled_until_us(&self, rules: &Rules) -> Option<u64> {
        if let Some(transient) = &self.transient {
            return Some(self.stalls.end_us(transient.since_us, transient.slack_us));
        }
        let ends = self.positions.iter().map(|it| rules.calls_end_us(it, &self.stalls));
        ends.collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    /// When the times of the own operation with this index count from, if it may be enabled.
    pub fn clock(&self, own: usize) -> Option<Moment> {
        self.positions.iter().filter_map(|it| Some(it.clocks[own]?.from)).reduce(Moment::hull)
    }

    /// When the own operations that have no delay must have happened, if any must.
    pub fn due_by_us(&self, rules: &mut Rules) -> Option<u64> {
        self.ends_us(rules, false).into_iter().max()
    }

    /// The same for those with a delay.
    pub fn delays_end_us(&self, rules: &mut Rules) -> Option<u64> {
        self.ends_us(rules, true).into_iter().max()
    }

    fn ends_us(&self, rules: &mut Rules, is_delayed: bool) -> Vec<u64> {
        let own = rules.time.own.iter().positions(|own| own.is_delayed() == is_delayed);
        let all = own.cartesian_product(&self.positions);
        all.filter_map(|(own, position)| rules.closes_us(position, own, &self.stalls)).collect()
    }

    /// When every position must have come to a state that `is_wanted`, of those that an exact clock
    /// has brought there by `now_us`. `None` if they all have.
    pub fn catches_up_us(
        &self,
        rules: &mut Rules,
        now_us: u64,
        is_wanted: impl Fn(&mut Rules, &State) -> bool,
    ) -> Option<u64> {
        let end_us = |position: &Position| {
            let (mut position, mut last) = (position.clone(), None);
            while !is_wanted(rules, &position.state) {
                let due = position.tick_due().filter(|due| due.earliest_us <= now_us)?;
                let next = rules.ticks(&position.state).pop()?;
                (position, last) = (position.after_tick(rules, next, due), Some(due));
            }
            Some(self.stalls.end_us(last?.latest_us, rules.time.tolerance_us))
        };
        self.positions.iter().filter_map(end_us).max()
    }

    /// Each delay that may be running, from its start to the first time that it may end.
    pub fn delays(&self, rules: &Rules) -> Vec<Range<u64>> {
        let own = rules.time.own.iter().positions(|own| own.is_delayed());
        let delay = |(own, position): (usize, &Position)| {
            Some(position.clocks[own]?.cause.at_us..rules.opens_us(position, own)?)
        };
        own.cartesian_product(&self.positions)
            .filter_map(delay)
            .filter(|it| !it.is_empty())
            .collect()
    }

    pub fn is_transient(&self) -> bool {
        self.transient.is_some()
    }

    pub fn stall(&mut self, rules: &Rules, stall: Moment) {
        let reach_us = rules.time.settling_us + rules.time.tolerance_us;
        self.positions.iter_mut().for_each(|it| it.allow_for(stall, reach_us));
        self.stalls.0.push(stall);
    }

    pub fn call(&mut self, rules: &mut Rules, call: Call) -> Judged {
        let runs = self.come_to(rules, call.at, true)?;
        let (call, mut firsts) = (Arc::new(call), runs.into_iter().map(first).collect_vec());
        firsts.retain(|position| position.calls.len() < MAX_CALLS_UNDER_WAY);
        firsts.iter_mut().for_each(|position| position.calls.push(call.clone()));
        self.keep(firsts, call.at);
        Ok(())
    }

    pub fn event(&mut self, rules: &mut Rules, event: &Event, at: Moment) -> Judged {
        let runs = self.come_to(rules, at, false)?;
        let own = rules.time.own.iter().position(|own| own.operation == event.operation);
        let (call, answer) =
            ((event.operation, &event.arguments[..]), Answer::Results(event.results.clone()));
        let mut after = Vec::new();
        for run in &runs {
            let alternative = |position: &Position| {
                let opens_us = own.and_then(|own| rules.opens_us(position, own));
                let mut outcomes = match opens_us.is_some_and(|us| us <= at.latest_us) {
                    true => rules.outcomes(&position.state, call.0, call.1),
                    false => Vec::new(),
                };
                outcomes.retain(|outcome| rules.has_answer(call.0, outcome, &answer));
                let outcomes = outcomes.into_iter();
                let outcomes = outcomes.map(|it| position.after(rules, Some(call), it.state, at));
                Alternative::new(position, at.latest_us, outcomes.collect())
            };
            let alternatives = run.iter().map(alternative).collect();
            after.extend(distinct(rules, alternatives));
        }
        if after.is_empty() {
            return Err(account::event(rules, &runs, event, at));
        }
        self.transient.iter_mut().for_each(|it| (it.before, it.has_news) = (None, true));
        self.keep(after, at);
        Ok(())
    }

    /// If it `is_continuous`, the target would have said so had it shown anything else meanwhile.
    pub fn reading(
        &mut self,
        rules: &mut Rules,
        view: &[Value],
        at: Moment,
        is_continuous: bool,
    ) -> Judged {
        if self.is_view_held && self.view == view {
            let to = Moment { earliest_us: at.earliest_us + 1, ..at };
            let runs = self.unfold(rules, to, false)?;
            self.keep(runs.into_iter().map(first).collect(), at);
            return Ok(());
        }
        let held = self.is_view_held.then(|| self.view.clone());
        let runs = self.come_to(rules, at, true)?;
        let is_same = std::mem::replace(&mut self.view, view.to_vec()) == view;
        // What came too early does not become right by staying.
        if self.transient.as_ref().is_some_and(|it| is_same && !it.has_news) {
            return Ok(());
        }
        let agrees = |position: &&Position| rules.interface.state_agrees(&position.state, view);
        let firsts = |run: &Run| {
            let stretches = run.iter().chunk_by(agrees);
            let agreeing = stretches.into_iter().filter(|(agrees, _)| *agrees);
            agreeing.filter_map(|(_, mut stretch)| stretch.next().cloned()).collect_vec()
        };
        let agreeing = runs.iter().flat_map(firsts).collect_vec();
        match self.transient.take() {
            Some(it) if it.before.as_deref() == Some(view) => return Err(it.failure),
            _ if !agreeing.is_empty() => {
                self.keep(agreeing, at);
                self.is_view_held = is_continuous;
            }
            earlier => {
                let failure = account::reading(rules, &runs, view, at);
                let (since_us, slack_us, before) = match earlier {
                    Some(it) => (it.since_us, it.slack_us, it.before),
                    None => (at.latest_us, self.slack_us(rules, at, is_continuous), held),
                };
                if slack_us == 0 {
                    return Err(failure);
                }
                self.transient =
                    Some(Transient { since_us, slack_us, failure, before, has_news: false });
            }
        }
        Ok(())
    }

    /// How long the outputs may take from `at` to settle.
    fn slack_us(&self, rules: &Rules, at: Moment, is_continuous: bool) -> u64 {
        let calls = self.positions.iter().flat_map(|position| &position.calls);
        let deadlines = calls.map(|call| (call.at.latest_us, Some(call.operation)));
        let deadlines = deadlines.chain([(0, None)]).map(|(since_us, operation)| {
            (since_us + u64::from(rules.timing(operation).deadline_us)).saturating_sub(at.latest_us)
        });
        // In real time a reading can slip in between a change and its event.
        let is_exact = is_continuous && at.earliest_us == at.latest_us;
        deadlines.fold(rules.time.settling_us, u64::max)
            + if is_exact { 0 } else { rules.time.tolerance_us }
    }

    /// Where the controller may be when something is seen `at` this moment. If that
    /// `is_after_cycle`, what had to happen by this very time has.
    fn come_to(&mut self, rules: &mut Rules, at: Moment, is_after_cycle: bool) -> Judged<Vec<Run>> {
        if let Some(until_us) = self.unsettled_until_us(rules)
            && let Some(transient) = self.transient.take_if(|_| at.earliest_us > until_us)
        {
            return Err(transient.failure);
        }
        if std::mem::take(&mut self.is_view_held) && at.earliest_us > self.since_us {
            let held = Moment::at(at.earliest_us - 1);
            let runs = self.unfold(rules, held, false)?;
            self.keep(runs.into_iter().map(first).collect(), held);
        }
        let earliest_us = at.earliest_us + u64::from(is_after_cycle);
        self.unfold(rules, Moment { earliest_us, ..at }, true)
    }

    fn unfold(&mut self, rules: &mut Rules, to: Moment, may_show: bool) -> Judged<Vec<Run>> {
        let (stalls, since_us) = (&self.stalls, self.since_us);
        let held = (!may_show).then_some(&self.view[..]);
        let mut unfolding = Unfolding { rules, stalls, since_us, to, held, stuck: None };
        let runs = unfolding.runs(&self.positions);
        match (runs.is_empty(), unfolding.stuck) {
            (false, _) => Ok(runs),
            (true, stuck) => Err(match self.transient.take() {
                Some(transient) => transient.failure,
                None => account::overdue(rules, stuck, &self.view),
            }),
        }
    }

    fn keep(&mut self, positions: Vec<Position>, at: Moment) {
        let mut merged = indexmap::IndexMap::<_, Position>::new();
        for position in positions {
            let key = (position.state.clone(), position.calls.len());
            merged.entry(key).and_modify(|it| it.widen(&position)).or_insert(position);
        }
        self.positions = merged.into_values().collect();
        self.since_us = self.since_us.max(at.earliest_us);
    }
}

fn first(mut run: Run) -> Position {
    run.swap_remove(0)
}
