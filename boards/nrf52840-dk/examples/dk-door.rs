//! The door controller on the nRF52840-DK.

#![no_std]
#![no_main]

use glue::door::{Adapter, Door, Harness};

#[board_nrf52840_dk::entry]
fn main() -> ! {
    board_nrf52840_dk::run(Harness::new, Adapter(Door::default()))
}
