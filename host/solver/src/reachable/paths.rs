//! Answers goals from finished diagrams.

use itertools::Itertools;

use super::{Reachable, STATE};
use crate::bdd::{Bdd, Variable, Wish};
use crate::{Answer, Budget, Goal, ProposedPath, ProposedStep};

const CONDITION_WORK: Budget = Budget(2_500);

/// The bit of the state that a variable stands for, now or next.
fn bit_of(variable: Variable) -> Option<usize> {
    Some(variable.checked_sub(STATE)? as usize / 2)
}

impl Reachable<'_> {
    /// `Impossible` if no path through states that keep the invariant leads to `goal`. `Found` says
    /// whether nothing was left out, so that there very likely is one.
    pub fn has(&mut self, goal: &Goal, budget: &mut Budget) -> Answer<bool> {
        self.sources(goal, budget).map(|(_, is_whole)| is_whole && self.is_exact)
    }

    /// As [`has`](Self::has), with a path that leaves the controller no choice if there is one.
    pub fn path(&mut self, goal: &Goal, budget: &mut Budget) -> Answer<(ProposedPath, bool)> {
        match self.sources(goal, budget) {
            Answer::Found((sources, is_whole)) => (self.path_into(sources))
                .map_or(Answer::OutOfBudget, |it| Answer::Found((it, is_whole && self.is_exact))),
            Answer::Impossible => Answer::Impossible,
            Answer::OutOfBudget => Answer::OutOfBudget,
        }
    }

    /// The states from which `goal` can be called, if one of them is reached, and whether all its
    /// conditions count. Those whose diagrams are large do not.
    fn sources(&mut self, goal: &Goal, budget: &mut Budget) -> Answer<(Bdd, bool)> {
        self.tidy();
        let (lits, _) = self.now.goal(&mut self.encoder, goal);
        let (mut all, mut is_whole) = (Bdd::TRUE, true);
        for lit in lits {
            self.diagrams.allow(CONDITION_WORK);
            let own = (!self.too_large.contains(&lit)).then(|| self.conjunction(&[lit])).flatten();
            let both = own.and_then(|own| self.diagrams.and(all, own));
            self.too_large.extend(own.is_none().then_some(lit));
            (all, is_whole) = (both.unwrap_or(all), is_whole && both.is_some());
            budget.spend(CONDITION_WORK.0 - self.diagrams.budget_left().0);
        }
        self.diagrams.allow(*budget);
        let sources = self.without_inputs(all);
        let is_reached = sources.and_then(|sources| self.diagrams.meets(self.all(), sources));
        *budget = self.diagrams.budget_left();
        match sources.zip(is_reached) {
            Some((sources, true)) => Answer::Found((sources, is_whole)),
            Some(_) => Answer::Impossible,
            None => Answer::OutOfBudget,
        }
    }

    fn path_into(&mut self, sources: Bdd) -> Option<ProposedPath> {
        let mut home = vec![false; self.bits.len()];
        let start = self.diagrams.pick([self.rings[0], Bdd::TRUE], &|_| Wish::Rather(false))?;
        start.into_iter().filter_map(bit_of).for_each(|bit| home[bit] = true);
        let depth =
            self.rings.partition_point(|&it| self.diagrams.meets(it, sources) == Some(false));
        // The less a state differs from the start, the shorter the path to it tends to be.
        let near_home = |variable| Wish::Rather(bit_of(variable).is_some_and(|bit| home[bit]));
        let away = self.diagrams.pick([*self.rings.get(depth)?, sources], &near_home)?;
        let mut state = home.clone();
        away.into_iter().filter_map(bit_of).for_each(|bit| state[bit] ^= true);

        let mut steps = Vec::new();
        while let Some(ring) = self.first_ring(&state).checked_sub(1) {
            steps.push(self.step_back(&mut state, ring, &home)?);
        }
        steps.reverse();
        let is_state = |it| bit_of(it).map_or(Wish::Rather(false), |bit| Wish::Must(state[bit]));
        let inputs = self.diagrams.pick([self.initial.0, Bdd::TRUE], &is_state)?;
        self.show(&state, &inputs);
        Some(ProposedPath {
            start: self.read_state(),
            start_hints: self.encoder.read_hints(&self.initial.1),
            steps,
        })
    }

    fn first_ring(&self, state: &[bool]) -> usize {
        let value = |variable| bit_of(variable).is_some_and(|bit| state[bit]);
        self.rings.partition_point(|&ring| !self.diagrams.holds(ring, &value))
    }

    /// Moves `state`, which is first reached just after `ring`, to as early a predecessor as it has.
    fn step_back(
        &mut self,
        state: &mut [bool],
        ring: usize,
        home: &[bool],
    ) -> Option<ProposedStep> {
        let index = *self.reached_by.get(ring)?;
        let transition = &self.transitions[index];
        let leads_there = |variable: Variable| match bit_of(variable) {
            None => Wish::Rather(false),
            Some(bit) if variable % 2 == 1 || !transition.writes_bit[bit] => Wish::Must(state[bit]),
            Some(bit) => Wish::Rather(home[bit]),
        };
        let source = |ring: Bdd, relation: Bdd| self.diagrams.pick([ring, relation], &leads_there);
        let earliest =
            self.rings[..ring].partition_point(|&it| source(it, transition.relation).is_none());
        let against = source(self.rings[earliest], transition.with_inputs)?;
        self.show(state, &[]);
        let after = self.read_state();
        for bit in self.transitions[index].writes_bit.iter().positions(|&is_written| is_written) {
            state[bit] = home[bit] ^ against.contains(&(STATE + 2 * bit as Variable));
        }
        self.show(state, &against);
        let transition = &self.transitions[index];
        let hints = self.encoder.read_hints(&transition.choices);
        Some(ProposedStep { operation: transition.operation, hints, state: after })
    }

    /// Makes this the circuit's last solution, so that values can be read from it.
    fn show(&mut self, state: &[bool], inputs: &[Variable]) {
        let is_set =
            |&(_, variable): &(_, &Variable)| *variable < STATE && inputs.contains(variable);
        let inputs = self.variables.iter().filter(is_set).map(|(&lit, _)| lit);
        let bits = self.bits.iter().zip(state).filter(|&(_, &is_one)| is_one).map(|(it, _)| it.0);
        self.encoder.circuit.set_solution(inputs.chain(bits));
    }
}
