//! Whole runs, with a second B machine standing in for the controller and the target.

mod chains;
mod coverage;
mod oracles;
mod verdicts;

use std::collections::BTreeSet;
use std::path::Path;

use hil_bind::{Answer, Interface, Observation};
use hil_generate::generate;
use hil_model::{Effect, Instance, State};
use hil_search::choose_constants;
use hil_suite::Suite;
use hil_suite::oracle::{OracleFile, Oracles, Policy};
use itertools::Itertools;

use super::*;
use crate::runner::{Coverage, PlannedTest, RunOptions};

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

/// It takes the first outcome that it has. Variables after those of the model are its secret.
struct Controller<'a> {
    bench: Bench,
    instance: Instance,
    interface: &'a Interface,
    state: State,
    log: Vec<String>,
}

impl Controller<'_> {
    /// `None` if the step passes.
    fn step(&mut self, step: &Step, stimulus: &Stimulus) -> Option<End> {
        let (model, mut evaluator) = (&self.instance.model, self.instance.evaluator());
        evaluator.load_state(&self.state);
        self.log.push(
            stimulus.as_ref().map_or("reset".to_owned(), |it| model.printer().call(it.0, &it.1)),
        );
        let effect =
            stimulus.as_ref().map(|it| evaluator.call(&model.operations[it.0], &it.1).unwrap());
        let answer = match (effect, self.bench.mishap) {
            (None, _) => {
                self.state = evaluator.initial_states().unwrap().values.remove(0);
                Answer::None
            }
            (Some(Effect::Allowed(all)), _) => {
                self.state = all.values[0].state.clone();
                Answer::Results(all.values[0].results.iter().flatten().cloned().collect())
            }
            (Some(Effect::Unspecified(_)), Some(mishap)) => return Some(mishap()),
            _ if self.bench.cannot_refuse => Answer::Results(Vec::new()),
            _ => Answer::Refused,
        };
        let state =
            self.interface.observable().iter().map(|&index| self.state[index].clone()).collect();
        let operation = stimulus.as_ref().map(|call| call.0);
        let bytes =
            self.interface.encode_observation(operation, &Observation { state, answer }).unwrap();
        match &step.expect {
            Some(expected) => (*expected != bytes).then_some(End::Mismatch(bytes)),
            None => Some(End::Reported(bytes)),
        }
    }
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
        let (mut course, mut counter) = (
            Course::new(
                runner,
                tests.clone(),
                Abilities { can_refuse: !self.cannot_refuse, is_armed: true },
            ),
            CoverageCounter::new(runner),
        );
        let (instance, state) = (instance(&edited), State::default());
        let mut controller =
            Controller { bench: self, instance, interface: &interface, state, log: Vec::new() };
        let mut needs_reset = true;
        while let steps = course.next_steps()
            && !steps.is_empty()
        {
            assert!(
                !needs_reset || steps[0].1.is_none(),
                "a target goes on only after a step that went well"
            );
            let ended = steps
                .iter()
                .enumerate()
                .find_map(|(index, it)| Some((index, controller.step(&it.0, &it.1)?)));
            let (passed, end) = ended.unwrap_or((steps.len(), End::Done));
            needs_reset = !matches!(end, End::Done | End::Reported(_));
            needs_reset |= course.take(
                steps.len(),
                Ran { passed, end, logs: Vec::new() },
                0,
                Some(&mut counter),
            );
        }
        let mut by_id = course.results().into_iter().into_group_map_by(|result| result.id.clone());
        let result =
            |test: &Test| by_id.remove(&test.id).unwrap().into_iter().exactly_one().unwrap();
        let (results, coverage, log) =
            (tests.iter().copied().map(result).collect_vec(), counter.coverage(), controller.log);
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
