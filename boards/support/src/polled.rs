//! The main loop of a Cortex-M that is served over RTT, and needs no interrupt but SysTick.

use cortex_m::peripheral::{SCB, syst::SystClkSource};
use hil_harness::{Binding, Harness};

use crate::{Clock, RECORDER};

const TICK_MS: u32 = 1;

static CLOCK: Clock = Clock::new();

/// Starts SysTick, whose handler must call [`tick`].
pub fn serve<const OBSERVATION: usize, const FRAME: usize>(
    mut harness: Harness<OBSERVATION, FRAME>,
    mut binding: impl Binding,
    core_hz: u32,
) -> ! {
    let mut port = crate::rtt::open();
    let mut timer = cortex_m::Peripherals::take().expect("taken once").SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(core_hz / 1000 * TICK_MS - 1);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();

    // RTT raises no interrupt, so the loop polls.
    loop {
        CLOCK.set_deadline(harness.deadline_ms());
        CLOCK.feed_watchdog();
        harness.serve(&mut port, &mut binding, CLOCK.now_ms());
    }
}

/// Keeps the time, and resets the chip if the main loop has stayed away too long.
pub fn tick() {
    CLOCK.advance(TICK_MS);
    if CLOCK.watchdog_expired() {
        RECORDER.watchdog();
        SCB::sys_reset();
    }
}
