//! Makes calls on a device, and reads its variables.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hil_bind::{Interface, Malformed};
use hil_link::RigError;
use hil_model::Value;
use itertools::Itertools;

use crate::device::connections::Connections;
use crate::device::fault::Fault;
use crate::device::protocol::Reply;
use crate::device::transcript::{Fields, Notice};
use crate::mapping::{Act, Address, Comparison, Leaf, Mapping, Raw, Routine, Source};
use crate::step::Action;

pub struct Driver {
    pub connections: Connections,
    pub interface: Interface,
    /// What the device showed last.
    pub state: Option<Vec<Value>>,
    /// The events that have not been taken yet, each with its connection.
    pub notices: Vec<(usize, Notice)>,
    /// The least time that an observation has taken.
    pub round_trip: Duration,
}

/// Why a step has no observation to be judged by.
pub enum Mishap {
    Fault(Fault),
    /// Nothing was sent.
    Unsendable(String),
    Rig(RigError),
}

/// A call that has been made.
pub struct Call {
    pub reply: Reply,
    /// When its last action was sent, and when that was answered.
    pub sent_at: Instant,
    pub answered_at: Instant,
    /// All its actions are known to have arrived as they were sent.
    pub is_delivered: bool,
}

impl From<Fault> for Mishap {
    fn from(fault: Fault) -> Mishap {
        Mishap::Fault(fault)
    }
}

impl From<RigError> for Mishap {
    fn from(error: RigError) -> Mishap {
        Mishap::Rig(error)
    }
}

impl Driver {
    pub fn new(connections: Connections, interface: &Interface) -> Driver {
        let interface = interface.clone();
        Driver {
            connections,
            interface,
            state: None,
            notices: Vec::new(),
            round_trip: Duration::MAX,
        }
    }

    pub fn mapping(&self) -> Arc<Mapping> {
        Arc::clone(&self.connections.mapping)
    }

    pub fn perform<'m>(
        &mut self,
        mapping: &'m Mapping,
        action: &Action,
    ) -> Result<(&'m Routine, Call), Mishap> {
        let lacking = |what: &str| Mishap::Unsendable(format!("the mapping has no way to {what}"));
        let (routine, arguments) = match action {
            Action::Reset => (&mapping.reset, Vec::new()),
            Action::Inject(state) => {
                (mapping.inject.as_ref().ok_or_else(|| lacking("inject a state"))?, state.to_vec())
            }
            Action::Call(operation, arguments) => {
                let name = &mapping.instance.model.operations[*operation].name;
                let routine = mapping.operations[*operation].as_ref();
                (routine.ok_or_else(|| lacking(&format!("call `{name}`")))?, arguments.clone())
            }
        };
        match self.call(routine, &arguments)? {
            Call { reply: Reply::Refused, .. } if *action == Action::Reset => {
                Err(Fault::Unexpected("the device refused the reset".to_owned()).into())
            }
            call => Ok((routine, call)),
        }
    }

    fn restart(&mut self) -> Result<(), RigError> {
        self.connections.restart()?.then_some(()).ok_or_else(|| RigError::Mapping {
            message: "the mapping has no `reset`, and the target has no way to restart the device"
                .to_owned(),
            help: "add `reset` to the mapping, or a `reset` or `power_cycle` command to the target"
                .to_owned(),
        })
    }

    /// Sends the actions of `routine`, up to the first that is refused.
    pub fn call(&mut self, routine: &Routine, arguments: &[Value]) -> Result<Call, Mishap> {
        let values =
            self.connections.mapping.encode(routine, arguments).map_err(Mishap::Unsendable)?;
        let (mut fields, mut is_refused, mut is_delivered) = (Fields::new(), false, true);
        if routine.is_reset {
            self.connections.all.iter_mut().try_for_each(|connection| connection.release())?;
        }
        let (mut sent_at, mut answered_at) = (Instant::now(), Instant::now());
        for (place, (act, values)) in routine.actions.iter().zip(&values).enumerate() {
            match act {
                Act::Send { at, .. } => {
                    let connection = &mut self.connections.all[at.connection];
                    let reboots = matches!(routine.actions.get(place + 1), Some(Act::Boot(_)));
                    sent_at = Instant::now();
                    match connection.act(at.index, values) {
                        Ok(Reply::Accepted(own)) => fields.extend(own),
                        Ok(Reply::Refused) => is_refused = true,
                        Err(Fault::Silent(_) | Fault::Lost(_)) if reboots => {}
                        Err(fault) => return Err(fault.into()),
                    }
                    answered_at = Instant::now();
                    is_delivered &= connection.has_delivered();
                }
                Act::Wait(time) => self.pause(*time)?,
                Act::Boot(time) => {
                    self.connections.await_boot(*time)?;
                    (sent_at, answered_at) = (Instant::now(), Instant::now());
                }
                Act::Restart => {
                    self.restart()?;
                    (sent_at, answered_at) = (Instant::now(), Instant::now());
                }
                Act::Await(comparison) => self.await_value(comparison, &values[0])?,
                Act::Require(comparison) => is_refused = !self.holds(comparison, &values[0])?,
            }
            if is_refused {
                break;
            }
        }
        let reply = if is_refused { Reply::Refused } else { Reply::Accepted(fields) };
        Ok(Call { reply, sent_at, answered_at, is_delivered })
    }

    pub fn pause(&mut self, time: Duration) -> Result<(), Fault> {
        self.notices.extend(self.connections.listen(time)?);
        Ok(())
    }

    fn holds(&mut self, comparison: &Comparison, wanted: &Raw) -> Result<bool, Fault> {
        Ok(self.connections.read(&[comparison.at])?[0].is_same(wanted))
    }

    fn await_value(&mut self, comparison: &Comparison, wanted: &Raw) -> Result<(), Fault> {
        let mapping = self.mapping();
        let stated = mapping.connections[comparison.at.connection].port.timeout;
        let (limit, started) =
            (stated.unwrap_or(self.connections.options.step_deadline), Instant::now());
        loop {
            let is_last = started.elapsed() > limit;
            if self.holds(comparison, wanted)? {
                return Ok(());
            } else if is_last {
                return Err(Fault::Silent(format!(
                    "`until` did not see {wanted} within {limit:.1?}"
                )));
            }
            self.pause(mapping.period)?;
        }
    }

    /// The observable variables, as they are now.
    pub fn read_state(&mut self) -> Result<Result<Vec<Value>, Malformed>, Fault> {
        let mapping = self.mapping();
        self.read(&mapping.variables.iter().collect_vec(), &[])
    }

    pub fn read(
        &mut self,
        sources: &[&Source],
        fields: &[(String, Raw)],
    ) -> Result<Result<Vec<Value>, Malformed>, Fault> {
        let (readings, started) = (readings(sources), Instant::now());
        let values = self.connections.read(&readings)?;
        self.round_trip = self.round_trip.min(started.elapsed());
        let given = |leaf: &Leaf| match leaf.reading {
            Some(at) => readings.binary_search(&at).ok().map(|place| &values[place]),
            None => fields.iter().rfind(|field| field.0 == leaf.name).map(|field| &field.1),
        };
        Ok(sources.iter().map(|source| source.decode(&given)).collect())
    }
}

/// In ascending order.
pub fn readings(sources: &[&Source]) -> Vec<Address> {
    let leaves = sources.iter().flat_map(|source| source.leaves());
    leaves.filter_map(|leaf| leaf.reading).sorted().collect()
}
