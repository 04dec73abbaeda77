//! Bounded model checking: paths of up to a given length.

use hil_model::State;
use itertools::Itertools;

use crate::encode::{Choices, Encoder};
use crate::frame::{Frame, Step};
use crate::lit::Lit;
use crate::{Answer, Budget, Coin, Goal, ProposedPath, Scope};

/// Serves one depth. One solver for all depths would make each as slow as the deepest.
pub struct Unrolling<'a> {
    encoder: Encoder<'a>,
    is_initial: Lit,
    initial_choices: Choices,
    /// One more than there are steps.
    frames: Vec<Frame>,
    steps: Vec<Step>,
    /// That each step leads to the next frame, and that every frame keeps the invariant.
    is_path: Lit,
}

/// Which paths count.
#[derive(Clone, Copy)]
pub struct Wanted<'w> {
    /// `None` is where the scope's paths begin.
    pub start: Option<&'w State>,
    pub goal: &'w Goal,
    /// Operations that are not called on the way.
    pub avoided: &'w [usize],
}

impl<'a> Unrolling<'a> {
    pub fn new(scope: &Scope<'a>, depth: usize) -> Self {
        let (mut encoder, scope) = (Encoder::new(scope.instance), &scope.lightened());
        let (mut frames, mut demands): (Vec<Frame>, Vec<Lit>) =
            (0..=depth).map(|_| Frame::of_scope(&mut encoder, scope)).unzip();
        let (is_initial, initial_choices) = frames[0].is_initial(&mut encoder, scope);
        let step = |index| {
            let (earlier, later) = frames.split_at_mut(index + 1);
            Step::new(&mut encoder, &scope.slice, &mut earlier[index], &later[0])
        };
        let steps = (0..depth).map(step).collect_vec();
        demands.extend(steps.iter().map(|step| step.holds));
        let is_path = encoder.circuit.all(demands);
        Unrolling { encoder, is_initial, initial_choices, frames, steps, is_path }
    }

    /// About the work that it took to build, and that the simplest question about it takes.
    pub fn size(&self) -> u64 {
        self.encoder.circuit.size() as u64
    }

    /// `Impossible` speaks of this depth only.
    pub fn path(&mut self, wanted: Wanted, budget: &mut Budget) -> Answer<ProposedPath> {
        let lits = self.assumptions(wanted);
        self.encoder.solve(&lits, budget).map(|()| self.read())
    }

    /// A path at whose end the variables in `steered`, in that order, are what `coin` says if they can be.
    pub fn steered_path(
        &mut self,
        wanted: Wanted,
        steered: &[usize],
        coin: Coin,
        budget: &mut Budget,
    ) -> Answer<ProposedPath> {
        let lits = self.assumptions(wanted);
        self.encoder.solve(&lits, budget).map(|()| {
            let last = &self.frames[self.steps.len()];
            let terms = steered.iter().filter_map(|&index| last.term(index).as_ref());
            self.encoder.steer(terms, &lits, coin, budget);
            self.read()
        })
    }

    fn assumptions(&mut self, Wanted { start, goal, avoided }: Wanted) -> Vec<Lit> {
        let mut lits = vec![self.is_path];
        lits.extend(start.map_or_else(
            || vec![self.is_initial],
            |state| self.frames[0].is(&mut self.encoder, state),
        ));
        lits.extend(self.frames[self.steps.len()].goal(&mut self.encoder, goal).0);
        let taken = self.steps.iter().flat_map(|step| &step.taken);
        let shunned = taken.filter(|(operation, ..)| avoided.contains(operation));
        lits.extend(shunned.map(|&(_, is_taken, _)| !is_taken));
        lits
    }

    fn read(&self) -> ProposedPath {
        let steps = self.steps.iter().zip(&self.frames[1..]);
        ProposedPath {
            start: self.frames[0].read(&self.encoder),
            start_hints: self.encoder.read_hints(&self.initial_choices),
            steps: steps.filter_map(|(step, to)| step.read(&self.encoder, to)).collect(),
        }
    }
}
