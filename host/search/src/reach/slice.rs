//! Which part of the model can influence a goal.

use fixedbitset::FixedBitSet;
use hil_model::{Expr, Model, SymbolId};
use hil_solver::{Goal, Slice, Validity};
use itertools::Itertools;

/// The variables that an operation uses, by their indices in a state.
pub struct Access {
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
}

/// Who uses which variable.
pub struct Dependencies {
    /// By symbol.
    indices: Vec<Option<usize>>,
    pub operations: Vec<Access>,
    /// The variables of each clause of the invariant.
    pub clauses: Vec<Vec<usize>>,
    /// By variable, the least of those that clauses tie it to, directly or through others.
    pub groups: Vec<usize>,
}

impl Dependencies {
    pub fn of(model: &Model) -> Dependencies {
        let mut indices = vec![None; model.symbols.len()];
        for (index, variable) in model.variables.iter().enumerate() {
            indices[variable.index()] = Some(index);
        }
        let groups = (0..model.variables.len()).collect();
        let mut this =
            Dependencies { indices, operations: Vec::new(), clauses: Vec::new(), groups };
        this.clauses = model.invariant.iter().map(|clause| this.variables_in(clause)).collect();
        for clause in this.clauses.iter().filter(|variables| variables.len() > 1) {
            let tied = clause.iter().map(|&variable| this.groups[variable]).sorted().collect_vec();
            this.groups.iter_mut().filter(|it| tied.contains(it)).for_each(|it| *it = tied[0]);
        }
        let bodies = model.operations.iter().map(|operation| &operation.body);
        this.operations = bodies
            .map(|it| Access { reads: this.among(it.reads()), writes: this.among(it.writes()) })
            .collect();
        this
    }

    fn among(&self, symbols: impl IntoIterator<Item = SymbolId>) -> Vec<usize> {
        symbols.into_iter().filter_map(|symbol| self.index(symbol)).sorted().collect()
    }

    fn index(&self, symbol: SymbolId) -> Option<usize> {
        *self.indices.get(symbol.index())?
    }

    /// Ascending.
    pub fn variables_in(&self, expr: &Expr) -> Vec<usize> {
        let mut variables = Vec::new();
        expr.walk(&mut |part| variables.extend(part.as_symbol().and_then(|it| self.index(it))));
        variables.into_iter().sorted().dedup().collect()
    }

    /// The smallest part that holds `variables`, and is closed under "is read by an operation that
    /// writes one" and "shares a clause of the invariant".
    pub fn slice(&self, variables: impl IntoIterator<Item = usize>) -> Slice {
        let mut inside: FixedBitSet = variables.into_iter().collect();
        loop {
            let meets = |variables: &[usize]| variables.iter().any(|&it| inside.contains(it));
            let operations = self.operations.iter().positions(|it| meets(&it.writes)).collect_vec();
            let invariant = self.clauses.iter().positions(|it| meets(it)).collect_vec();
            let before = inside.count_ones(..);
            inside.extend(operations.iter().flat_map(|&it| &self.operations[it].reads).copied());
            inside.extend(invariant.iter().flat_map(|&it| &self.clauses[it]).copied());
            if inside.count_ones(..) == before {
                return Slice { variables: inside.ones().collect(), operations, invariant };
            }
        }
    }

    /// The clauses of the invariant that are tied to `variables`. No others restrict them.
    pub fn clauses_on(&self, variables: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let groups: FixedBitSet = variables.into_iter().map(|it| self.groups[it]).collect();
        let is_tied = |clause: &Vec<usize>| {
            clause.first().is_some_and(|&it| groups.contains(self.groups[it]))
        };
        self.clauses.iter().positions(is_tied).collect()
    }

    /// The variables that decide whether `goal` has a member in a state, ascending.
    pub fn deciding(&self, goal: &Goal) -> Vec<usize> {
        let broken = if let Validity::Breaking(clause) = &goal.call { Some(clause) } else { None };
        let mentioned = goal.conditions.iter().chain(broken).flat_map(|it| self.variables_in(it));
        mentioned
            .chain(self.operations[goal.operation].reads.iter().copied())
            .sorted()
            .dedup()
            .collect()
    }

    /// What decides whether and how `operation` can be called.
    pub fn slice_of(&self, operation: usize) -> Slice {
        let Access { reads, writes } = &self.operations[operation];
        self.slice(reads.iter().chain(writes).copied())
    }
}
