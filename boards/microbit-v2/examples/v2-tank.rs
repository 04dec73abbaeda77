//! The tank controller on the micro:bit v2.

#![no_std]
#![no_main]

use glue::tank::{Adapter, Harness, Tank};

#[board_microbit_v2::entry]
fn main() -> ! {
    board_microbit_v2::run(Harness::new, Adapter(Tank::default()))
}
