//! A debug probe for QEMU's micro:bit, so that unmodified probe-rs can be tested with no hardware.
//!
//! probe-rs can reach a Glasgow probe over a Unix socket. This crate plays that probe, and the
//! debug hardware that QEMU leaves out of the chip:
//!
//! ```text
//! probe-rs ─► glasgow ─► debug_port ─► cortex_m ─► qemu
//!             packets    SW-DP and     halting     gdbstub for run control and registers,
//!                        MEM-AP        debug       qtest for memory while the core runs
//! ```
//!
//! The flash starts blank. It is written by probe-rs's own flash algorithm, on the emulated core.

mod cortex_m;
mod debug_port;
mod glasgow;
mod qemu;
mod quirk;

use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;

use cortex_m::CortexM;
use debug_port::DebugPort;
use qemu::Qemu;
pub use quirk::Quirk;

/// probe-rs's name for the emulated chip.
pub const CHIP: &str = "nRF51822_xxAA";

/// An emulated micro:bit with a probe on it. Like a real one, it keeps its flash and RAM, and goes
/// on running, from one debug session to the next.
pub struct Board {
    port: DebugPort,
}

impl Board {
    /// Starts QEMU, which ends when the board is dropped or the calling thread ends.
    pub fn power_on() -> io::Result<Self> {
        Self::power_on_with(Quirk::None)
    }

    /// The same with a chip that has `quirk`.
    pub fn power_on_with(quirk: Quirk) -> io::Result<Self> {
        let core = CortexM::new(Qemu::start()?);
        Ok(Self { port: DebugPort::new(core, quirk) })
    }

    /// The serial device of the board's UART.
    pub fn serial_port(&self) -> &Path {
        self.port.core().qemu().serial_port()
    }

    /// Serves one debug session, until the host hangs up.
    pub fn serve(&mut self, host: &UnixStream) -> io::Result<()> {
        glasgow::serve(host, &mut self.port)
    }
}
