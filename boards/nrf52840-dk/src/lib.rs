//! The Nordic nRF52840-DK (Cortex-M4F).

#![no_std]

pub use cortex_m_rt::entry;

use board_support::WATCHDOG_MS;
use hil_harness::{Binding, Firmware, Harness};
use nrf52840_hal::wdt::{Watchdog, count};
use nrf52840_hal::{Clocks, Rtc, pac};

/// The low-frequency clock, which drives the watchdog and the real-time counter.
const LFCLK_HZ: u32 = 32_768;
/// Divides that by 33: a tick is 1.007 ms.
const RTC_PRESCALER: u32 = 32;
const RTC_MASK: u32 = 0x00ff_ffff;

/// Serves the host over RTT, through the on-board J-Link.
pub fn run<const OBSERVATION: usize, const FRAME: usize>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    mut binding: impl Binding,
) -> ! {
    let chip = pac::Peripherals::take().expect("taken once");
    let reset_cause = board_support::nrf_reset_cause(chip.POWER.resetreas.read().bits());
    // Writing back the bits that are set clears them.
    chip.POWER.resetreas.modify(|_, w| w);
    let mut harness = new_harness(board_support::firmware(reset_cause));
    let mut port = board_support::rtt::open();

    Clocks::new(chip.CLOCK).start_lfclk();
    let rtc = Rtc::new(chip.RTC0, RTC_PRESCALER).expect("fits 12 bits");
    rtc.enable_counter();

    let (mut watchdog,) = match Watchdog::try_new(chip.WDT) {
        Ok(mut watchdog) => {
            watchdog.set_lfosc_ticks(LFCLK_HZ * WATCHDOG_MS / 1000);
            watchdog.run_during_debug_halt(false);
            watchdog.activate::<count::One>().handles
        }
        // A soft reset does not stop it.
        Err(running) => {
            let parts = Watchdog::try_recover::<count::One>(running);
            parts.expect("started by this firmware").handles
        }
    };

    // RTT raises no interrupt, so the loop polls.
    let (mut now_ms, mut last_count) = (0u32, 0);
    loop {
        watchdog.pet();
        let count = rtc.get_counter();
        now_ms = now_ms.wrapping_add(count.wrapping_sub(last_count) & RTC_MASK);
        last_count = count;
        harness.serve(&mut port, &mut binding, now_ms);
    }
}
