//! The door controller on the HiFive1.

#![no_std]
#![no_main]

use glue::door::{Adapter, Door, Harness};

#[board_hifive1::entry]
fn main() -> ! {
    board_hifive1::run(Harness::new, Adapter(Door::default()))
}
