//! Cuts a failing sequence down, by trying simpler ones on the target.
//!
//! One is simpler if it has fewer calls, or as many with smaller values. It is taken if it fails
//! with a symptom of the first failure, so that shrinking never slips to another fault.

mod shortcuts;
mod values;

use std::ops::Range;
use std::time::{Duration, Instant};

use hil_link::RigError;
use hil_model::Runs;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::shortcuts::{Shortcuts, has_room_for};
use crate::runner::{Call, ShrinkEnding, Shrunk, TestResult, Verdict, Walk};
use crate::triage::causes::symptoms;
use crate::triage::{Player, Script};

/// Pairs of calls are taken out of a sequence only once it is this short.
const MAX_PAIRED: usize = 32;

enum Halt {
    OutOfTime,
    Rig(RigError),
}

/// Whether a simpler sequence was found.
type Progress = Result<bool, Halt>;

struct Shrinker<'s, 'a, 't> {
    player: &'s mut Player<'a, 't>,
    original: &'s TestResult,
    best: Walk<'a>,
    /// Hashes of what was tried.
    tried: FxHashSet<u64>,
    started: Instant,
    time: Duration,
}

/// Also returns the walk that stands for the failure.
pub fn shrink<'a>(
    player: &mut Player<'a, '_>,
    original: &TestResult,
    script: Script,
    time: Duration,
) -> Result<(Shrunk, Walk<'a>), RigError> {
    let (started, best) = (Instant::now(), player.play(&script)?);
    let mut shrinker =
        Shrinker { player, original, best, tried: Default::default(), started, time };
    let ending = match shrinker.fails_alike(&shrinker.best).then(|| shrinker.run()) {
        None => ShrinkEnding::NotRepeated,
        Some(Ok(())) => ShrinkEnding::Finished,
        Some(Err(Halt::OutOfTime | Halt::Rig(RigError::Stopped))) => ShrinkEnding::CutShort,
        Some(Err(Halt::Rig(cause))) => return Err(cause),
    };
    let Shrinker { player, best, tried, .. } = shrinker;
    let result = match ending {
        ShrinkEnding::NotRepeated => original.clone(),
        _ => best.result(&player.instance.model, original.id.clone()),
    };
    let (from, tries) = (original.calls_made().len(), tried.len() + 1);
    Ok((Shrunk { result, from, tries, ending, trace: None, replay: None, unsaved: None }, best))
}

fn size(calls: &Runs<Call>) -> (usize, u128) {
    let weights = calls.runs().iter().flat_map(|((_, arguments), times)| {
        arguments.iter().map(|it| values::weight(it).saturating_mul(*times as u128))
    });
    (calls.len(), weights.fold(0, u128::saturating_add))
}

fn without(calls: &Runs<Call>, places: Range<usize>) -> Runs<Call> {
    let mut rest = calls.slice(0..places.start);
    rest.append(calls.slice(places.end..usize::MAX));
    rest
}

impl Shrinker<'_, '_, '_> {
    fn run(&mut self) -> Result<(), Halt> {
        // Most faults depend only on the state, and a path straight there saves many long tries.
        self.go_straight()?;
        while self.drop_runs()? | self.drop_pairs()? | self.simplify_values()? || self.go_round()? {
        }
        Ok(())
    }

    fn fails_alike(&self, walk: &Walk) -> bool {
        walk.verdict() == Verdict::Fail && {
            let result = walk.result(&self.player.instance.model, String::new());
            let wanted = symptoms(self.original);
            symptoms(&result).iter().any(|symptom| wanted.contains(symptom))
        }
    }

    fn attempt(&mut self, calls: Runs<Call>) -> Progress {
        use std::hash::BuildHasher;
        if self.started.elapsed() >= self.time {
            return Err(Halt::OutOfTime);
        }
        let hash =
            std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new().hash_one(&calls);
        if size(&calls) >= size(&self.best.calls)
            || !has_room_for(self.player.instance, &self.best, &calls)
            || !self.tried.insert(hash)
        {
            return Ok(false);
        }
        let script = Script { calls, may_end_invalid: self.best.ends_invalid, ..Script::default() };
        let walk = self.player.play(&script).map_err(Halt::Rig)?;
        let is_taken = self.fails_alike(&walk);
        if is_taken {
            self.best = walk;
        }
        Ok(is_taken)
    }

    /// Takes the first that fails alike.
    fn attempt_each(&mut self, candidates: impl IntoIterator<Item = Runs<Call>>) -> Progress {
        let mut attempts = candidates.into_iter().map(|calls| self.attempt(calls));
        attempts.find(|attempt| !matches!(attempt, Ok(false))).unwrap_or(Ok(false))
    }

    /// Takes out runs of calls, from half of them down to single ones. The last call stays.
    fn drop_runs(&mut self) -> Progress {
        let (before, mut length) = (self.best.calls.len(), self.best.calls.len());
        while length > 0 {
            let mut start = 0;
            while start + 1 < self.best.calls.len() {
                let calls = &self.best.calls;
                let end = (start + length).min(calls.len() - 1);
                // Within a run of one call, it makes no difference which are taken out.
                let mut run_ends = calls.runs().iter().scan(0, |end, run| {
                    *end += run.1;
                    Some(*end)
                });
                let run_end = run_ends.find(|&it| it > start).unwrap_or(end);
                if !self.attempt(without(calls, start..end))? {
                    start = end + run_end.saturating_sub(end) / length * length;
                }
            }
            length /= 2;
        }
        Ok(self.best.calls.len() < before)
    }

    /// Of two calls that undo each other, neither can go alone.
    fn drop_pairs(&mut self) -> Progress {
        let calls = self.best.calls.clone();
        let before_last = if calls.len() <= MAX_PAIRED { calls.len().saturating_sub(1) } else { 0 };
        let without_both = |(first, second): (usize, usize)| {
            without(&without(&calls, second..second + 1), first..first + 1)
        };
        self.attempt_each((0..before_last).tuple_combinations().map(without_both))
    }

    fn simplify_values(&mut self) -> Progress {
        let (before, instance) = (size(&self.best.calls), self.player.instance);
        let (mut position, mut place) = (0, 0);
        while let Some(((operation, arguments), _)) = self.best.calls.runs().get(position) {
            let Some(old) = arguments.get(place).cloned() else {
                (position, place) = (position + 1, 0);
                continue;
            };
            let parameter = instance.model.operations[*operation].parameters[place];
            let calls = self.best.calls.runs().to_vec();
            // What makes it fail may be that two values are equal.
            let everywhere = |new: &hil_model::Value| {
                let mut calls = calls.clone();
                let arguments = calls.iter_mut().flat_map(|(call, _)| &mut call.1);
                arguments.filter(|it| **it == old).for_each(|it| it.clone_from(new));
                Runs::from_iter(calls)
            };
            let here = |new: &hil_model::Value| {
                let mut calls = calls.clone();
                calls[position].0.1[place].clone_from(new);
                Runs::from_iter(calls)
            };
            let simpler = values::simpler(&old, instance.domain(parameter));
            // A set has a type that its value does not tell, so an equal one may be of another.
            let is_plain = !matches!(old, hil_model::Value::Set(_));
            let shared = simpler.iter().filter(|_| is_plain).map(everywhere);
            if !self.attempt_each(shared.interleave(simpler.iter().map(here)))? {
                place += 1;
            }
        }
        Ok(size(&self.best.calls) < before)
    }

    fn go_straight(&mut self) -> Progress {
        let calls = Shortcuts::new(self.player.instance, &self.best).and_then(|it| it.straight());
        self.attempt_each(calls)
    }

    /// Another path may be shorter than any part of this one.
    fn go_round(&mut self) -> Progress {
        let Some(shortcuts) = Shortcuts::new(self.player.instance, &self.best) else {
            return Ok(false);
        };
        let (straight, others) = (shortcuts.straight(), shortcuts.shorter());
        Ok(self.attempt_each(straight)? || self.attempt_each(others)?)
    }
}
