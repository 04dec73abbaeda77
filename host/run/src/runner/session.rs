//! A target from the moment it is locked until it is safe again.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use hil_bind::Interface;
use hil_model::Instance;
use hil_target::{
    End, LinkOptions, Ran, Restart, RigError, Step, Target, TargetInfo, TargetSettings,
};

use crate::runner::history::History;
use crate::runner::restarting::Restarting;
use crate::runner::time::Timekeeper;

/// The only way to a target. Dropping it makes the target safe too, but tells nobody how that went.
pub struct Session {
    target: Box<dyn Target>,
    pub(crate) is_armed: bool,
    pub(super) history: History,
    /// Whether each reset follows a restart. There is none if the settings forbid that.
    restarts: Option<Arc<AtomicBool>>,
    why_restarts: Option<String>,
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
    /// Why it came to be restarted for each test.
    pub restarts: Option<String>,
}

impl Session {
    /// Locks the target, brings its firmware up to date, and shakes hands.
    pub fn open(
        settings: &TargetSettings,
        link: LinkOptions,
        instance: &Instance,
        interface: &Interface,
    ) -> Result<Session, RigError> {
        let (mut target, is_armed) =
            (hil_target::open(settings, link, instance, interface)?, settings.is_armed());
        let restarts = (settings.restart != Restart::Never)
            .then(|| Arc::new(AtomicBool::new(settings.restart == Restart::Always)));
        if let Some(is_on) = restarts.clone() {
            target = Box::new(Restarting { target, is_on });
        }
        if let Some(time) = &interface.demands.time {
            target = Box::new(Timekeeper::new(target, interface, time, is_armed));
        }
        Ok(Session { restarts, ..Session::over(target, is_armed) })
    }

    /// Invalid calls are made only if it `is_armed`.
    pub fn over(target: Box<dyn Target>, is_armed: bool) -> Session {
        Session {
            target,
            is_armed,
            history: History::default(),
            restarts: None,
            why_restarts: None,
        }
    }

    pub fn info(&self) -> &TargetInfo {
        self.target.info()
    }

    /// Sends `steps`: suites, walks, replays and the animator all drive a target through here.
    ///
    /// `judge` is told how far they came and in how many microseconds, even if the rig then fails.
    /// It returns whether the controller must be taken out of service until its next reset.
    pub(crate) fn exchange(
        &mut self,
        steps: &[Step],
        judge: impl FnOnce(Ran, u64) -> bool,
    ) -> Result<(), RigError> {
        let (started, mut confirmed) = (Instant::now(), 0);
        let (ran, failure) = match self.target.run(steps, &mut |passed| confirmed = passed) {
            Ok(ran) if ran.end == End::Stopped => (ran, Some(RigError::Stopped)),
            Ok(ran) => (ran, None),
            Err(error) => {
                (Ran { passed: confirmed, end: End::Stopped, logs: Vec::new() }, Some(error))
            }
        };
        if self.may_need_restarts() {
            self.history.add(steps, ran.passed, &ran.end);
        }
        // A target takes its safe state by itself only after a failure that it has judged.
        let is_judged_here = matches!(ran.end, End::Reported(_));
        if judge(ran, started.elapsed().as_micros() as u64) && is_judged_here {
            self.make_safe()?;
        }
        failure.map_or(Ok(()), Err)
    }

    pub(crate) fn make_safe(&mut self) -> Result<(), RigError> {
        self.target.make_safe()
    }

    /// Returns `false` if the target has no way to.
    pub(super) fn restart(&mut self) -> Result<bool, RigError> {
        self.history.forget();
        self.target.restart()
    }

    pub(super) fn may_need_restarts(&self) -> bool {
        self.restarts.as_ref().is_some_and(|is_on| !is_on.load(Relaxed))
    }

    pub(super) fn go_on_with_restarts(&mut self, why: String) {
        self.restarts.iter().for_each(|is_on| is_on.store(true, Relaxed));
        self.why_restarts = Some(why);
    }

    /// Does `work`, and then makes the target safe, however that ended.
    pub fn run(mut self, work: impl FnOnce(&mut Session) -> Result<(), RigError>) -> Closed {
        let mut cause = work(&mut self).err();
        // A board stays on, and the next run must not meet what this one has left behind.
        if cause.is_none() && self.why_restarts.is_some() {
            cause = self.restart().err();
        }
        let closed = match (self.target.close(), cause) {
            (closed, Some(unconfirmed @ RigError::Unconfirmed { .. })) => Closed {
                unconfirmed: Some(unconfirmed),
                fault: closed.ok().flatten(),
                ..Closed::default()
            },
            (Ok(fault), cause) => Closed { cause, fault, ..Closed::default() },
            (Err(error), cause @ (None | Some(RigError::Stopped))) => {
                Closed { cause, unconfirmed: Some(error), ..Closed::default() }
            }
            // A target that is lost cannot answer. Its harness makes it safe once the host is silent.
            (Err(_), Some(loss)) => loss.into(),
        };
        Closed { restarts: self.why_restarts, ..closed }
    }
}

/// A session that could not be opened, or whose target was lost.
impl From<RigError> for Closed {
    fn from(cause: RigError) -> Closed {
        Closed { cause: Some(cause), ..Closed::default() }
    }
}
