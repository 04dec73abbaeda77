//! The tank controller on the Raspberry Pi Pico.

#![no_std]
#![no_main]

use glue::tank::{Adapter, Harness, Tank};

#[board_pico::entry]
fn main() -> ! {
    board_pico::run(Harness::new, Adapter(Tank::default()))
}
