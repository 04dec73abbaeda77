//! A chip that probe-rs is attached to. Every call here blocks, and runs on the worker's thread.

use std::path::Path;
use std::time::Duration;

use hil_link::RigError;
use probe_rs::flashing::{DownloadOptions, ElfLoader, FlashProgress, build_loader};
use probe_rs::probe::{DebugProbeSelector, Probe};
use probe_rs::rtt::{self, Rtt, ScanRegion};
use probe_rs::{
    Core, CoreStatus, MemoryInterface, Permissions, Session, Target, VectorCatchCondition,
};

use crate::probe::Flashed;
use crate::probe::errors::{CHECK_THE_WIRING, cannot_attach, explain, rig_error};
use crate::probe::logs::LogBytes;
use crate::probe::probes::open_probe;
use crate::probe::route::Route;

/// The name of the pair of RTT channels that carries frames.
pub const FRAME_CHANNEL: &str = "hil";
const LOG_CHANNEL: &str = "defmt";
/// A core halts within microseconds; the rest is for the probe's USB round trips.
const HALT_LIMIT: Duration = Duration::from_secs(1);
/// Caps what a control block that was overwritten could make us allocate.
const MAX_READ_BYTES: usize = 64 * 1024;

pub struct Device {
    session: Session,
    control_block: Option<u64>,
    /// `None` until the firmware has set up its channels, and again whenever it restarts.
    rtt: Option<Rtt>,
    restarted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreState {
    /// Or asleep.
    Running,
    Halted,
    LockedUp,
}

#[derive(Default)]
pub struct Received {
    pub frames: Vec<u8>,
    pub logs: LogBytes,
}

impl Device {
    /// Attaches without disturbing the core, but for the route's force. Also returns what selects the very same probe.
    pub fn attach(route: Route) -> Result<(Self, DebugProbeSelector), RigError> {
        match Self::try_attach(route.clone(), Probe::attach_under_reset) {
            Err(_) if route.force.under_reset => Self::try_attach(route, attach_while_held),
            attached => attached,
        }
    }

    fn try_attach(
        route: Route,
        under_reset: fn(Probe, Target, Permissions) -> Result<Session, probe_rs::Error>,
    ) -> Result<(Self, DebugProbeSelector), RigError> {
        let (mut probe, selector) = open_probe(route.selector.as_ref())?;
        if let Some(khz) = route.speed_khz {
            probe.set_speed(khz).map_err(|error| {
                let message = format!("the probe cannot run at {khz} kHz: {}", explain(&error));
                rig_error(message, "choose another `speed_khz`, or leave it out")
            })?;
        }
        let chip = route.chip.name.clone();
        let permissions = match route.force.allow_erase {
            true => Permissions::new().allow_erase_all(),
            false => Permissions::new(),
        };
        let session = match route.force.under_reset {
            true => under_reset(probe, route.chip, permissions),
            false => probe.attach(route.chip, permissions),
        };
        let session = session.map_err(|error| cannot_attach(&chip, &error))?;
        let device =
            Self { session, control_block: route.control_block, rtt: None, restarted: true };
        Ok((device, selector))
    }

    /// Compares the flash with the image, and writes and verifies it if they differ.
    /// `progressed` is called for each page and sector.
    pub fn flash(&mut self, image: &Path, progressed: &dyn Fn()) -> Result<Flashed, RigError> {
        let loader = build_loader(&mut self.session, image, ElfLoader(Default::default()), None);
        let loader = loader.map_err(|error| {
            let chip = &self.session.target().name;
            let message = format!("{} does not suit {chip}: {}", image.display(), explain(&error));
            rig_error(message, "check the chip's name, and that the ELF file was linked for it")
        })?;
        let progress = || FlashProgress::new(|_| progressed());
        let outcome = match loader.verify(&mut self.session, &mut progress()) {
            Ok(()) => Ok(Flashed::AlreadyThere),
            // Whatever the error: an LPC55 or an RP2040 cannot be read while it is blank.
            Err(_) => {
                let mut options = DownloadOptions::new();
                options.verify = true;
                options.progress = progress();
                loader.commit(&mut self.session, options).map(|()| Flashed::Written)
            }
        };
        outcome.map_err(|error| {
            rig_error(
                format!("cannot flash {}: {}", image.display(), explain(&error)),
                CHECK_THE_WIRING,
            )
        })
    }

    pub fn reset(&mut self) -> Result<(), rtt::Error> {
        self.rtt = None;
        let mut core = self.session.core(0)?;
        core.reset_and_halt(HALT_LIMIT)?;
        // RAM outlives a reset, and the old block would pass for a live one until start-up code ran.
        if let Some(address) = self.control_block {
            Rtt::clear_control_block(&mut core, &ScanRegion::Exact(address))?;
        }
        Ok(core.run()?)
    }

    /// Samples the program counter, and lets the core go on.
    pub fn program_counter(&mut self) -> Result<u64, probe_rs::Error> {
        let mut core = self.session.core(0)?;
        let pc = core.halt(HALT_LIMIT)?.pc;
        core.run()?;
        Ok(pc)
    }

    /// The bytes at each address, and what the core was doing after they were read.
    pub fn read_memory(
        &mut self,
        spans: &[(u64, usize)],
    ) -> Result<(Vec<Vec<u8>>, CoreState), probe_rs::Error> {
        let (mut core, mut all) = (self.session.core(0)?, Vec::new());
        for &(address, len) in spans {
            all.push(vec![0; len]);
            core.read(address, all.last_mut().expect("it has just been pushed"))?;
        }
        let state = match core.status()? {
            CoreStatus::LockedUp => CoreState::LockedUp,
            CoreStatus::Halted(_) => CoreState::Halted,
            _ => CoreState::Running,
        };
        Ok((all, state))
    }

    /// An aligned number is written in one access, so that the core never sees half of it.
    pub fn write_memory(&mut self, address: u64, bytes: &[u8]) -> Result<(), probe_rs::Error> {
        let mut core = self.session.core(0)?;
        match *bytes {
            [a, b] if address.is_multiple_of(2) => {
                core.write_word_16(address, u16::from_le_bytes([a, b]))?
            }
            _ => core.write(address, bytes)?,
        }
        core.flush()
    }

    /// Whether there are channels for frames, or `None` if the firmware has set up none at all.
    pub fn has_frame_channels(&mut self) -> Result<Option<bool>, rtt::Error> {
        self.with_channels(|_, rtt| {
            let up = rtt.up_channels.iter().any(|it| it.name() == Some(FRAME_CHANNEL));
            Ok(up && rtt.down_channels.iter().any(|it| it.name() == Some(FRAME_CHANNEL)))
        })
    }

    /// Writes what there is room for, and returns how many bytes that was.
    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, rtt::Error> {
        let written = self.with_channels(|core, rtt| {
            let channel = rtt.down_channels.iter_mut().find(|it| it.name() == Some(FRAME_CHANNEL));
            channel.map_or(Ok(0), |channel| channel.write(core, bytes))
        })?;
        Ok(written.unwrap_or(0))
    }

    /// Logs are read after frames, so that a reply never overtakes the logs of its steps.
    pub fn read(&mut self) -> Result<Received, rtt::Error> {
        let read = self.with_channels(|core, rtt| {
            Ok((drain(core, rtt, FRAME_CHANNEL)?.0, drain(core, rtt, LOG_CHANNEL)?))
        })?;
        Ok(read.map_or_else(Received::default, |(frames, (bytes, overflowed))| {
            let restarted = std::mem::take(&mut self.restarted);
            Received { frames, logs: LogBytes { bytes, overflowed, restarted } }
        }))
    }

    /// `None` while the firmware has no valid control block, which is no fault of the probe.
    fn with_channels<R>(
        &mut self,
        work: impl FnOnce(&mut Core<'_>, &mut Rtt) -> Result<R, rtt::Error>,
    ) -> Result<Option<R>, rtt::Error> {
        let Some(address) = self.control_block else { return Ok(None) };
        let mut core = self.session.core(0)?;
        self.restarted |= self.rtt.is_none();
        let attached = self.rtt.take().map_or_else(|| Rtt::attach_at(&mut core, address), Ok);
        match attached.and_then(|mut rtt| Ok((work(&mut core, &mut rtt)?, rtt))) {
            Ok((result, rtt)) => {
                self.rtt = Some(rtt);
                Ok(Some(result))
            }
            Err(error @ rtt::Error::Probe(_)) => Err(error),
            Err(_) => Ok(None),
        }
    }
}

/// Returns what waited in an up channel, and whether that filled it.
fn drain(core: &mut Core<'_>, rtt: &mut Rtt, name: &str) -> Result<(Vec<u8>, bool), rtt::Error> {
    let Some(channel) = rtt.up_channels.iter_mut().find(|it| it.name() == Some(name)) else {
        return Ok((Vec::new(), false));
    };
    let mut bytes = vec![0; channel.buffer_size().min(MAX_READ_BYTES)];
    let count = channel.read(core, &mut bytes)?;
    bytes.truncate(count);
    // A ring buffer keeps one byte free.
    Ok((bytes, count + 1 == channel.buffer_size()))
}

/// probe-rs turns debugging on only after it has let go of the reset pin, so a Cortex-M that is not
/// being debugged runs past the halt. This turns it on first.
fn attach_while_held(
    mut probe: Probe,
    chip: Target,
    permissions: Permissions,
) -> Result<Session, probe_rs::Error> {
    /// The bit of the reset pin in CMSIS-DAP's `DAP_SWJ_Pins`.
    const N_RESET: u32 = 1 << 7;
    probe.target_reset_assert()?;
    let mut session = probe.attach(chip, permissions)?;
    session.core(0)?.enable_vector_catch(VectorCatchCondition::CoreReset)?;
    session.get_arm_interface()?.swj_pins(N_RESET, N_RESET, 0)?;
    session.core(0)?.wait_for_core_halted(HALT_LIMIT)?;
    session.core(0)?.disable_vector_catch(VectorCatchCondition::CoreReset)?;
    Ok(session)
}
