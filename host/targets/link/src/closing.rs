//! Puts a target in its safe state, and sees a process to its end.

use std::mem;
use std::time::Duration;

use crate::connection::{Connection, Outcome};
use crate::incident::Incident;
use crate::protocol::timers::Stopwatch;
use crate::recovery::{Contact, Device};
use crate::{Action, RigError, Step, Terms};

/// How long a process may take to end once its input has. A leak check or a coverage file takes seconds.
const LEAVING: Duration = Duration::from_secs(30);
/// The same after Ctrl-C, when it is killed with no blame.
const LEAVING_IN_HASTE: Duration = Duration::from_secs(2);
/// How often to look whether it has ended.
const POLL: Duration = Duration::from_millis(5);
/// Lines quoted from the start and from the end of what it prints then: a stack trace, and a summary.
const QUOTED_LINES: usize = 20;
/// The most accounts that are kept. A faulty safe state may strike after every test.
const MAX_MISHAPS: usize = 8;

/// Why one try at the safe state failed.
enum Setback {
    Incident(Incident),
    Rig(RigError),
}

impl Device {
    /// Ends the session, which puts the target in its safe state if a step has run in it.
    pub fn end_session(&mut self) {
        if let Err(incident) = self.try_end_session() {
            self.note(&incident);
        }
    }

    /// The same, but an incident is left to the caller.
    pub fn try_end_session(&mut self) -> Result<(), Incident> {
        let session = match mem::take(&mut self.contact) {
            Contact::Open(session) | Contact::Closed(session) => session,
            lost => {
                self.contact = lost;
                return Ok(());
            }
        };
        let closed = (self.connection.close(&session))
            .map_err(|loss| self.despite_stop(|device| device.recover(&session, &loss)))?;
        self.is_safe_state_owed &= !closed.was_driven;
        self.contact = Contact::Closed(session);
        Ok(())
    }

    /// Keeps an incident for which no step can fail, until the target is closed.
    pub fn note(&mut self, incident: &Incident) {
        if incident.blames_controller {
            self.add_mishap(incident.account.clone());
        }
    }

    fn add_mishap(&mut self, account: String) {
        if self.mishaps.len() < MAX_MISHAPS && !self.mishaps.contains(&account) {
            self.mishaps.push(account);
        }
    }

    /// Succeeds only if the target has just confirmed its safe state.
    pub fn make_safe(&mut self) -> Result<(), RigError> {
        let outcome = self.despite_stop(|device| match device.try_safe_state() {
            // The controller has failed, and that stands. Its outputs can still be made safe.
            Err(Setback::Incident(incident)) if incident.blames_controller => {
                device.note(&incident);
                device.try_safe_state()
            }
            outcome => outcome,
        });
        let problem = match outcome {
            Ok(()) => return Ok(()),
            Err(Setback::Incident(incident)) => incident.account,
            Err(Setback::Rig(error)) => error.to_string(),
        };
        let earlier = self.mishaps.iter().filter(|&account| *account != problem);
        let earlier: String = earlier.map(|account| format!("\nbefore that: {account}")).collect();
        let link = self.connection.link.description();
        Err(RigError::Unconfirmed { link, problem: problem + &earlier })
    }

    fn try_safe_state(&mut self) -> Result<(), Setback> {
        if self.is_safe_state_owed || matches!(self.contact, Contact::Lost(_)) {
            let mut session = self.take_session().map_err(Setback::Rig)?;
            // A harness that has just started calls the safe state only once it has run a step.
            if self.is_safe_state_owed && session.passed == 0 {
                let reset = [Step { action: Action::Reset, expect: None, terms: Terms::default() }];
                let outcome = self.connection.transfer(&mut session, &reset, &|_| true, &mut drop);
                if let Outcome::Lost { loss, .. } = outcome.map_err(Setback::Rig)? {
                    return Err(Setback::Incident(self.recover(&session, &loss)));
                }
            }
            self.contact = Contact::Open(session);
        }
        self.try_end_session().map_err(Setback::Incident)
    }

    /// Makes the target safe, and ends its process. Returns how the controller misbehaved outside any step.
    pub fn close(&mut self) -> Result<Option<String>, RigError> {
        self.make_safe()?;
        self.await_exit();
        Ok((!self.mishaps.is_empty()).then(|| self.mishaps.join("\n")))
    }

    /// Lets a process end, and notes it if that does not go well.
    pub fn await_exit(&mut self) {
        if let Some(account) = self.connection.await_exit() {
            self.add_mishap(account);
        } else if let Some(report) = self.connection.logbook.sanitizer_report.take() {
            self.add_mishap(format!("a sanitizer reported an error: {report}"));
        }
    }

    /// The safe state matters most when a run has been stopped.
    fn despite_stop<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let stop = mem::take(&mut self.connection.options.stop);
        let result = work(self);
        self.connection.options.stop = stop;
        result
    }
}

impl Connection {
    /// Ends the input of a process. Returns an account if the process does not then end well.
    fn await_exit(&mut self) -> Option<String> {
        if !self.link.hang_up() {
            return None;
        }
        let mut waited = Stopwatch::start(self.link.now());
        let outcome = loop {
            let status = self.link.process()?.wait_for(Duration::ZERO);
            let received = self.traffic.received;
            let is_open = self.listen(POLL).is_ok();
            let waited = waited.read(self.link.now());
            match status {
                // A process that it has left behind may print for ever.
                Some(_) if self.traffic.received > received && waited < LEAVING => {}
                Some(status) => break (!status.success()).then(|| format!("ended with {status}")),
                None if waited > LEAVING => break Some(format!("did not end within {LEAVING:?}")),
                None if waited > LEAVING_IN_HASTE && self.options.check_stop().is_err() => {
                    break None;
                }
                None if !is_open => drop(self.link.process()?.wait_for(POLL)),
                None => {}
            }
        };
        self.flush_text();
        let headline =
            format!("{} {} after its input had closed", self.link.description(), outcome?);
        let mut lines: Vec<_> = self.logbook.take().into_iter().map(|log| log.text).collect();
        if lines.len() > 2 * QUOTED_LINES {
            lines.splice(QUOTED_LINES..lines.len() - QUOTED_LINES, ["…".to_owned()]);
        }
        lines.insert(0, headline);
        Some(lines.join("\n"))
    }
}
