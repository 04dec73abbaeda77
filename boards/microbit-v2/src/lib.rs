//! The BBC micro:bit v2 (nRF52833, Cortex-M4F).

#![no_std]

pub use cortex_m_rt::entry;

use board_support::nrf52;
use cortex_m_rt::exception;
use hil_harness::{Binding, Firmware, Harness};

/// The first build code of the nRF52833 that locks its debug port by itself.
const FIRST_LOCKING: u8 = b'B';

/// Serves the host over RTT, through the on-board DAPLink.
pub fn run<const OBSERVATION: usize, const FRAME: usize>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    binding: impl Binding,
) -> ! {
    nrf52::serve(new_harness, binding, FIRST_LOCKING)
}

#[exception]
fn SysTick() {
    nrf52::tick();
}
