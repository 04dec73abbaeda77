//! Sends boards to their jobs, answers them, and has what they find stored.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use hil_link::RigError;
use itertools::Itertools;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinSet;

use crate::rig::prepare::Prepared;
use crate::rig::schedule::{Batch, Schedule, has_tests_left};
use crate::rig::worker::{BoardIndex, Message, Worker};
use crate::rig::{BoardSettings, Event, Finished, Rig};
use crate::runner::Closed;
use crate::store::{Attempt, Ending, Journal, Problem, RunRecord};

struct Dispatcher<'a> {
    rig: &'a Rig,
    jobs: Vec<Arc<Prepared>>,
    schedules: Vec<Schedule>,
    places: Vec<Place>,
    journal: Journal,
    observer: &'a mut dyn FnMut(Event),
    sender: UnboundedSender<(BoardIndex, Message)>,
    workers: JoinSet<(BoardIndex, Closed)>,
    /// A mistake in the settings that showed only once a board had answered.
    rejection: Option<Problem>,
}

/// A board of a job, and what it takes to open it.
struct Place {
    slot: BoardIndex,
    board: BoardSettings,
    /// Two places that share one of these take turns.
    devices: BTreeSet<String>,
    is_taken: bool,
}

pub async fn dispatch(
    rig: &Rig,
    jobs: Vec<Arc<Prepared>>,
    RunRecord { mut head, jobs: records }: RunRecord,
    journal: Journal,
    observer: &mut dyn FnMut(Event),
) -> Finished {
    let started = Instant::now();
    let schedules = records.into_iter().map(|job| Schedule::new(job, rig.retries)).collect_vec();
    let (places, workers) = (places(&jobs, &schedules), JoinSet::new());
    let (sender, mut messages) = mpsc::unbounded_channel();
    let mut dispatcher = Dispatcher {
        rig,
        jobs,
        schedules,
        places,
        journal,
        observer,
        sender,
        workers,
        rejection: None,
    };

    // The boards are flashed while the order is planned. Their requests wait in the channel.
    dispatcher.start_workers();
    for (schedule, prepared) in dispatcher.schedules.iter_mut().zip(&dispatcher.jobs) {
        let Prepared { job, tests, .. } = &**prepared;
        if schedule.is_shared() {
            let tests = tests.iter().map(|&test| &job.suite.tests[test]).collect_vec();
            schedule.follow(&job.runner().planned_order(&tests));
        }
    }
    loop {
        tokio::select! {
            Some((slot, message)) = messages.recv() => dispatcher.hear(slot, message),
            worker = dispatcher.workers.join_next() => {
                let Some(worker) = worker else { break };
                let (slot, closed) = worker.unwrap_or_else(|error| {
                    rig.stop.store(true, Ordering::Relaxed);
                    std::panic::resume_unwind(error.into_panic())
                });
                // Its last words may still be queued.
                while let Ok((slot, message)) = messages.try_recv() {
                    dispatcher.hear(slot, message);
                }
                dispatcher.end_worker(slot, &closed);
            }
        }
    }

    head.ending = dispatcher.ending();
    head.rejection = dispatcher.rejection;
    head.duration += started.elapsed();
    let stored = dispatcher.journal.finish(head.ending.clone());
    let jobs = dispatcher.schedules.into_iter().map(|schedule| schedule.job).collect();
    Finished { record: RunRecord { head, jobs }, stored }
}

/// In the order of the jobs. A stored board that has left the settings has none.
fn places(jobs: &[Arc<Prepared>], schedules: &[Schedule]) -> Vec<Place> {
    let mut places = Vec::new();
    for (job, (prepared, schedule)) in jobs.iter().zip(schedules).enumerate() {
        for (board, record) in schedule.job.boards.iter().enumerate() {
            if let Some(settings) = prepared.job.boards.iter().find(|it| it.name == record.name) {
                let mut devices =
                    hil_target::devices(&settings.target, &prepared.job.link.base_dir);
                devices.insert(format!("the board {}", settings.name));
                let slot = BoardIndex { job, board };
                places.push(Place { slot, board: settings.clone(), devices, is_taken: false });
            }
        }
    }
    places
}

impl Dispatcher<'_> {
    fn is_stopping(&self) -> bool {
        // Verdicts that cannot be stored would only have to be run again.
        let is_out_of_store = self.is_out_of_store();
        self.rig.stop.fetch_or(is_out_of_store, Ordering::Relaxed) || is_out_of_store
    }

    fn is_out_of_store(&self) -> bool {
        self.rig.needs_store && self.journal.has_failed()
    }

    fn start_workers(&mut self) {
        for index in 0..self.places.len() {
            let Place { slot, board, devices, .. } = &self.places[index];
            let is_rival = |other: &Place| other.is_taken && !other.devices.is_disjoint(devices);
            let schedule = &self.schedules[slot.job];
            if self.is_stopping()
                || self.places.iter().any(is_rival)
                || !schedule.has_work_for(slot.board)
            {
                continue;
            }
            let worker = Worker {
                slot: *slot,
                prepared: Arc::clone(&self.jobs[slot.job]),
                board: board.clone(),
                expected: schedule.job.boards[slot.board].setup.clone(),
                lock_wait: self.rig.lock_wait,
                dispatcher: self.sender.clone(),
            };
            self.workers.spawn_blocking(move || (worker.slot, worker.run()));
            self.places[index].is_taken = true;
        }
    }

    fn hear(&mut self, BoardIndex { job, board }: BoardIndex, message: Message) {
        let is_stopping = self.is_stopping();
        let (schedule, name) = (&mut self.schedules[job], &*self.jobs[job].job.name);
        // A worker waits for its reply, so sending one cannot fail.
        match message {
            Message::Locked { is_first, reply } => {
                if is_first {
                    (self.observer)(Event::Waiting {
                        job: name,
                        board: &schedule.job.boards[board].name,
                    });
                }
                let _ = reply.send(schedule.is_awaited(board));
            }
            Message::Arrived(setup, info) => {
                let is_first = schedule.job.boards[board].info.is_none();
                schedule.job.boards[board].open(setup, info, &self.jobs[job].job.interface);
                schedule.join_pool(board);
                self.journal.board(job, board, &schedule.job.boards[board]);
                if is_first {
                    (self.observer)(Event::Ready { job: name, board: &schedule.job.boards[board] });
                }
            }
            Message::Idle { max_steps, reply } => {
                let _ = reply.send(if is_stopping {
                    Batch::default()
                } else {
                    schedule.take(board, max_steps)
                });
                // The last batch may have left retries for boards that have gone.
                self.start_workers();
            }
            Message::Ran { test, result } => {
                let attempt = Attempt { board, result: *result };
                self.journal.attempt(job, test, attempt.clone());
                let is_retry = schedule.record(test, attempt);
                let (board, attempts) =
                    (&schedule.job.boards[board], &schedule.job.tests[test].attempts);
                let result = &attempts[attempts.len() - 1].result;
                (self.observer)(Event::Attempted { job: name, board, result, is_retry });
                let progress = self.schedules.iter().map(Schedule::progress);
                let (done, total) =
                    progress.fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
                (self.observer)(Event::Progress { done, total });
            }
            Message::Remarked(remark) => {
                self.journal.remark(job, remark.clone());
                schedule.job.remarks.push(remark);
            }
            Message::GaveBack(tests) => schedule.give_back(board, &tests),
        }
    }

    fn end_worker(&mut self, slot: BoardIndex, closed: &Closed) {
        self.places.iter_mut().filter(|it| it.slot == slot).for_each(|it| it.is_taken = false);
        let board = &mut self.schedules[slot.job].job.boards[slot.board];
        board.close(closed);
        self.journal.board(slot.job, slot.board, board);
        if board.set_aside.is_some() {
            (self.observer)(Event::SetAside { job: &self.jobs[slot.job].job.name, board });
        }
        if closed.cause.as_ref().is_some_and(RigError::is_settings) {
            self.rejection.clone_from(&board.set_aside);
        }
        self.start_workers();
    }

    fn ending(&self) -> Ending {
        let has_work =
            |Place { slot, .. }: &Place| self.schedules[slot.job].has_work_for(slot.board);
        let is_stuck = |Schedule { job, .. }: &Schedule| {
            job.pools().iter().any(|pool| has_tests_left(job, pool[0]))
        };
        match () {
            () if !self.places.iter().any(has_work) => match self.schedules.iter().any(is_stuck) {
                true => Ending::OutOfBoards,
                false => Ending::Finished,
            },
            () if self.is_out_of_store() => Ending::OutOfStore,
            () if self.rig.deadline.is_some_and(|it| it <= Instant::now()) => Ending::OutOfTime,
            () => Ending::Interrupted,
        }
    }
}
