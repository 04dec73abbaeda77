//! The numbers that trade the generator's time against the size and the strength of its suites.

use hil_model::{Instance, Stepper};

/// For work that makes many calls, so that none may take long.
pub fn quick_stepper(instance: &Instance) -> Stepper<'_> {
    Stepper::new(instance, 2_048).with_work_limit(200_000)
}

/// Of the arguments that a transition's predicate allows, this many are looked at.
pub const TRANSITION_BREADTH: usize = 16;
pub const KNOWN_ARGUMENTS: usize = 4;
