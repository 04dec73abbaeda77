//! What a mapping means for one model.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use hil_model::Instance;
use regex::Regex;

use crate::device::protocol::Protocol;
use crate::mapping::port::Port;
use crate::mapping::routine::{Event, Routine};
use crate::mapping::source::{Address, Source};

pub struct Mapping {
    /// The model, with the symbols that the mapping's formulas bind.
    pub instance: Instance,
    /// The main one first.
    pub connections: Vec<Endpoint>,
    pub identity: Vec<Identity>,
    pub reset: Routine,
    /// It is the reset, unless the mapping has one.
    pub safe_state: Routine,
    pub inject: Option<Routine>,
    /// In the model's order. One that is unavailable, or that the host does not call, has none.
    pub operations: Vec<Option<Routine>>,
    pub events: Vec<Event>,
    /// In the order of the interface's variables.
    pub variables: Vec<Source>,
    pub can_refuse: bool,
    /// The pause between two readings of a step that takes time.
    pub period: Duration,
}

/// One connection: how it is reached, and what is spoken on it.
pub struct Endpoint {
    pub port: Port,
    pub protocol: Arc<dyn Protocol>,
}

/// A reading that says which device this is.
pub struct Identity {
    pub at: Address,
    pub expect: Option<Regex>,
}

impl Mapping {
    /// The connections that speak `P`, each with its number.
    pub fn speaking<P: Protocol>(&self) -> impl Iterator<Item = (usize, &P)> {
        let protocols = self.connections.iter().map(|it| &*it.protocol as &dyn Any);
        protocols.enumerate().filter_map(|(number, it)| Some((number, it.downcast_ref()?)))
    }

    pub fn protocol(&self, at: Address) -> &dyn Protocol {
        &*self.connections[at.connection].protocol
    }
}
