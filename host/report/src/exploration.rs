//! A state space, for people.

use hil_model::{Diagnostic, Exploration, Model};
use itertools::Itertools;

use crate::text::{counted, trace};

pub fn summary(model: &Model, found: &Exploration) -> String {
    let extent =
        if found.complete { "all that are reachable" } else { "not all: a limit hid the rest" };
    let mut text = format!(
        "{}: {} and {} ({extent})\n",
        model.name,
        counted(found.states, "state"),
        counted(found.transitions, "transition")
    );
    if found.violation.is_none() && found.deadlock.is_none() {
        text += "they keep the invariant, and none is a deadlock\n";
    }
    if !found.never_enabled.is_empty() {
        text += &format!(
            "not enabled in any: {}\n",
            found.never_enabled.iter().map(|&index| &model.operations[index].name).join(", ")
        );
    }
    text
}

/// Each with a shortest way to it.
pub fn faults(model: &Model, found: &Exploration) -> Vec<Diagnostic> {
    let violation = found.violation.iter().map(|(steps, clause)| {
        Diagnostic::error(format!("the invariant is broken by: {}", trace(model, steps)))
            .label(clause.span(), "false after that")
    });
    let deadlock = found.deadlock.iter().map(|steps| {
        Diagnostic::error(format!("no operation is enabled after: {}", trace(model, steps)))
    });
    let error = found.error.iter().map(|(steps, error)| Diagnostic {
        message: format!("{error}, after: {}", trace(model, steps)),
        ..error.diagnostic()
    });
    violation.chain(deadlock).chain(error).collect()
}
