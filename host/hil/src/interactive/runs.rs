//! Stored runs, to look through.

use std::collections::BTreeSet;
use std::path::PathBuf;

use hil_report::html::{self, parts};
use hil_report::{Format, findings, rig};
use hil_run::store::{self, JobOutcome, RunHead, Store, Summary};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::error::Error;
use crate::generate::suite::Suite;
use crate::outcome::{Layout, Outcome};
use crate::project::Project;
use crate::run::replay::Trace;

/// How many of the latest runs are listed.
const LISTED: usize = 100;

impl Project {
    /// `None` if nothing has been stored yet.
    fn opened_store(&self) -> Result<Option<Store>, Error> {
        match Store::open(&self.store()).and_then(|store| store.runs().map(|_| store)) {
            Err(error) if error.is_empty() => Ok(None),
            opened => Ok(Some(opened?)),
        }
    }

    /// The latest runs in the project's store, newest first and of any model, with what each board
    /// passed and failed; and the [`history`](fn@crate::history) of their jobs.
    pub fn stored_runs(&self) -> Result<Value, Error> {
        let Some(store) = self.opened_store()? else {
            return Ok(json!({ "runs": [], "jobs": [] }));
        };
        let heads = store.runs()?.into_iter().rev().take(LISTED).collect_vec();
        let summaries = store.summaries(heads.last().map_or(0, |it| it.id))?;
        let job = |Summary { job, boards, .. }: &Summary| {
            let boards = boards.iter().map(|(board, passed, failed)| {
                json!({ "name": board.name, "build": board.build(), "passed": passed, "failed": failed })
            });
            json!({ "name": job.name, "model": job.model, "tests": job.selected, "boards": boards.collect_vec() })
        };
        let run = |head: &RunHead| {
            let mut run = hil_report::json::run_head(head);
            run["jobs"] = summaries.iter().filter(|it| it.run.id == head.id).map(job).collect();
            run
        };
        let histories = match store.history(&[], html::NIGHTS) {
            Err(error) if error.is_empty() => Vec::new(),
            found => found?,
        };
        let jobs = rig::history::json(&histories)["jobs"].take();
        Ok(json!({ "runs": heads.iter().map(run).collect_vec(), "jobs": jobs }))
    }

    /// The run of this number, by itself even if it is a shard.
    pub fn stored_run(&self, number: i64) -> Result<Outcome, Error> {
        let facts = store::Outcome::of(Store::open(&self.store())?.run(number)?);
        Ok(Outcome { facts, layout: Layout::Rig })
    }

    /// The last stored run of a suite of `machine`.
    pub fn latest_run(&self, machine: &str) -> Result<Option<Outcome>, Error> {
        let Some(store) = self.opened_store()? else { return Ok(None) };
        store.latest_of(machine)?.map(|number| self.stored_run(number)).transpose()
    }

    /// What `suite` and the oracles now have otherwise than they had in a run: the `model`, the
    /// `tests` or the `oracles`. The verdict then says nothing of the project as it is.
    pub fn changes_after(&self, run: &Outcome, suite: &Suite) -> Result<Vec<&'static str>, Error> {
        let (instance, suite) = &*suite.0;
        let Some(job) = run.job_of(&instance.model.name) else { return Ok(Vec::new()) };
        self.with_loaded(|loaded| {
            let then = job.snapshot.classes.iter().flat_map(|class| &class.tests);
            let now = suite.tests.iter().map(|test| &test.id);
            let changes = [
                ("model", job.head.model_hash != instance.model.fingerprint()),
                ("tests", BTreeSet::from_iter(then) != BTreeSet::from_iter(now)),
                (
                    "oracles",
                    job.head.oracle_hash != loaded.run_options(instance, suite)?.fingerprint(),
                ),
            ];
            Ok(changes.into_iter().filter(|it| it.1).map(|it| it.0).collect())
        })
    }

    /// The text of a file of [`Reports`](crate::Reports).
    pub fn report_text(&self, run: &Outcome, format: Format) -> String {
        let jobs = run.facts.jobs.iter().map(|job| job.head.name.clone()).collect_vec();
        let histories = || Store::open(&self.store())?.history(&jobs, html::NIGHTS);
        let mut text = Vec::new();
        let written = format.write(&run.facts, || histories().unwrap_or_default(), &mut text);
        written.expect("writing to memory cannot fail");
        String::from_utf8(text).expect("a report is text")
    }
}

impl Outcome {
    /// Its number in the store, or 0 if it is in none.
    pub fn number(&self) -> i64 {
        self.facts.runs[0].id
    }

    /// Its conclusion, and what that is about.
    pub fn verdict(&self) -> Value {
        parts::verdict(&self.facts)
    }

    /// In one line. Each target that is not known to be in its safe state has another.
    pub fn headline(&self) -> String {
        parts::headline_and_hazards(&self.facts)
    }

    /// The parts of its HTML report.
    pub fn parts(&self) -> Value {
        parts::all(&self.facts)
    }

    /// What it has covered of the text of `machine`, and the verdict of each requirement.
    pub fn evidence(&self, machine: &str) -> Option<Value> {
        self.job_of(machine).map(parts::evidence)
    }

    /// The shrunk calls of a finding, and how to replay them. Jobs and findings count from 0.
    pub fn finding(&self, job: usize, finding: usize) -> Option<(Vec<String>, Trace)> {
        let found = findings::findings(self.facts.jobs.get(job)?).into_iter().nth(finding)?;
        let file = found.shrunk.and_then(|it| it.trace.as_ref()).map(PathBuf::from);
        let of_test = Trace::Test { id: found.example.id, store: None };
        Some((found.example.calls, file.filter(|it| it.is_file()).map_or(of_test, Trace::File)))
    }

    fn job_of(&self, machine: &str) -> Option<&JobOutcome> {
        self.facts.jobs.iter().find(|job| job.head.model == machine)
    }
}
