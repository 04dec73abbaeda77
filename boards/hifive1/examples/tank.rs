//! The tank controller on the HiFive1.

#![no_std]
#![no_main]

use glue::tank::{Adapter, Harness, Tank};

#[board_hifive1::entry]
fn main() -> ! {
    board_hifive1::run(Harness::new, Adapter(Tank::default()))
}
