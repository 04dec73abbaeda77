//! What is stored of a job before any test runs.

use hil_model::digest;
use hil_suite::{StoredSuite, Test};
use itertools::Itertools;

use crate::runner::{Filter, ModelFault, Runner, TestResult};
use crate::store::journal::json;
use crate::store::{Board, JobHead, JobRecord, Shard, Snapshot, TestRecord};

/// A JSON text that is stored once, however many runs refer to it.
#[derive(Clone, Debug)]
pub struct Document {
    pub hash: String,
    pub text: String,
}

impl Document {
    /// `suite.json`.
    pub const SUITE: &str = "suite";
    /// Stores know it by this name.
    pub const SNAPSHOT: &str = "dossier";
    /// The shard's tests.
    pub const TESTS: &str = "tests";
}

/// A job that has yet to be stored.
#[derive(Clone, Debug)]
pub struct Plan {
    pub job: JobRecord,
    pub documents: Vec<Document>,
}

impl Plan {
    /// The shard's share of `selected`, which `filter` chose.
    pub fn new<'a>(
        name: String,
        runner: &Runner<'a>,
        filter: &Filter,
        selected: &[&'a Test],
        shard: Shard,
        boards: Vec<Board>,
    ) -> Plan {
        let (model, suite) = (&*runner.instance.model, runner.suite);
        let record = |position| {
            let unrun = runner.not_run(selected[position]);
            TestRecord { position, unrun: TestResult { message: None, ..unrun }, attempts: vec![] }
        };
        let steps = selected.iter().map(|test| test.steps()).collect_vec();
        let fault = |fault: &hil_suite::ModelFault| {
            let calls =
                fault.trace.iter().map(|it| ((it.operation, it.arguments.clone()), it.times));
            ModelFault::new(model, &fault.clause, None, &calls.collect())
        };
        let head = JobHead {
            selection_hash: digest(&selected.iter().map(|test| &test.id).join("\n")),
            selected: selected.len(),
            is_selection: !filter.is_whole(),
            is_saved_steps: suite.is_saved_steps(),
            unknown_classes: filter.unknown_classes(model, suite),
            untested_operations: filter.untested_operations(model, suite),
            model_faults: suite.faults.iter().map(fault).collect(),
            ..JobHead::new(name, model, runner.options)
        };
        let tests = shard.positions(&steps).into_iter().map(record).collect();
        let mut plan = Plan::of(head, boards, tests, Snapshot::new(runner));
        plan.job.head.suite_hash =
            plan.attach(Document::SUITE, StoredSuite::json(runner.instance, suite));
        plan
    }

    /// A plan without the text of its suite.
    pub fn of(
        head: JobHead,
        boards: Vec<Board>,
        tests: Vec<TestRecord>,
        snapshot: Snapshot,
    ) -> Plan {
        let texts = [(Document::TESTS, json(&tests)), (Document::SNAPSHOT, json(&snapshot))];
        let job = JobRecord { head, boards, tests, snapshot, remarks: Vec::new() };
        let mut plan = Plan { job, documents: Vec::new() };
        texts.into_iter().for_each(|(name, text)| drop(plan.attach(name, text)));
        plan
    }

    /// Returns the text's hash.
    pub fn attach(&mut self, name: &str, text: String) -> String {
        let hash = digest(&text);
        self.job.head.documents.insert(name.to_owned(), hash.clone());
        self.documents.push(Document { hash: hash.clone(), text });
        hash
    }
}
