//! The SiFive HiFive1 Rev B (FE310-G002).
//!
//! Build for `riscv32imc`. The core calls itself RV32IMAC, but `lr` and `sc` trap in its RAM, so
//! a `compare_exchange` would pass in QEMU and crash on the board.

#![no_std]

pub use riscv_rt::entry;

use core::panic::PanicInfo;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use board_support::{Clock, Inbox, RECORDER};
use embedded_hal_nb::serial::Write;
use hifive1::hal::e310x::interrupt::{CoreInterrupt, ExternalInterrupt, Priority};
use hifive1::hal::e310x::{CLINT, PLIC, Uart0};
use hifive1::hal::{DeviceResources, prelude::*, serial::Serial};
use hil_harness::{Binding, Cause, Firmware, Harness, Port};
use riscv::register::{mepc, mie};

const TICK_MS: u32 = 10;

static CLOCK: Clock = Clock::new();
static INBOX: Inbox = Inbox::new();
static MTIME_PER_TICK: AtomicU32 = AtomicU32::new(0);

/// Serves the host over the UART that the board's USB socket carries, at 115,200 baud.
pub fn run<const OBSERVATION: usize, const FRAME: usize>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    mut binding: impl Binding,
) -> ! {
    let board = DeviceResources::take().expect("taken once");
    let chip = board.peripherals;
    let clocks = hifive1::configure_clocks(chip.PRCI, chip.AONCLK, 64.mhz().into());
    let pins = (board.pins.pin17.into_iof0(), board.pins.pin16.into_iof0());
    let mut uart = Uart(Serial::new(chip.UART0, pins, 115_200.bps(), clocks).listen());

    MTIME_PER_TICK.store(mtime_hz() * TICK_MS / 1000, Relaxed);
    schedule_tick();
    // SAFETY: no critical section is open, and both handlers' data are statics.
    unsafe {
        PLIC::priorities().set_priority(ExternalInterrupt::UART0, Priority::P1);
        PLIC::ctx0().enables().disable_all::<ExternalInterrupt>();
        PLIC::ctx0().enables().enable(ExternalInterrupt::UART0);
        PLIC::ctx0().threshold().set_threshold(Priority::P0);
        mie::set_mext();
        mie::set_mtimer();
        riscv::interrupt::enable();
    }

    let mut harness = new_harness(board_support::firmware(Cause::Unknown));
    loop {
        CLOCK.set_deadline(harness.deadline_ms());
        CLOCK.feed_watchdog();
        if !harness.serve(&mut uart, &mut binding, CLOCK.now_ms()) {
            INBOX.sleep_if_empty(riscv::asm::wfi);
        }
    }
}

struct Uart<T>(T);

impl<T: Write> Port for Uart<T> {
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        INBOX.read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        let sent = bytes.iter().map_while(|&byte| self.0.write(byte).ok());
        sent.count()
    }
}

#[riscv_rt::external_interrupt(ExternalInterrupt::UART0)]
fn receive() {
    // SAFETY: nothing else reads the receive register.
    let uart = unsafe { Uart0::steal() };
    while let Some(received) = Some(uart.rxdata().read()).filter(|r| r.empty().bit_is_clear()) {
        INBOX.push(received.data().bits());
    }
}

#[riscv_rt::core_interrupt(CoreInterrupt::MachineTimer)]
fn tick() {
    schedule_tick();
    CLOCK.advance(TICK_MS);
    if CLOCK.watchdog_expired() {
        RECORDER.watchdog();
        restart();
    }
}

fn schedule_tick() {
    CLINT::mtimecmp0().write(CLINT::mtime().read() + u64::from(MTIME_PER_TICK.load(Relaxed)));
}

/// The chip counts at 32,768 Hz, and QEMU 7.2 at 10 MHz. 64 reads take a few microseconds, in which
/// only the second moves by more than a count or two. The least of 8 tries ignores any pause.
fn mtime_hz() -> u32 {
    let counts = |_| {
        let start = CLINT::mtime().read();
        (0..64).fold(0, |_, _| CLINT::mtime().read()) - start
    };
    if (0..8).map(counts).min() > Some(4) { 10_000_000 } else { 32_768 }
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    riscv::interrupt::disable();
    RECORDER.panic(info);
    restart()
}

#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn exception(_: &riscv_rt::TrapFrame) -> ! {
    RECORDER.fault(mepc::read() as u32);
    restart()
}

/// Only the watchdog can reset this chip from within, and QEMU 7.2 has none. Starting again from
/// the entry point leaves the pins as they are, so a controller with outputs must clear them here.
fn restart() -> ! {
    unsafe extern "C" {
        fn _start() -> !;
    }
    // SAFETY: interrupts are off, and the start-up code sets up the stack and every static afresh.
    unsafe { _start() }
}
