//! One test under way: what to send next, and what to make of the answers. It does no I/O.

mod detour;
mod injection;
pub mod plan;

use std::collections::VecDeque;

use hil_model::{Runs, State, Value};
use hil_search::Expected;
use hil_suite::{Class, Kind, Test};
use hil_target::{Divergence, End, Step};

pub use self::plan::{Intent, Role};
use crate::runner::belief::{Belief, Prediction, Stimulus, Tracker, before_reset};
use crate::runner::judge::Finding;
use crate::runner::oracle_check::{OracleCheck, waived};
use crate::runner::step::Prepared;
use crate::runner::timeline::MOMENTS;
use crate::runner::{Runner, TestResult, Verdict};

/// A step that has done what it must.
pub struct Confirmed {
    pub stimulus: Stimulus,
    pub before: Belief,
    /// `None` after an invalid call.
    pub after: Option<Belief>,
}

impl Confirmed {
    /// The states before, if the controller is known to have been in one of them.
    pub fn certain_states(&self) -> &[State] {
        if self.before.complete { &self.before.values } else { &[] }
    }
}

pub struct TestRun<'a> {
    runner: Runner<'a>,
    pub test: &'a Test,
    class: &'a Class,
    /// For a body outside its precondition.
    oracle_check: Option<OracleCheck<'a>>,
    belief: Belief,
    /// It is filled when the test run starts.
    plan: VecDeque<Intent>,
    /// For the first steps of the plan.
    prepared: VecDeque<Prepared>,
    /// Since the test run's start, or its last reset.
    calls: Runs<(usize, Vec<Value>)>,
    /// The last of those that the calls have led through.
    states: VecDeque<State>,
    steps: usize,
    resets: usize,
    detours: usize,
    /// It has gone on from where another test ended, with no reset since.
    pub is_chained: bool,
    /// Every step has led to the state that was first planned.
    pub is_on_plan: bool,
    pub last_role: Role,
    pub confirmed: Vec<Confirmed>,
    pub micros: u64,
    pub logs: Vec<String>,
    pub finding: Option<Finding>,
}

impl<'a> TestRun<'a> {
    pub fn new(runner: Runner<'a>, test: &'a Test) -> Self {
        let (class, route) = (&runner.suite.classes[test.class], &test.route);
        let states = std::slice::from_ref(route.last_state());
        let oracle_check = (route.expected == Expected::Unspecified).then(|| {
            OracleCheck::new(
                &runner.instance.model,
                runner.options,
                class.operation,
                &route.arguments,
                states,
            )
        });
        TestRun {
            runner,
            test,
            class,
            finding: oracle_check.as_ref().and_then(|it| waived(&it.applicable)),
            oracle_check,
            belief: before_reset(),
            plan: VecDeque::new(),
            prepared: VecDeque::new(),
            calls: Runs::default(),
            states: VecDeque::new(),
            steps: 0,
            resets: 0,
            detours: 0,
            is_chained: false,
            is_on_plan: true,
            last_role: Role::Preamble,
            confirmed: Vec::new(),
            micros: 0,
            logs: Vec::new(),
        }
    }

    /// Takes these steps, and not the test's own. Unless the first is a reset, they start in `state`.
    pub fn follow(&mut self, steps: Vec<Intent>, state: Option<State>) {
        self.is_chained = steps[0].stimulus.is_some();
        self.states.extend(state.clone());
        self.belief.values.extend(state);
        self.plan = steps.into();
    }

    /// The belief once all prepared steps have passed. `None` if the last has several outcomes.
    fn foreseen(&self) -> Option<&Belief> {
        self.prepared.back().map_or(Some(&self.belief), |last| last.then.as_ref())
    }

    /// The one state in which the test leaves the controller, if all its steps pass.
    pub fn end_state(&self) -> Option<&State> {
        let passes = self.finding.as_ref().is_none_or(|finding| finding.verdict == Verdict::Pass);
        let is_reached = self.oracle_check.is_none() && !self.test.is_injected;
        let belief = self.foreseen().filter(|it| passes && is_reached && it.complete)?;
        belief.values.first().filter(|_| belief.values.len() == 1)
    }

    /// The operation at which the test has failed.
    pub fn failed_operation(&self) -> Option<usize> {
        let has_failed = self.finding.as_ref().is_some_and(|it| it.verdict == Verdict::Fail);
        self.calls.last().map(|call| call.0).filter(|_| has_failed)
    }

    /// At `most` so many steps that can be sent without waiting, each one call, and whether the
    /// test is over if they all pass.
    pub fn next_steps(&mut self, tracker: &mut Tracker<'a>, most: usize) -> (Vec<Step>, bool) {
        if self.plan.is_empty() && self.finding.is_none() {
            self.plan = plan::from_reset(self.test, self.class.operation);
        }
        while self.finding.is_none()
            && self.prepared.len() < most
            && let Some(belief) = self.foreseen().cloned()
            && let Some(intent) = self.next_call()
        {
            match self.prepare(tracker, &belief, &intent) {
                Ok(prepared) => self.prepared.push_back(prepared),
                // What comes before the obstacle still says something about the controller.
                Err(_) if !self.prepared.is_empty() => break,
                Err(finding) => self.finding = Some(finding),
            }
        }
        let is_whole = self.finding.is_some()
            || (self.prepared.len() == self.plan.len() && self.foreseen().is_some());
        let prepared = self.prepared.iter().filter(|_| self.finding.is_none());
        (prepared.map(|prepared| prepared.step.clone()).collect(), is_whole)
    }

    /// The first of the plan that is not prepared, which becomes a step of its own there.
    fn next_call(&mut self) -> Option<Intent> {
        let place = self.prepared.len();
        if let Some(first) = self.plan.get_mut(place)?.split_first() {
            self.plan.insert(place, first);
        }
        self.plan.get(place).cloned()
    }

    fn prepare(
        &mut self,
        tracker: &mut Tracker<'a>,
        belief: &Belief,
        intent: &Intent,
    ) -> Result<Prepared, Finding> {
        if intent.role == Role::Injection {
            return injection::prepare(tracker, &self.test.route.start);
        }
        let (stimulus, unclear) =
            (&intent.stimulus, |message: &str| Finding::new(Verdict::Inconclusive, message));
        let mut prediction = tracker
            .predict(belief, stimulus)
            .map_err(|error| unclear(&error.to_string()).at(error.span()))?;
        let is_as_meant = match self.is_invalid(intent) {
            true => prediction.outcomes.is_empty(),
            false => prediction.unspecified_at.is_none(),
        };
        if !is_as_meant {
            return Err(unclear(
                "whether the next call is valid depends on a choice that cannot be observed",
            ));
        }
        if let (Role::Body, Some((_, arguments))) = (intent.role, stimulus) {
            if self.is_chained && !self.may_be_member(tracker, belief, arguments) {
                return Err(unclear("the steps before did not lead to the class"));
            }
            // The state may not be the planned one, and so other clauses may be broken.
            self.oracle_check = tracker.consult_oracles(belief, stimulus, &mut prediction);
        }
        tracker.prepare(belief, stimulus, prediction)
    }

    fn is_invalid(&self, intent: &Intent) -> bool {
        intent.role == Role::Body && self.class.kind != Kind::Valid
    }

    /// The planner only proposes: the evaluator has the last word on a test's classes.
    fn may_be_member(&self, tracker: &mut Tracker, belief: &Belief, arguments: &[Value]) -> bool {
        let (classes, evaluator) = (&self.runner.suite.classes, &mut tracker.evaluator);
        evaluator.load(
            &self.runner.instance.model.operations[self.class.operation].parameters,
            self.runner.suite.original_of(self.test).map_or(arguments, |it| &it.route.arguments),
        );
        belief.values.iter().any(|state| {
            evaluator.load_state(state);
            let mut conditions = self.test.classes().flat_map(|class| &classes[class].conditions);
            conditions.all(|condition| evaluator.holds(condition) == Ok(true))
        })
    }

    /// Takes the next step off the plan, as one that the target has run.
    fn take_step(&mut self) -> Option<(Intent, Prepared)> {
        let (intent, prepared) = self.plan.pop_front().zip(self.prepared.pop_front())?;
        match &intent.stimulus {
            None if intent.role == Role::Injection => self.steps += 1,
            None => {
                self.calls = Runs::default();
                self.states.clear();
                (self.resets, self.is_chained) = (self.resets + 1, false);
            }
            Some(call) => {
                self.calls.push(call.clone(), 1);
                self.steps += 1;
            }
        }
        self.last_role = intent.role;
        Some((intent, prepared))
    }

    /// The target has confirmed the expectations of the next `count` steps.
    pub fn confirm(&mut self, tracker: &mut Tracker, count: usize) {
        for _ in 0..count {
            let Some((intent, Prepared { step, then, .. })) = self.take_step() else { return };
            let Some((observed, belief)) = step.expect.zip(then) else { return };
            if let Some(oracle_check) =
                self.oracle_check.as_mut().filter(|_| intent.role == Role::Body)
            {
                oracle_check.call.observed =
                    Some(tracker.behaviour(self.class.operation, &self.belief, &observed));
            }
            self.advance(intent, belief);
        }
    }

    /// Returns whether the step may have led to the planned state.
    fn advance(&mut self, intent: Intent, belief: Belief) -> bool {
        let is_as_planned = intent.planned.as_ref().is_none_or(|it| belief.values.contains(it));
        self.states.drain(..self.states.len().saturating_sub(MOMENTS));
        self.states.extend(belief.values.first().cloned());
        let after = (!self.is_invalid(&intent)).then(|| belief.clone());
        let before = std::mem::replace(&mut self.belief, belief);
        self.confirmed.push(Confirmed { stimulus: intent.stimulus, before, after });
        self.is_on_plan &= is_as_planned;
        if self.plan.is_empty() {
            self.finding = Some(Finding::PASS);
        }
        is_as_planned
    }

    /// The next step has ended in this way.
    pub fn conclude(&mut self, tracker: &mut Tracker, end: &End) {
        let Some((intent, Prepared { prediction, .. })) = self.take_step() else { return };
        // All that happened has been judged. A test of a race passes whoever wins it, and a walk
        // is as good wherever it ends.
        if let End::Diverged(how) = end
            && match how {
                Divergence::Race(_) if intent.role >= Role::Body => true,
                Divergence::Race(_) | Divergence::Overtaken(_) => self.test.is_walk(),
                Divergence::Undecided(_) => false,
            }
        {
            self.logs.push(how.account().to_owned());
            (self.finding, self.is_on_plan, self.oracle_check) = (Some(Finding::PASS), false, None);
            return;
        }
        match self.judge(tracker, &intent, &prediction, end) {
            Err(finding) => {
                let finding = tracker.illustrate(finding, self.states.iter(), end);
                if finding.verdict == Verdict::Pass {
                    self.advance(intent, self.belief.clone());
                }
                self.finding = Some(finding);
            }
            Ok(belief) => {
                if !self.advance(intent, belief)
                    && self.last_role < Role::Body
                    && !self.test.is_injected
                {
                    self.find_another_path(tracker);
                }
            }
        }
    }

    /// The belief after the step, or how the test ends with it.
    fn judge(
        &mut self,
        tracker: &mut Tracker,
        intent: &Intent,
        prediction: &Prediction,
        end: &End,
    ) -> Result<Belief, Finding> {
        match (intent.role, &mut self.oracle_check) {
            (Role::Injection, _) => return Err(injection::failure(end)),
            (Role::Body, Some(oracle_check)) => {
                oracle_check.hear(tracker, &self.belief, prediction, end)?
            }
            _ => {}
        }
        tracker.conclude(&self.belief, &intent.stimulus, prediction, end)
    }

    pub fn calls(&self) -> Runs<String> {
        let printer = self.runner.instance.model.printer();
        self.calls.map(|(operation, arguments)| printer.call(*operation, arguments))
    }

    pub fn into_result(self, finding: Finding) -> TestResult {
        let model = &self.runner.instance.model;
        let operation = &model.operations[self.class.operation].name;
        let mut result = TestResult {
            kind: self.class.kind,
            predicate: model.printer().expr(&self.class.predicate()).into(),
            calls: self.calls().listed(),
            is_chained: self.is_chained,
            is_blocked: finding.verdict == Verdict::Fail && self.last_role < Role::Body,
            injected: self
                .test
                .is_injected
                .then(|| injection::values(model, &self.test.route.start)),
            logs: self.logs,
            steps: self.steps,
            resets: self.resets,
            micros: self.micros,
            ..finding.into_result(model, self.test.id.clone(), operation)
        };
        self.oracle_check.iter().for_each(|oracle_check| oracle_check.enter_in(&mut result));
        result
    }
}
