//! One board at one job: lock it, flash it, run what there is for it, and make it safe.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use hil_link::{RigError, TargetInfo};
use itertools::Itertools;
use tokio::sync::{mpsc, oneshot};

use crate::rig::BoardSettings;
use crate::rig::prepare::Prepared;
use crate::rig::schedule::Batch;
use crate::runner::{Closed, CoverageCounter, RunOptions, Runner, Session, TestResult, Verdict};
use crate::store::{Remark, Setup};
use crate::triage::Player;

/// How often to try a lock again.
const LOCK_POLL: Duration = Duration::from_millis(200);
/// The most steps in a board's first batch: a few seconds' worth at 115,200 baud.
const FIRST_STEPS: usize = 2_000;
/// Later batches are sized to take this long, so that a slow board holds little that its pool waits for.
const BATCH_TIME: Duration = Duration::from_secs(20);

/// A board of a job, by their indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoardIndex {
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

pub struct Worker {
    pub slot: BoardIndex,
    pub prepared: Arc<Prepared>,
    pub board: BoardSettings,
    /// What the board's verdicts so far are about.
    pub expected: Option<Setup>,
    pub lock_wait: Duration,
    pub dispatcher: mpsc::UnboundedSender<(BoardIndex, Message)>,
}

/// What a worker gathers besides the verdicts that it passes on.
struct Gathered<'a> {
    counter: CoverageCounter<'a>,
    failures: Vec<TestResult>,
}

impl Worker {
    /// Blocks until the job has nothing more for the board at the moment.
    pub fn run(self) -> Closed {
        self.open().map_or_else(Closed::from, |session| session.run(|session| self.work(session)))
    }

    fn work(&self, session: &mut Session) -> Result<(), RigError> {
        let job = &self.prepared.job;
        let setup = Setup::read(&self.board.target, &job.link, session.info())?;
        if self.expected.as_ref().is_some_and(|expected| *expected != setup) {
            return Err(RigError::Other {
                message: "its firmware or its setup has changed since the run began".to_owned(),
                help: Some(
                    "let nothing else flash it or rebuild its image during a run".to_owned(),
                ),
            });
        }
        let counter =
            CoverageCounter::with_timetable(job.runner(), self.prepared.timetable(&setup));
        self.tell(Message::Arrived(setup, session.info().clone()));

        let mut gathered = Gathered { counter, failures: Vec::new() };
        let ran = self.run_batches(session, &mut gathered);
        self.tell(Message::Remarked(Remark::Coverage(gathered.counter.coverage().into())));
        ran?;
        let mut player = Player::new(&job.instance, &job.interface, &job.options, session);
        self.board.triage.shrink_each(&mut player, &gathered.failures, &mut |shrunk| {
            self.tell(Message::Remarked(Remark::Shrunk(shrunk.into())));
        })
    }

    fn run_batches(&self, session: &mut Session, gathered: &mut Gathered) -> Result<(), RigError> {
        let (runner, mut max_steps) = (self.prepared.job.runner(), FIRST_STEPS);
        // A retry starts from a reset, as it would if an engineer ran it alone.
        let unchained = RunOptions { is_chained: false, ..runner.options.clone() };
        while let batch = self.ask(|reply| Message::Idle { max_steps, reply })
            && !batch.tests.is_empty()
        {
            let options = if batch.is_retry { &unchained } else { runner.options };
            let started = Instant::now();
            self.run_batch(session, Runner { options, ..runner }, &batch, gathered)?;
            let pace = BATCH_TIME.div_duration_f64(started.elapsed());
            max_steps = (batch.steps.max(1) as f64 * pace) as usize;
        }
        Ok(())
    }

    fn open(&self) -> Result<Session, RigError> {
        let job = &self.prepared.job;
        let (started, link) = (Instant::now(), job.link_to(&self.board));
        let mut is_first = true;
        loop {
            match Session::open(&self.board.target, link.clone(), &job.instance, &job.interface) {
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

    fn test(&self, number: usize) -> &hil_suite::Test {
        &self.prepared.job.suite.tests[self.prepared.tests[number]]
    }

    fn run_batch(
        &self,
        session: &mut Session,
        runner: Runner,
        batch: &Batch,
        Gathered { counter, failures }: &mut Gathered,
    ) -> Result<(), RigError> {
        let tests = batch.tests.iter().map(|&test| self.test(test)).collect_vec();
        let mut owed: HashMap<&str, usize> =
            tests.iter().map(|test| &*test.id).zip(batch.tests.iter().copied()).collect();
        let outcome = runner.run(session, &tests, Some(counter), &mut |result| {
            let test = owed.remove(&*result.id).expect("the runner reports each test once");
            failures.extend((result.verdict == Verdict::Fail).then(|| result.clone()));
            self.tell(Message::Ran { test, result: Box::new(result) });
        });
        assert!(outcome.is_err() || owed.is_empty(), "the runner reports every test");
        self.tell(Message::GaveBack(owed.into_values().sorted().collect()));
        outcome
    }

    fn tell(&self, message: Message) {
        // The dispatcher only leaves early in a panic, and then `ask` ends the worker.
        let _ = self.dispatcher.send((self.slot, message));
    }

    fn ask<T: Default>(&self, message: impl FnOnce(oneshot::Sender<T>) -> Message) -> T {
        let (reply, answer) = oneshot::channel();
        self.tell(message(reply));
        answer.blocking_recv().unwrap_or_default()
    }
}
