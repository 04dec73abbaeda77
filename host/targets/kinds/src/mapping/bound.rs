//! What a mapping means for one model.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use hil_model::{Instance, Value};
use regex::Regex;

use crate::device::protocol::Protocol;
use crate::mapping::port::Port;
use crate::mapping::raw::Raw;
use crate::mapping::routine::{Act, Event, Routine};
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

    /// The values of each action of a call. All are worked out first, so that no call is left half made.
    pub fn encode(&self, routine: &Routine, arguments: &[Value]) -> Result<Vec<Vec<Raw>>, String> {
        let mut evaluator = self.instance.evaluator();
        evaluator.load(&routine.parameters, arguments);
        let encode = |act: &Act| match act {
            Act::Send { at, formulas, conversion } => {
                let values: Result<Vec<_>, _> =
                    formulas.iter().map(|it| it.raw(&mut evaluator, conversion)).collect();
                values
                    .and_then(|values| self.protocol(*at).check(at.index, &values).map(|()| values))
            }
            Act::Await(it) | Act::Require(it) => {
                Ok(vec![it.wanted.raw(&mut evaluator, &it.conversion)?])
            }
            Act::Wait(_) | Act::Boot(_) | Act::Restart => Ok(Vec::new()),
        };
        let values: Result<_, String> = routine.actions.iter().map(encode).collect();
        values.map_err(|why| {
            format!("the mapping cannot carry this call of `{}`: {why}", routine.name)
        })
    }

    /// Whether the device could be given these arguments, if it has the operation at all.
    pub fn can_carry(&self, operation: usize, arguments: &[Value]) -> bool {
        self.operations[operation].as_ref().is_none_or(|it| self.encode(it, arguments).is_ok())
    }

    /// Whether the device has acted on `routine` by its end. A wait at its end says so.
    pub fn is_synchronous(&self, routine: &Routine) -> bool {
        match routine.actions.iter().rfind(|act| !matches!(act, Act::Require(_))) {
            Some(Act::Send { at, .. }) => self.protocol(*at).is_synchronous(at.index),
            None if routine.is_reset => {
                self.operations.iter().flatten().all(|it| self.is_synchronous(it))
            }
            _ => true,
        }
    }

    pub fn protocol(&self, at: Address) -> &dyn Protocol {
        &*self.connections[at.connection].protocol
    }
}
