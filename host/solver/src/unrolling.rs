//! Bounded model checking: paths of up to a given length.

use hil_model::{Instance, Value};

use crate::circuit::Lit;
use crate::encode::{Choices, Encoder};
use crate::frame::{Frame, Step};
use crate::{Answer, Budget, Goal, ProposedPath, Slice};

pub struct Unrolling<'a> {
    encoder: Encoder<'a>,
    slice: Slice,
    is_initial: Lit,
    initial_choices: Choices,
    /// Each with the literal that says that it is reached within the invariant.
    frames: Vec<(Frame, Lit)>,
    steps: Vec<Step>,
}

impl<'a> Unrolling<'a> {
    pub fn new(instance: &'a Instance, slice: &Slice) -> Self {
        let mut encoder = Encoder::new(instance);
        let (frame, keeps_invariant) = Frame::of_slice(&mut encoder, slice);
        let (is_initial, initial_choices) = frame.is_initial(&mut encoder);
        Unrolling {
            encoder,
            slice: slice.clone(),
            is_initial,
            initial_choices,
            frames: vec![(frame, keeps_invariant)],
            steps: Vec::new(),
        }
    }

    /// A path of at most `depth` steps that calls none of `avoided`, from `start` or else from an
    /// initial state. `Impossible` speaks of this depth only.
    pub fn path(
        &mut self,
        start: Option<&[Value]>,
        goal: &Goal,
        depth: usize,
        avoided: &[usize],
        budget: &mut Budget,
    ) -> Answer<ProposedPath> {
        while self.steps.len() < depth {
            let before = self.encoder.circuit.size();
            self.deepen();
            if !budget.spend((self.encoder.circuit.size() - before) as u64) {
                return Answer::OutOfBudget;
            }
        }
        let (mut lits, _) = self.frames[depth].0.goal(&mut self.encoder, goal);
        lits.push(self.frames[depth].1);
        lits.extend(start.map_or_else(
            || vec![self.is_initial],
            |state| self.frames[0].0.is(&mut self.encoder, state),
        ));
        let taken = self.steps[..depth].iter().flat_map(|step| &step.taken);
        lits.extend(
            taken
                .filter(|(operation, ..)| avoided.contains(operation))
                .map(|&(_, is_taken, _)| !is_taken),
        );
        self.encoder.solve(&lits, budget).map(|()| ProposedPath {
            start: self.frames[0].0.read(&self.encoder),
            start_hints: self.encoder.read_hints(&self.initial_choices),
            steps: self.steps[..depth]
                .iter()
                .zip(&self.frames[1..])
                .filter_map(|(step, (to, _))| step.read(&self.encoder, to))
                .collect(),
        })
    }

    fn deepen(&mut self) {
        let (to, keeps_invariant) = Frame::of_slice(&mut self.encoder, &self.slice);
        let (from, is_reached) = &mut self.frames[self.steps.len()];
        let step = Step::new(&mut self.encoder, &self.slice, from, &to);
        let is_reached = self.encoder.circuit.all([*is_reached, step.holds, keeps_invariant]);
        self.frames.push((to, is_reached));
        self.steps.push(step);
    }
}
