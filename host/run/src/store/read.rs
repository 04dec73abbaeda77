//! Reads runs back.

use std::collections::HashSet;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use flate2::read::GzDecoder;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::de::DeserializeOwned;

use crate::runner::{TestResult, Verdict};
use crate::store::database::Cause;
use crate::store::{
    Attempt, Board, Document, JobHead, JobRecord, RunHead, RunRecord, Store, StoreError, TestRecord,
};

/// How many of a model's latest jobs [`last_results`] looks through.
const JOBS_RECALLED: usize = 50;

/// What a board did when it last ran a test.
#[derive(Clone, Debug)]
pub struct LastResult {
    pub result: TestResult,
    pub board: String,
    /// When the run started, in seconds since 1970.
    pub started: u64,
    /// The model's fingerprint at that time.
    pub model_hash: String,
}

/// The newest result of each test of the machine `model`, on `board` or on any. Errors and skipped
/// tests say nothing of the controller, and are passed over. There are none if there is no store.
pub fn last_results(
    store: &Path,
    model: &str,
    board: Option<&str>,
) -> Result<Vec<LastResult>, StoreError> {
    let store = match Store::open(store) {
        Err(error) if error.is_empty() => return Ok(Vec::new()),
        opened => opened?,
    };
    store.read(|connection| {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let jobs = outlines(connection)?
            .into_iter()
            .rev()
            .filter(|it| it.job.head.model == model && it.run.origin.runs_a_suite());
        for Outline { run, number, job } in jobs.take(JOBS_RECALLED) {
            let all = attempts(connection, run.id, number, &job, |_, attempt| Ok(attempt))?;
            for attempt in all.into_iter().rev() {
                let (result, name) = (attempt.result, &job.boards[attempt.board].name);
                if board.is_none_or(|wanted| wanted == name)
                    && !matches!(result.verdict, Verdict::Error | Verdict::Skipped)
                    && seen.insert(result.id.clone())
                {
                    let (started, model_hash) = (run.started, job.head.model_hash.clone());
                    found.push(LastResult { result, board: name.clone(), started, model_hash });
                }
            }
        }
        Ok(found)
    })
}

impl Store {
    /// Oldest first. There is at least one.
    pub fn runs(&self) -> Result<Vec<RunHead>, StoreError> {
        self.read(|connection| {
            Some(heads(connection)?).filter(|all| !all.is_empty()).ok_or(Cause::Empty)
        })
    }

    pub fn run(&self, id: i64) -> Result<RunRecord, StoreError> {
        self.read(|connection| {
            let head = heads(connection)?.into_iter().find(|head| head.id == id);
            let head = head.ok_or(Cause::NoSuchRun(id))?;
            let mut jobs = bare_jobs(connection, id)?;
            for (number, job) in jobs.iter_mut().enumerate() {
                let hash = |name| job.head.documents.get(name).map_or("", String::as_str);
                job.tests = parsed_document(connection, hash(Document::TESTS))?;
                job.tests.shrink_to_fit();
                job.snapshot = parsed_document(connection, hash(Document::SNAPSHOT))?;
                let query = "SELECT remark FROM remarks WHERE run = ? AND job = ? ORDER BY rowid";
                job.remarks = rows(connection, query, [id, number as i64], |row| parsed(row, 0))?;
                let mut tests = std::mem::take(&mut job.tests);
                attempts(connection, id, number, job, |test, attempt| {
                    let TestRecord { attempts, .. } =
                        tests.get_mut(test).ok_or_else(|| missing("a test"))?;
                    // Nearly every test has one, and a `Vec` would make room for four.
                    attempts.reserve_exact(1);
                    attempts.push(attempt);
                    Ok(())
                })?;
                job.tests = tests;
            }
            Ok(RunRecord { head, jobs })
        })
    }

    pub fn jobs(&self, run: i64) -> Result<Vec<JobHead>, StoreError> {
        self.read(|connection| {
            Ok(bare_jobs(connection, run)?.into_iter().map(|job| job.head).collect())
        })
    }

    /// The text with a hash in [`JobHead::documents`].
    pub fn document(&self, hash: &str) -> Result<String, StoreError> {
        self.read(|connection| document(connection, hash))
    }
}

/// A job without its tests.
pub(crate) struct Outline {
    pub run: RunHead,
    pub number: usize,
    pub job: JobRecord,
}

/// Every job of every run, oldest first.
pub(crate) fn outlines(connection: &Connection) -> Result<Vec<Outline>, Cause> {
    let mut all = Vec::new();
    for run in heads(connection)? {
        let jobs = bare_jobs(connection, run.id)?.into_iter().enumerate();
        all.extend(jobs.map(|(number, job)| Outline { run: run.clone(), number, job }));
    }
    Ok(all)
}

pub(crate) fn rows<T>(
    connection: &Connection,
    query: &str,
    parameters: impl Params,
    read: impl FnMut(&Row) -> Result<T, Cause>,
) -> Result<Vec<T>, Cause> {
    connection.prepare(query)?.query_and_then(parameters, read)?.collect()
}

/// The index of one of the job's boards.
pub(crate) fn board_at(row: &Row, column: usize, job: &JobRecord) -> Result<usize, Cause> {
    let board = row.get::<_, u32>(column)? as usize;
    (board < job.boards.len()).then_some(board).ok_or_else(|| missing("a board"))
}

pub(crate) fn missing(what: &str) -> Cause {
    Cause::Damaged(format!("{what} is missing"))
}

fn parsed<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T, Cause> {
    let text = row.get_ref(column)?.as_str().map_err(|_| missing("a text"))?;
    Ok(serde_json::from_str(text)?)
}

fn heads(connection: &Connection) -> Result<Vec<RunHead>, Cause> {
    let read = |row: &Row| Ok(RunHead { id: row.get(0)?, ..parsed(row, 1)? });
    rows(connection, "SELECT id, head FROM runs ORDER BY id", [], read)
}

fn bare_jobs(connection: &Connection, run: i64) -> Result<Vec<JobRecord>, Cause> {
    rows(connection, "SELECT job, head FROM jobs WHERE run = ? ORDER BY job", [run], |row| {
        let query = "SELECT board FROM boards WHERE run = ? AND job = ? ORDER BY number";
        let boards = rows(connection, query, [run, row.get(0)?], |row| parsed::<Board>(row, 0))?;
        let head: JobHead = parsed(row, 1)?;
        Ok(JobRecord { head, boards, ..JobRecord::default() })
    })
}

/// Hands each to `take` with the index of its test, oldest first.
fn attempts<T>(
    connection: &Connection,
    run: i64,
    number: usize,
    job: &JobRecord,
    mut take: impl FnMut(usize, Attempt) -> Result<T, Cause>,
) -> Result<Vec<T>, Cause> {
    let query = "SELECT number, board, result FROM attempts LEFT JOIN results ON attempt = id \
                 WHERE run = ? AND job = ? ORDER BY id";
    rows(connection, query, params![run, number as i64], |row| {
        let attempt = Attempt { board: board_at(row, 1, job)?, result: parsed(row, 2)? };
        take(row.get::<_, u32>(0)? as usize, attempt)
    })
}

fn unzipped(connection: &Connection, hash: &str) -> Result<impl Read, Cause> {
    let query = "SELECT gzip FROM documents WHERE hash = ?";
    let gzip: Option<Vec<u8>> = connection.query_row(query, [hash], |row| row.get(0)).optional()?;
    Ok(GzDecoder::new(Cursor::new(gzip.ok_or_else(|| missing("a document"))?)))
}

fn document(connection: &Connection, hash: &str) -> Result<String, Cause> {
    io::read_to_string(unzipped(connection, hash)?).map_err(|it| Cause::Damaged(it.to_string()))
}

fn parsed_document<T: DeserializeOwned>(connection: &Connection, hash: &str) -> Result<T, Cause> {
    Ok(serde_json::from_reader(BufReader::new(unzipped(connection, hash)?))?)
}
