//! Streams the steps of many tests to a target at once.

use hil_model::Diagnostic;
use hil_suite::Test;
use hil_suite::oracle::Sighting;
use hil_target::{End, RigError};
use rustc_hash::FxHashSet;

use crate::runner::judge::Finding;
use crate::runner::pipeline::Pipeline;
use crate::runner::test_run::TestRun;
use crate::runner::{CoverageCounter, ResetCheck, Runner, Session, TestResult};

/// The most tests that are planned together.
const BATCH: usize = 16_384;

impl<'a> Runner<'a> {
    /// The result of a test that was never started.
    pub fn not_run(&self, test: &'a Test) -> TestResult {
        let test_run = TestRun::new(*self, test);
        let finding =
            test_run.finding.clone().unwrap_or_else(|| Finding::cut_short(&RigError::Stopped));
        test_run.into_result(finding)
    }

    /// Runs one invalid test to see what the controller does, and leaves the target safe.
    pub fn observe(
        &self,
        session: &mut Session,
        test: &'a Test,
    ) -> Result<Result<Sighting, Diagnostic>, RigError> {
        let mut results = Vec::new();
        self.run(session, &[test], None, &mut |result| results.push(result))?;
        session.make_safe()?;
        let TestResult { invalid, message, .. } = results.swap_remove(0);
        let source = format!("{}, just now", session.info().name);
        let sighting =
            invalid.and_then(|call| call.observed).map(|behaviour| Sighting { behaviour, source });
        Ok(sighting.ok_or_else(|| {
            Diagnostic::error(format!("the call was not made: {}", message.unwrap_or_default()))
        }))
    }

    /// Reports one result for each test: in their order, unless they are chained. The `counter` is
    /// shown every step that is confirmed. Fails if the rig does, or is told to stop; the tests
    /// that had not begun then have no result.
    pub fn run(
        &self,
        session: &mut Session,
        tests: &[&'a Test],
        mut counter: Option<&mut CoverageCounter>,
        report: &mut dyn FnMut(TestResult),
    ) -> Result<(), RigError> {
        for batch in tests.chunks(BATCH) {
            let mut left = batch.to_vec();
            while !left.is_empty() {
                let mut reported = FxHashSet::default();
                let mut report = |result: TestResult| {
                    reported.insert(result.id.clone());
                    report(result);
                };
                self.run_batch(session, left.clone(), counter.as_deref_mut(), &mut report)?;
                left.retain(|test| !reported.contains(&test.id));
            }
        }
        Ok(())
    }

    /// Returns early if it is found that the tests need restarts. Those under way have no result then.
    fn run_batch(
        &self,
        session: &mut Session,
        tests: Vec<&'a Test>,
        mut counter: Option<&mut CoverageCounter>,
        report: &mut dyn FnMut(TestResult),
    ) -> Result<(), RigError> {
        let Runner { instance, interface, options, .. } = *self;
        let check = ResetCheck { instance, interface, options };
        let mut pipeline = Pipeline::new(*self, tests, (&*session).into());
        // A test that takes time is not split to time its calls.
        let times_calls = interface.demands.time.is_none();
        loop {
            let mut advanced = advance(session, &mut pipeline, counter.as_deref_mut(), times_calls);
            if let Ok(Advanced::ToFailure) = advanced {
                match check.blames_reset(session) {
                    // Another failure may be under way, and that must not be lost.
                    Ok(true) if session.history.failures == 0 => return Ok(()),
                    checked => advanced = checked.and(advanced),
                }
            }
            if let Err(cause) = &advanced {
                pipeline.abandon(cause);
            }
            pipeline.results().into_iter().for_each(&mut *report);
            if let Advanced::ToEnd = advanced? {
                return Ok(());
            }
        }
    }
}

enum Advanced {
    Further,
    ToFailure,
    /// There were no more steps.
    ToEnd,
}

/// Sends the next steps, and tells the pipeline what became of them.
fn advance(
    session: &mut Session,
    pipeline: &mut Pipeline,
    mut counter: Option<&mut CoverageCounter>,
    times_calls: bool,
) -> Result<Advanced, RigError> {
    let mut steps = pipeline.next_steps();
    if steps.is_empty() {
        return Ok(Advanced::ToEnd);
    }
    // Only a step that is sent alone can be timed.
    let operations = steps.iter().map(|step| step.action.operation());
    let timed =
        counter.as_ref().filter(|_| times_calls).and_then(|it| it.first_to_time(operations));
    steps.truncate(timed.map_or(steps.len(), |index| index.max(1)));
    let timed = steps[0].action.operation().filter(|_| timed == Some(0));
    let mut has_failed = false;
    session.exchange(&steps, |ran, micros| {
        if let (Some(counter), Some(operation)) = (&mut counter, timed) {
            let has_answered = matches!(ran.end, End::Done | End::Reported(_));
            counter.time(operation, has_answered.then_some(micros));
        }
        has_failed = pipeline.take(steps.len(), ran, micros, counter);
        has_failed
    })?;
    Ok(if has_failed { Advanced::ToFailure } else { Advanced::Further })
}
