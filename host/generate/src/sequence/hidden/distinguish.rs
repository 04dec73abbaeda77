//! Finds distinguishing sequences: calls after which a wrong hidden state shows, in a result, an
//! observable variable or a refusal. The search is over pairs of the right and the wrong state.

use hil_model::{State, TraceStep, Value};
use hil_search::store::PathFinder;
use hil_suite::Call;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::novelty::{Novelty, hash};
use super::space::Space;
use crate::mutation::{Divergence, Observer};
use crate::sequence::calls::Input;
use crate::sequence::calls::Number;
use crate::sequence::thresholds::number;
use crate::tuning::{
    DEEP_SEARCH, EXHAUSTIVE_SEARCH, LAST_CALLS, NARROW_SEARCH, STEP_WORK, WIDE_SEARCH,
};

type Pair = (State, State);

#[derive(Clone, Default)]
pub struct Sequence {
    pub steps: Vec<TraceStep>,
    /// A last call, which must be refused.
    pub refused: Option<Input>,
}

/// Which pairs a search keeps. Each finds more than the one before, and costs more.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Search {
    /// Those with a new feature.
    #[default]
    Narrow,
    /// Those with two features that are new together, as it takes to pass a login.
    Wide,
    /// As `Wide`, afresh for each value of what differs, and furthest first. That runs a counter
    /// down which takes several calls for each count.
    Deep,
    /// All.
    Exhaustive,
}

pub enum Finding {
    Shown(Sequence),
    /// By trying every call in every pair that they lead to.
    Equivalent,
    Unknown,
}

pub struct Distinguisher<'c, 'a> {
    pub space: Space<'c, 'a>,
    pub observer: Observer<'a>,
    /// A sequence, or else the costliest search that has found none.
    known: FxHashMap<Pair, Result<Sequence, Search>>,
    work_left: u64,
}

impl<'c, 'a> Distinguisher<'c, 'a> {
    pub fn new(space: Space<'c, 'a>, observer: Observer<'a>) -> Self {
        Distinguisher { space, observer, known: FxHashMap::default(), work_left: 0 }
    }

    /// For what follows. Each kind of test has work of its own, so that none starves another.
    pub fn allow(&mut self, work: u64) {
        self.is_spent();
        self.work_left = work;
    }

    pub fn is_spent(&mut self) -> bool {
        let done = self.space.calls.stepper.evaluator.take_steps()
            + self.observer.stepper.evaluator.take_steps();
        self.work_left = self.work_left.saturating_sub(done);
        self.work_left == 0
    }

    /// By each search in turn, up to `most`.
    pub fn find(&mut self, right: &State, wrong: &State, most: Search) -> Option<Sequence> {
        let pair = (right.clone(), wrong.clone());
        for search in
            [Search::Narrow, Search::Wide, Search::Deep].into_iter().filter(|&it| it <= most)
        {
            if self.known.get(&pair).is_none_or(|it| matches!(it, Err(tried) if *tried < search)) {
                let found = match self.search(&pair, search) {
                    Finding::Shown(sequence) => Ok(sequence),
                    Finding::Equivalent => Err(Search::Exhaustive),
                    Finding::Unknown if self.is_spent() => return None,
                    Finding::Unknown => Err(search),
                };
                self.known.insert(pair.clone(), found);
            }
        }
        self.known.get(&pair)?.clone().ok()
    }

    /// What `steps` from `right` make of a controller that is in `wrong`.
    pub fn follow(&mut self, right: &State, wrong: &State, steps: &[TraceStep]) -> Divergence {
        let (mut right, mut wrong) = (right, wrong.clone());
        for step in steps {
            match self.divergence(right, &wrong, step) {
                Divergence::Hidden(next) => (right, wrong) = (&step.outcome.state, next),
                decided => return decided,
            }
        }
        Divergence::Hidden(wrong)
    }

    fn divergence(&mut self, before: &State, wrong: &State, step: &TraceStep) -> Divergence {
        let TraceStep { operation, ref arguments, ref outcome, times } = *step;
        self.work_left = self.work_left.saturating_sub(STEP_WORK + before.len() as u64);
        self.observer.step(
            wrong,
            Call { before, operation, arguments, outcome: Some(outcome), times },
            None,
        )
    }

    /// Whether a controller in `wrong` accepts a call that the model refuses in `before`.
    pub fn accepts(
        &mut self,
        before: &State,
        wrong: &State,
        (operation, arguments): &Input,
    ) -> bool {
        let call = Call { before, operation: *operation, arguments, outcome: None, times: 1 };
        matches!(self.observer.step(wrong, call, None), Divergence::Shown)
    }

    pub fn search(&mut self, start: &Pair, search: Search) -> Finding {
        let (width, max_pairs) = match search {
            Search::Narrow => (1, NARROW_SEARCH),
            Search::Wide => (2, WIDE_SEARCH),
            Search::Deep => (2, DEEP_SEARCH),
            Search::Exhaustive => (1, EXHAUSTIVE_SEARCH),
        };
        let (mut novelty, mut finder) = (Novelty::new(width), PathFinder::new(start.clone()));
        // For each pair, and for the first of each group, the calls that lead to it.
        let (mut calls, mut groups) =
            (FxHashMap::from_iter([(start.clone(), 0)]), FxHashMap::default());
        let mut is_whole = true;
        for _ in 0..max_pairs {
            let Some(node) = finder.pop() else {
                return if is_whole { Finding::Equivalent } else { Finding::Unknown };
            };
            if self.is_spent() {
                break;
            }
            let here @ (right, wrong) = &finder.state(node).clone();
            let mut next = Vec::new();
            for step in self.moves(right, wrong, search) {
                match self.divergence(right, wrong, &step) {
                    Divergence::Shown => {
                        let steps = self.shortened(start, finder.steps_through(node, &step));
                        return Finding::Shown(Sequence { steps, refused: None });
                    }
                    Divergence::Hidden(wrong) => {
                        next.push(((step.outcome.state.clone(), wrong), step))
                    }
                    Divergence::Same => is_whole = is_whole && self.merges(wrong, &step),
                }
            }
            for operation in self.space.operations.clone() {
                let responses = self.space.calls.responses(right, operation);
                is_whole &= responses.is_whole;
                let mut refused = responses.refused.iter().map(|it| (operation, it.clone()));
                if let refused @ Some(_) = refused.find(|call| self.accepts(right, wrong, call)) {
                    let steps =
                        finder.path_to(node).into_iter().map(|it| it.0.clone()).collect_vec();
                    return Finding::Shown(Sequence { steps: TraceStep::folded(&steps), refused });
                }
            }
            for (pair, step) in next {
                if calls.contains_key(&pair) {
                    continue;
                }
                let group = self.group(&pair, search);
                let [ours, theirs] = [&pair.0, &pair.1].map(|it| self.space.features(it));
                if search != Search::Exhaustive
                    && !novelty.admits(group, ours.iter().zip(theirs.iter()))
                {
                    is_whole = false;
                    continue;
                }
                let count = calls[here] + step.times as u64;
                let progress = *groups.entry(group).or_insert(count);
                calls.insert(pair.clone(), count);
                let estimate = if search == Search::Deep { u64::MAX - progress } else { 0 };
                finder.push_estimated(node, step, pair, |_| estimate);
            }
        }
        Finding::Unknown
    }

    /// Whether the wrong state has no other outcome than that of `step`. A run proves nothing, and
    /// need not: its calls are also made one by one.
    fn merges(&mut self, wrong: &State, step: &TraceStep) -> bool {
        step.times > 1
            || (self.space.calls.stepper.outcomes(wrong, step.operation, &step.arguments))
                .is_some_and(|it| it.complete && it.values.iter().eq([&step.outcome]))
    }

    /// Features are new or old among the pairs that differ alike.
    fn group(&self, (right, wrong): &Pair, search: Search) -> u64 {
        let differing = self.space.components.iter().enumerate();
        let differing = differing.filter(|(_, it)| it.value(right) != it.value(wrong));
        differing.fold(0, |group, (index, it)| match search {
            Search::Deep => hash((group, index, it.value(right), it.value(wrong))),
            _ => hash((group, index, it.phase(right), it.phase(wrong))),
        })
    }

    /// Those of the right state, with each run ending where a feature of either state changes.
    fn moves(&mut self, right: &State, wrong: &State, search: Search) -> Vec<TraceStep> {
        let (mut moves, all) = (Vec::new(), self.space.moves(right));
        for step in all.iter() {
            let TraceStep { operation, ref arguments, times, .. } = *step;
            let alike = (times > 1).then(|| self.space.calls_alike(wrong, operation, arguments));
            let most = alike.flatten().map_or(times, |alike| times.min(alike + 1));
            // What shows a timer may take some calls, in which it goes on running.
            let early = most.checked_sub(LAST_CALLS).filter(|_| search == Search::Deep);
            for count in early.into_iter().chain([most]) {
                moves.extend(match count {
                    _ if count == times => Some(step.clone()),
                    0 | 1 => None,
                    _ => self.space.calls.stepper.repeat(right, operation, arguments, count),
                });
            }
        }
        // The wrong state may count where the right one rests.
        let idle = all.iter().filter(|it| it.outcome.state == *right).unique_by(|it| it.operation);
        for step in idle {
            let alike = self.space.calls_alike(wrong, step.operation, &step.arguments);
            moves.extend(
                alike.filter(|&it| it > 1).map(|it| TraceStep { times: it + 1, ..step.clone() }),
            );
        }
        for key in differing_keys(right, wrong) {
            for step in all.iter().unique_by(|it| it.operation) {
                for &Number { position, .. } in
                    &self.space.calls.parameters.clone()[step.operation].wide
                {
                    let mut arguments = step.arguments.clone();
                    arguments[position] = key.clone();
                    moves.extend(self.space.calls.stepper.step(right, step.operation, &arguments));
                }
            }
        }
        moves
    }

    /// Up to the first call that shows the wrong state. The last step may be a run that goes past it.
    fn shortened(&mut self, (right, wrong): &Pair, mut steps: Vec<TraceStep>) -> Vec<TraceStep> {
        let Some(mut last) = steps.pop() else { return steps };
        if last.times > 1
            && let Divergence::Hidden(wrong) = self.follow(right, wrong, &steps)
        {
            let (right, mut hidden) = (steps.last().map_or(right, |it| &it.outcome.state), 0);
            let mut tried = last.times - 1;
            while tried > hidden {
                let shorter =
                    self.space.calls.stepper.repeat(right, last.operation, &last.arguments, tried);
                match shorter
                    .filter(|it| matches!(self.divergence(right, &wrong, it), Divergence::Shown))
                {
                    Some(shorter) => last = shorter,
                    None => hidden = tried,
                }
                tried = hidden.midpoint(last.times);
            }
        }
        TraceStep::folded(&[steps, vec![last]].concat())
    }
}

/// For each collection that differs, the first number that only one has, as an element or a key.
fn differing_keys(right: &State, wrong: &State) -> Vec<Value> {
    let key = |(right, wrong): (&Value, &Value)| {
        let (Value::Set(ours), Value::Set(theirs)) = (right, wrong) else { return None };
        let element = ours
            .iter()
            .merge_join_by(theirs.iter(), Ord::cmp)
            .find(|it| !it.is_both())?
            .into_left();
        let key = if let Value::Pair(pair) = element { &pair.0 } else { element };
        number(key).map(Value::int)
    };
    right.iter().zip(wrong.iter()).filter_map(key).unique().collect()
}
