//! Streams random walks at a target. Only the walk that is under way is kept in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use hil_generate::walk::{Flowgraph, Random, RandomWalk};
use hil_link::RigError;
use hil_model::{Instance, Model, State};
use hil_search::find_route;
use hil_suite::{Class, Kind};

use itertools::Itertools;

use crate::runner::{
    Coverage, CoverageCounter, ModelFault, ResetCheck, RunOptions, Runner, Session, TestResult,
    Verdict, Walk, Walker,
};
use crate::steering::Steering;

/// After this many walks in a row that make no call or end in a rig's error, more would not help.
const FUTILE_WALKS: usize = 5;

/// A soak ends at the first failure, or at the first of its limits.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// With the controller's own choices, it decides every call. The limits only say how many.
    pub seed: u64,
    pub time: Option<Duration>,
    pub steps: Option<u64>,
    /// The most random steps between two resets.
    pub length: usize,
    /// The most steps between two resets, with those that lead to a point that is to be covered.
    pub steered_length: usize,
}

/// What a soak has found so far.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub walks: BTreeMap<Verdict, u64>,
    /// By the index of the operation.
    pub calls: Vec<u64>,
    /// The edges of the flowgraph that were taken: an operation, and one directly after it.
    pub pairs: BTreeSet<(usize, usize)>,
}

impl Tally {
    pub fn steps(&self) -> u64 {
        self.calls.iter().sum()
    }

    pub fn count(&self, verdict: Verdict) -> u64 {
        self.walks.get(&verdict).copied().unwrap_or(0)
    }

    fn add(&mut self, walk: &Walk) {
        *self.walks.entry(walk.verdict()).or_default() += 1;
        walk.calls.iter().for_each(|call| self.calls[call.0] += 1);
        self.pairs.extend(walk.calls.iter().map(|call| call.0).tuple_windows::<(_, _)>());
    }
}

pub struct Soak<'a> {
    plan: Plan,
    pub tally: Tally,
    instance: &'a Instance,
    runner: Runner<'a>,
    /// Of the steps that have passed.
    pub coverage: Option<Coverage>,
    graph: Flowgraph<'a>,
    /// The first walk that had each verdict but `pass`.
    examples: BTreeMap<Verdict, TestResult>,
    passed_steps: usize,
}

impl<'a> Soak<'a> {
    pub fn new(runner: Runner<'a>, plan: Plan) -> Self {
        let instance = runner.instance;
        Soak {
            plan,
            tally: Tally { calls: vec![0; instance.model.operations.len()], ..Tally::default() },
            instance,
            runner,
            coverage: None,
            graph: Flowgraph::new(instance, Random::new(plan.seed)),
            examples: BTreeMap::new(),
            passed_steps: 0,
        }
    }

    fn model(&self) -> &'a Model {
        &self.instance.model
    }

    /// `progress` is told the number of steps so far, often. Fails if the rig does, or on `stop`.
    pub fn run(
        &mut self,
        session: &mut Session,
        stop: &AtomicBool,
        progress: &mut dyn FnMut(u64),
    ) -> Result<(), RigError> {
        // A walk makes no call that an oracle would judge.
        let options = RunOptions::default();
        let mut walker = Walker::new(self.instance, self.runner.interface, &options, session);
        walker.counter = Some(CoverageCounter::new(self.runner));
        let outcome = self.walk(&mut walker, session, stop, progress);
        self.coverage = walker.counter.map(|counter| counter.coverage());
        outcome
    }

    fn walk(
        &mut self,
        walker: &mut Walker,
        session: &mut Session,
        stop: &AtomicBool,
        progress: &mut dyn FnMut(u64),
    ) -> Result<(), RigError> {
        let (plan, started) = (self.plan, Instant::now());
        let is_over = |steps: u64| {
            plan.steps.is_some_and(|limit| steps >= limit)
                || plan.time.is_some_and(|limit| started.elapsed() >= limit)
        };
        let (mut steering, mut futile) = (Steering::new(self.runner, plan.steered_length), 0);
        while !is_over(self.tally.steps()) && futile < FUTILE_WALKS {
            let (graph, mut steps) = (&mut self.graph, self.tally.steps());
            let path = walker.counter.as_ref().map(|it| steering.start_of_walk(it, steps));
            let path = path.unwrap_or_default();
            let most = plan.length.min(plan.steered_length - path.len());
            let (mut random_walk, mut path) =
                (RandomWalk::new(graph, steps, most), Some(path.iter()));
            let mut guide = |states: &[State]| {
                if is_over(steps) || stop.load(Ordering::Relaxed) {
                    return None;
                }
                progress(steps);
                steps += 1;
                let state = graph.random.pick(states)?;
                let planned = path.as_mut().and_then(Iterator::next);
                let edge = planned.and_then(|call| graph.edge(state, call.0, &call.1));
                // Where the controller's choices lead off the path, it is given up.
                path.take_if(|_| edge.is_none());
                let edge = edge.or_else(|| random_walk.step(graph, state))?;
                Some((edge.step.operation, edge.step.arguments))
            };
            let mut walk = Walk::empty();
            let mut outcome = walker.follow(session, &mut guide, &mut walk);
            if outcome.is_ok() && walk.verdict() == Verdict::Fail {
                let check = ResetCheck {
                    instance: self.instance,
                    interface: self.runner.interface,
                    options: &RunOptions::default(),
                };
                match check.blames_reset(session) {
                    Ok(true) => continue,
                    checked => outcome = checked.map(drop),
                }
            }
            if stop.load(Ordering::Relaxed) {
                outcome = outcome.and(Err(RigError::Stopped));
            }
            if let Err(cause) = &outcome {
                walk.cut_short(cause);
            }
            let verdict = walk.verdict();
            futile =
                if walk.calls.is_empty() || verdict == Verdict::Error { futile + 1 } else { 0 };
            self.record(walk);
            if outcome.is_err() || verdict == Verdict::Fail {
                return outcome;
            }
        }
        Ok(())
    }

    /// The limit under which the same seed comes as far again. A reset is made only for a step after it.
    pub fn steps_to_repeat(&self) -> u64 {
        let failed_at_reset =
            self.examples.get(&Verdict::Fail).is_some_and(|it| it.calls.is_empty());
        self.tally.steps() + u64::from(failed_at_reset)
    }

    /// Records that the target could not be reached.
    pub fn not_started(&mut self, cause: &RigError) {
        let mut walk = Walk::empty();
        walk.cut_short(cause);
        self.record(walk);
    }

    fn record(&mut self, walk: Walk) {
        let verdict = walk.verdict();
        if verdict == Verdict::Pass && walk.calls.is_empty() {
            return;
        }
        self.tally.add(&walk);
        if verdict == Verdict::Pass {
            self.passed_steps += walk.calls.len();
        } else if !self.examples.contains_key(&verdict) {
            let id = format!("walk-{}-{}", self.plan.seed, self.tally.walks.values().sum::<u64>());
            self.examples.insert(verdict, walk.result(self.model(), id));
        }
    }

    /// One for all the walks that passed, and one for each other verdict.
    pub fn results(&self) -> Vec<TestResult> {
        let passed = (self.passed_steps > 0).then(|| TestResult {
            steps: self.passed_steps,
            ..Walk::empty().result(self.model(), "walks".to_owned())
        });
        passed.into_iter().chain(self.examples.values().cloned()).collect()
    }

    /// One that the walks have come upon, and kept away from.
    pub fn model_fault(&self) -> Option<ModelFault> {
        let breach = self.graph.breach.as_ref()?;
        let calls = &vec![breach.call.clone()].into();
        Some(ModelFault::new(self.model(), breach.clause, Some(&breach.before), calls))
    }

    /// Those that no walk has called, unless the soak was only too short for them.
    pub fn untested_operations(&self) -> Vec<String> {
        let starts = self.instance.evaluator().initial_states().map(|it| it.values);
        let (model, start) = (self.model(), starts.unwrap_or_default().into_iter().next());
        let is_untested = |&index: &usize| {
            let calls =
                Class::new(model, index, Kind::Valid, Vec::new(), model.operations[index].span);
            self.tally.calls[index] == 0
                && start
                    .as_ref()
                    .and_then(|start| find_route(self.instance, start, &calls.goal()))
                    .is_none()
        };
        let untested = (0..model.operations.len()).filter(is_untested);
        untested.map(|index| model.operations[index].name.to_string()).collect()
    }
}
