//! The Raspberry Pi Pico (RP2040, Cortex-M0+). The names are those of the RP2040's datasheet.

#![no_std]

pub use cortex_m_rt::entry;

use board_support::polled;
use cortex_m_rt::exception;
use hil_harness::{Binding, Cause, Firmware, Harness};

const CRYSTAL_MHZ: u32 = 12;
const CORE_HZ: u32 = 125_000_000;
/// The tick feeds the chip's watchdog, which so ends only a hang with interrupts off. This is 8 s:
/// it counts two to a microsecond (erratum RP2040-E1).
const WATCHDOG_COUNT: u32 = 16_000_000;

/// Bits of `RESETS_RESET`.
const PINS: u32 = 1 << 5 | 1 << 8;
const PLL_SYS: u32 = 1 << 12;

// SAFETY: the chip has these, and none of them starts a transfer to RAM.
board_support::registers!(unsafe {
    CLK_REF_CTRL = 0x4000_8030;
    CLK_REF_SELECTED = 0x4000_8038;
    CLK_SYS_CTRL = 0x4000_803c;
    CLK_SYS_SELECTED = 0x4000_8044;
    RESETS_RESET = 0x4000_c000;
    RESETS_DONE = 0x4000_c008;
    PSM_WDSEL = 0x4001_0008;
    XOSC_CTRL = 0x4002_4000;
    XOSC_STATUS = 0x4002_4004;
    XOSC_STARTUP = 0x4002_400c;
    PLL_CS = 0x4002_8000;
    PLL_PWR = 0x4002_8004;
    PLL_FBDIV = 0x4002_8008;
    PLL_PRIM = 0x4002_800c;
    WATCHDOG_CTRL = 0x4005_8000;
    WATCHDOG_LOAD = 0x4005_8004;
    WATCHDOG_SCRATCH0 = 0x4005_800c;
    WATCHDOG_TICK = 0x4005_802c;
    CHIP_RESET = 0x4006_4008;
});

#[unsafe(no_mangle)]
#[unsafe(link_section = ".boot2")]
static SECOND_STAGE: [u8; 256] = rp2040_boot2::BOOT_LOADER_W25Q080;

/// Serves the host over RTT, through a probe on the three debug pins.
pub fn run<const OBSERVATION: usize, const FRAME: usize>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    binding: impl Binding,
) -> ! {
    // A crash resets only the core on this chip, and would leave the outputs as they were.
    reset(PINS);
    start_clocks();
    let harness = new_harness(board_support::firmware(take_reset_cause()));
    start_watchdog();
    polled::serve(harness, binding, CORE_HZ)
}

fn reset(blocks: u32) {
    RESETS_RESET.write(RESETS_RESET.read() | blocks);
    RESETS_RESET.write(RESETS_RESET.read() & !blocks);
    RESETS_DONE.wait_for(blocks);
}

fn start_clocks() {
    XOSC_STARTUP.write(CRYSTAL_MHZ * 6_000 / 256); // 6 ms, in units of 256 cycles
    XOSC_CTRL.write(0xfab << 12 | 0xaa0); // on, for 1 to 15 MHz
    XOSC_STATUS.wait_for(1 << 31);
    CLK_REF_CTRL.write(2); // the crystal
    CLK_REF_SELECTED.wait_for(1 << 2);

    // After a reset of the core alone, that still runs on the PLL.
    CLK_SYS_CTRL.write(CLK_SYS_CTRL.read() & !1);
    CLK_SYS_SELECTED.wait_for(1 << 0);
    reset(PLL_SYS);
    PLL_FBDIV.write(125); // 1,500 MHz
    PLL_PWR.write(1 << 3 | 1 << 2); // all on but the dividers
    PLL_CS.wait_for(1 << 31);
    PLL_PRIM.write(6 << 16 | 2 << 12);
    PLL_PWR.write(1 << 2);
    CLK_SYS_CTRL.write(0); // the PLL is the auxiliary source,
    CLK_SYS_CTRL.write(1); // and that is chosen
    CLK_SYS_SELECTED.wait_for(1 << 1);
}

/// `CHIP_RESET` stays as it is through resets of the core, so it counts only at the first start.
/// Otherwise a crash would pass for a loss of power. The scratch register lasts just as long.
fn take_reset_cause() -> Cause {
    let is_first_start = WATCHDOG_SCRATCH0.read() == 0;
    WATCHDOG_SCRATCH0.write(1);
    match CHIP_RESET.read() {
        had if is_first_start && had & 1 << 8 != 0 => Cause::PowerOn,
        had if is_first_start && had & 1 << 16 != 0 => Cause::Pin,
        _ => Cause::Unknown,
    }
}

fn start_watchdog() {
    WATCHDOG_TICK.write(1 << 9 | CRYSTAL_MHZ);
    PSM_WDSEL.write(0x1_fffc); // it resets all but the oscillators
    WATCHDOG_LOAD.write(WATCHDOG_COUNT);
    WATCHDOG_CTRL.write(1 << 30 | 0b111 << 24); // on, and paused while a debugger halts a core
}

#[exception]
fn SysTick() {
    polled::tick();
    WATCHDOG_LOAD.write(WATCHDOG_COUNT);
}
