//! The tank controller on the micro:bit's UART.

#![no_std]
#![no_main]

use glue::tank::{Adapter, Harness, Tank};

#[board_microbit::entry]
fn main() -> ! {
    board_microbit::run(Harness::new, Adapter(Tank::default()))
}
