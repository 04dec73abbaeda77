//! The generator, from a model's text to its suite.

mod arithmetic;
mod buffers;
mod classes;
mod complete;
mod deep;
mod faulty;
mod hidden;
mod models;
mod sequences;
mod sizes;
mod statuses;
mod stored;
mod strategies;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hil_model::{Bounds, Effect, Instance};
use hil_model::{Stepper, TraceStep};
use hil_search::Route;
use hil_search::{Expected, choose_constants};
use hil_suite::{Guidance, Kind, Status, Suite, SuiteOptions, Test};
use itertools::Itertools;

struct Generated {
    instance: Instance,
    suite: Suite,
}

fn instance(path: &Path, read_file: &hil_b::ReadFile, defaults: Bounds) -> Instance {
    let lowered = hil_b::parse(path, read_file)
        .and_then(|it| it.lower(&hil_b::ReadOptions { defaults, ..Default::default() }));
    choose_constants(lowered.unwrap_or_else(|it| panic!("{:?}", it.diagnostics)).model, &[])
        .unwrap()
        .instance
}

fn from_text(text: &str) -> Instance {
    instance(Path::new("M.mch"), &|_| Ok(text.into()), Bounds::default())
}

/// Relative to the repository.
fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}

fn generate(text: &str) -> Generated {
    Generated::new(from_text(text), &SuiteOptions::default())
}

/// `chains` are as `--strategy` takes them.
fn using(chains: &str) -> SuiteOptions {
    SuiteOptions {
        strategies: Some(chains.split(',').map(|it| it.parse().unwrap()).collect()),
        ..SuiteOptions::default()
    }
}

fn generate_by(chains: &str, text: &str) -> Generated {
    Generated::new(from_text(text), &using(chains))
}

/// The preamble, with a step for each call.
fn one_by_one(instance: &Instance, route: &Route) -> Vec<TraceStep> {
    let (stepper, steps) = (Stepper::thorough(instance), &route.preamble);
    let befores = [&route.start].into_iter().chain(steps.iter().map(|it| &it.outcome.state));
    steps.iter().zip(befores).flat_map(|(step, before)| stepper.expand(before, step)).collect()
}

/// With these variables hidden.
fn generate_hiding(names: &[&str], text: &str, options: SuiteOptions) -> Generated {
    let instance = from_text(text);
    let hidden = names.iter().map(|it| instance.model.variable_named(it).unwrap()).collect();
    Generated::new(
        instance,
        &SuiteOptions { guidance: Guidance { hidden, ..Guidance::default() }, ..options },
    )
}

impl Generated {
    /// Whether the suite fails a controller that behaves as another machine with the same
    /// operations does. It shows the variables that are not hidden, and may have more.
    fn catches(&self, controller: &str) -> bool {
        let (model, other) = (&self.instance.model, from_text(controller));
        let (mut stepper, hidden) =
            (Stepper::thorough(&other), &self.suite.options.guidance.hidden);
        let start = stepper.evaluator.initial_states().unwrap().values.remove(0);
        let shown = (0..model.variables.len()).filter(|it| !hidden.contains(it));
        let shown = shown
            .map(|it| (it, other.model.variable_named(&model[model.variables[it]].name).unwrap()));
        let shown = shown.collect_vec();
        let mut passes = |test: &Test| {
            let mut state = start.clone();
            self.suite.calls(test).all(|call| {
                let operation = &other.model.operations[call.operation];
                let got = stepper.after_calls(&state, operation, call.arguments, call.times);
                got.iter().for_each(|it| state = it.state.clone());
                match (got, call.outcome) {
                    (Some(got), Some(planned)) => {
                        got.results == planned.results
                            && shown.iter().all(|&(a, b)| planned.state[a] == got.state[b])
                    }
                    (got, None) => got.is_none() || test.route.expected == Expected::Unspecified,
                    (None, Some(_)) => false,
                }
            })
        };
        !self.suite.tests.iter().all(&mut passes)
    }

    /// Asserts that it passes `correct`, and fails it after each edit.
    #[track_caller]
    fn catches_each(&self, correct: &str, edits: &[(&str, &str)]) {
        assert!(!self.catches(correct));
        for (old, new) in edits {
            assert!(correct.contains(old), "{old}");
            assert!(self.catches(&correct.replacen(old, new, 1)), "{new} in place of {old}");
        }
    }

    /// Also replays every test, to see that it ends in its class.
    fn new(instance: Instance, options: &SuiteOptions) -> Generated {
        let suite = hil_generate::generate(&instance, options).unwrap();
        let (model, mut evaluator) = (&instance.model, instance.evaluator());
        for test in &suite.tests {
            let class = &suite.classes[test.class];
            evaluator.load_state(&test.route.start);
            for step in one_by_one(&instance, &test.route) {
                let effect =
                    evaluator.call(&model.operations[step.operation], &step.arguments).unwrap();
                assert!(
                    matches!(effect, Effect::Allowed(all) if !all.complete || all.values.contains(&step.outcome)),
                    "{}",
                    test.id
                );
                evaluator.load_state(&step.outcome.state);
            }
            let effect =
                evaluator.call(&model.operations[class.operation], &test.route.arguments).unwrap();
            assert_eq!(
                matches!(effect, Effect::Allowed(_)),
                class.kind == Kind::Valid,
                "{}",
                test.id
            );
            if let Some(original) = suite.original_of(test) {
                let parameters = &model.operations[class.operation].parameters;
                evaluator.load(parameters, &original.route.arguments);
            }
            for class in test.classes().map(|it| &suite.classes[it]) {
                assert_eq!(
                    evaluator.holds(&class.predicate()),
                    Ok(true),
                    "{} in {}",
                    test.id,
                    class.id
                );
            }
        }
        let served: BTreeSet<usize> = suite.tests.iter().flat_map(|test| test.classes()).collect();
        assert!(
            served.into_iter().eq(suite.classes.iter().positions(|it| it.status == Status::Tested))
        );
        assert!(suite.tests.iter().map(|test| &test.id).all_unique());
        Generated { instance, suite }
    }

    /// The predicates of an operation's classes of one kind and status.
    fn classes(&self, operation: &str, kind: Kind, status: Status) -> Vec<String> {
        let model = &self.instance.model;
        let classes = self
            .suite
            .classes
            .iter()
            .filter(|it| Some(it.operation) == model.operation_named(operation));
        classes
            .filter(|it| (it.kind, it.status) == (kind, status))
            .map(|it| model.printer().expr(&it.predicate()))
            .collect()
    }

    /// The calls of each of an operation's tests of one kind.
    fn tests(&self, operation: &str, kind: Kind) -> Vec<Vec<String>> {
        let (index, printer) = (
            self.instance.model.operation_named(operation).unwrap(),
            self.instance.model.printer(),
        );
        let tests = self.suite.tests.iter().filter(|it| {
            (self.suite.classes[it.class].operation, self.suite.classes[it.class].kind)
                == (index, kind)
        });
        let calls = |test: &Test| {
            let preamble = one_by_one(&self.instance, &test.route).into_iter();
            let preamble = preamble.map(|step| printer.call(step.operation, &step.arguments));
            preamble.chain([printer.call(index, &test.route.arguments)]).collect()
        };
        tests.map(calls).collect()
    }
}
