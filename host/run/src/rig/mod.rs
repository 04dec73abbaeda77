//! Runs jobs on boards, many at once. `hil run` is a rig of one board.
//!
//! ```text
//! prepare ─► resume ─► dispatch ◄── requests, results ──► worker (a thread for each board)
//!                       │    └─► the store's journal
//!                    schedule
//! ```
//!
//! `schedule` decides who runs what, with no I/O and no clock, from nothing but the attempts so
//! far. So a run that is resumed goes on just as it would have. `dispatch` alone owns it, and
//! never waits for a board or the disk. Links block, so each board is driven by a blocking task.

mod dispatch;
mod prepare;
mod resume;
mod schedule;
mod single;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use hil_bind::Interface;
use hil_link::TargetSettings;
use hil_model::{Diagnostic, Instance};
use hil_suite::Suite;

pub use self::single::{Replay, Soaked};
use crate::runner::{Filter, Runner, TestResult};
use crate::store::{Board, Journal, Plan, RunHead, RunRecord, Store, StoreError};
use crate::triage::Triage;

/// The evaluator recurses over the model, as it does on the main thread. Untouched pages cost nothing.
const STACK_BYTES: usize = 256 << 20;

/// One suite, and the boards that are to run it.
pub struct Job {
    pub name: String,
    pub instance: Instance,
    pub interface: Interface,
    pub suite: Suite,
    pub options: crate::runner::RunOptions,
    pub filter: Filter,
    /// Those of the abstraction that the model, a refinement, leaves out.
    pub missing_operations: Vec<String>,
    /// For every board. The rig fills in the name and the stop flag.
    pub link: hil_link::LinkOptions,
    pub boards: Vec<BoardSettings>,
    /// Identical boards share the tests. Otherwise each board runs them all.
    pub is_spread: bool,
}

#[derive(Clone)]
pub struct BoardSettings {
    /// Boards of one name are one board, which does its jobs in turn.
    pub name: String,
    pub target: TargetSettings,
    /// The command that runs one test on it, less the test's id.
    pub rerun: String,
    pub triage: Triage,
}

pub struct Rig {
    pub store: PathBuf,
    /// Stop if verdicts cannot be stored. Otherwise go on without the store.
    pub needs_store: bool,
    /// Go on with the last run of these jobs, if that is unfinished.
    pub resumes: bool,
    /// How often a failed test is run again on the same board.
    pub retries: usize,
    pub deadline: Option<Instant>,
    pub lock_wait: Duration,
    /// Set this to end the run in good order.
    pub stop: Arc<AtomicBool>,
}

/// What there is to tell while a rig runs.
pub enum Event<'a> {
    Building {
        job: &'a str,
        board: &'a str,
    },
    Started {
        run: &'a RunHead,
    },
    /// Another process has locked the board.
    Waiting {
        job: &'a str,
        board: &'a str,
    },
    Ready {
        job: &'a str,
        board: &'a Board,
    },
    SetAside {
        job: &'a str,
        board: &'a Board,
    },
    Attempted {
        job: &'a str,
        board: &'a Board,
        result: &'a TestResult,
        is_retry: bool,
    },
    /// Of first attempts. `total` grows if a board turns out to have firmware of its own.
    Progress {
        done: usize,
        total: usize,
    },
}

pub struct Finished {
    /// Whole, even if the store is not.
    pub record: RunRecord,
    pub stored: Result<(), StoreError>,
}

/// Why no test was run.
pub enum Failure {
    /// The settings are wrong, or the run cannot be resumed.
    Refused(Diagnostic),
    Broken(Diagnostic),
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Failure {
        Failure::Refused(error)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Failure {
        Failure::Broken(error.into())
    }
}

impl Rig {
    /// `head` may be in the store already.
    pub fn run(
        &self,
        head: &mut RunHead,
        jobs: Vec<Job>,
        observer: &mut dyn FnMut(Event),
    ) -> Result<Finished, Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .thread_stack_size(STACK_BYTES)
            .build()
            .map_err(|cause| {
                Failure::Broken(Diagnostic::error(format!("cannot start: {cause}")))
            })?;
        runtime.block_on(async {
            if let Some(deadline) = self.deadline {
                let stop = Arc::clone(&self.stop);
                tokio::spawn(async move {
                    tokio::time::sleep_until(deadline.into()).await;
                    stop.store(true, Ordering::Relaxed);
                });
            }
            let store = match Store::create(&self.store) {
                Err(error) if self.needs_store => return Err(error.into()),
                store => store,
            };
            let (jobs, plans) = prepare::prepare(self, jobs, head.shard, observer).await?;
            let (record, journal) = self.begin(store, head, plans)?;
            observer(Event::Started { run: &record.head });
            Ok(dispatch::dispatch(self, jobs, record, journal, observer).await)
        })
    }

    fn begin(
        &self,
        store: Result<Store, StoreError>,
        head: &mut RunHead,
        plans: Vec<Plan>,
    ) -> Result<(RunRecord, Journal), Failure> {
        let journal = match store {
            Ok(mut store) => {
                if self.resumes
                    && let Some(id) = resume::unfinished(&store, head, &plans)?
                {
                    store.withdraw(head, id)?;
                    return resume::resume(store, id, head, plans);
                }
                let lock = store.begin(head, &plans).and_then(|()| store.lock_run(head.id));
                lock.map(|lock| store.journal(head, Some(lock)))
            }
            Err(error) => Err(error),
        };
        let journal = match journal {
            Err(error) if self.needs_store => return Err(error.into()),
            journal => journal.unwrap_or_else(Journal::failed),
        };
        let jobs = plans.into_iter().map(|plan| plan.job).collect();
        Ok((RunRecord { head: head.clone(), jobs }, journal))
    }
}

impl Job {
    pub fn runner(&self) -> Runner<'_> {
        let Job { instance, interface, suite, options, .. } = self;
        Runner { instance, interface, suite, options }
    }

    fn link_to(&self, board: &BoardSettings) -> hil_link::LinkOptions {
        hil_link::LinkOptions { name: board.name.clone(), ..self.link.clone() }
    }
}
