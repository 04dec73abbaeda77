//! The Nordic nRF52840-DK (Cortex-M4F).

#![no_std]

pub use cortex_m_rt::entry;

use board_support::{Clock, RECORDER};
use cortex_m::peripheral::{SCB, syst::SystClkSource};
use cortex_m_rt::exception;
use hil_harness::{Binding, Firmware, Harness};
use nrf52840_hal::wdt::{Watchdog, count};
use nrf52840_hal::{Clocks, pac};

const CORE_HZ: u32 = 64_000_000;
const TICK_MS: u32 = 1;
/// The low-frequency clock, which drives the WDT.
const LFCLK_HZ: u32 = 32_768;
/// The WDT's period cannot change once it runs, so the tick feeds it, and it ends only a hang with
/// interrupts off. The host waits longer than this for a board that it cannot reset.
const WDT_SECONDS: u32 = 8;

static CLOCK: Clock = Clock::new();

/// Serves the host over RTT, through the on-board J-Link.
pub fn run<const OBSERVATION: usize, const FRAME: usize>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    mut binding: impl Binding,
) -> ! {
    let mut core = cortex_m::Peripherals::take().expect("taken once");
    let chip = pac::Peripherals::take().expect("taken once");
    let reset_cause = board_support::nrf_reset_cause(chip.POWER.resetreas.read().bits());
    // Writing back the bits that are set clears them.
    chip.POWER.resetreas.modify(|_, w| w);
    let mut harness = new_harness(board_support::firmware(reset_cause));
    let mut port = board_support::rtt::open();

    Clocks::new(chip.CLOCK).start_lfclk();
    // If it is taken, it still runs from before a soft reset.
    if let Ok(mut watchdog) = Watchdog::try_new(chip.WDT) {
        watchdog.set_lfosc_ticks(LFCLK_HZ * WDT_SECONDS);
        watchdog.run_during_debug_halt(false);
        watchdog.activate::<count::One>();
    }

    core.SYST.set_clock_source(SystClkSource::Core);
    core.SYST.set_reload(CORE_HZ / 1000 * TICK_MS - 1);
    core.SYST.clear_current();
    core.SYST.enable_interrupt();
    core.SYST.enable_counter();

    // RTT raises no interrupt, so the loop polls.
    loop {
        CLOCK.set_deadline(harness.deadline_ms());
        CLOCK.feed_watchdog();
        harness.serve(&mut port, &mut binding, CLOCK.now_ms());
    }
}

#[exception]
fn SysTick() {
    CLOCK.advance(TICK_MS);
    if CLOCK.watchdog_expired() {
        RECORDER.watchdog();
        SCB::sys_reset();
    }
    // SAFETY: `run` has finished with the WDT, and nothing else touches it.
    unsafe { &*pac::WDT::ptr() }.rr[0].write(|w| w.rr().reload());
}
