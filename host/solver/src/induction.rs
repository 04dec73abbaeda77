//! Proves goals unreachable by property-directed reachability (Bradley's IC3).
//!
//! Level `k` holds lemmas: cubes of states that no path of at most `k` steps reaches. When a
//! level has no lemma of its own, those above it are inductive and hold for paths of any length.
//! Lemmas say nothing about the goal that led to them, so all goals of a slice share them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hil_model::Instance;
use itertools::Itertools;

use crate::circuit::Lit;
use crate::encode::{Choices, Encoder};
use crate::frame::{Frame, Step};
use crate::{Answer, Budget, Goal, ProposedPath, ProposedStep, Slice};

/// Values of some of the state's bits, by their position.
type Cube = Vec<(usize, bool)>;

struct Level {
    /// Switches on this level's lemmas, and those of the levels above.
    is_active: Lit,
    lemmas: Vec<Cube>,
}

/// A state from which the goal can be reached, and the way on from it.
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
    now_bits: Vec<Lit>,
    next_bits: Vec<Lit>,
    /// A step must change a bit whose watch is on. This says "from outside the cube" with no
    /// clause to retract afterwards, of which thousands would slow the solver down.
    watches: Vec<Lit>,
    initial_choices: Choices,
    /// Level 0 is the initial states.
    levels: Vec<Level>,
}

impl<'a> Induction<'a> {
    pub fn new(instance: &'a Instance, slice: &Slice) -> Self {
        let mut encoder = Encoder::new(instance);
        let (mut now, keeps_invariant) = Frame::of_slice(&mut encoder, slice);
        encoder.circuit.require(keeps_invariant);
        let (next, still_keeps_invariant) = Frame::of_slice(&mut encoder, slice);
        let mut step = Step::new(&mut encoder, slice, &mut now, &next);
        // A switch of its own, so that what is required of steps never constrains a lone state.
        let is_stepping = encoder.circuit.input();
        step.holds = encoder.circuit.all([is_stepping, step.holds, still_keeps_invariant]);
        let (is_initial, initial_choices) = now.is_initial(&mut encoder);
        let [now_bits, next_bits] = [&now, &next].map(|frame| {
            frame
                .state
                .iter()
                .flatten()
                .flat_map(|term| term.bits(&mut encoder.circuit, false))
                .collect_vec()
        });
        let watches = now_bits.iter().map(|_| encoder.circuit.input()).collect_vec();
        let changes = |(&watch, (&now, &next)): (&Lit, (&Lit, &Lit))| {
            let stays = encoder.circuit.same(now, next);
            encoder.circuit.and(watch, !stays)
        };
        let changes =
            watches.iter().zip(now_bits.iter().zip(&next_bits)).map(changes).collect_vec();
        encoder.circuit.require_any(changes.into_iter().chain([!step.holds]));
        let levels = vec![Level { is_active: is_initial, lemmas: Vec::new() }];
        Induction {
            encoder,
            now,
            next,
            step,
            now_bits,
            next_bits,
            watches,
            initial_choices,
            levels,
        }
    }

    /// Whether what has been proved so far already rules out `goal`.
    pub fn rules_out(&mut self, goal: &Goal, budget: &mut Budget) -> bool {
        let (goal, _) = self.now.goal(&mut self.encoder, goal);
        self.encoder.circuit.solve(&goal, budget).is_impossible()
    }

    /// `Impossible` if no path through states that keep the invariant leads to `goal`.
    pub fn path(&mut self, goal: &Goal, budget: &mut Budget) -> Answer<ProposedPath> {
        // Frames differ in shape only if the circuit outgrew its limit between them.
        if self.now_bits.len() != self.next_bits.len() {
            return Answer::OutOfBudget;
        }
        let (goal, _) = self.now.goal(&mut self.encoder, goal);
        self.search(&goal, budget)
            .map_or(Answer::OutOfBudget, |path| path.map_or(Answer::Impossible, Answer::Found))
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
        self.now_bits.iter().map(|&bit| self.encoder.circuit.value(bit)).enumerate().collect()
    }

    fn holds_an_initial_state(
        &mut self,
        cube: &Cube,
        budget: &mut Budget,
    ) -> Result<bool, Exhausted> {
        self.is_possible(
            &[&[self.levels[0].is_active][..], &inside(cube, &self.now_bits)].concat(),
            budget,
        )
    }

    /// Whether a step leads into `cube` from a state outside it that `level` allows.
    fn is_entered(
        &mut self,
        cube: &Cube,
        level: usize,
        budget: &mut Budget,
    ) -> Result<bool, Exhausted> {
        let mut is_ignored = self.watches.iter().map(|&watch| Some(!watch)).collect_vec();
        cube.iter().for_each(|&(bit, _)| is_ignored[bit] = None);
        let mut lits = vec![self.levels[level].is_active, self.step.holds];
        lits.extend(is_ignored.into_iter().flatten().chain(inside(cube, &self.next_bits)));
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
            let is_known = |lemma: &Cube| lemma.iter().all(|&(bit, value)| state[bit].1 == value);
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
            .filter(|&(bit, value)| core.contains(&self.next_bits[bit].is(value)))
            .collect();
        while self.holds_an_initial_state(&needed, budget)? {
            let differs = |&&(bit, value): &&(usize, bool)| {
                self.encoder.circuit.value(self.now_bits[bit]) != value
            };
            let Some(&bit) = cube.iter().find(differs) else { return Ok(cube) };
            needed.push(bit);
        }
        Ok(needed)
    }

    fn learn(&mut self, lemma: Cube, level: usize) {
        for below in &mut self.levels[..=level] {
            below.lemmas.retain(|weaker| !lemma.iter().all(|bit| weaker.contains(bit)));
        }
        self.encoder.circuit.require_any(
            outside(&lemma, &self.now_bits).into_iter().chain([!self.levels[level].is_active]),
        );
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
                for lemma in self.levels[level..]
                    .iter_mut()
                    .flat_map(|above| std::mem::take(&mut above.lemmas))
                {
                    self.encoder.circuit.require_any(outside(&lemma, &self.now_bits));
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

/// Literals that all hold in the cube.
fn inside(cube: &Cube, bits: &[Lit]) -> Vec<Lit> {
    cube.iter().map(|&(bit, value)| bits[bit].is(value)).collect()
}

/// Literals of which one holds outside the cube.
fn outside(cube: &Cube, bits: &[Lit]) -> Vec<Lit> {
    cube.iter().map(|&(bit, value)| bits[bit].is(!value)).collect()
}
