//! Whole runs, with a second B machine standing in for the controller and the target.

mod chains;
mod controller;
mod coverage;
mod oracles;
mod verdicts;

use std::collections::BTreeSet;
use std::path::Path;

use hil_bind::Interface;
use hil_generate::generate;
use hil_model::Instance;
use hil_search::choose_constants;
use hil_suite::Suite;
use hil_suite::oracle::{OracleFile, Oracles, Policy};
use itertools::Itertools;

use self::controller::Controller;
use super::*;
use crate::runner::{Coverage, PlannedTest, RunOptions, Session};

#[derive(Clone, Copy, Default)]
struct Bench {
    hidden: &'static [&'static str],
    policy: Option<Policy>,
    /// The text of an oracle file.
    oracles: &'static str,
    cannot_refuse: bool,
    is_unchained: bool,
    /// What becomes of a call outside the controller's precondition, if it is not refused.
    mishap: Option<fn() -> End>,
    /// Runs the tests of this operation alone.
    only: Option<&'static str>,
    /// Changes the suite before it runs.
    prepare: Option<fn(&Instance, &mut Suite)>,
}

struct Outcome {
    suite: Suite,
    /// In the order of the suite.
    results: Vec<TestResult>,
    planned_order: Vec<PlannedTest>,
    coverage: Coverage,
    /// What the controller was asked to do: `reset`, or a call.
    log: Vec<String>,
}

fn instance(text: &str) -> Instance {
    let project = hil_b::parse(Path::new("M.mch"), &|_| Ok(text.into())).unwrap();
    choose_constants(project.lower(&Default::default()).unwrap().model, &[]).unwrap().instance
}

impl Bench {
    /// The controller is `model` with each of `edits` made.
    fn outcome(self, model: &str, edits: &[(&str, &str)]) -> Outcome {
        let edited = edits.iter().fold(model.to_owned(), |text, (old, new)| {
            assert!(text.contains(old), "{old}");
            text.replace(old, new)
        });
        let (model, hidden) =
            (instance(model), self.hidden.iter().map(ToString::to_string).collect_vec());
        let interface = Interface::new(&model, &hidden).unwrap();
        let mut suite = generate(&model, &Default::default()).unwrap();
        // These tests are about what the runner does with the others.
        suite.tests.retain(|test| !test.is_from_reset);
        self.prepare.iter().for_each(|prepare| prepare(&model, &mut suite));
        let file = OracleFile::parse("M.oracles.toml".into(), self.oracles.as_bytes()).unwrap();
        let options = RunOptions {
            oracles: Oracles::new(&file, &model, &suite, &hidden).unwrap(),
            policies: (0..model.model.operations.len())
                .filter_map(|it| Some((it, self.policy?)))
                .collect(),
            is_chained: !self.is_unchained,
        };
        let runner =
            Runner { instance: &model, interface: &interface, suite: &suite, options: &options };
        let name = |test: &Test| &*model.model.operations[suite.classes[test.class].operation].name;
        let is_run = |test: &&Test| self.only.is_none_or(|only| only == name(test));
        let tests = suite.tests.iter().filter(is_run).collect_vec();
        let controller =
            Controller::new(instance(&edited), &interface, !self.cannot_refuse, self.mishap);
        let (log, mut counter) = (controller.log.clone(), CoverageCounter::new(runner));
        let (mut session, mut results) = (Session::over(Box::new(controller), true), Vec::new());
        runner.run(&mut session, &tests, Some(&mut counter), &mut |it| results.push(it)).unwrap();
        let mut by_id = results.into_iter().into_group_map_by(|result| result.id.clone());
        let result =
            |test: &Test| by_id.remove(&test.id).unwrap().into_iter().exactly_one().unwrap();
        let (results, coverage, log) = (
            tests.iter().copied().map(result).collect_vec(),
            counter.coverage(),
            log.lock().unwrap().clone(),
        );
        assert_eq!(results.iter().map(|it| it.steps + it.resets).sum::<usize>(), log.len());
        Outcome {
            suite: suite.clone(),
            planned_order: runner.planned_order(&tests),
            results,
            coverage,
            log,
        }
    }

    fn run(self, model: &str, edits: &[(&str, &str)]) -> Vec<TestResult> {
        self.outcome(model, edits).results
    }

    /// Which verdicts occur.
    #[track_caller]
    fn check(self, model: &str, edits: &[(&str, &str)], expected: &[Verdict]) {
        let results = self.run(model, edits);
        let verdicts: BTreeSet<Verdict> = results.iter().map(|result| result.verdict).collect();
        assert_eq!(verdicts, expected.iter().copied().collect(), "{results:#?}");
    }
}
