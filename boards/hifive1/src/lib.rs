//! The SiFive HiFive1 Rev B (FE310-G002, RV32IMAC).

#![no_std]

pub use riscv_rt::entry;

use core::panic::PanicInfo;

use board_support::{Clock, Inbox, RECORDER};
use embedded_hal_nb::serial::Write;
use hifive1::hal::e310x::interrupt::{CoreInterrupt, ExternalInterrupt, Priority};
use hifive1::hal::e310x::{CLINT, PLIC, Uart0};
use hifive1::hal::{DeviceResources, prelude::*, serial::Serial};
use hil_harness::{Binding, Cause, Firmware, Harness, Port};
use riscv::register::{mepc, mie};

const TICK_MS: u32 = 10;
const MTIME_HZ: u64 = 32_768;

static CLOCK: Clock = Clock::new();
static INBOX: Inbox = Inbox::new();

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
    CLINT::mtimecmp0().write(CLINT::mtime().read() + MTIME_HZ * u64::from(TICK_MS) / 1000);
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
