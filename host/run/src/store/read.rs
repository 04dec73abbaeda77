//! Reads runs back.

use std::collections::HashSet;
use std::fmt;
use std::io::{self, BufReader, Cursor};
use std::path::Path;
use std::sync::Arc;

use flate2::read::GzDecoder;
use rusqlite::{Connection, OptionalExtension, Params, Row, Statement};
use serde::Deserializer;
use serde::de::{DeserializeOwned, SeqAccess, Visitor};

use crate::runner::{TestResult, Verdict};
use crate::store::database::Cause;
use crate::store::{
    Attempt, Board, Document, JobHead, JobOutcome, JobRecord, Outcome, RunHead, RunRecord, Store,
    StoreError, TestRecord,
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
            let query = "SELECT board, result FROM attempts LEFT JOIN results ON attempt = id \
                         WHERE run = ? AND job = ? ORDER BY id DESC";
            let attempt =
                |row: &Row| Ok(Attempt { board: board_at(row, 0, &job)?, result: parsed(row, 1)? });
            for attempt in rows(connection, query, [run.id, number as i64], attempt)? {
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
            let mut run = without_tests(connection, id)?;
            for (number, job) in run.jobs.iter_mut().enumerate() {
                let tests = StoredTests::new(connection, id, number, job)?;
                tests.for_each(&mut |test| job.tests.push(test))?;
            }
            Ok(run)
        })
    }

    /// That of [`run`](Self::run), in far less memory.
    pub fn outcome(&self, id: i64) -> Result<Outcome, StoreError> {
        self.read(|connection| {
            let RunRecord { head, jobs } = without_tests(connection, id)?;
            let settled = |(number, job): (usize, JobRecord)| {
                let (tests, mut read) = (StoredTests::new(connection, id, number, &job)?, Ok(()));
                let job = JobOutcome::of_each(job, &head, |settle| read = tests.for_each(settle));
                read.map(|()| job)
            };
            let jobs = jobs.into_iter().enumerate().map(settled).collect::<Result<_, Cause>>()?;
            Ok(Outcome { jobs, is_strict: head.is_strict, runs: vec![head] })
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

fn without_tests(connection: &Connection, id: i64) -> Result<RunRecord, Cause> {
    let head = heads(connection)?.into_iter().find(|head| head.id == id);
    let (head, mut jobs) = (head.ok_or(Cause::NoSuchRun(id))?, bare_jobs(connection, id)?);
    for (number, job) in jobs.iter_mut().enumerate() {
        job.snapshot = serde_json::from_reader(document_of(connection, job, Document::SNAPSHOT)?)?;
        let query = "SELECT remark FROM remarks WHERE run = ? AND job = ? ORDER BY rowid";
        job.remarks = rows(connection, query, [id, number as i64], |row| parsed(row, 0))?;
    }
    Ok(RunRecord { head, jobs })
}

fn document_of(connection: &Connection, job: &JobRecord, name: &str) -> Result<Unzipped, Cause> {
    unzipped(connection, job.head.documents.get(name).map_or("", String::as_str))
}

type Unzipped = BufReader<GzDecoder<Cursor<Vec<u8>>>>;

fn unzipped(connection: &Connection, hash: &str) -> Result<Unzipped, Cause> {
    let query = "SELECT gzip FROM documents WHERE hash = ?";
    let gzip: Option<Vec<u8>> = connection.query_row(query, [hash], |row| row.get(0)).optional()?;
    Ok(BufReader::new(GzDecoder::new(Cursor::new(gzip.ok_or_else(|| missing("a document"))?))))
}

fn document(connection: &Connection, hash: &str) -> Result<String, Cause> {
    io::read_to_string(unzipped(connection, hash)?).map_err(|it| Cause::Damaged(it.to_string()))
}

/// The tests of a job, which are read one at a time.
struct StoredTests<'c> {
    planned: Unzipped,
    /// The index of the test, the id and the board of each attempt, in that order.
    attempts: Vec<(usize, i64, usize)>,
    result: Statement<'c>,
}

impl<'c> StoredTests<'c> {
    fn new(
        connection: &'c Connection,
        run: i64,
        number: usize,
        job: &JobRecord,
    ) -> Result<Self, Cause> {
        let query =
            "SELECT number, id, board FROM attempts WHERE run = ? AND job = ? ORDER BY number, id";
        let attempt =
            |row: &Row| Ok((row.get::<_, u32>(0)? as usize, row.get(1)?, board_at(row, 2, job)?));
        Ok(StoredTests {
            planned: document_of(connection, job, Document::TESTS)?,
            attempts: rows(connection, query, [run, number as i64], attempt)?,
            result: connection.prepare("SELECT result FROM results WHERE attempt = ?")?,
        })
    }

    fn for_each(mut self, take: &mut dyn FnMut(TestRecord)) -> Result<(), Cause> {
        let (mut attempts, mut predicates) =
            (self.attempts.into_iter().peekable(), HashSet::<Arc<str>>::new());
        let mut complete = |index: usize, mut test: TestRecord| -> Result<(), Cause> {
            while let Some((_, id, board)) = attempts.next_if(|it| it.0 == index) {
                let mut found = self.result.query([id])?;
                let result: TestResult =
                    parsed(found.next()?.ok_or_else(|| missing("a text"))?, 0)?;
                predicates.insert(result.predicate.clone());
                // Parsing leaves spare room in each list, and a clone has none.
                let predicate = predicates.get(&result.predicate).expect("it is there").clone();
                test.attempts.reserve_exact(1);
                test.attempts
                    .push(Attempt { board, result: TestResult { predicate, ..result.clone() } });
            }
            take(test);
            Ok(())
        };
        let (mut count, mut read) = (0, Ok(()));
        serde_json::Deserializer::from_reader(self.planned).deserialize_seq(EachTest(
            &mut |test| {
                if read.is_ok() {
                    read = complete(count, test);
                }
                count += 1;
            },
        ))?;
        read.and(attempts.next().map_or(Ok(()), |_| Err(missing("a test"))))
    }
}

struct EachTest<'f>(&'f mut dyn FnMut(TestRecord));

impl<'de> Visitor<'de> for EachTest<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of tests")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut tests: A) -> Result<(), A::Error> {
        while let Some(test) = tests.next_element()? {
            self.0(test);
        }
        Ok(())
    }
}
