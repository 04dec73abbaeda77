//! What a device is sent for one call: a list of actions.

use std::time::Duration;

use hil_model::SymbolId;

use crate::mapping::conversion::Conversion;
use crate::mapping::scope::Formula;
use crate::mapping::source::{Address, Source};

#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub name: String,
    /// The symbols that its formulas mention.
    pub parameters: Vec<SymbolId>,
    pub actions: Vec<Act>,
    /// In the model's order.
    pub results: Vec<Source>,
    /// Whether the device can be seen to refuse it.
    pub can_refuse: bool,
    pub is_reset: bool,
}

#[derive(Clone, Debug)]
pub enum Act {
    /// One of a protocol's actions, with the formula for each of its values.
    Send { at: Address, formulas: Vec<Formula>, conversion: Conversion },
    /// `wait_ms`.
    Wait(Duration),
    /// `boot_ms`: the action before it restarts the device, and may get no answer.
    Boot(Duration),
    /// What stands for a `reset` that the mapping leaves out: the target restarts the device.
    Restart,
    /// `until`: reads until the value is there.
    Await(Comparison),
    /// `refused_unless`.
    Require(Comparison),
}

/// A reading, and the value that it should have.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub at: Address,
    pub wanted: Formula,
    pub conversion: Conversion,
}

/// Something that the device does by itself, which stands for a call of an operation.
#[derive(Clone, Debug)]
pub struct Event {
    pub at: Address,
    /// Its index in the model.
    pub operation: usize,
    pub arguments: Vec<Source>,
    pub results: Vec<Source>,
}
