//! Which operations and clauses use which variables. A variable is its position in a state.

use itertools::Itertools;

use crate::Model;

/// Ascending.
#[derive(Debug)]
pub struct Access {
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
}

#[derive(Debug)]
pub struct Dependencies {
    pub operations: Vec<Access>,
    /// The variables of each clause of the invariant.
    pub clauses: Vec<Vec<usize>>,
    /// By variable, the least of those that clauses tie it to, directly or through others.
    pub groups: Vec<usize>,
    /// By variable, the clauses that mention it.
    mentions: Vec<Vec<usize>>,
    /// By variable, the operations that write it.
    writers: Vec<Vec<usize>>,
    /// By group, its variables.
    members: Vec<Vec<usize>>,
}

impl Dependencies {
    pub(crate) fn of(model: &Model) -> Dependencies {
        let (variables, count) = (&model.variables, model.variables.len());
        let clauses = model.invariant.iter().map(|it| variables.mentioned_in(it)).collect_vec();
        let (mut mentions, mut members) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut groups = (0..count).collect_vec();
        for (index, clause) in clauses.iter().enumerate() {
            clause.iter().for_each(|&variable| mentions[variable].push(index));
            let tied =
                clause.iter().map(|&variable| groups[variable]).sorted().dedup().collect_vec();
            if tied.len() > 1 {
                groups.iter_mut().filter(|it| tied.contains(it)).for_each(|it| *it = tied[0]);
            }
        }
        groups.iter().enumerate().for_each(|(variable, &group)| members[group].push(variable));
        let operations = model.operations.iter().map(|it| Access {
            reads: variables.positions(it.body.reads()),
            writes: variables.positions(it.body.writes()),
        });
        let (operations, mut writers) = (operations.collect_vec(), vec![Vec::new(); count]);
        for (index, access) in operations.iter().enumerate() {
            access.writes.iter().for_each(|&variable| writers[variable].push(index));
        }
        Dependencies { operations, clauses, groups, mentions, writers, members }
    }

    /// The operations that write one of `variables`, ascending.
    pub fn writers_of(&self, variables: impl IntoIterator<Item = usize>) -> Vec<usize> {
        union(&self.writers, variables)
    }

    /// The variables of the group that `variable` is in, ascending.
    pub fn tied_to(&self, variable: usize) -> &[usize] {
        &self.members[self.groups[variable]]
    }

    /// The clauses that mention one of `variables`, ascending.
    pub fn clauses_of(&self, variables: impl IntoIterator<Item = usize>) -> Vec<usize> {
        union(&self.mentions, variables)
    }

    /// The clauses that are tied to `variables`, ascending. No others restrict them.
    pub fn clauses_on(&self, variables: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let groups = variables.into_iter().map(|it| self.groups[it]).sorted_unstable().dedup();
        self.clauses_of(groups.flat_map(|it| &self.members[it]).copied())
    }
}

fn union(lists: &[Vec<usize>], indices: impl IntoIterator<Item = usize>) -> Vec<usize> {
    indices.into_iter().flat_map(|it| &lists[it]).copied().sorted_unstable().dedup().collect()
}
