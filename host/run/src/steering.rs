//! Leads a soak's walks to the points of the model that chance has not covered.
//!
//! Once walks have stopped finding new points, the generator is asked for paths. A walk then starts
//! with the path to a point that was never passed, or now and then to a rare one, and goes on from
//! there at random. Only what is confirmed between two walks counts, so a seed still decides all.

use hil_model::{Found, Runs, State, Stepper, TraceStep};
use hil_suite::{Chain, Strategy, SuiteOptions, Test};
use itertools::Itertools;

use crate::runner::{Call, Confirmed, CoverageCounter, Runner};

/// Chance is left to itself until it has covered nothing new in so many steps.
const PATIENCE: u64 = 1_000;
/// Their classes have every branch, condition and transition between them.
const STRATEGIES: [Strategy; 3] = [Strategy::CauseEffect, Strategy::Conditions, Strategy::Chart];
/// With nothing left to cover, paths may take one step in so many.
const REVISITING_SHARE: u64 = 8;

struct Path {
    calls: Runs<Call>,
    /// The points that it passes.
    points: Vec<usize>,
    is_tried: bool,
}

pub struct Steering<'a> {
    runner: Runner<'a>,
    /// The most calls of a path.
    longest: usize,
    /// Shortest first, once they have been looked for.
    paths: Option<Vec<Path>>,
    /// How many points were covered, and after how many steps, when that last rose.
    progress: (usize, u64),
    steered_steps: u64,
}

impl<'a> Steering<'a> {
    pub fn new(runner: Runner<'a>, longest: usize) -> Self {
        Steering { runner, longest, paths: None, progress: (0, 0), steered_steps: 0 }
    }

    /// The calls that the next walk starts with, after `steps` that `counter` has counted.
    pub fn start_of_walk(&mut self, counter: &CoverageCounter, steps: u64) -> Runs<Call> {
        let hits = counter.hits();
        let covered = hits.iter().filter(|&&it| it > 0).count();
        if covered > self.progress.0 {
            self.progress = (covered, steps);
        }
        if self.paths.is_none()
            && steps >= self.progress.1 + PATIENCE
            && counter.has_more_for_valid_calls()
        {
            self.paths = Some(self.find_paths());
        }
        let rarity = |path: &Path| path.points.iter().map(|&point| hits[point]).min();
        let may_revisit = self.steered_steps * REVISITING_SHARE < steps;
        // One that was tried and has not helped depends on a choice that the controller does not make.
        let is_due = |path: &&mut Path| match rarity(path) {
            Some(0) => !path.is_tried,
            Some(_) => may_revisit,
            None => false,
        };
        let paths = self.paths.iter_mut().flatten();
        let Some(path) = paths.filter(is_due).min_by_key(|path| rarity(path)) else {
            return Runs::default();
        };
        path.is_tried = true;
        self.steered_steps += path.calls.len() as u64;
        path.calls.clone()
    }

    fn find_paths(&self) -> Vec<Path> {
        let instance = self.runner.instance;
        let strategies = Some(STRATEGIES.map(|it| Chain(vec![it])).into());
        let options = SuiteOptions { strategies, ..SuiteOptions::default() };
        // A model that the generator refuses can still be walked.
        let suite = hil_generate::generate(instance, &options).unwrap_or_default();
        let (mut counter, mut stepper) =
            (CoverageCounter::new(self.runner), Stepper::thorough(instance));
        let path = |test: &Test| {
            let (route, operation) = (&test.route, suite.classes[test.class].operation);
            let body =
                TraceStep::once(operation, route.arguments.clone(), route.outcome()?.clone());
            let (before, mut state) = (counter.hits(), &route.start);
            counter.count(&Confirmed { stimulus: None, before: known(state), after: None });
            for step in route.preamble.iter().chain([&body]) {
                counter.count(&Confirmed {
                    stimulus: Some((step.operation, step.arguments.clone())),
                    before: known(&stepper.before_last(state, step)?),
                    after: Some(known(&step.outcome.state)),
                });
                state = &step.outcome.state;
            }
            let points =
                counter.hits().iter().zip(&before).positions(|(now, then)| now > then).collect();
            let steps = route.preamble.iter().chain([&body]);
            let calls = steps.map(|it| ((it.operation, it.arguments.clone()), it.times)).collect();
            Some(Path { calls, points, is_tried: false })
        };
        let fitting = suite.tests.iter().filter(|test| test.steps() <= self.longest);
        fitting.sorted_by_key(|test| test.steps()).filter_map(path).collect()
    }
}

fn known(state: &State) -> Found<State> {
    Found { values: vec![state.clone()], complete: true }
}
