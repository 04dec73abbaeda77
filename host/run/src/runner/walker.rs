//! A walk with no plan: each call is chosen for the states that the controller may be in by then.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use hil_bind::Interface;
use hil_model::{Found, Instance, Model, Outcome, Runs, State, Stepper, TraceStep, Value};
use hil_suite::Kind;
use hil_target::{End, Ran, RigError};
use itertools::Itertools;

use crate::runner::belief::{Belief, Prediction, Stimulus, Tracker, before_reset};
use crate::runner::judge::Finding;
use crate::runner::oracle_check::OracleCheck;
use crate::runner::step::Prepared;
use crate::runner::timeline::MOMENTS;
use crate::runner::{Confirmed, CoverageCounter, RunOptions, Session, TestResult, Verdict};

/// The most steps that are sent at once.
const MAX_WINDOW: usize = 1_024;
/// The window shrinks until its steps take less than this, so that a time limit is kept to.
const WINDOW_TIME: Duration = Duration::from_millis(200);
/// How many calls are proposed before one is given up on that is valid in all possible states.
const PROPOSALS: usize = 16;
/// A walk ends once the states that it has kept track of are this many, which bounds its memory.
const MAX_HISTORY: usize = 1 << 20;
/// The last lines that the target printed are those that tell the most.
const LOGS_KEPT: usize = 100;

/// The index of an operation, and its arguments.
pub type Call = (usize, Vec<Value>);

/// Proposes the next call, given the states that the controller may be in. `None` ends the walk.
pub type Guide<'g> = dyn FnMut(&[State]) -> Option<Call> + 'g;

/// What came of a walk.
pub struct Walk<'a> {
    /// Those that the target ran after the reset. If the walk did not pass, the last one ended it.
    pub calls: Runs<Call>,
    /// After the reset, and after each call that passed, with the number of calls since the one
    /// before. That is more than one where the same call led from one known state to another.
    beliefs: Vec<(Belief, usize)>,
    /// How many states those hold.
    remembered: usize,
    /// One from each of the last beliefs, with none left out.
    recent: VecDeque<State>,
    /// Whether the last call was made in a known state, and had one outcome.
    is_last_certain: bool,
    finding: Finding,
    logs: VecDeque<String>,
    /// Whether the last call is one that the model rules out.
    pub ends_invalid: bool,
    /// For such a call outside its precondition.
    oracle_check: Option<OracleCheck<'a>>,
    /// Time has taken the controller where the next call could not be made.
    pub has_diverged: bool,
}

impl Walk<'_> {
    /// No call, and nothing wrong.
    pub fn empty() -> Self {
        let (calls, beliefs, recent, logs) = Default::default();
        Walk {
            calls,
            beliefs,
            remembered: 0,
            recent,
            is_last_certain: false,
            finding: Finding::PASS,
            logs,
            ends_invalid: false,
            oracle_check: None,
            has_diverged: false,
        }
    }

    /// Records that the rig failed, or was told to stop, unless the walk had a verdict by then.
    pub fn cut_short(&mut self, cause: &RigError) {
        if self.verdict() == Verdict::Pass {
            self.finding = Finding::cut_short(cause);
        }
    }

    /// Records that it was not the walk that was meant, unless it has shown a fault all the same.
    pub fn doubt(&mut self, why: String) {
        if self.verdict() == Verdict::Pass {
            self.finding = Finding::new(Verdict::Inconclusive, why);
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.finding.verdict
    }

    /// A state that the controller may have been in after the reset.
    pub fn start(&self) -> Option<&State> {
        self.beliefs.first()?.0.values.first()
    }

    /// One that it may have been in after the last call that passed.
    pub fn last_state(&self) -> Option<&State> {
        self.recent.back()
    }

    fn belief(&self) -> Option<&Belief> {
        self.beliefs.last().map(|it| &it.0)
    }

    /// A step has passed.
    fn advance(&mut self, stimulus: Stimulus, prediction: &Prediction, belief: Belief) {
        self.recent.drain(..self.recent.len().saturating_sub(MOMENTS));
        self.recent.extend(belief.values.first().cloned());
        let is_known = |it: &Belief| it.complete && it.values.len() == 1;
        let is_certain = prediction.is_complete && prediction.outcomes.len() == 1;
        let is_repeated = self.is_last_certain && self.calls.last() == stimulus.as_ref();
        self.is_last_certain = is_certain && self.belief().is_some_and(is_known);
        let earlier = self.beliefs.pop_if(|_| is_repeated && self.is_last_certain);
        self.remembered += if earlier.is_some() { 0 } else { belief.values.len() };
        self.beliefs.push((belief, earlier.map_or(1, |it| it.1 + 1)));
        stimulus.into_iter().for_each(|call| self.calls.push(call, 1));
    }

    pub fn result(&self, model: &Model, id: String) -> TestResult {
        let last = self.calls.last().map_or(&model.name, |call| &model.operations[call.0].name);
        let mut result = TestResult {
            kind: if self.ends_invalid { Kind::Invalid } else { Kind::Valid },
            calls: self.calls.map(|call| model.printer().call(call.0, &call.1)).listed(),
            logs: self.logs.clone().into(),
            steps: self.calls.len(),
            resets: 1,
            ..self.finding.clone().into_result(model, id, last)
        };
        self.oracle_check.iter().for_each(|oracle_check| oracle_check.enter_in(&mut result));
        result
    }
}

/// Takes one target on any number of walks.
pub struct Walker<'a> {
    tracker: Tracker<'a>,
    window: usize,
    /// It is shown every step that passes.
    pub counter: Option<CoverageCounter<'a>>,
}

/// Steps that have yet to be sent.
type Batch = Vec<(Stimulus, Prepared)>;

impl<'a> Walker<'a> {
    pub fn new(
        instance: &'a Instance,
        interface: &'a Interface,
        options: &'a RunOptions,
        session: &Session,
    ) -> Self {
        // How long a wait is depends on the step after it.
        let window = if interface.demands.time.is_some() { MAX_WINDOW } else { 1 };
        Walker {
            tracker: Tracker::new(instance, interface, options, session.into()),
            window,
            counter: None,
        }
    }

    /// Resets the controller, and makes calls until `guide` has no more or one does not pass. They
    /// are recorded in `walk`, which is empty at first, even if the rig then fails.
    pub fn follow(
        &mut self,
        session: &mut Session,
        guide: &mut Guide,
        walk: &mut Walk,
    ) -> Result<(), RigError> {
        let nowhere = before_reset();
        let reset = (self.tracker.predict(&nowhere, &None))
            .map_err(|it| Finding::new(Verdict::Inconclusive, it.to_string()).at(it.span()))
            .and_then(|prediction| self.tracker.prepare(&nowhere, &None, prediction));
        let mut batch = match reset {
            Ok(reset) => vec![(None, reset)],
            Err(finding) => {
                walk.finding = finding;
                return Ok(());
            }
        };
        let mut goes_on = true;
        while goes_on && walk.verdict() == Verdict::Pass && !walk.has_diverged {
            let (started, mut history) = (Instant::now(), walk.remembered);
            // Beyond a step with several outcomes, there is no telling which calls are valid.
            while goes_on
                && batch.len() < self.window
                && let Some(belief) =
                    batch.last().map_or(walk.belief(), |(_, last)| last.then.as_ref())
            {
                history += belief.values.len();
                let next = (history < MAX_HISTORY).then(|| self.next(belief, guide)).flatten();
                goes_on = next.is_some();
                batch.extend(next);
            }
            let was_full = batch.len() == self.window;
            if !batch.is_empty() {
                self.exchange(session, std::mem::take(&mut batch), walk)?;
            }
            if started.elapsed() > WINDOW_TIME && self.tracker.interface.demands.time.is_none() {
                self.window = self.window.div_ceil(2);
            } else if was_full {
                self.window = MAX_WINDOW.min(2 * self.window);
            }
        }
        Ok(())
    }

    /// Adds a last call to a walk that has passed. If the model rules it out, it is judged as an
    /// invalid test's body is.
    pub fn finish(
        &mut self,
        session: &mut Session,
        call: Call,
        walk: &mut Walk<'a>,
    ) -> Result<(), RigError> {
        if walk.has_diverged {
            return Ok(());
        }
        let stimulus = Some(call.clone());
        match self.prepare_last(call, walk) {
            Ok(prepared) => {
                let (made, is_invalid) =
                    (walk.calls.len(), prepared.prediction.outcomes.is_empty());
                let sent = self.exchange(session, vec![(stimulus, prepared)], walk);
                walk.ends_invalid = is_invalid && walk.calls.len() > made;
                sent
            }
            Err(finding) => {
                walk.finding = finding;
                Ok(())
            }
        }
    }

    fn prepare_last(&mut self, call: Call, walk: &mut Walk<'a>) -> Result<Prepared, Finding> {
        let stimulus = Some(call);
        let unclear = |why: &str| Finding::new(Verdict::Inconclusive, why);
        let belief = &walk.belief().cloned().ok_or_else(|| unclear("there was no reset"))?;
        let mut prediction = (self.tracker.predict(belief, &stimulus))
            .map_err(|error| unclear(&error.to_string()).at(error.span()))?;
        if prediction.is_valid() {
            return self.tracker.prepare(belief, &stimulus, prediction);
        }
        if !prediction.outcomes.is_empty() || !prediction.is_complete {
            return Err(unclear(
                "whether the last call is valid depends on a choice that cannot be observed",
            ));
        }
        walk.oracle_check = self.tracker.consult_oracles(belief, &stimulus, &mut prediction);
        self.tracker.prepare(belief, &stimulus, prediction)
    }

    fn next(&mut self, belief: &Belief, guide: &mut Guide) -> Option<(Stimulus, Prepared)> {
        (0..PROPOSALS).map_while(|_| guide(&belief.values)).find_map(|call| {
            let stimulus = Some(call);
            let prediction = self.tracker.predict(belief, &stimulus).ok()?;
            let prepared = prediction
                .is_valid()
                .then(|| self.tracker.prepare(belief, &stimulus, prediction))?
                .ok()?;
            Some((stimulus, prepared))
        })
    }

    fn exchange(
        &mut self,
        session: &mut Session,
        batch: Batch,
        walk: &mut Walk,
    ) -> Result<(), RigError> {
        let steps = batch.iter().map(|(_, prepared)| prepared.step.clone()).collect_vec();
        session.exchange(&steps, |ran, _| {
            self.record(batch, ran, walk);
            walk.verdict() == Verdict::Fail
        })
    }

    fn record(&mut self, batch: Batch, Ran { passed, end, logs }: Ran, walk: &mut Walk) {
        let mut batch = batch.into_iter();
        for (stimulus, prepared) in batch.by_ref().take(passed) {
            let belief = prepared.then.expect("a step that has passed had an expectation");
            self.count(walk, &stimulus, &belief);
            walk.advance(stimulus, &prepared.prediction, belief);
        }
        walk.logs.extend(logs.into_iter().map(|log| log.text));
        walk.logs.drain(..walk.logs.len().saturating_sub(LOGS_KEPT));
        walk.has_diverged = matches!(end, End::Diverged(_));
        let last = batch.next().filter(|_| end != End::Stopped && !walk.has_diverged);
        let Some((stimulus, Prepared { prediction, .. })) = last else { return };
        let nowhere = before_reset();
        let belief = walk.beliefs.last().map_or(&nowhere, |it| &it.0);
        let tracker = &mut self.tracker;
        let heard = walk
            .oracle_check
            .iter_mut()
            .try_for_each(|it| it.hear(tracker, belief, &prediction, &end));
        match heard.and_then(|()| tracker.conclude(belief, &stimulus, &prediction, &end)) {
            Ok(belief) => {
                self.count(walk, &stimulus, &belief);
                walk.advance(stimulus, &prediction, belief);
            }
            Err(finding) => {
                walk.finding = tracker.illustrate(finding, walk.recent.iter(), &end);
                stimulus.into_iter().for_each(|call| walk.calls.push(call, 1));
            }
        }
    }

    fn count(&mut self, walk: &Walk, stimulus: &Stimulus, after: &Belief) {
        if let Some(counter) = &mut self.counter {
            let before = walk.belief().cloned().unwrap_or_else(before_reset);
            counter.count(&Confirmed {
                stimulus: stimulus.clone(),
                before,
                after: Some(after.clone()),
            });
        }
    }

    /// A start, and an outcome for each call, that the model allows and that agree with what was
    /// observed before the last call. An invalid call is left out.
    pub fn trace(&mut self, walk: &Walk) -> Option<(State, Vec<TraceStep>)> {
        let (mut steps, mut after) = (Vec::new(), None::<State>);
        let valid = walk.calls.len() - usize::from(walk.ends_invalid);
        let counts = walk.beliefs.iter().skip(1).map(|it| it.1).chain([1]);
        let mut calls = walk.calls.iter().take(valid);
        let legs = counts
            .zip(&walk.beliefs)
            .map_while(|(times, (belief, _))| Some((calls.nth(times - 1)?, times, belief)));
        let mut stepper = Stepper::thorough(self.tracker.instance);
        // Backwards, since what a controller has chosen unseen may show only later.
        for ((operation, arguments), times, belief) in legs.collect_vec().into_iter().rev() {
            if times > 1 {
                let (before, own) =
                    (&belief.values[0], &stepper.instance.model.operations[*operation]);
                let outcome = stepper.after_calls(before, own, arguments, times)?;
                steps.push(TraceStep {
                    operation: *operation,
                    arguments: arguments.clone(),
                    outcome,
                    times,
                });
                after = Some(before.clone());
                continue;
            }
            let stimulus = Some((*operation, arguments.clone()));
            let mut from = |state: &State| {
                let known = Found { values: vec![state.clone()], complete: true };
                let prediction = self.tracker.predict(&known, &stimulus).ok()?;
                let fits = |it: &Outcome| after.as_ref().is_none_or(|after| *after == it.state);
                let listed = prediction.outcomes.into_iter().find(fits);
                (listed.is_some() || !prediction.is_complete).then(|| (state.clone(), listed))
            };
            let (before, listed) =
                belief.values.iter().filter_map(&mut from).find_or_first(|it| it.1.is_some())?;
            let results =
                vec![None; self.tracker.instance.model.operations[*operation].results.len()];
            let outcome = listed.or(after.map(|state| Outcome { state, results }))?;
            steps.push(TraceStep::once(*operation, arguments.clone(), outcome));
            after = Some(before);
        }
        steps.reverse();
        Some((after.or_else(|| walk.start().cloned())?, steps))
    }
}
