//! What all tests of hidden variables build on: the classes of states, and sequences that show a
//! wrong one.

use std::collections::BTreeSet;

use hil_model::{State, TraceStep};
use hil_search::reach::Reach;
use itertools::{Either, Itertools};
use rustc_hash::FxHashSet;

use super::distinguish::{Distinguisher, Search, Sequence};
use super::liveness::{self, Dead};
use super::novelty::Novelty;
use super::space::Space;
use crate::mutation::{Divergence, Observer};
use crate::sequence::Sequencer;
use crate::sequence::calls::Calls;
use crate::sequence::experiment::Experiment;
use crate::sequence::trace::{Trace, cut_at_changes};
use crate::strategy::Subject;
use crate::tuning::{EXPLORING_WORK, FEW_STATE_CLASSES, MAX_STATE_CLASSES};

pub struct Checker<'c, 's, 'a> {
    pub sequencer: &'c mut Sequencer<'s, 'a>,
    pub distinguisher: Distinguisher<'c, 'a>,
    /// The indices of the variables.
    pub hidden: Vec<usize>,
    /// For each of those.
    pub dead: Vec<Dead>,
    /// A path to each class of states that has been found, those of fewest calls first.
    pub traces: Vec<Trace>,
}

impl<'c, 's, 'a> Checker<'c, 's, 'a> {
    /// `None` if there is no test to start from.
    pub fn new(
        sequencer: &'c mut Sequencer<'s, 'a>,
        calls: &'c mut Calls<'a>,
        reach: &mut Reach<'a>,
        subjects: &[Subject<'a>],
        alternatives: &[Subject],
    ) -> Option<Self> {
        let (instance, hidden) =
            (sequencer.instance, sequencer.suite.options.guidance.hidden.clone());
        let start = &sequencer.traces.first()?.start;
        let symbols = hidden.iter().map(|&it| instance.model.variables[it]).collect_vec();
        let dead = liveness::prove(reach, alternatives, &symbols);
        let is_read = |it: &Dead| !it.conditions.iter().any(|it| it.is_truth(true));
        let (read, unread): (Vec<usize>, Vec<usize>) =
            hidden.iter().zip(&dead).partition_map(|(&variable, dead)| {
                if is_read(dead) { Either::Left(variable) } else { Either::Right(variable) }
            });
        let space = Space::new(calls, subjects, start, &read, &unread);
        let mut checker = Checker {
            distinguisher: Distinguisher::new(space, Observer::new(instance, &hidden)),
            sequencer,
            dead,
            hidden,
            traces: Vec::new(),
        };
        checker.explore();
        Some(checker)
    }

    /// Finds the classes of states, from the initial state and from the ends of the tests.
    fn explore(&mut self) {
        self.allow(EXPLORING_WORK);
        let known = self.sequencer.traces.iter().flat_map(|trace| {
            let before = trace.steps.split_last().map_or(&[][..], |it| it.1);
            [before, &trace.steps]
                .map(|it| Trace { start: trace.start.clone(), steps: TraceStep::folded(it) })
        });
        let mut candidates = known.map(Some).collect_vec();
        let calls = candidates.iter().flatten().map(|it| TraceStep::count(&it.steps));
        let mut open: BTreeSet<(usize, usize)> = calls.zip(0..).collect();
        let (mut classes, mut novelty) = (FxHashSet::default(), Novelty::new(2));
        while let Some((calls, index)) = open.pop_first() {
            let trace = candidates[index].take().expect("each is queued once");
            let space = &mut self.distinguisher.space;
            let features = space.features(trace.state());
            let is_wanted =
                novelty.admits(0, features.iter()) || self.traces.len() < FEW_STATE_CLASSES;
            if !classes.insert(features) || !is_wanted {
                continue;
            }
            for step in space.moves(trace.state()).iter() {
                if !classes.contains(&space.features(&step.outcome.state)) {
                    open.insert((calls + step.times, candidates.len()));
                    candidates.push(Some(trace.followed_by(step)));
                }
            }
            self.traces.push(Trace { steps: TraceStep::folded(&trace.steps), ..trace });
            if self.traces.len() == MAX_STATE_CLASSES || self.distinguisher.is_spent() {
                break;
            }
        }
    }

    pub fn allow(&mut self, work: u64) {
        self.distinguisher.allow(work * u64::from(self.sequencer.suite.options.effort));
    }

    pub fn name(&self, variable: usize) -> &str {
        let model = &self.sequencer.instance.model;
        &model[model.variables[variable]].name
    }

    /// Whether it is proved that nothing will show the value of a hidden variable.
    pub fn is_dead(&mut self, variable: usize, state: &State) -> bool {
        let evaluator = &mut self.sequencer.stepper.evaluator;
        evaluator.load_state(state);
        let dead = self.hidden.iter().zip(&self.dead).filter(|it| *it.0 == variable);
        dead.flat_map(|it| &it.1.conditions).any(|it| evaluator.holds(it) == Ok(true))
    }

    /// Makes one of `sequences` from `right` show `wrong`, by lengthening one or adding one.
    pub fn show(
        &mut self,
        sequences: &mut Vec<Sequence>,
        right: &State,
        wrong: &State,
        most: Search,
    ) -> bool {
        let mut unfinished = Vec::new();
        for (index, Sequence { steps, refused }) in sequences.iter().enumerate() {
            let end = steps.last().map_or(right, |it| &it.outcome.state);
            match (self.distinguisher.follow(right, wrong, steps), refused) {
                (Divergence::Shown, _) => return true,
                (Divergence::Hidden(wrong), None) => unfinished.push((index, end.clone(), wrong)),
                (Divergence::Hidden(wrong), Some(call))
                    if self.distinguisher.accepts(end, &wrong, call) =>
                {
                    return true;
                }
                _ => {}
            }
        }
        for (index, right, wrong) in unfinished {
            if let Some(Sequence { steps, refused }) =
                self.distinguisher.find(&right, &wrong, Search::Narrow)
            {
                sequences[index].steps.extend(steps);
                sequences[index].refused = refused;
                return true;
            }
        }
        self.distinguisher.find(right, wrong, most).map(|it| sequences.push(it)).is_some()
    }

    /// The test that makes `sequence` after `trace`, whose last step is the one under test.
    pub fn experiment(&mut self, trace: &Trace, sequence: Sequence, aim: &str) -> Experiment {
        let (stepper, hidden) = (&mut self.sequencer.stepper, &self.hidden);
        let mut steps = cut_at_changes(stepper, hidden, &trace.start, trace.steps.clone());
        let body = steps.len().saturating_sub(1);
        steps.extend(cut_at_changes(stepper, hidden, trace.state(), sequence.steps));
        let (trace, aim) = (Trace { start: trace.start.clone(), steps }, aim.to_owned());
        match sequence.refused {
            Some(call) => Experiment::refused(trace, call, aim),
            None => Experiment::valid(&mut self.sequencer.stepper, trace, body, aim),
        }
    }
}
