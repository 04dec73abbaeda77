//! Checks a whole log.

use std::sync::atomic::{AtomicBool, Ordering};

use hil_model::Diagnostic;

use crate::log::deadlines::{Deadlines, Punctuality};
use crate::log::excerpt::{Excerpt, LATER, ROWS_AHEAD, Recorder};
use crate::log::explanation::Tracked;
use crate::log::invalid::within_invariant;
use crate::log::objection::Objection;
use crate::log::row::{Call, Cause, Log, Row, Shown, fill_gaps, is_blank, update};
use crate::log::rules::Rules;
use crate::log::tracker::Tracker;
use crate::runner::Coverage;
use crate::store::Conclusion;

pub struct Checked {
    /// In the whole file.
    pub rows: u64,
    /// The rows that had a value or an answer to judge, and passed.
    pub judged: u64,
    pub objection: Option<(Objection, Excerpt)>,
    /// The variables that no row has a value for.
    pub unlogged: Vec<String>,
    /// What the verdict says nothing about.
    pub passed_over: Vec<String>,
    /// Whether the settings give any.
    pub has_deadlines: bool,
    /// If the log has times too.
    pub punctuality: Option<Punctuality>,
    /// Of the rows before the objection.
    pub coverage: Coverage,
}

impl Checked {
    pub fn conclusion(&self) -> Conclusion {
        match &self.objection {
            Some((objection, _)) if objection.is_proved => Conclusion::Failed,
            None if self.judged > 0 => Conclusion::Passed,
            _ => Conclusion::NoVerdict,
        }
    }
}

/// Fails if the log cannot be read, or `stop` is set.
pub fn check(rules: Rules, log: &mut dyn Log, stop: &AtomicBool) -> Result<Checked, Diagnostic> {
    let (mut checker, model) = (Checker::new(rules, log.variables()), rules.model());
    let mut recorder = Recorder::default();
    let objection = loop {
        if stop.load(Ordering::Relaxed) {
            return Err(Diagnostic::error("cancelled"));
        }
        let Some(row) = log.next_row()? else { break checker.finish().err() };
        let objection = checker.judge(&row).err();
        recorder.record(row, objection.is_some());
        if objection.is_some() {
            let later = std::iter::from_fn(|| log.next_row().ok().flatten()).take(ROWS_AHEAD);
            later
                .map(|row| recorder.record(row, false))
                .filter(|&is_kept| is_kept)
                .take(LATER)
                .count();
            break objection;
        }
    };
    let unlogged = model.variables.iter().zip(&checker.seen).filter(|it| it.1.is_none());
    let keeps_time = rules.interface.is_some_and(|it| it.demands.time.is_some());
    let own_times = keeps_time.then(|| "when the controller acts by itself".to_owned());
    Ok(Checked {
        rows: log.count_rows(),
        judged: checker.judged,
        objection: objection.map(|it| (it.clone(), recorder.excerpt(model, &it))),
        unlogged: unlogged.map(|it| model[*it.0].name.to_string()).collect(),
        passed_over: own_times.into_iter().chain(log.passed_over()).collect(),
        has_deadlines: rules.has_deadlines(),
        punctuality: checker.deadlines.filter(|_| checker.has_times).map(|it| it.punctuality),
        coverage: checker.tracker.coverage.coverage(),
    })
}

struct Checker<'a> {
    tracker: Tracker<'a>,
    deadlines: Option<Deadlines>,
    is_logged: Vec<bool>,
    is_started: bool,
    /// A value of each variable that has had one. Before the start, the last since the last call.
    seen: Shown,
    has_times: bool,
    judged: u64,
}

impl<'a> Checker<'a> {
    fn new(rules: Rules<'a>, is_logged: Vec<bool>) -> Self {
        Checker {
            tracker: Tracker::new(rules),
            deadlines: rules.has_deadlines().then(|| Deadlines::new(rules, is_logged.clone())),
            is_logged,
            is_started: false,
            seen: rules.nothing_shown(),
            has_times: false,
            judged: 0,
        }
    }

    fn judge(&mut self, row: &Row) -> Result<(), Objection> {
        let rules = self.tracker.rules;
        self.has_times |= row.micros.is_some();
        if let Cause::Calls(calls) = &row.cause {
            calls.iter().for_each(|call| self.tracker.explainer.expect(call.operation));
        }
        if let Some(defect) = &row.defect {
            return Err(Objection::new(rules, row, defect.clone(), None));
        }
        if !self.is_started && row.cause != Cause::Reset {
            if rules.starts_anywhere {
                return self.look_for_start(row);
            }
            self.tracker.advance(&Row {
                cause: Cause::Reset,
                state: rules.nothing_shown(),
                ..row.clone()
            })?;
        }
        self.is_started = true;
        fill_gaps(&mut self.seen, &row.state);
        let judged = match &mut self.deadlines {
            Some(deadlines) => deadlines.advance(&mut self.tracker, row),
            None => self.tracker.advance(row),
        };
        let help = "if the log does not start from the initial state, give `--start anywhere`";
        judged.map_err(|it| {
            if self.judged == 0 && it.is_proved && !rules.starts_anywhere {
                it.help(help)
            } else {
                it
            }
        })?;
        let has_answer = |it: &Call| it.is_refused.is_some() || !is_blank(&it.results);
        let has_answer = matches!(&row.cause, Cause::Calls(calls) if calls.iter().any(has_answer));
        self.judged += u64::from(has_answer || !is_blank(&row.state));
        Ok(())
    }

    /// The log starts where it has shown each of its variables, with no call in between.
    fn look_for_start(&mut self, row: &Row) -> Result<(), Objection> {
        let rules = self.tracker.rules;
        if matches!(row.cause, Cause::Calls(_)) {
            self.seen.fill(None);
        }
        update(&mut self.seen, &row.state);
        if self
            .seen
            .iter()
            .zip(&self.is_logged)
            .any(|(value, &is_logged)| is_logged && value.is_none())
        {
            return Ok(());
        }
        let states = within_invariant(rules, &self.seen);
        match (states.values.is_empty(), states.complete) {
            (true, true) => {
                let message = "no state that keeps the invariant has these values";
                return Err(Objection::new(rules, row, message.to_owned(), None));
            }
            (true, false) => return Err(Objection::undecided(rules, row)),
            (false, _) => self.tracker.assume(Tracked::new(states), &self.seen),
        }
        self.is_started = true;
        self.judged += u64::from(!is_blank(&self.seen));
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Objection> {
        self.deadlines.as_mut().map_or(Ok(()), |it| it.finish(&mut self.tracker))
    }
}
