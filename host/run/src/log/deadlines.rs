//! Gives the outcome of a call until its deadline to show, as in a control loop.

use std::collections::VecDeque;
use std::rc::Rc;

use hil_bind::Timing;
use hil_model::State;
use itertools::Itertools;
use serde::Serialize;

use crate::log::explanation::{Explanation, Taken, Tracked};
use crate::log::objection::Objection;
use crate::log::readings::check_invariant;
use crate::log::row::{Cause, Row, Shown, is_blank, update};
use crate::log::rules::Rules;
use crate::log::tracker::Tracker;

/// Of more calls within one deadline, the oldest and the newest are kept.
const MAX_AWAITED: usize = 256;

/// How the outcomes of a log have kept their deadlines.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Punctuality {
    /// The outcomes that showed in time.
    pub in_time: u64,
    /// The longest that one of them took, and the row of its call.
    pub slowest_micros: i64,
    pub slowest_row: Option<u64>,
    /// The outcomes that no row showed in full: the next call, the deadline or the end came first.
    pub unseen: u64,
}

/// A call whose outcome has not shown yet.
struct Awaited {
    row: Row,
    timing: Timing,
    before: Tracked,
    /// What the call may lead to, as far as is known at the call.
    outcomes: Rc<Explanation>,
    /// For each variable, whether it has shown the value of this call or of a later one.
    has_arrived: Vec<bool>,
    /// The last value of each that has not.
    wrong: Shown,
}

pub struct Deadlines {
    /// For each variable, whether the log has it.
    is_logged: Vec<bool>,
    /// Oldest first.
    awaited: VecDeque<Awaited>,
    /// What has been shown since the last call, and in the whole log.
    latest: Shown,
    held: Shown,
    /// Whether the log has readings between its calls. If not, each row must show its outcome.
    is_sampled: bool,
    pub punctuality: Punctuality,
}

impl Deadlines {
    pub fn new(rules: Rules, is_logged: Vec<bool>) -> Deadlines {
        Deadlines {
            is_logged,
            awaited: VecDeque::new(),
            latest: rules.nothing_shown(),
            held: rules.nothing_shown(),
            is_sampled: false,
            punctuality: Punctuality::default(),
        }
    }

    pub fn advance(&mut self, tracker: &mut Tracker, row: &Row) -> Result<(), Objection> {
        let is_call = matches!(row.cause, Cause::Reset | Cause::Calls(_));
        if row.cause == Cause::Reset || (is_call && self.must_show_first()) {
            self.finish(tracker)?;
        }
        self.is_sampled |= !is_call && row.number > 1;
        self.expire(tracker, row)?;
        match (&row.cause, self.awaited.is_empty()) {
            (Cause::Nothing, true) => tracker.advance(row)?,
            (Cause::Unknown, true) => self.infer(tracker, row)?,
            (Cause::Nothing | Cause::Unknown, false) => self.read(tracker, row)?,
            (Cause::Reset | Cause::Calls(_), _) => self.call(tracker, row)?,
        }
        update(&mut self.held, &row.state);
        Ok(())
    }

    /// No later row will show what is awaited.
    pub fn finish(&mut self, tracker: &mut Tracker) -> Result<(), Objection> {
        let must_show = self.must_show_first();
        if let Some(last) =
            self.awaited.back().filter(|_| !must_show && self.is_astray(tracker.rules))
        {
            return Err(Objection::cut_short(tracker.rules, &last.row));
        }
        while let Some(awaited) = self.awaited.pop_front() {
            if must_show {
                self.conclude(tracker, &awaited, &awaited.row)?;
            } else {
                tracker.count(&awaited.outcomes);
                self.punctuality.unseen += 1;
            }
        }
        Ok(())
    }

    /// Whether a variable was last shown with a value that is neither an old one nor an awaited one.
    fn is_astray(&self, rules: Rules) -> bool {
        let beliefs = || self.awaited.iter().flat_map(|it| [&it.before, &it.outcomes.after]);
        let is_known = |index| {
            beliefs().any(|it| {
                !it.complete
                    || it.values.iter().any(|state| rules.shows(index, state, &self.latest))
            })
        };
        !(0..self.latest.len()).all(is_known)
    }

    /// Whether an outcome must show before the next call and the end, whatever its deadline.
    fn must_show_first(&self) -> bool {
        let has_no_time = |it: &Awaited| it.row.micros.is_none() || it.row.cause == Cause::Unknown;
        !self.is_sampled || self.awaited.back().is_some_and(has_no_time)
    }

    fn call(&mut self, tracker: &mut Tracker, row: &Row) -> Result<(), Objection> {
        let (rules, before) = (tracker.rules, tracker.belief.clone());
        self.latest.fill(None);
        let outcomes = tracker.explainer.explain(&before, &row.cause, &self.latest);
        if outcomes.is_refuted() {
            tracker.judge(row, &before, &row.cause, &row.state, &outcomes)?;
        }
        let timing = match &row.cause {
            Cause::Calls(calls) => widest(rules, calls.iter().map(|call| Some(call.operation))),
            _ => widest(rules, [None]),
        };
        self.wait(tracker, row, timing, outcomes);
        self.read(tracker, row)
    }

    /// A row that no call explains may show the first part of an outcome. The call was no later.
    fn infer(&mut self, tracker: &mut Tracker, row: &Row) -> Result<(), Objection> {
        let (rules, before) = (tracker.rules, tracker.belief.clone());
        let is_explained = tracker.explainer.explain(&before, &row.cause, &row.state).is_found();
        if is_explained || row.micros.is_none() {
            return tracker.advance(row);
        }
        let changes = self.changes(rules, row);
        let outcomes = tracker.explainer.explain(&before, &row.cause, &changes);
        let operations = match &outcomes.taken {
            Taken::Certain(step) => step.stimulus.iter().map(|call| call.0).collect(),
            Taken::Uncertain(operations) => operations.clone(),
            Taken::Nothing | Taken::Reset => Vec::new(),
        };
        if operations.is_empty() || is_blank(&changes) {
            return tracker.advance(row);
        }
        self.latest.clone_from(&row.state);
        self.wait(tracker, row, widest(rules, operations.into_iter().map(Some)), outcomes);
        check_invariant(tracker, row)
    }

    fn wait(
        &mut self,
        tracker: &mut Tracker,
        row: &Row,
        timing: Timing,
        outcomes: Rc<Explanation>,
    ) {
        let (before, wrong) = (tracker.belief.clone(), tracker.rules.nothing_shown());
        tracker.assume(outcomes.after.clone(), &wrong);
        if self.awaited.len() == MAX_AWAITED {
            self.awaited.remove(MAX_AWAITED / 2);
            self.punctuality.unseen += 1;
        }
        let has_arrived = vec![false; wrong.len()];
        self.awaited.push_back(Awaited {
            row: row.clone(),
            timing,
            before,
            outcomes,
            has_arrived,
            wrong,
        });
    }

    /// A row within the deadline of the last call.
    fn read(&mut self, tracker: &mut Tracker, row: &Row) -> Result<(), Objection> {
        let rules = tracker.rules;
        if is_blank(&row.state) {
            return Ok(());
        }
        update(&mut self.latest, &row.state);
        self.note_arrivals(rules, &row.state);
        let last = self.awaited.back().expect("a call is awaited");
        let explanation = last.explain(tracker, &self.latest);
        if !explanation.is_found() {
            // Another call cannot be told from a glitch, unless it is logged.
            if last.row.cause == Cause::Unknown
                && !last.explain(tracker, &self.changes(rules, row)).is_found()
            {
                return tracker.judge(
                    &last.row,
                    &last.before,
                    &last.row.cause,
                    &last.row.state,
                    &explanation,
                );
            }
            return if self.is_sampled { check_invariant(tracker, row) } else { Ok(()) };
        }
        let is_whole = self.latest.iter().zip(&self.is_logged).all(|(it, &is)| it.is_some() || !is);
        let shows_it = |state: &State| rules.agrees(state, &self.latest);
        let has_changed = !last.before.values.iter().any(shows_it);
        let others = &last.outcomes.after;
        let may_yet_change = !has_changed
            && self.is_sampled
            && !(others.complete && others.values.iter().all(shows_it));
        if !is_whole || may_yet_change {
            return Ok(());
        }
        tracker.judge(row, &last.before, &last.row.cause, &self.latest, &explanation)?;
        if let Some(taken) = last.age_at(row) {
            let is_timed = has_changed && self.is_sampled && last.row.cause != Cause::Unknown;
            if is_timed && taken < last.timing.earliest_us.into() {
                let (call, earliest) = (last.name(rules), millis(last.timing.earliest_us.into()));
                let message = format!(
                    "the outcome of {call} shows after {}, and is not due before {earliest}",
                    millis(taken)
                );
                return Err(Objection::new(rules, row, message, None));
            }
            self.punctuality.note(last.row.number, taken);
        }
        for earlier in self.awaited.drain(..).dropping_back(1) {
            tracker.count(&earlier.outcomes);
            self.punctuality.unseen += 1;
        }
        tracker.count(&explanation);
        tracker.assume(explanation.after.clone(), &self.latest);
        Ok(())
    }

    /// Where calls come faster than their outcomes, each variable may be at another of them.
    fn note_arrivals(&mut self, rules: Rules, shown: &Shown) {
        for index in shown.iter().positions(Option::is_some) {
            let mut has_arrived = false;
            for awaited in self.awaited.iter_mut().rev() {
                let mut outcomes = awaited.outcomes.after.values.iter();
                has_arrived = has_arrived || outcomes.any(|it| rules.shows(index, it, shown));
                awaited.has_arrived[index] |= has_arrived;
                awaited.wrong[index] = shown[index].clone().filter(|_| !awaited.has_arrived[index]);
            }
        }
    }

    fn expire(&mut self, tracker: &mut Tracker, row: &Row) -> Result<(), Objection> {
        let is_over = |it: &mut Awaited| it.age_at(row) > Some(it.timing.deadline_us.into());
        while let Some(awaited) = self.awaited.pop_front_if(is_over) {
            self.conclude(tracker, &awaited, row).map_err(|objection| {
                let (call, deadline) = (awaited.name(tracker.rules), millis(awaited.timing.deadline_us.into()));
                let age = millis(awaited.age_at(row).unwrap_or_default());
                objection.because(format!(
                    "the outcome of {call} had not shown by its deadline of {deadline}; this row is {age} after it"
                ))
            })?;
        }
        Ok(())
    }

    /// What was last shown must be the outcome of a call that has left the queue. `row` is blamed.
    fn conclude(
        &mut self,
        tracker: &mut Tracker,
        awaited: &Awaited,
        row: &Row,
    ) -> Result<(), Objection> {
        let shown = if self.awaited.is_empty() { &self.latest } else { &awaited.wrong };
        let explanation = awaited.explain(tracker, shown);
        if !is_blank(shown) {
            match awaited.row.cause {
                Cause::Unknown => tracker.judge(
                    row,
                    &awaited.outcomes.after,
                    &Cause::Nothing,
                    shown,
                    &explanation,
                )?,
                _ => {
                    tracker.judge(row, &awaited.before, &awaited.row.cause, shown, &explanation)?
                }
            }
        }
        tracker.count(&explanation);
        self.punctuality.unseen += 1;
        if self.awaited.is_empty() {
            tracker.assume(explanation.after.clone(), shown);
        }
        Ok(())
    }

    /// The values of the row that are not as they were.
    fn changes(&self, rules: Rules, row: &Row) -> Shown {
        let all = itertools::izip!(&rules.model().variables, &self.held, &row.state);
        let change = |(&variable, old, new): (_, &Option<_>, &Option<_>)| {
            new.clone()
                .filter(|new| old.as_ref().is_none_or(|old| !rules.is_near(variable, old, new)))
        };
        all.map(change).collect()
    }
}

impl Awaited {
    fn explain(&self, tracker: &mut Tracker, shown: &Shown) -> Rc<Explanation> {
        match self.row.cause {
            Cause::Unknown => {
                tracker.explainer.explain(&self.outcomes.after, &Cause::Nothing, shown)
            }
            _ => tracker.explainer.explain(&self.before, &self.row.cause, shown),
        }
    }

    /// In microseconds.
    fn age_at(&self, row: &Row) -> Option<i64> {
        Some(row.micros?.saturating_sub(self.row.micros?))
    }

    fn name(&self, rules: Rules) -> String {
        let call = self.row.cause.text(rules.model()).unwrap_or_else(|| "the change".to_owned());
        format!("{call} in row {}", self.row.number)
    }
}

impl Punctuality {
    fn note(&mut self, row: u64, micros: i64) {
        self.in_time += 1;
        if micros > self.slowest_micros {
            (self.slowest_micros, self.slowest_row) = (micros, Some(row));
        }
    }
}

/// The times that suit each of these operations, where `None` is a reset.
fn widest(rules: Rules, operations: impl IntoIterator<Item = Option<usize>>) -> Timing {
    let widen = |one: Timing, other: Timing| Timing {
        earliest_us: one.earliest_us.min(other.earliest_us),
        deadline_us: one.deadline_us.max(other.deadline_us),
        ..one
    };
    operations
        .into_iter()
        .filter_map(|it| rules.timing(it))
        .reduce(widen)
        .unwrap_or(Timing::DEFAULT)
}

fn millis(micros: i64) -> String {
    format!("{} ms", micros as f64 / 1000.0)
}
