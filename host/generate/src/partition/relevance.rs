//! Which variables matter to an operation.

use hil_model::{Access, Expr, Instance, SymbolId};
use itertools::Itertools;

/// Steps 2 and 3 of the method: the relevant variables, and the clauses that restrict them.
pub struct Relevance {
    /// Those that the operation mentions first, then those that the invariant ties to them.
    pub variables: Vec<SymbolId>,
    pub typing: Vec<Expr>,
    pub non_typing: Vec<Expr>,
}

impl Relevance {
    pub fn of(instance: &Instance, operation: usize) -> Relevance {
        let (model, uses) = (&*instance.model, instance.dependencies());
        let Access { reads, writes } = &uses.operations[operation];
        // The old value of what a choice overwrites could only be set up by luck.
        let writes = if model.operations[operation].body.may_choose() { &[] } else { &writes[..] };
        let mentioned = [reads, writes].concat();
        let all = mentioned.iter().flat_map(|&it| uses.tied_to(it)).unique();
        let variables = all.map(|it| (!mentioned.contains(it), model.variables[*it]));
        let variables = variables.sorted_by_key(|&(is_tied, it)| (is_tied, &model[it].name, it));
        let (typing, non_typing) = (uses.clauses_on(mentioned.iter().copied()).into_iter())
            .map(|index| model.invariant[index].clone())
            .partition(|it| model.typed_by(it).is_some());
        Relevance { variables: variables.map(|it| it.1).collect(), typing, non_typing }
    }

    pub fn clauses(&self) -> Vec<Expr> {
        [&self.typing[..], &self.non_typing].concat()
    }
}
