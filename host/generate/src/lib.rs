//! Partitions each operation into classes, and finds tests for them.
//!
//! `partition` reads an operation's text. Each `strategy` proposes templates from that, and `plan`
//! grows them into a tree and gives each class its status, asking `reach` for a path to it.
//! `sequence` then adds the tests that are more than one call, and the steps that show hidden state.

mod classify;
mod covering;
mod faults;
mod injection;
mod inspect;
mod machines;
mod mutant;
mod mutation;
mod partition;
mod plan;
mod sequence;
mod stale;
mod strategy;
mod tuning;
pub mod walk;

use hil_model::{Diagnostic, Instance};
use hil_search::reach::Reach;
use hil_suite::{Suite, SuiteOptions};
pub use inspect::{Finding, Inspector, SplitCheck};
pub use machines::test_machine;
pub use mutant::Mutant;
pub use mutation::{Fate, Score, StrategyScore};
pub use stale::load_current;

/// The same instance and options always give the same suite. Fails if there is no initial state,
/// or the guidance cannot be followed.
pub fn generate(instance: &Instance, options: &SuiteOptions) -> Result<Suite, Diagnostic> {
    let mut reach = Reach::from_initialisation(instance, options.effort)?;
    let invariant = faults::examine(&mut reach);
    let mut suite =
        Suite { options: options.clone(), faults: invariant.faults(), ..Suite::default() };
    let subjects: Vec<_> = (0..instance.model.operations.len())
        .map(|it| strategy::Subject::new(instance, it))
        .collect();
    let mut paths = Vec::new();
    for subject in &subjects {
        paths.extend(plan::add_operation(&mut suite, &mut reach, &invariant, subject)?);
    }
    sequence::add_sequences(&mut suite, &mut reach, &subjects, &paths)?;
    // Neighbours chain best, and a shard takes neighbours.
    suite.tests.sort_by_key(|test| suite.classes[test.class].operation);
    // Without an initial state there is no reset for an injection to follow.
    if options.guidance.injects && !suite.tests.is_empty() {
        injection::add_tests(instance, &mut suite);
    }
    let mut inspector = Inspector { reach };
    let warnings = inspector.warnings(&suite);
    suite.warnings.extend(warnings.into_iter().chain(inspector.reach.into_warnings()));
    Ok(suite)
}
