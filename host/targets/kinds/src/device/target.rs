//! A device as a [`Target`], which is left in its safe state.

use std::time::Duration;

use hil_bind::Interface;
use hil_link::{Log, RigError, TargetInfo};
use itertools::Itertools;

use crate::device::connections::Connections;
use crate::device::driver::{Driver, Mishap};
use crate::device::protocol::Reply;
use crate::device::supervisor::Supervisor;
use crate::mapping::{Act, Routine};
use crate::polling::HostClock;
use crate::probe::Claim;
use crate::recording::{Cue, Recording};
use crate::step::{End, Ran, Step};
use crate::target::Target;

/// For a device to take a safe state that it does not acknowledge: a cycle of a slow PLC.
const SETTLING: Duration = Duration::from_millis(100);

pub struct Device {
    supervisor: Supervisor,
    info: TargetInfo,
    clock: HostClock,
    is_safe: bool,
    /// It is left for the next use of the device, so that it hides no verdict.
    error: Option<RigError>,
    /// Last, so that it is let go when the ports have closed.
    _claim: Claim,
}

impl Device {
    pub fn new(
        mut connections: Connections,
        interface: &Interface,
        claim: Claim,
    ) -> Result<Device, RigError> {
        connections.greet()?;
        connections.transcript.take();
        let Connections { mapping, settings, options, .. } = &connections;
        let mut routines = mapping.operations.iter().flatten();
        let info = TargetInfo {
            name: options.name.clone(),
            description: connections.description(),
            emulated: settings.is_emulated(),
            physical: settings.is_physical(),
            identity: connections.identity.clone().unwrap_or_default(),
            can_refuse: mapping.can_refuse,
            is_timed: interface.timing(None, false).is_some()
                || routines.any(|it| !mapping.is_synchronous(it)),
            sends_readings: true,
            ..TargetInfo::default()
        };
        Ok(Device {
            supervisor: Supervisor::new(Driver::new(connections, interface)),
            info,
            clock: HostClock::default(),
            // Until a step runs, the device is as it was found.
            is_safe: true,
            error: None,
            _claim: claim,
        })
    }

    /// Sends every action that it can, whatever becomes of the others. Returns the first problem.
    fn take_safe_state(&mut self) -> Option<String> {
        let mut problem = match self.supervisor.get_in_step() {
            Ok(()) => None,
            // Another connection may still work, such as that of a relay which cuts the power.
            Err(error @ (RigError::Unrecoverable { .. } | RigError::Stopped)) => {
                Some(error.to_string())
            }
            Err(error) => return Some(error.to_string()),
        };
        let driver = &mut self.supervisor.driver;
        let mapping = driver.mapping();
        let routine = &mapping.safe_state;
        let parts = routine.actions.chunk_by(|_, next| !matches!(next, Act::Send { .. }));
        for (place, actions) in parts.pad_using(1, |_| &[]).enumerate() {
            let is_reset = routine.is_reset && place == 0;
            let part = Routine { actions: actions.to_vec(), is_reset, ..routine.clone() };
            problem = problem.or(match driver.call(&part, &[]) {
                Ok(call) if call.reply == Reply::Refused => Some("the device refused it".into()),
                Ok(_) => None,
                Err(Mishap::Fault(fault)) => Some(fault.to_string()),
                Err(Mishap::Unsendable(why)) => Some(why),
                Err(Mishap::Rig(error)) => Some(error.to_string()),
            });
        }
        let settling = if mapping.is_synchronous(routine) { Duration::ZERO } else { SETTLING };
        // Some commands get no answer, but a reading after them does.
        let state = driver.pause(settling).and_then(|()| driver.read_state());
        driver.state = state.clone().ok().and_then(Result::ok);
        problem.or(state.err().map(|fault| fault.to_string()))
    }
}

impl Target for Device {
    fn info(&self) -> &TargetInfo {
        &self.info
    }

    fn run(&mut self, steps: &[Step], progress: &mut dyn FnMut(usize)) -> Result<Ran, RigError> {
        self.error.take().map_or(Ok(()), Err)?;
        let mut logs = Vec::new();
        for (passed, step) in steps.iter().enumerate() {
            self.is_safe = false;
            let end = match self
                .supervisor
                .run(step, &mut |text| logs.push(Log { step: passed, text }))
            {
                Err(RigError::Stopped) => End::Stopped,
                end => end?,
            };
            if !matches!(end, End::Done | End::Reported(Ok(_)) | End::Stopped) {
                self.error = self.make_safe().err();
            }
            if end != End::Done {
                return Ok(Ran { passed, end, logs });
            }
            progress(passed + 1);
        }
        Ok(Ran { passed: steps.len(), end: End::Done, logs })
    }

    fn record(&mut self, cue: &Cue) -> Result<Recording, RigError> {
        self.error.take().map_or(Ok(()), Err)?;
        let supervisor = &mut self.supervisor;
        supervisor.get_in_step()?;
        self.is_safe = false;
        let mut recording = self.clock.record(&mut supervisor.driver, cue)?;
        let has_passed = matches!(recording.end, End::Done | End::Stopped | End::Unsendable(_));
        supervisor.is_lost = !has_passed;
        let mut log = |text| recording.logs.push(Log { step: 0, text });
        let restart = supervisor.review(cue.action.as_ref(), has_passed, &mut log);
        if supervisor.is_lost {
            self.error = self.make_safe().err();
        }
        Ok(Recording { end: restart.unwrap_or(recording.end), ..recording })
    }

    fn restart(&mut self) -> Result<bool, RigError> {
        self.make_safe()?;
        let is_done = self.supervisor.driver.connections.restart()?;
        self.is_safe &= !is_done;
        Ok(is_done)
    }

    fn make_safe(&mut self) -> Result<(), RigError> {
        self.supervisor.history.clear();
        let problem = if self.is_safe { None } else { self.take_safe_state() };
        self.supervisor.driver.connections.transcript.take();
        (self.is_safe, self.supervisor.is_lost) = (problem.is_none(), problem.is_some());
        let link = self.info.description.clone();
        problem.map_or(Ok(()), |problem| Err(RigError::Unconfirmed { link, problem }))
    }

    fn close(mut self: Box<Self>) -> Result<Option<String>, RigError> {
        let closed = self.make_safe();
        // It has had its one try.
        self.is_safe = true;
        closed.map(|()| None)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // Nobody is left to tell.
        let _ = self.make_safe();
    }
}
