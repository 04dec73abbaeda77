//! What every part of a run works from.

use hil_bind::Interface;
use hil_model::Instance;
use hil_suite::Suite;

use crate::runner::RunOptions;
use crate::runner::belief::{Abilities, Tracker};

/// A model, a suite, and how to judge it.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub instance: &'a Instance,
    pub interface: &'a Interface,
    pub suite: &'a Suite,
    pub options: &'a RunOptions,
}

impl<'a> Runner<'a> {
    pub(crate) fn tracker(&self, abilities: Abilities) -> Tracker<'a> {
        Tracker::new(self.instance, self.interface, self.options, abilities)
    }
}
