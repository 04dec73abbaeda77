//! A debug probe as a [`Link`].

use std::collections::VecDeque;
use std::io::{self, Read};
use std::thread;
use std::time::{Duration, Instant};

use hil_link::{Image, Link, LinkOptions, ProbeSettings, Profile, RigError, TargetSettings};
use probe_rs::rtt::find_rtt_control_block_in_raw_file;

use crate::probe::device::{CoreState, Device, FRAME_CHANNEL};
use crate::probe::errors::{CHECK_THE_WIRING, CLOSE_THE_OTHER_USER, explain, rig_error};
use crate::probe::logs::Logs;
use crate::probe::route::{Force, Route};
use crate::probe::server::Server;
use crate::probe::symbols;
use crate::probe::worker::Worker;

/// Attaching takes a second at worst, and anything else but flashing some milliseconds.
const CALL_LIMIT: Duration = Duration::from_secs(5);
/// What erasing all of a locked chip may add to that.
const ERASE_LIMIT: Duration = Duration::from_secs(60);
/// How long firmware may take from reset to setting up RTT, beyond the target's `boot_ms`.
const START_LIMIT: Duration = Duration::from_secs(3);
/// How long a probe that was unplugged or power-cycled may take to be back on the bus.
const RETURN_LIMIT: Duration = Duration::from_secs(5);
const RETURN_POLL: Duration = Duration::from_millis(250);
/// The pause after a poll that found nothing: a full-speed USB frame, which no probe beats.
const IDLE_POLL: Duration = Duration::from_millis(1);
/// Bytes kept for a down channel that is full: the largest frame, twice over.
const MAX_UNSENT_BYTES: usize = 32 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flashed {
    /// The image was written, and read back.
    Written,
    /// The flash held the image, byte for byte.
    AlreadyThere,
}

/// Resets a chip and reads its logs. Unless the target has a serial port, it carries frames too.
pub struct ProbeLink {
    worker: Worker<Option<Device>>,
    server: Option<Server>,
    route: Route,
    settings: ProbeSettings,
    options: LinkOptions,
    image: Image,
    carries_frames: bool,
    boot: Duration,
    unsent: Vec<u8>,
    unread: VecDeque<u8>,
    logs: Logs,
}

impl ProbeLink {
    /// Attaches to the chip, and leaves it running whatever it has.
    pub fn attach(
        target: &TargetSettings,
        image: &Image,
        options: &LinkOptions,
    ) -> Result<Self, RigError> {
        Self::attach_with(target, image, options, Force::default())
    }

    /// Attaches under reset, or erases a locked chip, where the settings say so.
    pub fn attach_to_flash(
        target: &TargetSettings,
        image: &Image,
        options: &LinkOptions,
    ) -> Result<Self, RigError> {
        let force =
            |it: &ProbeSettings| Force { under_reset: it.under_reset, allow_erase: it.allow_erase };
        Self::attach_with(
            target,
            image,
            options,
            target.probe.as_ref().map(force).unwrap_or_default(),
        )
    }

    fn attach_with(
        target: &TargetSettings,
        image: &Image,
        options: &LinkOptions,
        force: Force,
    ) -> Result<Self, RigError> {
        let invalid = |problem| RigError::Settings { target: options.name.clone(), problem };
        let settings = target.probe.clone().ok_or_else(|| invalid("has no probe".to_owned()))?;
        let route = Route::new(&settings).map_err(invalid)?;

        let unusable = |problem| RigError::Image { path: image.path.clone(), problem };
        let elf = std::fs::read(&image.path).map_err(|error| unusable(error.to_string()))?;
        let control_block = find_rtt_control_block_in_raw_file(&elf)
            .map_err(|error| unusable(format!("it is not an ELF file ({error})")))?;
        let carries_frames = !target.has_port() && target.mapping.is_none();
        if control_block.is_none() && carries_frames {
            let message = format!("{} has no RTT to carry frames", image.path.display());
            let help = "if its harness is on a UART, add `--port`, or `port` in hil.toml; \
                        otherwise keep the symbol `_SEGGER_RTT` in the image";
            return Err(rig_error(message, help));
        }

        let mut link = Self {
            worker: Worker::spawn(),
            server: None,
            route: Route { control_block, force, ..route },
            settings,
            options: options.clone(),
            image: image.clone(),
            carries_frames,
            boot: Duration::from_millis(target.boot_ms.into()),
            unsent: Vec::new(),
            unread: VecDeque::new(),
            logs: Logs::of(&elf),
        };
        link.start_server()?;
        link.open_session()?;
        Ok(link)
    }

    /// Flashes the image unless it is there already, and starts it.
    pub fn flash(&mut self) -> Result<Flashed, RigError> {
        let (path, options) = (self.image.path.clone(), &self.options);
        let job = move |device: &mut Option<Device>, progressed: &dyn Fn()| {
            Some(device.as_mut()?.flash(&path, progressed))
        };
        let limit = CALL_LIMIT + self.route.longest_flash_operation();
        let outcome = self.worker.call_long(limit, || options.check_stop().is_ok(), job);
        options.check_stop()?;
        let flashed = outcome.ok().flatten().ok_or_else(|| self.lost(unresponsive()))??;
        self.reset()?;
        if self.carries_frames {
            self.await_frame_channels()?;
        }
        Ok(flashed)
    }

    /// Reads so many bytes at each address, and leaves the core running.
    pub(crate) fn read_memory(
        &mut self,
        spans: Vec<(u64, usize)>,
    ) -> io::Result<(Vec<Vec<u8>>, CoreState)> {
        self.call(move |device| device.read_memory(&spans))
    }

    pub(crate) fn write_memory(&mut self, address: u64, bytes: Vec<u8>) -> io::Result<()> {
        self.call(move |device| device.write_memory(address, &bytes))
    }

    fn start_server(&mut self) -> Result<(), RigError> {
        if let Some(command) = &self.settings.server {
            self.server = None;
            let server = self.server.insert(Server::start(command, &self.options)?);
            self.route.selector = Some(server.selector.clone());
        }
        Ok(())
    }

    fn open_session(&mut self) -> Result<(), RigError> {
        self.close_session();
        self.worker = Worker::spawn();
        let route = self.route.clone();
        let may_erase = std::mem::take(&mut self.route.force).allow_erase;
        let limit = if may_erase { CALL_LIMIT + ERASE_LIMIT } else { CALL_LIMIT };
        let job = |slot: &mut Option<Device>| {
            Device::attach(route).map(|(device, selector)| {
                *slot = Some(device);
                selector
            })
        };
        let selector = self.worker.call(limit, job).map_err(|_| {
            let message = format!("the probe of {} does not answer", self.route.chip.name);
            rig_error(format!("{message}: it is busy or stuck"), CLOSE_THE_OTHER_USER)
        })??;
        // After a reconnection it must be this probe, whatever else has been plugged in.
        self.route.selector = Some(selector);
        Ok(())
    }

    /// Waits for probe-rs to let go of the chip and the probe, so that both can be used again.
    fn close_session(&mut self) {
        let _ = self.worker.call(CALL_LIMIT, |device| *device = None);
    }

    fn await_frame_channels(&mut self) -> Result<(), RigError> {
        let (started, limit) = (Instant::now(), START_LIMIT + self.boot);
        let chip = self.route.chip.name.clone();
        loop {
            self.options.check_stop()?;
            match self.call(Device::has_frame_channels).map_err(|cause| self.lost(cause))? {
                Some(true) => return Ok(()),
                Some(false) => {
                    let message = format!("{chip} has no RTT channels named `{FRAME_CHANNEL}`");
                    let help = "give that name to the harness's up and down channels, \
                                or add `--port` if the harness is on a UART";
                    return Err(rig_error(message, help));
                }
                None if started.elapsed() < limit => thread::sleep(IDLE_POLL),
                None => {
                    let place = self.where_stuck().map(|at| format!("; it is in {at}"));
                    let message = format!("{chip} did not set up RTT within {limit:?} of a reset");
                    let help = "set `boot_ms` if it starts slowly; it may be crashing as it starts";
                    return Err(rig_error(message + &place.unwrap_or_default(), help));
                }
            }
        }
    }

    fn call<R: Send + 'static, E: std::error::Error + 'static>(
        &mut self,
        job: impl FnOnce(&mut Device) -> Result<R, E> + Send + 'static,
    ) -> io::Result<R> {
        let job = |device: &mut Option<Device>| {
            Some(job(device.as_mut()?).map_err(|error| io::Error::other(explain(&error))))
        };
        self.worker.call(CALL_LIMIT, job).ok().flatten().ok_or_else(unresponsive)?
    }

    fn lost(&self, cause: io::Error) -> RigError {
        rig_error(format!("lost {}: {cause}", self.description()), CHECK_THE_WIRING)
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.unsent.is_empty() {
            let bytes = self.unsent.clone();
            let written = self.call(move |device| device.write(&bytes))?;
            self.unsent.drain(..written);
        }
        Ok(())
    }
}

impl Link for ProbeLink {
    fn description(&self) -> String {
        let chip = &self.route.chip.name;
        let probe = match (&self.server, &self.route.selector) {
            (None, Some(selector)) => format!("the probe {selector}"),
            _ => "a virtual probe".to_owned(),
        };
        hil_link::printable(format!("{chip} through {probe}").as_bytes())
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.unsent.len() + bytes.len() <= MAX_UNSENT_BYTES {
            self.unsent.extend(bytes);
        }
        self.flush()
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        let started = Instant::now();
        while self.unread.is_empty() {
            self.flush()?;
            let received = self.call(Device::read)?;
            self.unread.extend(received.frames);
            self.logs.push(received.logs);
            if !self.unread.is_empty() || started.elapsed() >= timeout {
                break;
            }
            thread::sleep(IDLE_POLL);
        }
        self.unread.read(buffer)
    }

    fn profile(&self) -> Profile {
        // The flash has been compared with the image, so a build id is a second check, not a must.
        Profile { starts_image: self.image.build_id.is_none(), ..Profile::default() }
    }

    /// Does not flash: a flash algorithm would overwrite the record of the crash.
    fn reconnect(&mut self) -> Result<(), RigError> {
        if self.server.as_mut().is_some_and(Server::has_ended) {
            return self.power_cycle().map(drop);
        }
        self.unsent.clear();
        let started = Instant::now();
        loop {
            match self.open_session() {
                Err(_) if started.elapsed() < RETURN_LIMIT => thread::sleep(RETURN_POLL),
                outcome => return outcome,
            }
            self.options.check_stop()?;
        }
    }

    fn reset(&mut self) -> Result<bool, RigError> {
        self.unsent.clear();
        self.unread.clear();
        self.call(Device::reset).map_err(|cause| self.lost(cause))?;
        Ok(true)
    }

    /// Only an emulated board can be: it comes back blank.
    fn power_cycle(&mut self) -> Result<bool, RigError> {
        if self.settings.server.is_none() {
            return Ok(false);
        }
        self.close_session();
        self.start_server()?;
        self.open_session()?;
        self.flash().map(|_| true)
    }

    fn take_logs(&mut self) -> Vec<String> {
        self.logs.take()
    }

    fn locate(&mut self, pc: u32) -> Option<String> {
        symbols::locate(&self.image, pc)
    }

    fn where_stuck(&mut self) -> Option<String> {
        let pc = self.call(Device::program_counter).ok()?.try_into().ok()?;
        Some(self.locate(pc).unwrap_or_else(|| format!("{pc:#010x}")))
    }
}

impl Drop for ProbeLink {
    fn drop(&mut self) {
        self.close_session();
    }
}

fn unresponsive() -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, "the probe has stopped answering")
}
