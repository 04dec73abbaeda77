//! What the microcontroller boards share, so that each is left with its own peripherals.

#![no_std]

mod clock;
#[cfg(target_arch = "arm")]
mod cortex_m_crashes;
mod inbox;
#[cfg(all(target_arch = "arm", feature = "rtt"))]
pub mod nrf52;
#[cfg(all(target_arch = "arm", feature = "rtt"))]
pub mod polled;
mod register;
#[cfg(feature = "rtt")]
pub mod rtt;

pub use clock::{Clock, WATCHDOG_MS};
pub use inbox::Inbox;
pub use register::Register;

use hil_harness::{Cause, Firmware, Recorder};

/// The running step and the last crash. `hil.x` puts it where a reset leaves it alone.
#[used] // or the optimiser may assume that it starts as `new` says
#[unsafe(link_section = ".hil_record")]
pub static RECORDER: Recorder = Recorder::new();

unsafe extern "C" {
    /// A SHA-1 of the image, which the linker writes and `hil.x` names.
    safe static __build_id: [u8; 20];
}

/// What the harness tells the host about this image, which has started because of `reset_cause`.
pub fn firmware(reset_cause: Cause) -> Firmware {
    Firmware { build_id: &__build_id, reset_cause, recorder: Some(&RECORDER) }
}

/// Decodes the RESETREAS register of an nRF51 or nRF52. Clear it afterwards: its bits accumulate.
pub fn nrf_reset_cause(resetreas: u32) -> Cause {
    match resetreas {
        0 => Cause::PowerOn,
        0b0001 => Cause::Pin,
        0b0010 => Cause::Watchdog,
        0b0100 => Cause::Software,
        _ => Cause::Unknown,
    }
}
