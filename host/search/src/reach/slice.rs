//! Which part of the model can influence a goal.

use fixedbitset::FixedBitSet;
use hil_model::{Dependencies, Instance};
use hil_solver::{Goal, Slice, Validity};
use itertools::Itertools;

/// The smallest part that holds `variables`, and is closed under "is read by an operation that
/// writes one" and "shares a clause of the invariant".
pub fn slice(uses: &Dependencies, variables: impl IntoIterator<Item = usize>) -> Slice {
    let mut inside: FixedBitSet = variables.into_iter().collect();
    loop {
        let (before, operations) = (inside.count_ones(..), uses.writers_of(inside.ones()));
        let invariant = uses.clauses_on(inside.ones());
        inside.extend(operations.iter().flat_map(|&it| &uses.operations[it].reads).copied());
        inside.extend(invariant.iter().flat_map(|&it| &uses.clauses[it]).copied());
        if inside.count_ones(..) == before {
            return Slice { variables: inside.ones().collect(), operations, invariant };
        }
    }
}

/// The variables that decide whether `goal` has a member in a state, ascending.
pub fn deciding(instance: &Instance, goal: &Goal) -> Vec<usize> {
    let broken = if let Validity::Breaking(clause) = &goal.call { Some(clause) } else { None };
    let predicates = goal.conditions.iter().chain(broken);
    let mentioned = predicates.flat_map(|it| instance.model.variables.mentioned_in(it));
    let read = instance.dependencies().operations[goal.operation].reads.iter().copied();
    mentioned.chain(read).sorted_unstable().dedup().collect()
}
