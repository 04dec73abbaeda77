//! A device whose model has time or events. It is only recorded here: the runner judges it.

use std::sync::Arc;
use std::time::Duration;

use hil_bind::{Answer, Event};
use hil_link::RigError;
use hil_model::Value;
use itertools::Itertools;

use crate::device::driver::{Driver, Mishap};
use crate::device::fault::Fault;
use crate::device::protocol::Reply;
use crate::mapping::{Address, Leaf, Source};
use crate::polling::{Polled, Setback};
use crate::step::{Action, End};

impl Polled for Driver {
    fn act(&mut self, action: &Action) -> Result<Answer, Setback> {
        let mapping = Arc::clone(&self.connections.mapping);
        let (routine, call) = self.perform(&mapping, action)?;
        Ok(match (&call.reply, action) {
            (Reply::Refused, _) => Answer::Refused,
            (Reply::Accepted(fields), Action::Call(..)) => {
                let results = self.read(&routine.results.iter().collect_vec(), fields)?;
                Answer::Results(results.map_err(Setback::Malformed)?)
            }
            _ => Answer::None,
        })
    }

    fn observe(&mut self) -> Result<Vec<Value>, Setback> {
        self.connections.options.check_stop().or(Err(Setback::Ended(End::Stopped)))?;
        self.read_state()?.map_err(Setback::Malformed)
    }

    fn events(&mut self, patience: Duration) -> Result<Vec<Event>, Setback> {
        self.pause(if self.notices.is_empty() { patience } else { Duration::ZERO })?;
        let mut events = Vec::new();
        for (connection, notice) in std::mem::take(&mut self.notices) {
            let at = Address { connection, index: notice.event };
            let Some(event) = self.connections.mapping.events.iter().find(|it| it.at == at) else {
                continue;
            };
            let given =
                |leaf: &Leaf| notice.fields.iter().find(|it| it.0 == leaf.name).map(|it| &it.1);
            let decode = |sources: &[Source]| {
                sources.iter().map(|it| it.decode(&given).map_err(Setback::Malformed)).try_collect()
            };
            let (arguments, results) = (decode(&event.arguments)?, decode(&event.results)?);
            events.push(Event { operation: event.operation, arguments, results });
        }
        Ok(events)
    }
}

/// Time cannot be replayed, so nothing here can show that silence is the device's doing.
impl From<Fault> for Setback {
    fn from(fault: Fault) -> Setback {
        let account = fault.to_string();
        Setback::Ended(match fault {
            Fault::Crashed(_) => End::Crashed(account),
            Fault::Disturbed(_) | Fault::Lost(_) => End::Interrupted(account),
            Fault::Silent(_) | Fault::Unexpected(_) => End::Rejected(account),
        })
    }
}

impl From<Mishap> for Setback {
    fn from(mishap: Mishap) -> Setback {
        match mishap {
            Mishap::Fault(fault) => fault.into(),
            Mishap::Unsendable(why) => Setback::Ended(End::Unsendable(why)),
            Mishap::Rig(RigError::Stopped) => Setback::Ended(End::Stopped),
            Mishap::Rig(error) => Setback::Rig(error),
        }
    }
}
