//! The latest runs in short, without reading their results.

use rusqlite::params;

use crate::store::read::{Outline, outlines, rows};
use crate::store::{Board, JobHead, RunHead, Store, StoreError};

/// One job of one run.
#[derive(Clone, Debug)]
pub struct Summary {
    pub run: RunHead,
    pub job: JobHead,
    /// Each with the numbers of the tests that have passed and failed on it. A flaky one is in both.
    pub boards: Vec<(Board, usize, usize)>,
}

impl Store {
    /// The jobs of the runs from the number `first` on, oldest first.
    pub fn summaries(&self, first: i64) -> Result<Vec<Summary>, StoreError> {
        let query = "SELECT board, verdict = 'fail', count(DISTINCT number) FROM attempts \
                     WHERE run = ? AND job = ? AND verdict IN ('pass', 'fail') GROUP BY 1, 2";
        self.read(|connection| {
            let summary = |Outline { run, number, job }| {
                let counts: Vec<(u32, bool, u32)> =
                    rows(connection, query, params![run.id, number as i64], |row| {
                        Ok((row.get(0)?, row.get(1)?, row.get(2)?))
                    })?;
                let count = |board, has_failed| {
                    let found = counts.iter().find(|it| (it.0, it.1) == (board, has_failed));
                    found.map_or(0, |it| it.2 as usize)
                };
                let boards = job.boards.into_iter().zip(0..);
                let boards = boards.map(|(it, at)| (it, count(at, false), count(at, true)));
                Ok(Summary { run, job: job.head, boards: boards.collect() })
            };
            outlines(connection)?.into_iter().filter(|it| it.run.id >= first).map(summary).collect()
        })
    }

    /// The last run of a suite that has a job of the machine `model`.
    pub fn latest_of(&self, model: &str) -> Result<Option<i64>, StoreError> {
        let is_meant = |it: &&Outline| it.run.origin.runs_a_suite() && it.job.head.model == model;
        Ok(self.read(outlines)?.iter().rfind(is_meant).map(|it| it.run.id))
    }
}
