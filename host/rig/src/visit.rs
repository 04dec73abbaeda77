//! One board at one job: lock it, flash it, run what there is for it, and make it safe.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use hil_link::{RigError, Target, TargetInfo};
use hil_runner::{Meter, TestResult, Verdict};
use hil_store::{Firmware, Remark, Setup};
use hil_triage::Player;
use itertools::Itertools;
use tokio::sync::{mpsc, oneshot};

use crate::BoardSettings;
use crate::prepare::Prepared;
use crate::schedule::Batch;

/// How often to try a lock again.
const LOCK_POLL: Duration = Duration::from_millis(200);
/// The most steps in a board's first batch: a few seconds' worth at 115,200 baud.
const FIRST_STEPS: usize = 2_000;
/// Later batches are sized to take this long, so that a slow board holds little that its twins lack.
const BATCH_TIME: Duration = Duration::from_secs(20);

/// A board of a job, by their indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seat {
    pub job: usize,
    pub board: usize,
}

pub enum Message {
    /// The board is locked. Is it still needed?
    Locked {
        is_first: bool,
        reply: oneshot::Sender<bool>,
    },
    Arrived(Setup, TargetInfo),
    Idle {
        max_steps: usize,
        reply: oneshot::Sender<Batch>,
    },
    Ran {
        test: usize,
        result: Box<TestResult>,
    },
    GaveBack(Vec<usize>),
    Remarked(Remark),
}

pub struct Visit {
    pub seat: Seat,
    pub prepared: Arc<Prepared>,
    pub board: BoardSettings,
    /// What the board's verdicts so far are about.
    pub expected: Option<Setup>,
    pub lock_wait: Duration,
    pub dispatcher: mpsc::UnboundedSender<(Seat, Message)>,
}

/// What a visit gathers besides the verdicts that it passes on.
struct Haul<'a> {
    meter: Meter<'a>,
    failures: Vec<TestResult>,
}

impl Visit {
    /// Blocks until the job has nothing more for the board at the moment.
    pub fn run(self) -> Result<(), RigError> {
        let mut target = self.open()?;
        let (job, link) = (&self.prepared.job, &self.prepared.job.link);
        let firmware = Firmware::read(&self.board.target, &link.machine, &link.base_dir)?;
        let reported = || Firmware::reported(target.info());
        let setup = Setup::new(&self.board.target, firmware.unwrap_or_else(reported));
        if self.expected.as_ref().is_some_and(|expected| *expected != setup) {
            return Err(RigError::Other {
                message: "its firmware or its setup has changed since the run began".to_owned(),
                help: Some(
                    "let nothing else flash it or rebuild its image during a run".to_owned(),
                ),
            });
        }
        let meter =
            Meter::with_timetable(job.runner(&job.options), self.prepared.timetable(&setup));
        self.tell(Message::Arrived(setup, target.info().clone()));

        let mut options = job.options.clone();
        options.allow_invalid = self.board.target.allow_invalid;
        let mut haul = Haul { meter, failures: Vec::new() };
        let ran = self.run_batches(&mut target, options.clone(), &mut haul);
        self.tell(Message::Remarked(Remark::Coverage(haul.meter.coverage().into())));
        let shrunk = ran.and_then(|()| {
            let mut player = Player::new(&job.instance, &job.interface, &options, &mut target);
            self.board.triage.shrink_each(&mut player, &haul.failures, &mut |shrunk| {
                self.tell(Message::Remarked(Remark::Shrunk(shrunk.into())));
            })
        });
        match shrunk {
            Ok(()) | Err(RigError::Stopped) => target.close().map(drop),
            failed => failed,
        }
    }

    fn run_batches(
        &self,
        target: &mut Target,
        mut options: hil_runner::Options,
        haul: &mut Haul,
    ) -> Result<(), RigError> {
        let mut max_steps = FIRST_STEPS;
        while let batch = self.ask(|reply| Message::Idle { max_steps, reply })
            && !batch.tests.is_empty()
        {
            // A retry starts from a reset, as it would if an engineer ran it alone.
            options.is_chained = self.prepared.job.options.is_chained && !batch.is_retry;
            let started = Instant::now();
            self.run_batch(target, &options, &batch, haul)?;
            let pace = BATCH_TIME.div_duration_f64(started.elapsed());
            max_steps = (batch.steps.max(1) as f64 * pace) as usize;
        }
        Ok(())
    }

    fn open(&self) -> Result<Target, RigError> {
        let (started, link) = (Instant::now(), self.prepared.job.link_to(&self.board));
        let mut is_first = true;
        loop {
            match hil_probe::open(&self.board.target, link.clone()) {
                Err(RigError::Locked { .. })
                    if started.elapsed() < self.lock_wait
                        && self.ask(|reply| Message::Locked { is_first, reply }) => {}
                opened => return opened,
            }
            is_first = false;
            thread::sleep(LOCK_POLL);
            link.check_stop()?;
        }
    }

    fn test(&self, number: usize) -> &hil_generate::Test {
        &self.prepared.job.suite.tests[self.prepared.tests[number]]
    }

    fn run_batch(
        &self,
        target: &mut Target,
        options: &hil_runner::Options,
        batch: &Batch,
        Haul { meter, failures }: &mut Haul,
    ) -> Result<(), RigError> {
        let runner = self.prepared.job.runner(options);
        let mut owed: HashMap<&str, usize> =
            batch.tests.iter().map(|&test| (&*self.test(test).id, test)).collect();
        let mut deliver = |result: TestResult| {
            let test = owed.remove(&*result.id).expect("the runner reports each test once");
            failures.extend((result.verdict == Verdict::Fail).then(|| result.clone()));
            self.tell(Message::Ran { test, result: Box::new(result) });
        };
        // Until the runner returns, these may only mean that the test was cut short.
        let mut doubtful = Vec::new();
        let mut tests = batch.tests.iter().map(|&test| self.test(test));
        let outcome =
            runner.measure(target, &mut tests, Some(meter), &mut |result| match result.verdict {
                Verdict::Error | Verdict::Skipped => doubtful.push(result),
                _ => deliver(result),
            });
        match &outcome {
            Ok(()) => doubtful.into_iter().for_each(deliver),
            Err(RigError::Stopped) => {}
            Err(cause) => {
                let casualty = runner.not_run(self.test(batch.tests[0]), cause).message;
                let (cut, whole): (Vec<_>, Vec<_>) =
                    doubtful.into_iter().partition(|result| result.message == casualty);
                // The first was under way, and may be the cause. The others had not begun.
                whole.into_iter().chain(cut.into_iter().take(1)).for_each(deliver);
            }
        }
        assert!(outcome.is_err() || owed.is_empty(), "the runner reports every test");
        self.tell(Message::GaveBack(owed.into_values().sorted().collect()));
        outcome
    }

    fn tell(&self, message: Message) {
        // The dispatcher only leaves early in a panic, and then `ask` ends the visit.
        let _ = self.dispatcher.send((self.seat, message));
    }

    fn ask<T: Default>(&self, message: impl FnOnce(oneshot::Sender<T>) -> Message) -> T {
        let (reply, answer) = oneshot::channel();
        self.tell(message(reply));
        answer.blocking_recv().unwrap_or_default()
    }
}
