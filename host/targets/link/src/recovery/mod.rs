//! Keeps a session with the right firmware, and gets a lost target back.

mod evidence;

use std::mem;
use std::time::Duration;

use hil_harness::wire::{Cause, LastStep, MAX_BUILD_ID};

use crate::connection::{Connection, Loss};
use crate::protocol::Session;
use crate::text::hex;
use crate::{Greeting, LinkOptions, RigError, TargetSettings, child};

/// How long a `reset` or `power_cycle` command may take. Power strips are slow to answer.
pub(crate) const COMMAND_LIMIT: Duration = Duration::from_secs(60);
/// How long to wait for a silent board that nothing can reset: its watchdog may yet do so.
/// Eight seconds is the longest period of many, and the rest is for the board to start.
const WATCHDOG_WAIT: Duration = Duration::from_secs(11);

/// Runs a target's `reset` or `power_cycle` command to its end.
pub fn run_command(argv: &[String], options: &LinkOptions) -> Result<(), RigError> {
    child::run(argv, COMMAND_LIMIT, options)
}

/// A target, with the means to revive it.
pub(crate) struct Device {
    pub connection: Connection,
    pub contact: Contact,
    /// The target was lost, and its harness has not called the safe state since.
    pub is_safe_state_owed: bool,
    /// How the controller has misbehaved outside any step.
    pub mishaps: Vec<String>,
    settings: TargetSettings,
    /// The build that the target must be running, once that is known.
    build_id: Option<Vec<u8>>,
    /// What the last greeting said of the target's start. It is repeated until a step runs.
    last_start: (Cause, Option<LastStep>),
}

/// Where the host stands with a target. Unless a session is open, the next step must be a reset.
pub(crate) enum Contact {
    Open(Session),
    /// The target knows the session until it restarts, which is how a restart shows.
    Closed(Session),
    /// With the reason, until that has been reported.
    Lost(Option<RigError>),
}

impl Default for Contact {
    fn default() -> Self {
        Self::Lost(None)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Remedy {
    /// Only say hello.
    Hello,
    /// Say hello to a board that may be starting.
    AwaitBoot,
    Reset,
    PowerCycle,
}

/// The remedies that have failed, and how.
type Tried = Vec<(Remedy, RigError)>;

/// How a target came back.
struct Revival {
    greeting: Greeting,
    /// The reset or power cycle that it took, and the time from that to its first byte.
    restart: Option<(Remedy, Duration)>,
    /// It had been running, and had not heard the host.
    was_abandoned: bool,
}

impl Device {
    /// Makes first contact. A board may still hang from the last run, so it is reset if need be.
    pub fn open(
        connection: Connection,
        settings: &TargetSettings,
        build_id: Option<Vec<u8>>,
    ) -> Result<(Self, Greeting), RigError> {
        let remedies: &[Remedy] = if connection.link.profile().starts_image {
            &[Remedy::AwaitBoot]
        } else {
            &[Remedy::AwaitBoot, Remedy::Reset, Remedy::PowerCycle]
        };
        let mut device = Self {
            connection,
            contact: Contact::default(),
            is_safe_state_owed: false,
            mishaps: Vec::new(),
            settings: settings.clone(),
            build_id,
            last_start: (Cause::Unknown, None),
        };
        let Revival { greeting, .. } = device.revive(remedies).map_err(|error| match error {
            RigError::Unrecoverable { last, .. } => *last,
            error => error,
        })?;
        device.build_id = Some(greeting.build_id.clone());
        Ok((device, greeting))
    }

    /// Takes the session, opening one if there is none.
    pub fn take_session(&mut self) -> Result<Session, RigError> {
        loop {
            match mem::take(&mut self.contact) {
                Contact::Open(session) => return Ok(session),
                Contact::Closed(session) => self.renew(&session)?,
                Contact::Lost(Some(error)) => return Err(error),
                Contact::Lost(None) => {
                    let revival =
                        self.revive(&[Remedy::Hello, Remedy::Reset, Remedy::PowerCycle])?;
                    self.is_safe_state_owed |= revival.restart.is_some();
                }
            }
        }
    }

    /// Starts a target afresh that is in its safe state. Returns `false` if nothing can.
    pub fn restart(&mut self) -> Result<bool, RigError> {
        self.await_exit();
        let mut tried = Vec::new();
        for remedy in [Remedy::Reset, Remedy::PowerCycle] {
            if self.try_remedy(remedy, &mut tried)?.is_some() {
                self.is_safe_state_owed = true;
                return Ok(true);
            }
        }
        let Some((_, last)) = tried.pop() else { return Ok(false) };
        self.contact = Contact::Lost(None);
        Err(RigError::Unrecoverable { tried: "a restart".to_owned(), last: Box::new(last) })
    }

    /// Opens the session after `last`, and notes what has befallen the target in between.
    fn renew(&mut self, last: &Session) -> Result<(), RigError> {
        let loss = match self.connection.close(last).map(|_| self.revive(&[Remedy::Hello])) {
            Ok(Err(RigError::Unrecoverable { .. })) => Loss::Silent,
            Ok(revival) => return revival.map(drop),
            Err(loss) => loss,
        };
        let incident = self.recover(last, &loss);
        self.note(&incident);
        Ok(())
    }

    /// Leaves `error` for the next use of the target, so that it hides no verdict.
    pub fn give_up(&mut self, error: RigError) {
        self.contact = Contact::Lost(Some(error).filter(|it| !matches!(it, RigError::Stopped)));
    }

    fn bring_back(
        &mut self,
        lost: &Session,
        loss: &Loss,
        has_exited: bool,
    ) -> Result<Revival, RigError> {
        use Remedy::{AwaitBoot, Hello, PowerCycle, Reset};
        if has_exited {
            self.connection.link.reconnect()?;
        }
        match loss {
            Loss::Silent if !has_exited => {
                let mut tried = Vec::new();
                let revival = match self.try_remedy(Reset, &mut tried)? {
                    None if tried.is_empty() => self.wait_out(lost, &mut tried)?,
                    revival => revival,
                };
                revival.map_or_else(|| self.revive_after(tried, &[PowerCycle]), Ok)
            }
            Loss::Silent | Loss::Disconnected(_) => self.revive(&[AwaitBoot, Reset, PowerCycle]),
            Loss::Restarted | Loss::Abandoned => self.revive(&[Hello, Reset, PowerCycle]),
        }
    }

    /// Waits for a late answer or for the watchdog. It asks after the old session, since a hello
    /// would wipe out what the target knows of it.
    fn wait_out(&mut self, lost: &Session, tried: &mut Tried) -> Result<Option<Revival>, RigError> {
        let patience = WATCHDOG_WAIT + self.boot_time();
        let closed = self.connection.close_within(lost, patience, true);
        self.connection.options.check_stop()?;
        if let Err(Loss::Silent) = closed {
            let link = self.connection.link.description();
            tried.push((Remedy::Hello, RigError::Silent { link, seconds: patience.as_secs_f32() }));
            return Ok(None);
        }
        let was_abandoned = closed.is_ok_and(|closed| closed.was_abandoned);
        Ok(self.try_remedy(Remedy::Hello, tried)?.map(|it| Revival { was_abandoned, ..it }))
    }

    /// Tries each remedy that is available until the target answers.
    fn revive(&mut self, remedies: &[Remedy]) -> Result<Revival, RigError> {
        self.revive_after(Vec::new(), remedies)
    }

    fn revive_after(&mut self, mut tried: Tried, remedies: &[Remedy]) -> Result<Revival, RigError> {
        for &remedy in remedies {
            if let Some(revival) = self.try_remedy(remedy, &mut tried)? {
                return Ok(revival);
            }
        }
        let names = tried.iter().map(|(remedy, _)| match remedy {
            Remedy::Hello | Remedy::AwaitBoot => "waiting",
            Remedy::Reset => "a reset",
            Remedy::PowerCycle => "a power cycle",
        });
        let names = names.collect::<Vec<_>>().join(", then ");
        let (_, last) = tried.pop().expect("waiting is always available");
        Err(RigError::Unrecoverable { tried: names, last: Box::new(last) })
    }

    /// `None` if the remedy is not available, or has failed and is added to `tried`.
    fn try_remedy(
        &mut self,
        remedy: Remedy,
        tried: &mut Tried,
    ) -> Result<Option<Revival>, RigError> {
        match self.apply(remedy) {
            Ok(None) => Ok(None),
            Ok(Some((session, revival))) => {
                self.verify(&revival.greeting)?;
                self.contact = Contact::Open(session);
                self.last_start = (revival.greeting.cause, revival.greeting.last_step);
                Ok(Some(revival))
            }
            Err(error @ (RigError::Stopped | RigError::WrongVersion { .. })) => Err(error),
            Err(error) => {
                tried.push((remedy, error));
                Ok(None)
            }
        }
    }

    /// `None` if the remedy is not available.
    fn apply(&mut self, remedy: Remedy) -> Result<Option<(Session, Revival)>, RigError> {
        let Connection { link, options, .. } = &mut self.connection;
        let run = |argv: &[String]| run_command(argv, options).map(|()| true);
        let available = match (remedy, &self.settings.reset, &self.settings.power_cycle) {
            (Remedy::Reset, Some(command), _) | (Remedy::PowerCycle, _, Some(command)) => {
                run(command)?
            }
            (Remedy::Reset, ..) => link.reset()?,
            (Remedy::PowerCycle, ..) => link.power_cycle()?,
            _ => true,
        };
        if !available {
            return Ok(None);
        }
        let started = link.now();
        self.connection.first_heard_at = None;
        let (boot, extra) = match remedy {
            Remedy::Hello => (Duration::ZERO, self.boot_time()),
            _ => (self.boot_time(), Duration::ZERO),
        };
        let (session, greeting) = self.connection.shake_hands(boot, extra)?;
        let restart = matches!(remedy, Remedy::Reset | Remedy::PowerCycle)
            .then(|| (remedy, self.connection.first_heard_at.unwrap_or(started) - started));
        Ok(Some((session, Revival { greeting, restart, was_abandoned: false })))
    }

    fn boot_time(&self) -> Duration {
        Duration::from_millis(self.settings.boot_ms.into())
    }

    /// Every handshake is checked: after a reset, a bootloader may have chosen another image.
    fn verify(&self, greeting: &Greeting) -> Result<(), RigError> {
        let Connection { link, options, .. } = &self.connection;
        if greeting.interface_hash != options.interface_hash {
            return Err(RigError::WrongInterface {
                link: link.description(),
                machine: options.machine.clone(),
                expected: options.interface_hash,
                found_machine: greeting.machine.clone(),
                found: greeting.interface_hash,
            });
        }
        let name = |id: &[u8]| match id {
            [] => "one with no build id".to_owned(),
            id => hex(id),
        };
        match &self.build_id {
            Some(expected) if !expected.iter().take(MAX_BUILD_ID).eq(&greeting.build_id) => {
                Err(RigError::WrongBuild {
                    link: link.description(),
                    expected: name(expected),
                    found: name(&greeting.build_id),
                })
            }
            _ => Ok(()),
        }
    }
}
