//! The door controller on the micro:bit's UART.

#![no_std]
#![no_main]

use glue::door::{Adapter, Door, Harness};

#[board_microbit::entry]
fn main() -> ! {
    board_microbit::run(Harness::new, Adapter(Door::default()))
}
