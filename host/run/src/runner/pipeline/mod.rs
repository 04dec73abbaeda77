//! Many tests under way: which steps go out next, and whose the answers are. It does no I/O.

mod verdicts;

use std::collections::VecDeque;

use hil_bind::Origin;
use hil_suite::{Kind, Test};
use hil_target::{End, Ran, RigError, Step};

use self::verdicts::{First, Verdicts};
use crate::runner::arming::not_armed;
use crate::runner::belief::{Abilities, Tracker};
use crate::runner::chain::{History, Planner, Position};
use crate::runner::coverage::CoverageCounter;
use crate::runner::judge::Finding;
use crate::runner::test_run::TestRun;
use crate::runner::{Runner, TestResult, Verdict};

/// Enough steps to keep the link full, and few enough that verdicts come steadily.
const WINDOW: usize = 256;
/// The most steps of one test that are out at once, which bounds the memory for a repeated step.
const LONG_WINDOW: usize = 4_096;
/// What is planned beyond a failure is planned in vain, and failures come in crowds.
const WINDOW_AFTER_FAILURE: usize = 8;

/// A test run, and where it comes from.
struct Queued<'a> {
    test_run: TestRun<'a>,
    /// Its index in the planner, and those of the tests that it runs in passing.
    planned: Option<(usize, Vec<usize>)>,
    /// If it goes as planned.
    history: History,
    /// How the test did in the chain, if this is its rerun.
    first: Option<First>,
    /// How many of its steps are out.
    sent: usize,
}

impl<'a> Queued<'a> {
    fn alone(test_run: TestRun<'a>, first: Option<First>) -> Self {
        Queued { test_run, planned: None, history: History::OTHER, first, sent: 0 }
    }

    /// Where the next test may go on from.
    fn end(&self) -> Option<Position> {
        let history = if self.test_run.is_on_plan { self.history } else { History::OTHER };
        Some(Position { state: self.test_run.end_state()?.clone(), history })
    }
}

pub struct Pipeline<'a> {
    runner: Runner<'a>,
    tracker: Tracker<'a>,
    planner: Planner<'a>,
    /// Tests that run from a reset, in this order, before any that the planner has.
    alone: VecDeque<Queued<'a>>,
    queue: VecDeque<Queued<'a>>,
    /// After the last test run that has ended.
    position: Option<Position>,
    window: usize,
    verdicts: Verdicts<'a>,
}

impl<'a> Pipeline<'a> {
    pub fn new(runner: Runner<'a>, tests: Vec<&'a Test>, abilities: Abilities) -> Self {
        let (mut verdicts, mut chained, mut alone) =
            (Verdicts::new(runner), Vec::new(), VecDeque::new());
        // Time goes on between two tests, so one cannot count on where another has ended.
        let is_chained = runner.options.is_chained && runner.interface.demands.time.is_none();
        for test in tests {
            let class = &runner.suite.classes[test.class];
            // To watch for what must not happen is no invalid call.
            let is_valid = class.kind == Kind::Valid
                || runner.interface.origin(class.operation) != Origin::Call;
            let mut test_run = TestRun::new(runner, test);
            // Its preamble would move the actuators for nothing.
            if (!is_valid || test.is_injected) && !abilities.is_armed {
                let tests = if is_valid { "injected tests run" } else { "invalid tests run" };
                test_run.finding.get_or_insert(not_armed(tests));
            }
            match test_run.finding.clone() {
                _ if !is_chained || test.runs_alone() => {
                    alone.push_back(Queued::alone(test_run, None))
                }
                Some(finding) => verdicts.ready.push(test_run.into_result(finding)),
                None => chained.push(test),
            }
        }
        Pipeline {
            runner,
            tracker: runner.tracker(abilities),
            planner: Planner::new(runner, &chained),
            alone,
            queue: VecDeque::new(),
            position: None,
            window: WINDOW,
            verdicts,
        }
    }

    /// The results that have become final since this was last asked.
    pub fn results(&mut self) -> Vec<TestResult> {
        std::mem::take(&mut self.verdicts.ready)
    }

    fn start_next(&mut self) -> Option<Queued<'a>> {
        if let Some(queued) = self.alone.pop_front() {
            return Some(queued);
        }
        let position = self.queue.back().map_or_else(|| self.position.clone(), Queued::end);
        let leg = self.planner.next(position.as_ref())?;
        let mut test_run = TestRun::new(self.runner, self.planner.test(leg.test));
        test_run.follow(leg.steps, position.map(|position| position.state));
        Some(Queued {
            planned: Some((leg.test, leg.in_passing)),
            history: leg.history,
            ..Queued::alone(test_run, None)
        })
    }

    /// The steps that can be sent without waiting. There are none once every test has its result.
    pub fn next_steps(&mut self) -> Vec<Step> {
        loop {
            let (mut steps, mut index) = (Vec::new(), 0);
            self.queue.iter_mut().for_each(|queued| queued.sent = 0);
            while steps.len() < self.window {
                if index == self.queue.len() {
                    let Some(queued) = self.start_next() else { break };
                    self.queue.push_back(queued);
                }
                let queued = &mut self.queue[index];
                let (own, is_whole) = queued.test_run.next_steps(&mut self.tracker, LONG_WINDOW);
                (queued.sent, index) = (own.len(), index + 1);
                steps.extend(own);
                if !is_whole {
                    break;
                }
            }
            if self.queue.is_empty() {
                self.verdicts.release();
            }
            if !steps.is_empty() || self.queue.is_empty() {
                return steps;
            }
            self.settle_ended(None);
        }
    }

    /// The first `sent` of the steps went out, and took `micros`. Returns whether one has failed.
    pub fn take(
        &mut self,
        sent: usize,
        Ran { passed, end, logs }: Ran,
        micros: u64,
        counter: Option<&mut CoverageCounter>,
    ) -> bool {
        // Steps overlap on the link, so each is given an equal share of the time.
        let attempted = sent.min(passed + 1);
        let (mut first, mut concluded) = (0, None);
        for (index, Queued { test_run, sent, .. }) in self.queue.iter_mut().enumerate() {
            let own = first..first + *sent;
            let share = |count: usize| count.clamp(own.start, own.end) - own.start;
            let logs = logs.iter().filter(|log| own.contains(&log.step.min(attempted - 1)));
            test_run.logs.extend(logs.map(|log| log.text.clone()));
            test_run.confirm(&mut self.tracker, share(passed));
            test_run.micros += micros * share(attempted) as u64 / attempted as u64;
            if own.contains(&passed) && !matches!(end, End::Done | End::Stopped) {
                test_run.conclude(&mut self.tracker, &end);
                concluded = Some((
                    index,
                    test_run.finding.as_ref().is_some_and(|it| it.verdict == Verdict::Fail),
                ));
            }
            first = own.end;
        }
        self.window = WINDOW.min(2 * self.window);
        if let Some((index, _)) = concluded.filter(|&(index, _)| index + 1 < self.queue.len()) {
            self.requeue(index + 1);
            self.window = WINDOW_AFTER_FAILURE;
        }
        self.settle_ended(counter);
        matches!(concluded, Some((_, true)))
    }

    /// The test runs from `index` on have not started, and rest on a state that will not come.
    fn requeue(&mut self, index: usize) {
        for queued in self.queue.drain(index..).rev() {
            match queued.planned {
                Some((test, riders)) => {
                    riders.into_iter().chain([test]).for_each(|it| self.planner.give_back(it))
                }
                None => self.alone.push_front(queued),
            }
        }
    }

    /// Settles the test runs that have ended, in order.
    fn settle_ended(&mut self, mut counter: Option<&mut CoverageCounter>) {
        while let Some(queued) = self.queue.front_mut() {
            let confirmed = std::mem::take(&mut queued.test_run.confirmed);
            counter
                .iter_mut()
                .for_each(|counter| confirmed.iter().for_each(|step| counter.count(step)));
            let Some(finding) = queued.test_run.finding.clone() else { return };
            self.position = queued.end();
            let Some(Queued { test_run, planned, first, .. }) = self.queue.pop_front() else {
                return;
            };
            let (riders, is_pass) =
                (planned.map(|it| it.1).unwrap_or_default(), finding.verdict == Verdict::Pass);
            if let Some(operation) = test_run.failed_operation() {
                self.planner.avoid(operation);
            }
            let mut passed = Vec::from_iter(is_pass.then_some(test_run.test));
            for rider in riders {
                match is_pass && test_run.is_on_plan {
                    true => passed.push(self.planner.test(rider)),
                    false => self.planner.give_back(rider),
                }
            }
            counter
                .iter_mut()
                .for_each(|counter| passed.iter().for_each(|test| counter.count_pass(test)));
            let test = test_run.test;
            if let Some(first) =
                self.verdicts.settle(test_run, finding, first, passed.get(1..).unwrap_or_default())
            {
                self.alone.push_back(Queued::alone(TestRun::new(self.runner, test), Some(first)));
            }
        }
    }

    /// Settles the tests that have failed already and, if the rig has failed, the one under way,
    /// which may be the cause. The others get no result.
    pub fn abandon(&mut self, cause: &RigError) {
        let mut casualty = (!matches!(cause, RigError::Stopped)).then(|| Finding::cut_short(cause));
        for Queued { test_run, first, .. } in self.queue.drain(..).chain(self.alone.drain(..)) {
            let has_failed = first.as_ref().is_some_and(First::has_failed);
            let finding = (test_run.finding.clone().or_else(|| casualty.take()))
                .or_else(|| has_failed.then(|| Finding::cut_short(cause)));
            if let Some(finding) = finding {
                self.verdicts.close(test_run, finding, first);
            }
        }
        self.verdicts.release();
    }
}

#[cfg(test)]
mod tests;
