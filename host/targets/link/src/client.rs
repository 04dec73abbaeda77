//! The host's end of a harness, ready to run steps.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::connection::Connection;
use crate::protocol::timers::KEEP_ALIVE;
use crate::recovery::{Contact, Device};
use crate::supervisor::Supervisor;
use crate::text::hex;
use crate::{
    Entry, Image, Link, LinkOptions, Ran, RigError, Step, TargetSettings, Traffic, open_link,
    scheduler,
};

/// What a report says about a target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetInfo {
    /// Its name in `hil.toml`.
    pub name: String,
    /// How it is reached.
    pub description: String,
    /// It is an emulated board.
    pub emulated: bool,
    /// It may drive real actuators: it is neither emulated nor a process.
    pub physical: bool,
    /// The firmware's build id in hexadecimal. It may be empty.
    pub build_id: String,
    /// What a device with a mapping has said that it is. It may be empty.
    #[serde(default)]
    pub identity: String,
    /// Whether its binding has a way to refuse an operation.
    pub can_refuse: bool,
    /// Whether it runs a control loop.
    #[serde(default)]
    pub is_timed: bool,
    /// Whether it sends what that loop shows during a step.
    #[serde(default)]
    pub sends_readings: bool,
}

/// A connection to a harness whose firmware has the right interface. Dropping it is the same as closing it.
pub struct Client {
    info: TargetInfo,
    supervisor: Arc<Mutex<Supervisor>>,
    /// Keeps the session alive between runs, until the sender is dropped.
    keeper: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
    is_closed: bool,
    /// Last, so that it is let go when the link has closed.
    claim: Option<Box<dyn Send>>,
}

impl Client {
    /// Builds the firmware, starts or opens the target, and shakes hands. For a target with a
    /// probe, `hil-target` does the first two and then calls [`attach`](Self::attach).
    pub fn open(settings: &TargetSettings, options: LinkOptions) -> Result<Self, RigError> {
        settings.kind(&options.name)?;
        let image = Image::build(settings, &options)?;
        let link = open_link(settings, image.as_ref(), &options)?;
        Self::attach(settings, link, image.as_ref(), options)
    }

    /// Shakes hands over any link. Nothing is known of the target, so it counts as physical.
    pub fn over(link: Box<dyn Link>, options: LinkOptions) -> Result<Self, RigError> {
        Self::attach(&TargetSettings::default(), link, None, options)
    }

    /// Shakes hands over a link to the target of `settings`, which must be running `image`.
    pub fn attach(
        settings: &TargetSettings,
        link: Box<dyn Link>,
        image: Option<&Image>,
        options: LinkOptions,
    ) -> Result<Self, RigError> {
        let required_id = (image.filter(|_| !link.profile().starts_image))
            .map(|image| {
                let path = image.path.clone();
                image.build_id.clone().ok_or(RigError::NoBuildId { path })
            })
            .transpose()?;
        let name = options.name.clone();
        let (device, greeting) =
            Device::open(Connection::new(link, options), settings, required_id)?;

        let image_id = image.and_then(|image| image.build_id.as_ref());
        let info = TargetInfo {
            name,
            description: device.connection.link.description(),
            emulated: settings.is_emulated(),
            physical: settings.is_physical(),
            build_id: hex(image_id.unwrap_or(&greeting.build_id)),
            identity: String::new(),
            can_refuse: greeting.can_refuse,
            is_timed: greeting.is_timed,
            sends_readings: greeting.sends_readings,
        };
        let supervisor = Arc::new(Mutex::new(Supervisor::new(device)));
        let keeper = Some(keep_alive(Arc::clone(&supervisor)));
        Ok(Self { info, supervisor, keeper, is_closed: false, claim: None })
    }

    /// Keeps a claim on the target's devices for as long as the target is open.
    pub fn holding(mut self, claim: impl Send + 'static) -> Self {
        self.claim = Some(Box::new(claim));
        self
    }

    /// What a report says about this target.
    pub fn info(&self) -> &TargetInfo {
        &self.info
    }

    /// Runs steps in order, until the last, one with no expectation, or one that does not pass.
    /// `progress(n)` says that the first `n` have passed, which holds even if an error follows.
    ///
    /// After [`End::Done`](crate::End::Done) or [`End::Reported`](crate::End::Reported) the next
    /// run may go on from there, however much later. Otherwise it must start with a reset.
    pub fn run(
        &mut self,
        steps: &[Step],
        progress: &mut dyn FnMut(usize),
    ) -> Result<Ran, RigError> {
        self.supervisor().run(steps, progress)
    }

    /// Runs a step that is [recorded](crate::Terms::recorded). If it ends well, the entries are all
    /// that have been made since the last such step.
    pub fn record(&mut self, step: Step) -> Result<(Ran, Vec<Entry>), RigError> {
        let mut supervisor = self.supervisor();
        let ran = supervisor.run(&[Step { expect: Some(Vec::new()), ..step }], &mut drop)?;
        Ok((ran, std::mem::take(&mut supervisor.device.connection.entries)))
    }

    /// Puts the target in its safe state, for when the caller has judged a report to be a failure.
    /// The next run must start with a reset.
    pub fn make_safe(&mut self) -> Result<(), RigError> {
        self.supervisor().make_safe()
    }

    /// Makes the target safe, and starts it afresh. Returns `false` if there is no way to.
    pub fn restart(&mut self) -> Result<bool, RigError> {
        let mut supervisor = self.supervisor();
        supervisor.make_safe()?;
        supervisor.device.restart()
    }

    /// How long the target has been ready to run and had no core, if it runs here and that is known.
    pub fn time_without_core(&self) -> Option<Duration> {
        scheduler::waited(&mut *self.supervisor().device.connection.link)
    }

    /// What has crossed the link so far.
    pub fn traffic(&self) -> Traffic {
        self.supervisor().device.connection.traffic
    }

    /// Puts the target in its safe state, and ends any process behind it, even after a stop.
    ///
    /// Returns an account if the controller has misbehaved outside any step, as at its shutdown.
    /// The only error is [`RigError::Unconfirmed`]: the target is not known to be safe.
    pub fn close(mut self) -> Result<Option<String>, RigError> {
        self.is_closed = true;
        self.supervisor().device.close()
    }

    fn supervisor(&self) -> MutexGuard<'_, Supervisor> {
        // Even after a panic in `progress`, the target is to be made safe.
        self.supervisor.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Nobody is left to tell. A target that did not hear goes to its safe state by itself.
        if !self.is_closed {
            let _ = self.supervisor().device.close();
        }
        if let Some((sender, thread)) = self.keeper.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

fn keep_alive(supervisor: Arc<Mutex<Supervisor>>) -> (mpsc::Sender<()>, JoinHandle<()>) {
    let (sender, receiver) = mpsc::channel();
    let thread = thread::spawn(move || {
        while receiver.recv_timeout(KEEP_ALIVE) == Err(RecvTimeoutError::Timeout) {
            // While a run holds the lock, it sends its own pings.
            if let Ok(mut supervisor) = supervisor.try_lock()
                && let device = &mut supervisor.device
                && let Contact::Open(session) = &mut device.contact
            {
                device.connection.keep_alive(session);
            }
        }
    });
    (sender, thread)
}
