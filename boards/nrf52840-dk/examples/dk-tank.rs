//! The tank controller on the nRF52840-DK.

#![no_std]
#![no_main]

use glue::tank::{Adapter, Harness, Tank};

#[board_nrf52840_dk::entry]
fn main() -> ! {
    board_nrf52840_dk::run(Harness::new, Adapter(Tank::default()))
}
