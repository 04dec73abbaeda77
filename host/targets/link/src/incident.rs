//! What the loss of a target means. It is the controller's doing unless there is evidence against the rig.

use std::time::Duration;

use hil_harness::wire::{Cause, LastStep};

use crate::Exit;
use crate::connection::Loss;

/// One loss of the target.
pub(crate) struct Incident {
    pub symptom: Symptom,
    /// What happened, for the engineer.
    pub account: String,
    /// Nothing shows that the rig caused it.
    pub blames_controller: bool,
    /// The session's number for the step that the target's recorder points to.
    pub step: Option<u32>,
    /// A step may have asked for it: a software reset, or a restart of no known cause.
    pub is_orderly: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symptom {
    /// A panic, a fault or an exit.
    Crash,
    /// Silence beyond the deadline, or the watchdog.
    Hang,
    /// Any other restart or disconnection.
    Restart,
}

/// All that is known of a loss, once the target is back or has been given up.
pub(crate) struct Evidence<'a> {
    pub loss: &'a Loss,
    pub link: String,
    pub deadline: Duration,
    /// How many steps of the session are known to have passed.
    pub passed: u32,
    /// What the target printed after its last answer.
    pub last_words: String,
    /// The target runs on this computer, so it has no cable, supply or reset pin.
    pub is_local: bool,
    pub exit: Option<Exit>,
    /// Why the target restarted by itself. `None` if it has not come back.
    pub cause: Option<Cause>,
    /// The panic's message, or the function that faulted or hung.
    pub detail: Option<String>,
    /// The last step of the session that the target began, if it keeps a record.
    pub record: Option<LastStep>,
    /// What shows that a silence was the rig's.
    pub rig_fault: Option<&'static str>,
}

impl Evidence<'_> {
    pub fn is_in_step(&self) -> bool {
        self.record.is_some_and(|step| !step.returned)
    }

    pub fn weigh(self) -> Incident {
        let (symptom, blames_controller, mut account) = self.diagnose();
        let is_orderly = symptom == Symptom::Restart
            && blames_controller
            && matches!(
                (self.cause, self.loss),
                (Some(Cause::Software), _) | (Some(Cause::Unknown), Loss::Restarted)
            )
            && self.record.is_none_or(|step| step.number >= self.passed);
        // A step that has returned may have done so too late, and others may have followed it.
        let is_late = symptom == Symptom::Hang && self.cause != Some(Cause::Watchdog);
        let record = self.record.filter(|step| !step.returned || (blames_controller && !is_late));
        if record.is_some_and(|step| step.returned) {
            account += "\nno step was running at that moment";
        }
        let step = record.map(|step| step.number);
        Incident { symptom, account, blames_controller, step, is_orderly }
    }

    /// The symptom, whether it is the controller's, and the account.
    fn diagnose(&self) -> (Symptom, bool, String) {
        let Self { link, deadline, last_words, .. } = self;
        let detail =
            |words| self.detail.as_ref().map(|it| format!("{words}{it}")).unwrap_or_default();
        let restarted = |reason| lines([&format!("the target restarted{reason}"), last_words]);
        if let Some(Exit { outcome, output, crashed }) = &self.exit {
            let symptom = if *crashed { Symptom::Crash } else { Symptom::Restart };
            return (symptom, *crashed, lines([&format!("{link} {outcome}"), output, last_words]));
        }
        match (self.cause.unwrap_or_default(), self.loss) {
            (Cause::Panic, _) => (Symptom::Crash, true, format!("panicked{}", detail(" at "))),
            (Cause::Fault { pc }, _) => {
                (Symptom::Crash, true, format!("hard fault at {pc:#010x}{}", detail(" in ")))
            }
            (Cause::Watchdog, _) => {
                (Symptom::Hang, true, "the watchdog reset the target".to_owned())
            }
            (Cause::PowerOn, _) => (Symptom::Restart, false, restarted(" (power-on)")),
            (Cause::BrownOut, _) => (Symptom::Restart, false, restarted(" (brown-out)")),
            (Cause::Pin, _) => (Symptom::Restart, false, restarted(" (reset pin)")),
            (_, Loss::Silent) => {
                let why =
                    self.rig_fault.map_or_else(|| detail(", stuck in "), |it| format!(": {it}"));
                let account = format!("no answer within {deadline:?}{why}");
                (Symptom::Hang, self.rig_fault.is_none(), account)
            }
            (Cause::Software, _) => (Symptom::Restart, true, restarted(" (software reset)")),
            (Cause::Unknown, Loss::Restarted) => (Symptom::Restart, true, restarted("")),
            // A board with USB on the chip takes its port with it as it restarts.
            (Cause::Unknown, Loss::Disconnected(cause)) => {
                let account = format!("{link} went away ({cause})");
                (Symptom::Restart, self.is_local || self.is_in_step(), account)
            }
            (Cause::Unknown, Loss::Abandoned) => (Symptom::Restart, false, ABANDONED.to_owned()),
        }
    }
}

pub(crate) const ABANDONED: &str =
    "the target stopped hearing the host, and went to its safe state";

impl Incident {
    /// Joins this with what befell its replay. Neither clears the other.
    pub fn and(self, replay: Self) -> Self {
        let (mut main, other, when) = match self.blames_controller && !replay.blames_controller {
            true => (self, replay, "on"),
            false => (replay, self, "before"),
        };
        main.is_orderly &= other.is_orderly || !other.blames_controller;
        if main.account.lines().next() != other.account.lines().next() {
            main.account += &format!("\n{when} a replay: {}", other.account);
        }
        main
    }
}

fn lines<const N: usize>(texts: [&String; N]) -> String {
    texts.iter().flat_map(|text| text.lines()).collect::<Vec<_>>().join("\n")
}
