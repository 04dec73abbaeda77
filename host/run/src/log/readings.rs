//! Holds the rows between a call and its outcome to the invariant.

use hil_bind::Clause;
use hil_model::State;
use itertools::Itertools;

use crate::log::objection::Objection;
use crate::log::row::Row;
use crate::log::tracker::Tracker;
use crate::runner::is_noise;

/// Only the clauses that the row has all the variables of.
pub fn check_invariant(tracker: &Tracker, row: &Row) -> Result<(), Objection> {
    let (rules, model) = (tracker.rules, tracker.rules.model());
    let Some((interface, likely)) = rules.interface.zip(tracker.belief.values.first()) else {
        return Ok(());
    };
    let values = row.state.iter().zip(likely.iter());
    let state: State =
        values.map(|(logged, likely)| logged.as_ref().unwrap_or(likely).clone()).collect();
    let missing = model.variables.iter().zip(&row.state).filter(|it| it.1.is_none()).collect_vec();
    let mut evaluator = rules.instance.evaluator();
    evaluator.load_state(&state);
    let is_broken = |clause: &&Clause| {
        let is_missing = |it| missing.iter().any(|missing| *missing.0 == it);
        let observed = || interface.observable().iter().map(|&it| state[it].clone()).collect_vec();
        clause.is_watched()
            && evaluator.refutes(&clause.predicate)
            && !clause.predicate.free_symbols().into_iter().any(is_missing)
            && !is_noise(rules.instance, interface, &observed(), &clause.predicate)
    };
    let Some(clause) = interface.demands.clauses.iter().find(is_broken) else { return Ok(()) };
    let message = format!("on the way to an outcome, the controller breaks {clause}");
    Err(Objection::new(rules, row, message, Some(clause.predicate.span())).help(
        "if it may lag in this until the deadline, name the clause under `lagging` in hil.toml",
    ))
}
