//! Gathers what can be known of the loss of a target, before and after it is brought back.

use std::time::Duration;

use hil_harness::wire::Cause;

use super::{Contact, Device, Remedy, Revival};
use crate::connection::{Connection, Loss};
use crate::incident::{Evidence, Incident};
use crate::protocol::Session;
use crate::{Greeting, RigError, scheduler};

/// How much two starts of one board may seem to differ. It allows for five lost hellos in a row.
const START_SPREAD: Duration = Duration::from_millis(900);

impl Device {
    /// Gets the target back after the session `lost` was cut off, or gives it up, and finds out
    /// what happened.
    pub fn recover(&mut self, lost: &Session, loss: &Loss) -> Incident {
        self.is_safe_state_owed = true;
        let last_start = self.last_start;
        let mut evidence = self.inspect(lost, loss);
        match self.bring_back(lost, loss, evidence.exit.is_some()) {
            Ok(revival) => {
                let Greeting { cause, last_step, .. } = revival.greeting;
                let is_news = lost.passed > 0
                    || matches!(loss, Loss::Restarted)
                    || (cause, last_step) != last_start;
                // A record from an earlier session is of an earlier crash.
                evidence.record = last_step.filter(|step| step.session == lost.id);
                self.question(revival, is_news, &mut evidence);
            }
            Err(error) => {
                if is_port_gone(&error) {
                    evidence.rig_fault = Some("its port has gone");
                }
                self.give_up(error);
            }
        }
        evidence.weigh()
    }

    /// What can be seen before the target is disturbed.
    fn inspect<'a>(&mut self, lost: &Session, loss: &'a Loss) -> Evidence<'a> {
        let mut last_words = self.connection.last_words();
        let Connection { link, logbook, options, .. } = &mut self.connection;
        // A process that the target has started may keep its output open.
        let has_ended = link.process().is_some_and(|it| it.wait_for(Duration::ZERO).is_some());
        let is_down = has_ended || matches!(loss, Loss::Disconnected(_));
        let exit = is_down.then(|| link.exit()).flatten();
        // A report says what is wrong in its first line, and may have many more.
        let has_crashed = exit.as_ref().is_some_and(|exit| exit.crashed);
        if let Some(report) = logbook.sanitizer_report.take_if(|_| has_crashed) {
            last_words = report;
        }
        let is_stopped = link.process().is_some_and(|process| scheduler::is_stopped(process));
        Evidence {
            loss,
            link: link.description(),
            deadline: options.step_deadline,
            passed: lost.passed,
            last_words,
            is_local: link.process().is_some(),
            exit,
            cause: None,
            detail: matches!(loss, Loss::Silent).then(|| link.where_stuck()).flatten(),
            record: None,
            rig_fault: is_stopped.then_some("a signal or a debugger had stopped its process"),
        }
    }

    /// Adds to the evidence what a target that has come back can tell.
    fn question(&mut self, revival: Revival, is_news: bool, evidence: &mut Evidence<'_>) {
        use Cause::{BrownOut, Pin, PowerOn, Software, Unknown};
        let cause = match revival.greeting.cause {
            _ if !is_news => Unknown,
            PowerOn | BrownOut | Pin | Software if revival.restart.is_some() => Unknown,
            // An emulator has neither a supply nor a pin, whatever its registers say.
            PowerOn | BrownOut | Pin if evidence.is_local => Unknown,
            cause => cause,
        };
        evidence.cause = Some(cause);
        match (cause, evidence.loss) {
            (Cause::Panic, _) => evidence.detail = Some(revival.greeting.crash_text),
            (Cause::Fault { pc }, _) => evidence.detail = self.connection.link.locate(pc),
            (Unknown, Loss::Silent) if revival.was_abandoned => {
                evidence.rig_fault = Some("the target was running, and did not hear the host");
            }
            (Unknown, Loss::Silent) if !evidence.is_local && !evidence.is_in_step() => {
                evidence.rig_fault = self.examine_line(revival.restart);
            }
            _ => {}
        }
    }

    /// What shows that a silence which `restart` seemed to end was the line's.
    fn examine_line(&mut self, restart: Option<(Remedy, Duration)>) -> Option<&'static str> {
        if let Contact::Open(session) = &mut self.contact
            && self.connection.loses_most_frames(session).unwrap_or(true)
        {
            return Some("the line loses most frames");
        }
        // Either the board starts slowly, or the line was still dead. A second start tells which.
        let (remedy, first) =
            restart.filter(|(_, time)| *time > self.boot_time() + START_SPREAD)?;
        let (_, second) =
            self.revive(&[remedy]).map_err(|error| self.give_up(error)).ok()?.restart?;
        (first > second + START_SPREAD).then_some("the line stayed dead after a reset")
    }
}

fn is_port_gone(error: &RigError) -> bool {
    match error {
        RigError::Unrecoverable { last, .. } => is_port_gone(last),
        RigError::PortMissing { .. } | RigError::Unreachable { .. } => true,
        _ => false,
    }
}
