//! A target from the moment it is locked until it is safe again.

use hil_link::{LinkOptions, RigError, Target, TargetInfo, TargetSettings};

/// The only way to a target. Dropping it makes the target safe too, but tells nobody how that went.
pub struct Session {
    pub(crate) target: Target,
    pub(crate) is_armed: bool,
}

/// What went wrong in a session, outside its steps.
#[derive(Debug, Default)]
pub struct Closed {
    /// Why the work ended early.
    pub cause: Option<RigError>,
    /// Why the target is not known to be in its safe state, although it was not lost.
    pub unconfirmed: Option<RigError>,
    /// How the controller misbehaved as it ended.
    pub fault: Option<String>,
}

impl Session {
    /// Locks the target, brings its firmware up to date, and shakes hands.
    pub fn open(settings: &TargetSettings, link: LinkOptions) -> Result<Session, RigError> {
        Ok(Session { target: hil_probe::open(settings, link)?, is_armed: settings.is_armed() })
    }

    pub fn info(&self) -> &TargetInfo {
        self.target.info()
    }

    /// Does `work`, and then makes the target safe, however that ended.
    pub fn run(mut self, work: impl FnOnce(&mut Session) -> Result<(), RigError>) -> Closed {
        let cause = work(&mut self).err();
        match (self.target.close(), cause) {
            (closed, Some(unconfirmed @ RigError::Unconfirmed { .. })) => {
                Closed { cause: None, unconfirmed: Some(unconfirmed), fault: closed.ok().flatten() }
            }
            (Ok(fault), cause) => Closed { cause, unconfirmed: None, fault },
            (Err(error), cause @ (None | Some(RigError::Stopped))) => {
                Closed { cause, unconfirmed: Some(error), fault: None }
            }
            // A target that is lost cannot answer. Its harness makes it safe once the host is silent.
            (Err(_), Some(loss)) => loss.into(),
        }
    }
}

/// A session that could not be opened, or whose target was lost.
impl From<RigError> for Closed {
    fn from(cause: RigError) -> Closed {
        Closed { cause: Some(cause), ..Closed::default() }
    }
}
