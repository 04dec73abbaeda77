//! Where a device is, and the bytes that go there.

use std::any::Any;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hil_link::{Exit, Image, Kind, Link, LinkOptions, RigError, TargetSettings, open_link};

use crate::device::fault::Fault;
use crate::device::transcript::Transcript;
use crate::probe::ProbeLink;

/// A reply is given the time that so many bytes take on the line, besides the device's own.
const REPLY_BYTES: u32 = 512;

/// What one connection is opened with.
#[derive(Clone)]
pub struct Site {
    /// The target's, with this connection's port.
    pub settings: TargetSettings,
    pub options: LinkOptions,
    /// The firmware, if the target names any.
    pub image: Option<Image>,
    /// It is attached, if the target has one.
    pub probe: Option<Arc<Mutex<ProbeLink>>>,
    /// The mapping's `timeout_ms`.
    pub timeout: Option<Duration>,
    pub transcript: Transcript,
    pub shared: Shared,
}

/// What the connections of one device have opened, by the port.
pub type Shared = Arc<Mutex<Vec<(Option<PathBuf>, Arc<dyn Any + Send + Sync>)>>>;

/// A link whose errors are [`Fault`]s.
pub struct Wire {
    pub link: Box<dyn Link>,
    /// How long a reply may take.
    pub timeout: Duration,
}

impl Site {
    /// Opens the port, or starts the emulator or the process that stands for the device.
    pub fn open_wire(&self) -> Result<Wire, RigError> {
        let Site { settings, options, image, .. } = self;
        let link = match settings.kind(&options.name)? {
            _ if settings.has_port() && options.is_trial => settings.open_port(options)?,
            _ if settings.has_port() => settings.flash_and_open_port(image.as_ref(), options)?,
            Kind::Process | Kind::Qemu => open_link(settings, image.as_ref(), options)?,
            _ => {
                return Err(RigError::Mapping {
                    message: "the mapping's protocol needs a port".to_owned(),
                    help: "give `--port`, or `port` in hil.toml or in the mapping".to_owned(),
                });
            }
        };
        Ok(self.wire(link))
    }

    /// What an earlier connection has opened on this port, or else what `open` does.
    pub fn share<T: Any + Send + Sync>(
        &self,
        open: impl FnOnce() -> Result<T, RigError>,
    ) -> Result<Arc<T>, RigError> {
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let mut on_this_port = shared.iter().filter(|it| it.0 == self.settings.port);
        if let Some(opened) = on_this_port.find_map(|it| Arc::clone(&it.1).downcast().ok()) {
            return Ok(opened);
        }
        let opened = Arc::new(open()?);
        shared.push((self.settings.port.clone(), opened.clone()));
        Ok(opened)
    }

    pub fn wire(&self, link: Box<dyn Link>) -> Wire {
        let profile = link.profile();
        let usual = self.options.step_deadline + profile.latency + profile.byte_time * REPLY_BYTES;
        Wire { link, timeout: self.timeout.unwrap_or(usual) }
    }
}

impl Wire {
    pub fn send(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        self.link.send(bytes).map_err(|cause| self.loss(&cause))
    }

    /// Returns as soon as there are bytes, and with none at `until`. What has come by then counts,
    /// even if this computer was too busy to look.
    pub fn receive<'b>(&mut self, buffer: &'b mut [u8], until: Instant) -> Result<&'b [u8], Fault> {
        loop {
            let left = until.saturating_duration_since(Instant::now());
            let count = self.link.receive(buffer, left).map_err(|cause| self.loss(&cause))?;
            if count > 0 || left.is_zero() {
                return Ok(&buffer[..count]);
            }
        }
    }

    fn loss(&mut self, cause: &io::Error) -> Fault {
        let link = self.link.description();
        match self.link.exit() {
            Some(Exit { outcome, output, crashed: true }) => {
                Fault::Crashed(format!("{link} {outcome}\n{output}"))
            }
            Some(Exit { outcome, .. }) => Fault::Lost(format!("{link} {outcome}")),
            None => Fault::Lost(format!("{link} went away ({cause})")),
        }
    }
}
