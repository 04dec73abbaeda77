//! The tank controller on the micro:bit, through a debug probe.

#![no_std]
#![no_main]

use glue::tank::{Adapter, Harness, Tank};

#[board_microbit::entry]
fn main() -> ! {
    board_microbit::run_over_rtt(Harness::new, Adapter(Tank::default()))
}
