//! The BBC micro:bit v1 (nRF51822, Cortex-M0).

#![no_std]

mod uart;

pub use cortex_m_rt::entry;

use core::fmt::Write;

use board_support::{Clock, RECORDER};
use cortex_m::peripheral::{NVIC, SCB};
use hil_harness::{Binding, Firmware, Harness, Port, self_test};
use nrf51_hal::pac::{self, Interrupt, interrupt};
use nrf51_hal::{Clocks, Timer};

/// RTT raises no interrupt, so this is also how long a frame from a probe may go unnoticed.
const TICK_MS: u32 = if cfg!(feature = "rtt") { 1 } else { 10 };

static CLOCK: Clock = Clock::new();

/// Serves the host over the UART that the board's USB socket carries, at 115,200 baud.
pub fn run<const OBSERVATION: usize, const FRAME: usize>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    binding: impl Binding,
) -> ! {
    run_with(new_harness, || binding)
}

/// The same, for a binding that is made once the board has started, as one that uses pins is.
pub fn run_with<const OBSERVATION: usize, const FRAME: usize, B: Binding>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    new_binding: impl FnOnce() -> B,
) -> ! {
    let chip = pac::Peripherals::take().expect("taken once");
    let harness = new_harness(start(chip.POWER, chip.CLOCK, chip.TIMER0));
    serve(harness, uart::open(chip.UART0, chip.GPIO), new_binding())
}

/// Runs a suite from `hil self-test` with no host, and prints the verdict on the UART.
pub fn self_test<const OBSERVATION: usize>(suite: &[u8], mut binding: impl Binding) -> ! {
    let chip = pac::Peripherals::take().expect("taken once");
    start(chip.POWER, chip.CLOCK, chip.TIMER0);
    let mut uart = uart::open(chip.UART0, chip.GPIO);
    let verdict = self_test::run::<OBSERVATION>(suite, &mut binding, || CLOCK.feed_watchdog());
    let _ = write!(uart, "self-test: {verdict:?}\r\n");
    loop {
        CLOCK.feed_watchdog();
        cortex_m::asm::wfi();
    }
}

/// Lets a step of the [`self_test`] take this long: the suite's `DEADLINE_MS`, if it has one.
pub fn set_deadline(ms: u32) {
    CLOCK.set_deadline(ms);
}

/// Serves the host through a debug probe.
#[cfg(feature = "rtt")]
pub fn run_over_rtt<const OBSERVATION: usize, const FRAME: usize>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    binding: impl Binding,
) -> ! {
    let chip = pac::Peripherals::take().expect("taken once");
    let harness = new_harness(start(chip.POWER, chip.CLOCK, chip.TIMER0));
    serve(harness, board_support::rtt::open(), binding)
}

fn start(power: pac::POWER, clock: pac::CLOCK, timer: pac::TIMER0) -> Firmware {
    let reasons = power.resetreas.read().bits();
    // Writing back the bits that are set clears them. QEMU has no such register, and always reads 1.
    power.resetreas.modify(|_, w| w);
    let reset_cause = match power.resetreas.read().bits() {
        0 => board_support::nrf_reset_cause(reasons),
        _ => hil_harness::Cause::Unknown,
    };

    // The RC oscillator may be off by more than a UART tolerates.
    Clocks::new(clock).enable_ext_hfosc();

    let mut timer = Timer::periodic(timer);
    timer.enable_interrupt();
    timer.start(TICK_MS * 1000); // µs
    // SAFETY: no critical section here relies on masking this interrupt.
    unsafe { NVIC::unmask(Interrupt::TIMER0) };
    board_support::firmware(reset_cause)
}

fn serve<const OBSERVATION: usize, const FRAME: usize>(
    mut harness: Harness<OBSERVATION, FRAME>,
    mut port: impl Port,
    mut binding: impl Binding,
) -> ! {
    loop {
        CLOCK.set_deadline(harness.deadline_ms());
        CLOCK.feed_watchdog();
        if !harness.serve(&mut port, &mut binding, CLOCK.now_ms()) {
            uart::INBOX.sleep_if_empty(cortex_m::asm::wfi);
        }
    }
}

#[interrupt]
fn TIMER0() {
    // SAFETY: `start` has finished with the timer, and nothing else touches it.
    unsafe { &*pac::TIMER0::ptr() }.events_compare[0].reset();
    CLOCK.advance(TICK_MS);
    if CLOCK.watchdog_expired() {
        RECORDER.watchdog();
        SCB::sys_reset();
    }
}
