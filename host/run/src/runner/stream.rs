//! Streams the steps of many tests to a target at once.

use std::time::Instant;

use hil_bind::Interface;
use hil_link::{End, Ran, RigError, Step, Target};
use hil_model::{Diagnostic, Instance};
use hil_suite::oracle::Sighting;
use hil_suite::{Suite, Test};

use crate::runner::belief::{Abilities, Tracker};
use crate::runner::course::Course;
use crate::runner::judge::Finding;
use crate::runner::trial::Trial;
use crate::runner::{CoverageCounter, RunOptions, Session, TestResult};

/// The most tests that are planned together.
const BATCH: usize = 16_384;

/// A model, a suite, and how to judge it.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub instance: &'a Instance,
    pub interface: &'a Interface,
    pub suite: &'a Suite,
    pub options: &'a RunOptions,
}

impl<'a> Runner<'a> {
    pub(crate) fn tracker(&self, abilities: Abilities) -> Tracker<'a> {
        Tracker::new(self.instance, self.interface, self.options, abilities)
    }

    /// The result of a test that was never started.
    pub fn not_run(&self, test: &'a Test) -> TestResult {
        let trial = Trial::new(*self, test);
        let finding =
            trial.finding.clone().unwrap_or_else(|| Finding::cut_short(&RigError::Stopped));
        trial.into_result(finding)
    }

    /// Runs one invalid test to see what the controller does, and leaves the target safe.
    pub fn observe(
        &self,
        session: &mut Session,
        test: &'a Test,
    ) -> Result<Result<Sighting, Diagnostic>, RigError> {
        let mut results = Vec::new();
        self.run(session, &[test], None, &mut |result| results.push(result))?;
        session.target.make_safe()?;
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
            let mut course = Course::new(*self, batch.to_vec(), (&*session).into());
            let mut outcome = Ok(true);
            while let Ok(true) = outcome {
                outcome = exchange(&mut session.target, &mut course, counter.as_deref_mut());
                if let Err(cause) = &outcome {
                    course.abandon(cause);
                }
                course.results().into_iter().for_each(&mut *report);
            }
            outcome?;
        }
        Ok(())
    }
}

/// Sends the next steps, and tells the course what became of them. Returns whether there were any.
fn exchange(
    target: &mut Target,
    course: &mut Course,
    mut counter: Option<&mut CoverageCounter>,
) -> Result<bool, RigError> {
    let (mut steps, stimuli): (Vec<Step>, Vec<_>) = course.next_steps().into_iter().unzip();
    if steps.is_empty() {
        return Ok(false);
    }
    // Only a step that is sent alone can be timed.
    let operations = stimuli.iter().map(|stimulus| stimulus.as_ref().map(|call| call.0));
    let timed = counter.as_ref().and_then(|counter| counter.first_to_time(operations));
    steps.truncate(timed.map_or(steps.len(), |index| index.max(1)));
    let (started, mut confirmed) = (Instant::now(), 0);
    let (ran, failure) = match target.run(&steps, &mut |passed| confirmed = passed) {
        Ok(ran) if ran.end == End::Stopped => (ran, Some(RigError::Stopped)),
        Ok(ran) => (ran, None),
        Err(error) => (Ran { passed: confirmed, end: End::Stopped, logs: Vec::new() }, Some(error)),
    };
    let micros = started.elapsed().as_micros() as u64;
    if let (Some(counter), Some(0), Some((operation, _))) = (&mut counter, timed, &stimuli[0]) {
        counter.time(*operation, matches!(ran.end, End::Done | End::Reported(_)).then_some(micros));
    }
    if course.take(steps.len(), ran, micros, counter) {
        target.make_safe()?;
    }
    failure.map_or(Ok(true), Err)
}
