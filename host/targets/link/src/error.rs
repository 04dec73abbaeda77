//! What can go wrong with the rig, as opposed to the controller, and what to do about it.

use std::path::PathBuf;

use hil_harness::wire::VERSION;

use crate::os::how_to_find_user;

/// A failure of the rig. It says nothing about the controller.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it is")]
pub enum RigError {
    #[error("target `{target}` {problem}")]
    Settings { target: String, problem: String },

    #[error("target `{target}` has no firmware for the machine `{machine}`")]
    NoFirmware { target: String, machine: String },

    #[error(
        "the settings give `{machine}` deadlines, and its firmware has no clock to measure them"
    )]
    Untimed { machine: String },

    #[error("cannot start `{program}`: {cause}")]
    Spawn { program: String, cause: std::io::Error },

    #[error("`{command}` {outcome}{}", quoted(output))]
    Command { command: String, outcome: String, output: String },

    #[error("cannot use the image {}: {problem}", path.display())]
    Image { path: PathBuf, problem: String },

    #[error("the image {} has no build id to compare with the board's", path.display())]
    NoBuildId { path: PathBuf },

    #[error("the image {} has its build id first in flash, before the vector table, or in RAM", path.display())]
    BuildIdFirst { path: PathBuf },

    #[error("there is no serial port {port}")]
    PortMissing { port: String, present: Vec<String> },

    #[error("several ports have the USB serial number {serial}: {}", ports.join(", "))]
    PortAmbiguous { serial: String, ports: Vec<String> },

    #[error("{port} is busy: another program has it open")]
    PortBusy { port: String },

    #[error("{device} is busy: another hil has locked it")]
    Locked { device: String, lock: PathBuf },

    #[error("cannot reach {address}: {problem}")]
    Unreachable { address: String, problem: String },

    #[error("no permission to open {port}")]
    PortForbidden { port: String },

    #[error("cannot use {port} as a serial port: {problem}")]
    PortUnusable { port: String, problem: String },

    #[error("no handshake on {link} within {seconds:.1} s: it is silent")]
    Silent { link: String, seconds: f32 },

    #[error("no handshake on {link}: it echoes what is sent")]
    Echo { link: String },

    #[error("no handshake on {link}: it sent {bytes} bytes, but no answer{}", quoted(text))]
    Noise { link: String, bytes: u64, text: String },

    #[error("{link} {outcome} before the handshake{}", quoted(output))]
    Exited { link: String, outcome: String, output: String },

    #[error("lost {link}: {cause}")]
    Disconnected { link: String, cause: std::io::Error },

    #[error("the firmware on {link} speaks protocol version {version}, and this hil {VERSION}")]
    WrongVersion { link: String, version: u8 },

    #[error(
        "the firmware on {link} was built for another interface: \
         `{found_machine}` ({found:016x}), not `{machine}` ({expected:016x})"
    )]
    WrongInterface {
        link: String,
        machine: String,
        expected: u64,
        found_machine: String,
        found: u64,
    },

    #[error("the firmware on {link} is another build: {found}, not {expected}")]
    WrongBuild { link: String, expected: String, found: String },

    #[error("{link} answers, but no step has got through in {seconds} s")]
    Unreliable { link: String, seconds: u64 },

    #[error("the firmware on {link} broke the protocol: it {problem}")]
    Protocol { link: String, problem: &'static str },

    #[error("the target stopped answering, and {tried} did not bring it back: {last}")]
    Unrecoverable { tried: String, last: Box<RigError> },

    #[error("the target on {link} did not confirm its safe state: {}", continued(problem))]
    Unconfirmed { link: String, problem: String },

    #[error("{message}")]
    Mapping { message: String, help: String },

    /// For links that other crates implement.
    #[error("{message}")]
    Other { message: String, help: Option<String> },

    #[error("stopped")]
    Stopped,
}

fn quoted(output: &str) -> String {
    output.lines().map(|line| format!("\n  | {line}")).collect()
}

/// The first line, and then the rest as a quotation.
fn continued(text: &str) -> String {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    first.to_owned() + &quoted(rest)
}

impl RigError {
    /// Whether `hil.toml` or a mapping is at fault, and not the bench.
    pub fn is_settings(&self) -> bool {
        use RigError::{Mapping, NoFirmware, Settings, Untimed};
        matches!(self, Settings { .. } | NoFirmware { .. } | Untimed { .. } | Mapping { .. })
    }

    /// What to try next.
    pub fn help(&self) -> Option<String> {
        let help = match self {
            Self::Settings { target, .. } => &format!("correct `[targets.{target}]` in hil.toml"),
            Self::NoFirmware { target, machine } => &format!(
                "add `firmware.{machine} = {{ build = [...], image = \"...\" }}` \
                 to `[targets.{target}]` in hil.toml"
            ),
            Self::Untimed { machine } => &format!(
                "make the glue a control loop (see docs/reference/control-loops.md), \
                 or remove `[models.{machine}.binding.timing]` from hil.toml"
            ),
            Self::Spawn { .. } => "install it, or correct the command in hil.toml",
            Self::Command { .. } => "run it yourself in the folder of hil.toml, to see all it says",
            Self::Image { .. } => "check that `image` in hil.toml is the file that `build` writes",
            Self::NoBuildId { .. } => {
                "link it with `--build-id=sha1` and a script that places the note after the code, \
                 such as hil/build-id.ld, and give the id to the harness; \
                 or take `firmware` out of the target to test whatever is on the board"
            }
            Self::BuildIdFirst { .. } => {
                "place `.note.gnu.build-id` after the code in your linker script, or link with \
                 hil/build-id.ld; docs/reference/c.md says how"
            }
            Self::PortMissing { present, .. } if present.is_empty() => {
                "no serial port is present: check the cable and the board's power"
            }
            Self::PortMissing { present, .. } => {
                &format!("check the cable; present are {}", present.join(", "))
            }
            Self::PortAmbiguous { .. } if cfg!(not(target_os = "linux")) => "name one as `port`",
            Self::PortAmbiguous { .. } => {
                "set `port` to the adapter's name under /dev/serial/by-path, which follows the socket"
            }
            Self::PortBusy { port } => {
                &format!("close the terminal or other hil that uses it{}", how_to_find_user(port))
            }
            Self::Locked { lock, .. } => {
                &format!("wait for that run to end{}", how_to_find_user(&lock.to_string_lossy()))
            }
            Self::Unreachable { .. } => {
                "check that the server runs, that nobody else is connected to that port, and that \
                 it serves what the address says: `tcp://`, `telnet://` or `rfc2217://`"
            }
            Self::PortForbidden { .. } => {
                "join the port's group (`sudo usermod -aG dialout,plugdev $USER`), then log in again"
            }
            Self::PortUnusable { .. } => "`hil doctor` lists the serial ports",
            Self::Silent { .. } => {
                "check that the board is powered, that firmware with the harness is flashed, and that \
                 the baud rate and wiring match it; set `boot_ms` if it starts slowly"
            }
            Self::Echo { .. } => {
                "TX may be looped to RX, or a console is running there instead of the harness"
            }
            Self::Noise { .. } => {
                "the baud rate is probably wrong, or the firmware has no harness on this port"
            }
            Self::Exited { .. } => {
                "check that the image is built for this target, with the harness"
            }
            Self::Disconnected { .. } => "check the cable and the board's power",
            Self::WrongVersion { version, .. } if *version < VERSION => {
                "rebuild the firmware with the harness of this hil, and flash it"
            }
            Self::WrongVersion { .. } => "update hil, or rebuild the firmware with its harness",
            Self::WrongInterface { machine, found_machine, .. } if machine == found_machine => {
                "the model's signatures or observable variables have changed: \
                 run `hil bind`, then rebuild and flash"
            }
            Self::WrongInterface { machine, .. } => {
                &format!("flash the firmware for `{machine}`, or choose the target that has it")
            }
            Self::WrongBuild { .. } => {
                "flash the image, or give the target a `probe` or a `flash` command so that hil does"
            }
            Self::Unreliable { .. } => {
                "long frames are being lost: check the wiring, lower the baud rate, \
                 or receive by interrupt into a buffer"
            }
            Self::Protocol { .. } => {
                "the harness's memory may have been overwritten: check the firmware's stack size"
            }
            Self::Unrecoverable { .. } => {
                "the controller may have hung, or the cable is out; a watchdog in the firmware, \
                 or `reset` and `power_cycle` commands in hil.toml, let a run go on after a hang"
            }
            Self::Unconfirmed { .. } => "check the actuators before anyone goes near them",
            Self::Mapping { help, .. } => help,
            Self::Other { help, .. } => help.as_deref()?,
            Self::Stopped => return None,
        };
        Some(help.to_owned())
    }
}
