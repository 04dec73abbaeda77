//! How much of the model the confirmed steps of a run have covered, and how long its calls took.

mod chart;
mod classes;
mod probes;
mod timetable;

use std::collections::BTreeSet;

use hil_model::{Instance, Model, Span};
use hil_suite::{Suite, Test};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::chart::Chart;
use self::classes::Classes;
pub use self::probes::Probes;
pub use self::timetable::Timetable;
use crate::runner::Runner;
use crate::runner::test_run::Confirmed;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ratio {
    pub covered: usize,
    pub total: usize,
}

impl Ratio {
    fn of(hits: impl Iterator<Item = usize>) -> Ratio {
        hits.fold(Ratio::default(), |Ratio { covered, total }, hits| Ratio {
            covered: covered + usize::from(hits > 0),
            total: total + 1,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub operations: Ratio,
    pub branches: Ratio,
    /// Each comparison counts twice: as true, and as false.
    pub conditions: Ratio,
    /// These three stand in for those two, where the model names states and transitions.
    pub states: Ratio,
    pub transitions: Ratio,
    pub transition_pairs: Ratio,
    /// Of those that are not proved infeasible or unreachable.
    pub classes: Ratio,
    /// One valid call directly after another. The model need not allow all of the total.
    pub operation_pairs: Ratio,
    /// How many pairs of classes such calls have lain in.
    pub class_pairs: usize,
    pub by_operation: Vec<OperationCoverage>,
    pub points: Vec<Point>,
    pub missed_classes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperationCoverage {
    pub name: String,
    /// The valid calls that were confirmed.
    pub calls: usize,
    /// The operations that were called directly after it.
    pub followed_by: Vec<String>,
    /// How long the calls that were sent alone took, there and back.
    pub round_trip_micros: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PointKind {
    Branch,
    /// A condition that holds.
    True,
    False,
    State,
    Transition,
    /// A transition into a state, and then one out of it.
    TransitionPair,
}

/// A place in the model's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    pub kind: PointKind,
    /// The condition, or what leads into the branch.
    pub text: String,
    pub file: String,
    pub line: usize,
    /// Bytes of the file's text, as UTF-8 with `\n` for line ends.
    pub span: [u32; 2],
    pub hits: usize,
}

#[derive(Clone, Default)]
struct Tally {
    calls: usize,
    followed_by: BTreeSet<usize>,
    micros: Vec<u64>,
}

/// What counts the points of the model's text.
enum Gauge<'a> {
    Probes(Box<Probes>),
    Chart(Chart<'a>),
}

pub struct CoverageCounter<'a> {
    model: &'a Model,
    gauge: Gauge<'a>,
    classes: Classes<'a>,
    /// By the index of the operation.
    tallies: Vec<Tally>,
    timetable: Timetable,
    /// The step before, if it was a valid call.
    last: Option<usize>,
}

impl<'a> CoverageCounter<'a> {
    pub fn new(runner: Runner<'a>) -> Self {
        CoverageCounter::of(runner.instance, runner.suite)
    }

    pub fn with_timetable(runner: Runner<'a>, timetable: Timetable) -> Self {
        CoverageCounter { timetable, ..CoverageCounter::new(runner) }
    }

    pub(crate) fn of(instance: &'a Instance, suite: &'a Suite) -> Self {
        CoverageCounter {
            model: &instance.model,
            timetable: Timetable::new(&instance.model),
            gauge: match instance.model.points.all.is_empty() {
                true => Gauge::Probes(Probes::new(instance).into()),
                false => Gauge::Chart(Chart::new(instance)),
            },
            classes: Classes::new(instance, suite),
            tallies: vec![Tally::default(); instance.model.operations.len()],
            last: None,
        }
    }

    /// Every confirmed reset and call comes through here, in order.
    pub(crate) fn count(&mut self, step: &Confirmed) {
        self.classes.count(step);
        let last = self.last.take();
        match (&mut self.gauge, &step.stimulus) {
            (Gauge::Chart(chart), _) => chart.count(step),
            (Gauge::Probes(probes), Some(call)) => probes.count(call.0, &call.1, step),
            (Gauge::Probes(_), None) => {}
        }
        let Some((operation, _)) = &step.stimulus else { return };
        if step.after.is_some() {
            self.tallies[*operation].calls += 1;
            self.timetable.count_call(*operation);
            if let Some(last) = last {
                self.tallies[last].followed_by.insert(*operation);
            }
            self.last = Some(*operation);
        }
    }

    /// There has been a step, but it is not known which. No pair reaches across it.
    pub(crate) fn lose_track(&mut self) {
        self.last = None;
        self.classes.lose_track();
        if let Gauge::Chart(chart) = &mut self.gauge {
            chart.lose_track();
        }
    }

    /// How often each point was passed, in an order that is the same for the same model.
    pub(crate) fn hits(&self) -> Vec<usize> {
        match &self.gauge {
            Gauge::Probes(probes) => probes.hits().collect(),
            Gauge::Chart(chart) => chart.hits().collect(),
        }
    }

    /// Whether a point is left that a valid call might pass.
    pub(crate) fn has_more_for_valid_calls(&self) -> bool {
        match &self.gauge {
            Gauge::Probes(probes) => probes.has_more_for_valid_calls(),
            Gauge::Chart(chart) => chart.hits().contains(&0),
        }
    }

    pub(crate) fn count_pass(&mut self, test: &Test) {
        self.classes.count_pass(test);
    }

    /// The first of the steps to come that is to be sent alone. `None` among them is a reset.
    pub(crate) fn first_to_time(
        &self,
        mut operations: impl Iterator<Item = Option<usize>>,
    ) -> Option<usize> {
        operations.position(|it| it.is_some_and(|it| self.timetable.is_due(it)))
    }

    /// A call that did not return as it should has no time.
    pub(crate) fn time(&mut self, operation: usize, micros: Option<u64>) {
        self.timetable.mark_timed(operation);
        self.tallies[operation].micros.extend(micros);
    }

    pub fn coverage(&self) -> Coverage {
        let name = |index: usize| self.model.operations[index].name.to_string();
        let operation = |(index, tally): (usize, &Tally)| OperationCoverage {
            name: name(index),
            calls: tally.calls,
            followed_by: tally.followed_by.iter().copied().map(name).collect(),
            round_trip_micros: tally.micros.clone(),
        };
        let missed = self.classes.hits().filter(|(_, hits)| *hits == 0);
        let mut coverage = Coverage {
            classes: Ratio::of(self.classes.hits().map(|(_, hits)| hits)),
            class_pairs: self.classes.pairs(),
            by_operation: self.tallies.iter().enumerate().map(operation).collect(),
            points: match &self.gauge {
                Gauge::Probes(probes) => probes.points(),
                Gauge::Chart(chart) => chart.points(),
            },
            missed_classes: missed.map(|(class, _)| class.id.clone()).collect(),
            ..Coverage::default()
        };
        coverage.sum_up();
        coverage
    }
}

impl Coverage {
    /// Adds what other tests of the same suite have covered. `class_pairs` becomes a lower bound.
    pub fn merge(mut self, more: Coverage) -> Coverage {
        for (own, more) in self.by_operation.iter_mut().zip(more.by_operation) {
            own.calls += more.calls;
            own.followed_by = own.followed_by.drain(..).chain(more.followed_by).unique().collect();
            own.round_trip_micros.extend(more.round_trip_micros);
        }
        self.points.iter_mut().zip(more.points).for_each(|(own, more)| own.hits += more.hits);
        let missed: BTreeSet<String> = more.missed_classes.into_iter().collect();
        self.missed_classes.retain(|id| missed.contains(id));
        self.classes.covered = self.classes.total.saturating_sub(self.missed_classes.len());
        self.class_pairs = self.class_pairs.max(more.class_pairs);
        self.sum_up();
        self
    }

    /// Works out the ratios of the operations and the points.
    fn sum_up(&mut self) {
        use PointKind::*;
        let (points, operations) = (&self.points, &self.by_operation);
        let ratio = |kinds: &[PointKind]| {
            Ratio::of(points.iter().filter(|it| kinds.contains(&it.kind)).map(|it| it.hits))
        };
        (self.branches, self.conditions) = (ratio(&[Branch]), ratio(&[True, False]));
        (self.states, self.transitions) = (ratio(&[State]), ratio(&[Transition]));
        self.transition_pairs = ratio(&[TransitionPair]);
        self.operations = Ratio::of(operations.iter().map(|it| it.calls));
        self.operation_pairs = Ratio {
            covered: operations.iter().map(|it| it.followed_by.len()).sum(),
            total: operations.len().pow(2),
        };
    }

    /// Each ratio that has something to count, with its name.
    pub fn ratios(&self) -> impl Iterator<Item = (&'static str, Ratio)> {
        let all = [
            ("operations", self.operations),
            ("branches", self.branches),
            ("conditions", self.conditions),
            ("states", self.states),
            ("transitions", self.transitions),
            ("transition pairs", self.transition_pairs),
            ("classes", self.classes),
            ("pairs of operations", self.operation_pairs),
        ];
        all.into_iter().filter(|(_, ratio)| ratio.total > 0)
    }
}

impl Point {
    fn new(model: &Model, kind: PointKind, text: String, span: Span, hits: usize) -> Point {
        let place = model.sources.place(span);
        let (file, line) = (place.path.display().to_string(), place.line);
        Point { kind, text, file, line, span: [span.start, span.end], hits }
    }
}
