//! One operation as a diagram.

use std::collections::BTreeSet;

use hil_model::SymbolId;

use super::{Reachable, STATE};
use crate::bdd::{Bdd, Fate, Variable};
use crate::encode::Choices;
use crate::frame::same;

pub struct Transition {
    pub operation: usize,
    /// For each bit of the state.
    pub writes_bit: Vec<bool>,
    writes: BTreeSet<SymbolId>,
    /// What it reads, what it writes, and what the invariant ties to the latter.
    footprint: BTreeSet<SymbolId>,
    /// Over the arguments and choices, the state, and the next value of what is written.
    pub with_inputs: Bdd,
    pub relation: Bdd,
    pub choices: Choices,
}

impl Transition {
    /// Whether the order of the two can matter. A transition interferes with itself.
    pub fn interferes_with(&self, other: &Transition) -> bool {
        !self.writes.is_disjoint(&other.footprint) || !other.writes.is_disjoint(&self.footprint)
    }
}

impl Reachable<'_> {
    pub(super) fn transition(&mut self, operation: usize) -> Option<Transition> {
        let model = &self.scope.instance.model;
        let call = self.now.call(&mut self.encoder, operation);
        let mut lits = vec![call.is_valid];
        for (&position, next) in &self.next.state {
            let variable = &model.variables[position];
            lits.extend(call.writes.get(variable).map(|it| same(&mut self.encoder, next, it)));
        }
        let with_inputs = self.conjunction(&lits)?;
        let writes: BTreeSet<SymbolId> = call.writes.keys().copied().collect();
        let clauses = self.scope.slice.invariant.iter().map(|&index| &model.invariant[index]);
        let tied = clauses.map(|it| it.free_symbols()).filter(|it| !it.is_disjoint(&writes));
        let own = &model.operations[operation].body.reads() | &writes;
        Some(Transition {
            operation,
            writes_bit: self
                .bits
                .iter()
                .map(|it| writes.contains(&model.variables[it.1]))
                .collect(),
            footprint: tied.flatten().chain(own).collect(),
            writes,
            with_inputs,
            relation: self.without_inputs(with_inputs)?,
            choices: call.choices.clone(),
        })
    }

    /// What is reached so far, and what one transition leads to from there.
    pub(super) fn image(&mut self, index: usize) -> Option<Bdd> {
        let (all, Transition { writes_bit, relation, .. }) = (self.all(), &self.transitions[index]);
        let fate = |variable: Variable| match variable - STATE {
            offset if offset % 2 == 1 => Fate::Renamed,
            offset if writes_bit[offset as usize / 2] => Fate::Quantified,
            _ => Fate::Kept,
        };
        let image = self.diagrams.product(all, *relation, 2 + index as u32, &fate)?;
        let image = self.diagrams.and(image, self.sound)?;
        self.diagrams.or(all, image)
    }
}
