//! A `[targets.NAME]` table of `hil.toml`, and what a run adds to it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Deserialize;

use crate::links::{Address, Dialect};
use crate::{RigError, os};

const DEFAULT_BAUD: u32 = 115_200;
/// On a slower line, one hello takes longer than the pause before the next.
const SLOWEST_THROTTLE: u32 = 1_200;
/// A start bit, eight data bits and a stop bit.
const BITS_PER_BYTE: u64 = 10;

/// How to reach one target. `docs/reference/targets.md` has examples. Commands are run without
/// a shell, and they and all paths start from the folder of `hil.toml`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetSettings {
    /// The image is a program for this computer.
    pub process: bool,
    /// The QEMU command, with `{image}` for the image. `hil` adds the serial port and monitor.
    pub qemu: Option<Vec<String>>,
    /// A serial port's path, or its address on the network, such as `tcp://lab3:2001`.
    pub port: Option<PathBuf>,
    /// A command that prints the port's path or address last. It runs whenever the port is opened.
    pub port_command: Option<Vec<String>>,
    /// A serial port's USB serial number.
    pub usb_serial: Option<String>,
    /// The serial port's speed. The default is 115,200. A process or emulator is slowed to it.
    pub baud: Option<NonZeroU32>,
    /// The serial port's parity. The default is none.
    pub parity: Option<Parity>,
    /// Its stop bits. The default is 1.
    pub stop_bits: Option<StopBits>,
    /// The level of DTR once the port is open. The default is to leave it alone.
    pub dtr: Option<bool>,
    /// The level of RTS once the port is open. The default is to leave it alone.
    pub rts: Option<bool>,
    /// How long to send nothing after opening the port or resetting the board, in milliseconds.
    pub boot_ms: u16,
    /// A debug probe. With a serial port as well, the port carries the frames.
    pub probe: Option<ProbeSettings>,
    /// A mapping, for a device that has no harness.
    pub mapping: Option<PathBuf>,
    /// The ports of the mapping's further connections, by their names.
    pub ports: BTreeMap<String, PathBuf>,
    /// No physical board is behind this port or probe.
    pub emulated: bool,
    /// Invalid tests may run although the actuators are real.
    pub allow_invalid: bool,
    /// A name to lock besides the port and probe, for equipment that several targets share.
    pub lock: Option<String>,
    /// A command that writes `{image}` to a board on a port.
    pub flash: Option<Vec<String>>,
    /// A command that resets the board.
    pub reset: Option<Vec<String>>,
    /// A command that turns the board off and on.
    pub power_cycle: Option<Vec<String>>,
    /// When a test starts from a true restart.
    pub restart: Restart,
    /// The firmware for each machine, by the machine's name.
    #[serde(deserialize_with = "crate::firmware_tables::by_machine")]
    pub firmware: BTreeMap<String, FirmwareSettings>,
}

/// When a target is restarted before a test's reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Restart {
    /// Once a failure has shown that the reset leaves something behind.
    #[default]
    Auto,
    /// Before every reset.
    Always,
    /// Only to bring back a target that is lost.
    Never,
}

/// The parity bit of a serial line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Parity {
    None,
    Odd,
    Even,
}

/// The stop bits of a serial line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "u8")]
#[allow(missing_docs, reason = "the names say it")]
pub enum StopBits {
    One,
    Two,
}

impl TryFrom<u8> for StopBits {
    type Error = &'static str;

    fn try_from(count: u8) -> Result<Self, Self::Error> {
        match count {
            1 => Ok(Self::One),
            2 => Ok(Self::Two),
            _ => Err("a line has 1 or 2 stop bits"),
        }
    }
}

/// The firmware that implements one machine on one target.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FirmwareSettings {
    /// A command that brings `image` up to date.
    pub build: Option<Vec<String>>,
    /// The ELF file, or the program.
    pub image: PathBuf,
    /// The program's arguments, where the target is a process.
    #[serde(default)]
    pub args: Vec<String>,
}

/// A debug probe, which `hil-target` opens.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProbeSettings {
    /// The chip's name in probe-rs.
    pub chip: String,
    /// `VID:PID` or `VID:PID:SERIAL`, where several probes are plugged in.
    pub selector: Option<String>,
    /// The SWD or JTAG clock.
    pub speed_khz: Option<u32>,
    /// Hold the reset pin while attaching to flash, for firmware that sleeps or takes the debug pins.
    #[serde(default)]
    pub under_reset: bool,
    /// Unlock a protected chip in order to flash it, which erases all of it.
    #[serde(default)]
    pub allow_erase: bool,
    /// A command, started first, that offers the probe on the Unix socket `{socket}`.
    pub server: Option<Vec<String>>,
}

/// The ways to reach a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A program on this computer, over pipes.
    Process,
    /// An emulator that `hil` starts and stops.
    Qemu,
    /// A serial port.
    Serial,
    /// A debug probe, with or without a serial port.
    Probe,
    /// A device that only its mapping says how to reach.
    Mapped,
}

impl TargetSettings {
    /// A board that is already flashed, for `--port PATH [--baud N]`.
    pub fn serial(path: impl Into<PathBuf>, baud: Option<u32>) -> Self {
        Self { port: Some(path.into()), baud: baud.and_then(NonZeroU32::new), ..Self::default() }
    }

    /// A chip behind a debug probe, for `--chip NAME [--probe SELECTOR] [--port PATH]`.
    pub fn behind_probe(chip: String, selector: Option<String>, port: Option<PathBuf>) -> Self {
        let probe = Some(ProbeSettings { chip, selector, ..ProbeSettings::default() });
        Self { probe, port, ..Self::default() }
    }

    /// The same target, with `image` as the firmware of `machine`.
    pub fn with_image(mut self, machine: &str, image: impl Into<PathBuf>) -> Self {
        let firmware = FirmwareSettings { image: image.into(), ..FirmwareSettings::default() };
        self.firmware.insert(machine.to_owned(), firmware);
        self
    }

    /// Whether a serial port is named.
    pub fn has_port(&self) -> bool {
        self.port.is_some() || self.usb_serial.is_some() || self.port_command.is_some()
    }

    /// The host and TCP port, where the serial port is on the network.
    pub fn network_address(&self) -> Option<String> {
        Some(Address::of(self)?.ok()?.endpoint)
    }

    /// Where the image is. That of a process need not say `.exe`, so one file serves every system.
    pub fn image_path(&self, firmware: &FirmwareSettings, base_dir: &Path) -> PathBuf {
        let path = base_dir.join(&firmware.image);
        self.process.then(|| os::program(&path)).flatten().unwrap_or(path)
    }

    /// Whether it is an emulated board.
    pub fn is_emulated(&self) -> bool {
        self.emulated || self.qemu.is_some()
    }

    /// Whether it may drive real actuators.
    pub fn is_physical(&self) -> bool {
        !self.is_emulated() && !self.process
    }

    /// Whether it may be given calls that are invalid, or that break the invariant.
    pub fn is_armed(&self) -> bool {
        self.allow_invalid || !self.is_physical()
    }

    /// The time that one byte takes on the serial line.
    pub(crate) fn byte_time(&self) -> Duration {
        Duration::from_secs(BITS_PER_BYTE) / self.baud_or_default()
    }

    pub(crate) fn baud_or_default(&self) -> u32 {
        self.baud.map_or(DEFAULT_BAUD, u32::from)
    }

    /// Checks that the settings of the target `name` agree with each other, and says its kind.
    pub fn kind(&self, name: &str) -> Result<Kind, RigError> {
        let invalid = |problem: &str| RigError::Settings {
            target: name.to_owned(),
            problem: problem.to_owned(),
        };
        if self.port.is_some() && self.usb_serial.is_some() {
            return Err(invalid("has both `port` and `usb_serial`"));
        }
        if self.port_command.is_some() && (self.port.is_some() || self.usb_serial.is_some()) {
            return Err(invalid("has a `port_command`, and names its port too"));
        }
        let sets_lines = self.dtr.or(self.rts).is_some();
        if !self.has_port() && (sets_lines || (self.baud.is_some() && self.probe.is_some())) {
            return Err(invalid("sets `baud`, `dtr` or `rts` but has no port"));
        }
        if !self.has_port() && self.baud_or_default() < SLOWEST_THROTTLE {
            return Err(invalid(&format!("cannot be slowed below {SLOWEST_THROTTLE} baud")));
        }
        let address = Address::of(self).transpose().map_err(|problem| invalid(&problem))?;
        if sets_lines && address.is_some_and(|address| address.dialect != Dialect::Rfc2217) {
            return Err(invalid("sets `dtr` or `rts`, which over a network only `rfc2217://` can"));
        }
        if self.flash.is_some() && (!self.has_port() || self.probe.is_some()) {
            return Err(invalid("has a `flash` command, which is for a port without a probe"));
        }
        let server = self.probe.as_ref().map(|probe| &probe.server);
        let builds = self.firmware.values().map(|firmware| &firmware.build);
        let commands =
            [&self.qemu, &self.flash, &self.reset, &self.power_cycle, &self.port_command]
                .into_iter();
        if (commands.chain(server).chain(builds).flatten()).any(Vec::is_empty) {
            return Err(invalid("has an empty command"));
        }
        let board = self.has_port() || self.probe.is_some();
        match (self.process, &self.qemu, board) {
            (true, None, false) => Ok(Kind::Process),
            (false, Some(qemu), false) if qemu.iter().any(|word| word.contains("{image}")) => {
                Ok(Kind::Qemu)
            }
            (false, Some(_), false) => Err(invalid("has no `{image}` in its `qemu` command")),
            (false, None, true) if self.probe.is_some() => Ok(Kind::Probe),
            (false, None, true) => Ok(Kind::Serial),
            (false, None, false) if self.mapping.is_some() => Ok(Kind::Mapped),
            (false, None, false) => {
                Err(invalid("needs one of `process`, `qemu`, `port`, `usb_serial` or `probe`"))
            }
            _ => Err(invalid("mixes `process`, `qemu` and a port or probe")),
        }
    }
}

/// What a run asks of a target.
#[derive(Clone, Debug)]
pub struct LinkOptions {
    /// The target's name.
    pub name: String,
    /// The folder of `hil.toml`.
    pub base_dir: PathBuf,
    /// The machine's name, which selects the firmware.
    pub machine: String,
    /// The hash that the firmware's binding must have.
    pub interface_hash: u64,
    /// The binding's longest observation in bytes, for which a reply may need more time than a request.
    pub observation_size: usize,
    /// How long one step may take. The link's own latency is added to it.
    pub step_deadline: Duration,
    /// Set this to end whatever is under way, as Ctrl-C does.
    pub stop: Arc<AtomicBool>,
    /// Send each step only when the last has been answered.
    pub lock_step: bool,
    /// For `hil doctor` on a device with a mapping: flash no physical board, and log every exchange.
    pub is_trial: bool,
}

impl Default for LinkOptions {
    fn default() -> Self {
        Self {
            name: String::new(),
            base_dir: PathBuf::from("."),
            machine: String::new(),
            interface_hash: 0,
            observation_size: 0,
            step_deadline: Duration::from_secs(1),
            stop: Arc::default(),
            lock_step: false,
            is_trial: false,
        }
    }
}

impl LinkOptions {
    /// Fails with [`RigError::Stopped`] once [`stop`](Self::stop) is set.
    pub fn check_stop(&self) -> Result<(), RigError> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(RigError::Stopped);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(table: &str, expected: Result<Kind, &str>) {
        let settings: TargetSettings = toml::from_str(table).unwrap();
        match (settings.kind("t"), expected) {
            (Ok(kind), Ok(expected)) => assert_eq!(kind, expected),
            (Err(error), Err(words)) => assert!(error.to_string().contains(words), "{error}"),
            (kind, _) => panic!("`{table}` gave {kind:?}"),
        }
    }

    #[test]
    fn the_keys_decide_the_kind() {
        check("process = true", Ok(Kind::Process));
        check("qemu = ['qemu', '-kernel', '{image}']", Ok(Kind::Qemu));
        check("usb_serial = 'A1'\nbaud = 9600", Ok(Kind::Serial));
        check("port = 'rfc2217://[::1]:2001'\ndtr = false", Ok(Kind::Serial));
        check("port = 'p'\nprobe = { chip = 'c' }", Ok(Kind::Probe));
    }

    #[test]
    fn contradictions_are_named() {
        check("", Err("needs one of"));
        check("process = true\nport = 'p'", Err("mixes"));
        check("port = 'p'\nusb_serial = 'A1'", Err("both"));
        check("port = 'p'\nport_command = ['c']", Err("names its port too"));
        check("process = true\nbaud = 300", Err("below 1200"));
        check("process = true\ndtr = true", Err("has no port"));
        check("probe = { chip = 'c' }\nbaud = 9600", Err("has no port"));
        check("process = true\nflash = ['f']", Err("port without a probe"));
        check("port = 'ssh://lab:22'", Err("tcp://"));
        check("port = 'tcp://lab'", Err("HOST:PORT"));
        check("port = 'tcp://lab:2001'\nrts = true", Err("only `rfc2217://`"));
        check("qemu = ['qemu']", Err("no `{image}`"));
        check("port = 'p'\nreset = []", Err("empty command"));
    }
}
