//! The ST Nucleo-F401RE (STM32F401RE, Cortex-M4F).

#![no_std]

pub use cortex_m_rt::entry;

use board_support::{Clock, Inbox, RECORDER};
use cortex_m::peripheral::{NVIC, SCB};
use cortex_m_rt::exception;
use embedded_hal_nb::serial::Write;
use hil_harness::{Binding, Cause, Firmware, Harness, Port};
use stm32f4xx_hal::pac::{self, Interrupt, interrupt};
use stm32f4xx_hal::serial::{Serial, Tx};
use stm32f4xx_hal::{prelude::*, rcc, timer::SysEvent, watchdog::IndependentWatchdog};

const TICK_MS: u32 = 10;
/// Just under the IWDG's longest period. The tick feeds it, so a step may still take longer.
const MAX_IWDG_MS: u32 = 32_000;

static CLOCK: Clock = Clock::new();
static INBOX: Inbox = Inbox::new();

/// Serves the host over USART2, which the on-board ST-LINK carries, at 115,200 baud.
pub fn run<const OBSERVATION: usize, const FRAME: usize>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    mut binding: impl Binding,
) -> ! {
    let core = cortex_m::Peripherals::take().expect("taken once");
    let chip = pac::Peripherals::take().expect("taken once");
    let mut harness = new_harness(board_support::firmware(take_reset_cause(&chip.RCC)));
    let mut rcc = chip.RCC.freeze(rcc::Config::hsi().sysclk(84.MHz()));

    let gpio = chip.GPIOA.split(&mut rcc);
    let serial = Serial::new(chip.USART2, (gpio.pa2, gpio.pa3), 115_200.bps(), &mut rcc);
    let (tx, mut rx) = serial.expect("APB1 can make this baud rate").split();
    let mut uart = Uart(tx);
    rx.listen();
    // SAFETY: no critical section here relies on masking this interrupt.
    unsafe { NVIC::unmask(Interrupt::USART2) };

    let mut tick = core.SYST.counter_us(&rcc.clocks);
    tick.start(TICK_MS.millis()).expect("fits 24 bits");
    tick.listen(SysEvent::Update);

    let mut watchdog = IndependentWatchdog::new(chip.IWDG);
    watchdog.stop_on_debug(&chip.DBGMCU, true);
    let mut period_ms = 0;
    loop {
        CLOCK.set_deadline(harness.deadline_ms());
        CLOCK.feed_watchdog();
        // The IWDG ends a hang with interrupts off. Its clock may be half as fast again as it should.
        let wanted_ms = (CLOCK.watchdog_ms().saturating_mul(3) / 2).min(MAX_IWDG_MS);
        if core::mem::replace(&mut period_ms, wanted_ms) != wanted_ms {
            // Feeding it would lock its registers in the middle of this.
            cortex_m::interrupt::free(|_| watchdog.start(period_ms.millis()));
        }
        if !harness.serve(&mut uart, &mut binding, CLOCK.now_ms()) {
            // Keeps the bus clocked during `wfi`, or a probe could not attach. Each time, since
            // probe-rs puts back what it found there when it detaches.
            chip.DBGMCU.cr().modify(|_, w| w.dbg_sleep().set_bit());
            INBOX.sleep_if_empty(cortex_m::asm::wfi);
        }
    }
}

/// Every reset also pulses the pin, and power-on also counts as a brown-out, so the order matters.
fn take_reset_cause(rcc: &pac::RCC) -> Cause {
    let flags = rcc.csr().read();
    rcc.csr().modify(|_, w| w.rmvf().set_bit());
    let causes = [
        (flags.wdgrstf().bit(), Cause::Watchdog),
        (flags.sftrstf().bit(), Cause::Software),
        (flags.porrstf().bit(), Cause::PowerOn),
        (flags.borrstf().bit(), Cause::BrownOut),
        (flags.padrstf().bit(), Cause::Pin),
    ];
    let first = causes.into_iter().find(|&(is_set, _)| is_set);
    first.map_or(Cause::Unknown, |(_, cause)| cause)
}

struct Uart(Tx<pac::USART2>);

impl Port for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        INBOX.read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        let send = |&byte| Write::write(&mut self.0, byte).ok();
        bytes.iter().map_while(send).count()
    }
}

#[interrupt]
fn USART2() {
    // SAFETY: nothing else reads the data register.
    let usart = unsafe { &*pac::USART2::ptr() };
    // Reading the status and then the data also clears an overrun (RM0368, USART_SR).
    let status = usart.sr().read();
    let byte = usart.dr().read().dr().bits() as u8;
    if status.rxne().bit() {
        INBOX.push(byte);
    }
}

#[exception]
fn SysTick() {
    CLOCK.advance(TICK_MS);
    if CLOCK.watchdog_expired() {
        RECORDER.watchdog();
        SCB::sys_reset();
    }
    // SAFETY: the main loop touches the IWDG only with interrupts off, once it has started.
    IndependentWatchdog::new(unsafe { pac::IWDG::steal() }).feed();
}
