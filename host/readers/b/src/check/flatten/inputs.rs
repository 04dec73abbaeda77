//! The operations of seen machines that change what the model reads.
//!
//! No operation of the model can call them, so they stand for what its environment does.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use hil_model::{Expr, Operation, SymbolId};
use itertools::Itertools;

use super::Exports;
use crate::syntax::Relation;

/// In the order in which their machines are named.
pub(super) fn of(top: &Exports) -> Vec<Arc<Operation>> {
    let seen = only_seen(top);
    let is_own = |operation| top.operations.iter().any(|(_, own)| Arc::ptr_eq(own, operation));
    let candidates = seen
        .iter()
        .flat_map(|&machine| machine.operations.iter().map(move |(_, it)| (machine, it)))
        .filter(|(_, operation)| !is_own(operation))
        .unique_by(|(_, operation)| Arc::as_ptr(operation))
        .collect_vec();

    // An input may need another one to enable it, or to give it the value that it passes on.
    let variables: BTreeSet<SymbolId> =
        top.parts.iter().flat_map(|part| &part.variables).copied().collect();
    let writes = candidates.iter().map(|(_, it)| &it.body.writes() & &variables).collect_vec();
    let (mut read, mut chosen) = (read_by(top, &seen), BTreeSet::new());
    while let Some(next) =
        (0..candidates.len()).find(|it| !chosen.contains(it) && !writes[*it].is_disjoint(&read))
    {
        chosen.insert(next);
        read.extend(candidates[next].1.body.reads());
    }

    let inputs = chosen.into_iter().map(|index| candidates[index]).collect_vec();
    let refined = top.abstractions.iter().flat_map(|it| &it.operations);
    let own = top.operations.iter().map(|(_, it)| it).chain(refined);
    let uses = own.chain(inputs.iter().map(|it| it.1)).counts_by(|it| &it.name);
    let named = |&(machine, operation): &(&Exports, &Arc<Operation>)| match &machine.machine {
        Some(ident) if uses[&operation.name] > 1 => {
            let bare = operation.name.strip_prefix(&machine.prefix).unwrap_or(&operation.name);
            let name = format!("{}{}.{bare}", machine.prefix, ident.name).into();
            Arc::new(Operation { name, ..Operation::clone(operation) })
        }
        _ => operation.clone(),
    };
    inputs.iter().map(named).collect()
}

/// The machines that nothing includes. One that is included changes only as its includer says.
fn only_seen(top: &Exports) -> Vec<&Exports> {
    let (mut machines, mut known, mut included) = (vec![top], BTreeSet::new(), BTreeSet::new());
    let mut next = 0;
    while let Some(&machine) = machines.get(next) {
        for (relation, other) in &machine.used {
            included.extend((*relation != Relation::Sees).then_some(Rc::as_ptr(other)));
            machines.extend(known.insert(Rc::as_ptr(other)).then_some(&**other));
        }
        next += 1;
    }
    machines.into_iter().skip(1).filter(|&it| !included.contains(&std::ptr::from_ref(it))).collect()
}

/// What the operations read, and the invariant of all but the `seen` machines.
fn read_by(top: &Exports, seen: &[&Exports]) -> BTreeSet<SymbolId> {
    let theirs: BTreeSet<_> = seen.iter().flat_map(|it| &it.parts).map(Rc::as_ptr).collect();
    let own = top.parts.iter().filter(|part| !theirs.contains(&Rc::as_ptr(part)));
    let in_invariant = own.flat_map(|part| &part.invariant).flat_map(Expr::free_symbols);
    top.operations.iter().flat_map(|(_, it)| it.body.reads()).chain(in_invariant).collect()
}
