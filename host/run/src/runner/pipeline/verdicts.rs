//! What a test's result is, once it has run in a chain and perhaps again alone.

use std::collections::BTreeSet;

use hil_model::Runs;
use hil_suite::Test;

use crate::runner::judge::Finding;
use crate::runner::test_run::{Role, TestRun};
use crate::runner::{ChainFailure, Runner, TestResult, Verdict};

/// How a test did in a chain, where it did not pass.
pub struct First {
    result: TestResult,
    /// The operation that failed, if the call was on the way to the test and not one of its own.
    borrowed: Option<usize>,
}

impl First {
    pub fn has_failed(&self) -> bool {
        self.result.verdict == Verdict::Fail
    }
}

pub struct Verdicts<'a> {
    runner: Runner<'a>,
    pub ready: Vec<TestResult>,
    /// The calls of the tests that have ended since the last reset.
    trail: Runs<String>,
    /// The operations that have failed in the own steps of a test.
    failed: BTreeSet<usize>,
    /// Tests that pass alone, after a call on the way to them had failed.
    held: Vec<(First, TestResult)>,
}

impl<'a> Verdicts<'a> {
    pub fn new(runner: Runner<'a>) -> Self {
        Verdicts {
            runner,
            ready: Vec::new(),
            trail: Runs::default(),
            failed: BTreeSet::new(),
            held: Vec::new(),
        }
    }

    /// A test run has ended, and `riders` have passed with it. Returns its result if it must run alone.
    pub fn settle(
        &mut self,
        test_run: TestRun<'a>,
        finding: Finding,
        first: Option<First>,
        riders: &[&'a Test],
    ) -> Option<First> {
        let is_in_doubt =
            matches!(finding.verdict, Verdict::Fail | Verdict::Inconclusive | Verdict::Skipped);
        if !test_run.is_chained {
            self.trail = Runs::default();
        }
        if test_run.is_chained && is_in_doubt {
            let borrowed =
                test_run.failed_operation().filter(|_| test_run.last_role == Role::Transfer);
            self.failed.extend(test_run.failed_operation().filter(|_| borrowed.is_none()));
            self.trail.append(test_run.calls());
            let mut result = test_run.into_result(finding);
            result.calls = std::mem::take(&mut self.trail).listed();
            result.is_chained = false;
            return Some(First { result, borrowed });
        }
        let calls = test_run.calls();
        for &rider in riders {
            let result = TestRun::new(self.runner, rider).into_result(Finding::PASS);
            self.ready.push(TestResult {
                calls: calls.listed(),
                is_chained: test_run.is_chained,
                ..result
            });
        }
        self.trail.append(calls);
        self.close(test_run, finding, first);
        None
    }

    /// The test run is the test's last.
    pub fn close(&mut self, test_run: TestRun<'a>, finding: Finding, first: Option<First>) {
        self.failed.extend(test_run.failed_operation());
        let mut result = test_run.into_result(finding);
        let Some(mut first) = first else { return self.ready.push(result) };
        result.steps += first.result.steps;
        result.resets += first.result.resets;
        result.micros += first.result.micros;
        if !first.has_failed() {
            return self.ready.push(result);
        }
        let TestResult { message, calls, differences, .. } = first.result.clone();
        result.chain = Some(Box::new(ChainFailure {
            message: message.unwrap_or_default(),
            calls,
            differences,
            alone: result.verdict,
        }));
        (first.result.steps, first.result.resets, first.result.micros) =
            (result.steps, result.resets, result.micros);
        first.result.chain.clone_from(&result.chain);
        match (result.verdict, first.borrowed) {
            (Verdict::Fail, _) => self.ready.push(result),
            (Verdict::Pass, Some(_)) => self.held.push((first, result)),
            _ => self.ready.push(first.result),
        }
    }

    /// A fault on the way to a test counts against that test only if no other shows it.
    pub fn release(&mut self) {
        for (first, alone) in self.held.drain(..) {
            let is_shown = first.borrowed.is_some_and(|operation| self.failed.contains(&operation));
            self.ready.push(if is_shown { alone } else { first.result });
        }
    }
}
