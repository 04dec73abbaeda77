//! Writes a run to the store as it goes.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use flate2::Compression;
use flate2::write::GzEncoder;
use rusqlite::{Connection, Statement, params};
use serde::Serialize;

use crate::store::database::Cause;
use crate::store::{
    Attempt, Board, Document, Ending, JobRecord, Plan, Remark, RunHead, RunRecord, Store,
    StoreError,
};

/// How long verdicts gather for one transaction. In the pauses, other processes get their turn.
const GATHER: Duration = Duration::from_millis(25);

/// Takes the facts of a run, and stores them on a thread of its own: no board waits for the disk.
pub struct Journal {
    entries: Sender<Entry>,
    writer: JoinHandle<Result<(), StoreError>>,
    lock: Option<RunLock>,
}

/// Keeps a run from being resumed while it is going. However its holder ends, the kernel lets it go.
pub struct RunLock {
    path: PathBuf,
    _file: File,
}

enum Entry {
    Board { job: usize, number: usize, board: Box<Board> },
    Attempt { job: usize, number: usize, attempt: Box<Attempt> },
    Remark { job: usize, remark: Remark },
    End(Ending),
}

impl Store {
    /// Stores that a run has started, or what has become of its head since. From then on, no
    /// earlier run is the latest.
    pub fn put_head(&mut self, head: &mut RunHead) -> Result<(), StoreError> {
        head.id = self.write(|connection| put_head(connection, head))?;
        Ok(())
    }

    /// Stores a run's jobs, before any of their tests has run.
    pub fn begin(&mut self, head: &mut RunHead, plans: &[Plan]) -> Result<(), StoreError> {
        head.id = self.write(|connection| {
            let run = put_head(connection, head)?;
            for (job, plan) in plans.iter().enumerate() {
                let row = params![run, job as i64, json(&plan.job.head)];
                connection.execute("INSERT INTO jobs VALUES (?, ?, ?)", row)?;
                for (number, board) in plan.job.boards.iter().enumerate() {
                    put_board(connection, run, job, number, board)?;
                }
                plan.documents.iter().try_for_each(|it| put_document(connection, it))?;
            }
            Ok(run)
        })?;
        Ok(())
    }

    /// Stores a run that is over, all at once.
    pub fn save(mut self, RunRecord { head, jobs }: &mut RunRecord) -> Result<(), StoreError> {
        let plan = |job: &JobRecord| {
            Plan::of(job.head.clone(), job.boards.clone(), job.tests.clone(), job.snapshot.clone())
        };
        let ending = std::mem::replace(&mut head.ending, Ending::Open);
        let begun = self.begin(head, &jobs.iter().map(plan).collect::<Vec<_>>());
        head.ending = ending;
        let journal = begun.map(|()| self.journal(head, None))?;
        for (index, job) in jobs.iter().enumerate() {
            for (number, test) in job.tests.iter().enumerate() {
                test.attempts.iter().for_each(|it| journal.attempt(index, number, it.clone()));
            }
            job.remarks.iter().for_each(|remark| journal.remark(index, remark.clone()));
        }
        journal.finish(head.ending.clone())
    }

    /// Takes back the start of `head`, which has turned out to resume the run `resumed`. The starts
    /// that were rejected in between go too, so that the resumed run is the latest again.
    pub fn withdraw(&mut self, head: &mut RunHead, resumed: i64) -> Result<(), StoreError> {
        let id = std::mem::take(&mut head.id);
        self.write(|connection| {
            let starts = "DELETE FROM runs WHERE id NOT IN (SELECT run FROM jobs) \
                          AND (id = ?1 OR (id > ?2 AND head ->> 'rejection' IS NOT NULL))";
            connection.execute(starts, [id, resumed])?;
            connection.execute("UPDATE sqlite_sequence SET seq = seq - 1 WHERE seq = ?", [id])?;
            Ok(())
        })
    }

    pub fn lock_run(&self, id: i64) -> Result<RunLock, StoreError> {
        let path = self.path().with_added_extension(format!("run-{id}.lock"));
        let file = File::create(&path).map_err(|cause| self.error(cause.into()))?;
        match file.try_lock() {
            Ok(()) => Ok(RunLock { path, _file: file }),
            Err(TryLockError::WouldBlock) => Err(self.error(Cause::InUse(id))),
            Err(TryLockError::Error(cause)) => Err(self.error(cause.into())),
        }
    }

    /// Goes on with the stored run of `head`.
    pub fn journal(self, head: &RunHead, lock: Option<RunLock>) -> Journal {
        let (entries, receiver) = mpsc::channel();
        let head = RunHead { ending: Ending::Open, ..head.clone() };
        Journal { entries, writer: thread::spawn(move || self.take_down(head, &receiver)), lock }
    }

    fn take_down(mut self, mut head: RunHead, entries: &Receiver<Entry>) -> Result<(), StoreError> {
        let (started, earlier) = (Instant::now(), head.duration);
        while let Ok(first) = entries.recv() {
            let until = Instant::now() + GATHER;
            let next = || entries.recv_timeout(until.checked_duration_since(Instant::now())?).ok();
            let mut batch = vec![first];
            batch.extend(std::iter::from_fn(next).chain(entries.try_iter()));
            head.duration = earlier + started.elapsed();
            self.write(|connection| {
                let mut inserts = [
                    connection
                        .prepare("INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")?,
                    connection.prepare("INSERT INTO results VALUES (?, ?)")?,
                ];
                for entry in batch {
                    match entry {
                        Entry::Board { job, number, board } => {
                            put_board(connection, head.id, job, number, &board)?;
                        }
                        Entry::Attempt { job, number, attempt } => {
                            put_attempt(&mut inserts, head.id, job, number, &attempt)?;
                        }
                        Entry::Remark { job, remark } => {
                            let row = params![head.id, job as i64, json(&remark)];
                            connection.execute("INSERT INTO remarks VALUES (?, ?, ?)", row)?;
                        }
                        Entry::End(ending) => head.ending = ending,
                    }
                }
                put_head(connection, &head)
            })?;
        }
        Ok(())
    }

    /// Deletes all that is older than the newest `keep` runs of a suite, and the documents that only
    /// that needed.
    pub fn forget(&mut self, keep: u32) -> Result<usize, StoreError> {
        self.write(|connection| {
            let old = "DELETE FROM runs WHERE id < (SELECT id FROM runs \
                       WHERE head ->> 'origin' IN ('run', 'rig') AND id IN (SELECT run FROM jobs) \
                       ORDER BY id DESC LIMIT 1 OFFSET ? - 1)";
            let forgotten = connection.execute(old, [keep])?;
            let unused = "DELETE FROM documents WHERE hash NOT IN \
                          (SELECT value FROM jobs, json_each(jobs.head, '$.documents'))";
            connection.execute(unused, [])?;
            Ok(forgotten)
        })
    }
}

impl Journal {
    /// One that stores nothing, for a run that goes on all the same.
    pub fn failed(error: StoreError) -> Journal {
        Journal { entries: mpsc::channel().0, writer: thread::spawn(|| Err(error)), lock: None }
    }

    pub fn board(&self, job: usize, number: usize, board: &Board) {
        self.send(Entry::Board { job, number, board: Box::new(board.clone()) });
    }

    /// `number` is the test's index in the job.
    pub fn attempt(&self, job: usize, number: usize, attempt: Attempt) {
        self.send(Entry::Attempt { job, number, attempt: Box::new(attempt) });
    }

    pub fn remark(&self, job: usize, remark: Remark) {
        self.send(Entry::Remark { job, remark });
    }

    /// Nothing more can be stored. [`finish`](Self::finish) says why.
    pub fn has_failed(&self) -> bool {
        self.writer.is_finished()
    }

    /// Returns once everything is on the disk.
    pub fn finish(self, ending: Ending) -> Result<(), StoreError> {
        self.send(Entry::End(ending));
        drop(self.entries);
        let stored = self.writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        // A file that is left does no harm.
        self.lock.map(|lock| std::fs::remove_file(lock.path));
        stored
    }

    fn send(&self, entry: Entry) {
        // A writer that has failed keeps its error for `finish`.
        let _ = self.entries.send(entry);
    }
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("maps have text keys")
}

/// Returns the run's number.
fn put_head(connection: &Connection, head: &RunHead) -> Result<i64, Cause> {
    let upsert = "INSERT INTO runs VALUES (nullif(?1, 0), ?2) ON CONFLICT DO UPDATE SET head = ?2 RETURNING id";
    Ok(connection.query_row(upsert, params![head.id, json(head)], |row| row.get(0))?)
}

fn put_board(
    connection: &Connection,
    run: i64,
    job: usize,
    number: usize,
    board: &Board,
) -> Result<(), Cause> {
    let row = params![run, job as i64, number as i64, json(board)];
    connection.execute("INSERT OR REPLACE INTO boards VALUES (?, ?, ?, ?)", row)?;
    Ok(())
}

fn put_attempt(
    [outline, whole]: &mut [Statement; 2],
    run: i64,
    job: usize,
    number: usize,
    Attempt { board, result }: &Attempt,
) -> Result<(), Cause> {
    let [job, number, board, steps] = [job, number, *board, result.steps].map(|it| it as i64);
    let (verdict, micros) = (result.verdict.name(), result.micros as i64);
    let id = outline.insert(params![run, job, number, result.id, board, verdict, steps, micros])?;
    whole.execute(params![id, json(result)])?;
    Ok(())
}

fn put_document(connection: &Connection, Document { hash, text }: &Document) -> Result<(), Cause> {
    if !connection.prepare("SELECT 1 FROM documents WHERE hash = ?")?.exists([hash])? {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(text.as_bytes())?;
        connection.execute("INSERT INTO documents VALUES (?, ?)", params![hash, gzip.finish()?])?;
    }
    Ok(())
}
