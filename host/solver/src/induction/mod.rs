//! Proves goals unreachable by property-directed reachability (Bradley's IC3).
//!
//! Level `k` holds lemmas: cubes of states that no path of at most `k` steps reaches. When a
//! level has no lemma of its own, those above it are inductive and hold for paths of any length.
//! Lemmas say nothing about the goal that led to them, so all goals of a slice share them.

mod features;
mod guesses;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use self::features::Features;
use self::guesses::Guesses;
use crate::encode::{Choices, Encoder};
use crate::frame::{Frame, Step};
use crate::lit::Lit;
use crate::{Answer, Budget, Goal, ProposedPath, ProposedStep, Scope};

/// Values of some of a state's features, by their position, ascending.
type Cube = Vec<(usize, bool)>;

struct Level {
    /// Switches on this level's lemmas, and those of the levels above.
    is_active: Lit,
    lemmas: Vec<Cube>,
}

/// A state from which the goal can be reached, and the path on from it.
struct Obligation {
    state: Cube,
    next: Option<(Option<ProposedStep>, usize)>,
}

/// The budget ran out.
struct Exhausted;

pub struct Induction<'a> {
    encoder: Encoder<'a>,
    now: Frame,
    next: Frame,
    step: Step,
    features: Features,
    /// Otherwise cubes leave out the details, and a path that is found need not be a real one.
    is_exact: bool,
    initial_choices: Choices,
    /// Level 0 is the initial states.
    levels: Vec<Level>,
    /// `None` once they are proved, and where there are no wide numbers to guess at.
    guesses: Option<Guesses>,
}

impl<'a> Induction<'a> {
    /// `None` if the slice is too large to encode.
    pub fn new(scope: &Scope<'a>) -> Option<Self> {
        let mut encoder = Encoder::new(scope.instance);
        let (mut now, keeps_invariant) = Frame::of_scope(&mut encoder, scope);
        encoder.circuit.require(keeps_invariant);
        let (next, still_keeps_invariant) = Frame::of_scope(&mut encoder, scope);
        let mut step = Step::new(&mut encoder, &scope.slice, &mut now, &next);
        step.holds = encoder.circuit.and(step.holds, still_keeps_invariant);
        let (is_initial, initial_choices) = now.is_initial(&mut encoder, scope);
        let features = Features::new(&mut encoder, scope, [&now, &next])?;
        let levels = vec![Level { is_active: is_initial, lemmas: Vec::new() }];
        let guesses =
            features.has_details().then(|| Guesses::new(&mut encoder.circuit, [&now, &next]));
        Some(Induction {
            guesses,
            encoder,
            now,
            next,
            step,
            features,
            is_exact: true,
            initial_choices,
            levels,
        })
    }

    /// Whether what has been proved so far already rules out `goal`.
    pub fn rules_out(&mut self, goal: &Goal, budget: &mut Budget) -> bool {
        let (goal, _) = self.now.goal(&mut self.encoder, goal);
        self.encoder.circuit.solve(&goal, budget).is_impossible()
    }

    /// Goes on with the [`Guesses`]. Returns whether that has just made lemmas of them.
    pub fn prove_guesses(&mut self, budget: &mut Budget) -> bool {
        let Some(mut guesses) = self.guesses.take() else { return false };
        let Ok(all) = self.refine(&mut guesses, budget) else {
            self.guesses = Some(guesses);
            return false;
        };
        self.encoder.circuit.require(all);
        true
    }

    /// Returns that those hold which are true at first, and stay so together.
    fn refine(&mut self, guesses: &mut Guesses, budget: &mut Budget) -> Result<Lit, Exhausted> {
        while let now = guesses.hold(&mut self.encoder.circuit, 0)
            && self.is_possible(&[self.levels[0].is_active, !now], budget)?
        {
            guesses.drop_refuted(&self.encoder.circuit, 0);
        }
        loop {
            let [now, next] = [0, 1].map(|frame| guesses.hold(&mut self.encoder.circuit, frame));
            if !self.is_possible(&[now, self.step.holds, !next], budget)? {
                return Ok(now);
            }
            guesses.drop_refuted(&self.encoder.circuit, 1);
        }
    }

    /// `Impossible` if no path through states that keep the invariant leads to `goal`.
    pub fn path(&mut self, goal: &Goal, budget: &mut Budget) -> Answer<ProposedPath> {
        if self.exclude_directly(goal, budget).is_err() {
            return Answer::OutOfBudget;
        }
        for condition in &goal.conditions {
            self.features.learn(&mut self.encoder, [&self.now, &self.next], condition);
        }
        let (goal, _) = self.now.goal(&mut self.encoder, goal);
        if self.features.has_details() {
            self.is_exact = false;
            match self.search(&goal, budget) {
                Ok(None) => return Answer::Impossible,
                Ok(Some(_)) => {}
                Err(Exhausted) => return Answer::OutOfBudget,
            }
        }
        self.is_exact = true;
        self.search(&goal, budget)
            .map_or(Answer::OutOfBudget, |path| path.map_or(Answer::Impossible, Answer::Found))
    }

    /// Most often some of the goal's own conditions are such that no step makes them all true. This
    /// finds the most of them for which that is so, if there are any, and learns it.
    fn exclude_directly(&mut self, goal: &Goal, budget: &mut Budget) -> Result<(), Exhausted> {
        let frames = [&self.now, &self.next];
        let conditions = goal.conditions.iter().flat_map(|condition| condition.conjuncts());
        let mut facts = conditions
            .filter_map(|it| self.features.fact(&mut self.encoder, frames, &it))
            .collect_vec();
        loop {
            let [now, next] =
                [0, 1].map(|frame| self.encoder.circuit.all(facts.iter().map(|it| it[frame])));
            if facts.is_empty() || self.is_possible(&[self.levels[0].is_active, now], budget)? {
                return Ok(());
            }
            if !self.is_possible(&[!now, self.step.holds, next], budget)? {
                self.encoder.circuit.require(!now);
                return Ok(());
            }
            facts.retain(|[now, _]| self.encoder.circuit.value(*now));
        }
    }

    fn search(
        &mut self,
        goal: &[Lit],
        budget: &mut Budget,
    ) -> Result<Option<ProposedPath>, Exhausted> {
        let mut depth = 0;
        while self.is_possible(goal, budget)? {
            depth += 1;
            while self.levels.len() <= depth + 1 {
                self.add_level();
            }
            while self.is_possible(&[goal, &[self.levels[depth].is_active]].concat(), budget)? {
                if let Some(path) = self.block(self.solution(), depth, budget)? {
                    return Ok(Some(path));
                }
            }
            self.propagate(depth, budget)?;
        }
        Ok(None)
    }

    fn add_level(&mut self) {
        let is_active = self.encoder.circuit.input();
        if let [_, .., below] = &self.levels[..] {
            self.encoder.circuit.require_any([!below.is_active, is_active]);
        }
        self.levels.push(Level { is_active, lemmas: Vec::new() });
    }

    fn is_possible(&mut self, lits: &[Lit], budget: &mut Budget) -> Result<bool, Exhausted> {
        match self.encoder.circuit.solve(lits, budget) {
            Answer::OutOfBudget => Err(Exhausted),
            answer => Ok(!answer.is_impossible()),
        }
    }

    fn solution(&self) -> Cube {
        let features = &self.features.all;
        let values = self.encoder.circuit.values(features.iter().map(|it| it.now));
        let is_kept = |&(index, _): &(usize, bool)| self.is_exact || !features[index].is_detail;
        values.into_iter().enumerate().filter(is_kept).collect()
    }

    /// Literals that all hold in the cube.
    fn inside(&self, cube: &Cube) -> Vec<Lit> {
        cube.iter().map(|&(index, value)| self.features.all[index].now.is(value)).collect()
    }

    /// Requires `lemma` to be false, unless one of `excuses` holds.
    fn exclude(&mut self, lemma: &Cube, excuses: Option<Lit>) {
        let outside = self.inside(lemma).into_iter().map(|lit| !lit);
        self.encoder.circuit.require_any(outside.chain(excuses));
    }

    fn holds_an_initial_state(
        &mut self,
        cube: &Cube,
        budget: &mut Budget,
    ) -> Result<bool, Exhausted> {
        self.is_possible(&[&[self.levels[0].is_active][..], &self.inside(cube)].concat(), budget)
    }

    /// Whether a step leads into `cube` from a state outside it that `level` allows.
    fn is_entered(
        &mut self,
        cube: &Cube,
        level: usize,
        budget: &mut Budget,
    ) -> Result<bool, Exhausted> {
        let features = &self.features.all;
        let mut is_ignored = features.iter().map(|it| Some(!it.watch)).collect_vec();
        cube.iter().for_each(|&(index, _)| is_ignored[index] = None);
        let mut lits = vec![self.levels[level].is_active, self.step.holds];
        lits.extend(is_ignored.into_iter().flatten().chain([self.features.changes]));
        // What is assumed first is what proofs tend to use.
        let coarse_first = cube.iter().sorted_by_key(|&&(index, _)| features[index].is_detail);
        lits.extend(coarse_first.map(|&(index, value)| features[index].next.is(value)));
        self.is_possible(&lits, budget)
    }

    /// Shows that `state` is not reached within `depth` steps, or finds a path to it.
    fn block(
        &mut self,
        state: Cube,
        depth: usize,
        budget: &mut Budget,
    ) -> Result<Option<ProposedPath>, Exhausted> {
        let mut obligations = vec![Obligation { state, next: None }];
        let mut queue = BinaryHeap::from([(Reverse(depth), 0)]);
        while let Some((Reverse(level), index)) = queue.pop() {
            let state = obligations[index].state.clone();
            if self.holds_an_initial_state(&state, budget)? {
                return Ok(Some(self.path_from(&obligations, index)));
            }
            let is_known = |lemma: &Cube| is_part(lemma, &state);
            if level > 0
                && !self.levels[level..].iter().flat_map(|level| &level.lemmas).any(is_known)
            {
                if self.is_entered(&state, level - 1, budget)? {
                    let step = self.step.read(&self.encoder, &self.next);
                    obligations
                        .push(Obligation { state: self.solution(), next: Some((step, index)) });
                    queue.extend([
                        (Reverse(level), index),
                        (Reverse(level - 1), obligations.len() - 1),
                    ]);
                    continue;
                }
                let lemma = self.generalise(state, level - 1, budget)?;
                self.learn(lemma, level);
            }
            // Trying again further out finds paths that are longer than the depth.
            queue.extend((level < depth).then_some((Reverse(level + 1), index)));
        }
        Ok(None)
    }

    /// Widens a cube that has just been shown not to be entered from `level`.
    fn generalise(
        &mut self,
        cube: Cube,
        level: usize,
        budget: &mut Budget,
    ) -> Result<Cube, Exhausted> {
        let mut cube = self.needed_part(cube, budget)?;
        for bit in cube.clone() {
            let wider: Cube = cube.iter().copied().filter(|&kept| kept != bit).collect();
            if wider.len() < cube.len()
                && !self.holds_an_initial_state(&wider, budget)?
                && !self.is_entered(&wider, level, budget)?
            {
                cube = self.needed_part(wider, budget)?;
            }
        }
        Ok(cube)
    }

    /// The part of `cube` that the last proof used, and enough more to keep the initial states out.
    fn needed_part(&mut self, cube: Cube, budget: &mut Budget) -> Result<Cube, Exhausted> {
        let core = self.encoder.circuit.core();
        let mut needed: Cube = cube
            .iter()
            .copied()
            .filter(|&(bit, value)| core.contains(&self.features.all[bit].next.is(value)))
            .collect();
        while self.holds_an_initial_state(&needed, budget)? {
            let differs = |&&(bit, value): &&(usize, bool)| {
                self.encoder.circuit.value(self.features.all[bit].now) != value
            };
            let Some(&bit) = cube.iter().find(differs) else { return Ok(cube) };
            needed.insert(needed.partition_point(|&other| other < bit), bit);
        }
        Ok(needed)
    }

    fn learn(&mut self, lemma: Cube, level: usize) {
        for below in &mut self.levels[..=level] {
            below.lemmas.retain(|weaker| !is_part(&lemma, weaker));
        }
        self.exclude(&lemma, Some(!self.levels[level].is_active));
        self.levels[level].lemmas.push(lemma);
    }

    /// Moves lemmas up where they still hold, and makes them permanent once a level is empty.
    fn propagate(&mut self, depth: usize, budget: &mut Budget) -> Result<(), Exhausted> {
        for level in 1..=depth {
            for lemma in self.levels[level].lemmas.clone() {
                if self.levels[level].lemmas.contains(&lemma)
                    && !self.is_entered(&lemma, level, budget)?
                {
                    self.learn(lemma, level + 1);
                }
            }
            if self.levels[level].lemmas.is_empty() {
                let above = self.levels[level..].iter_mut();
                for lemma in above.flat_map(|it| std::mem::take(&mut it.lemmas)).collect_vec() {
                    self.exclude(&lemma, None);
                }
                break;
            }
        }
        Ok(())
    }

    /// The last solution has just shown the obligation at `index` to be an initial state.
    fn path_from(&self, obligations: &[Obligation], mut index: usize) -> ProposedPath {
        let mut steps = Vec::new();
        while let Some((step, next)) = &obligations[index].next {
            steps.extend(step.clone());
            index = *next;
        }
        ProposedPath {
            start: self.now.read(&self.encoder),
            start_hints: self.encoder.read_hints(&self.initial_choices),
            steps,
        }
    }
}

/// Whether `whole` has all the values that `part` has.
fn is_part(part: &Cube, whole: &Cube) -> bool {
    part.iter().all(|value| whole.binary_search(value).is_ok())
}
