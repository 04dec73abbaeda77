//! What an nRF52833 and an nRF52840 have in common. The names are those of their product specifications.

use hil_harness::{Binding, Cause, Firmware, Harness};

use crate::polled;

const CORE_HZ: u32 = 64_000_000;

// SAFETY: both chips have these, and none of them starts a transfer to RAM.
crate::registers!(unsafe {
    FICR_VARIANT = 0x1000_0104;
    UICR_APPROTECT = 0x1000_1208;
    POWER_RESETREAS = 0x4000_0400;
    APPROTECT_DISABLE = 0x4000_0558;
    WDT_START = 0x4001_0000;
    WDT_RUNSTATUS = 0x4001_0400;
    WDT_CRV = 0x4001_0504;
    WDT_CONFIG = 0x4001_050c;
    WDT_RR0 = 0x4001_0600;
    NVMC_READY = 0x4001_e400;
    NVMC_CONFIG = 0x4001_e504;
});

/// Serves the host over RTT. The board's `SysTick` must call [`tick`].
pub fn serve<const OBSERVATION: usize, const FRAME: usize>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    binding: impl Binding,
    first_locking: u8,
) -> ! {
    keep_debug_port_open(first_locking);
    let harness = new_harness(crate::firmware(take_reset_cause()));
    start_watchdog();
    polled::serve(harness, binding, CORE_HZ)
}

pub fn tick() {
    polled::tick();
    feed_watchdog();
}

/// Chips from the build code `first_locking` on lock their debug port at every reset, unless both
/// the UICR and the firmware say otherwise. Leave this out of a release that is to be protected.
fn keep_debug_port_open(first_locking: u8) {
    const DISABLED: u32 = 0x5a;
    const ERASED: u32 = u32::MAX;
    // The F of the variant "AAF0". On an older chip, that value in the UICR would lock the port.
    let build_code = (FICR_VARIANT.read() >> 8) as u8;
    if !(first_locking..=b'Z').contains(&build_code) {
        return;
    }
    if UICR_APPROTECT.read() == ERASED {
        NVMC_CONFIG.write(1); // allows writes
        NVMC_READY.wait_for(1);
        UICR_APPROTECT.write(DISABLED);
        NVMC_READY.wait_for(1);
        NVMC_CONFIG.write(0);
    }
    APPROTECT_DISABLE.write(DISABLED);
}

fn take_reset_cause() -> Cause {
    let reasons = POWER_RESETREAS.read();
    // Writing back the bits that are set clears them.
    POWER_RESETREAS.write(reasons);
    crate::nrf_reset_cause(reasons)
}

/// The WDT's period cannot change once it runs, so the tick feeds it, and it ends only a hang with
/// interrupts off. The host waits longer than this for a board that it cannot reset.
fn start_watchdog() {
    const SECONDS: u32 = 8;
    const LFCLK_HZ: u32 = 32_768;
    // It may still run from before a soft reset.
    if WDT_RUNSTATUS.read() == 0 {
        WDT_CRV.write(SECONDS * LFCLK_HZ);
        WDT_CONFIG.write(1); // runs during sleep, and pauses while a debugger halts the core
        WDT_START.write(1);
    }
}

fn feed_watchdog() {
    const RELOAD: u32 = 0x6e52_4635;
    WDT_RR0.write(RELOAD);
}
