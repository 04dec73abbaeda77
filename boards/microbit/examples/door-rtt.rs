//! The door controller on the micro:bit, through a debug probe.

#![no_std]
#![no_main]

use glue::door::{Adapter, Door, Harness};

#[board_microbit::entry]
fn main() -> ! {
    board_microbit::run_over_rtt(Harness::new, Adapter(Door::default()))
}
