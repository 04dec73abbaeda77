//! The door controller on the Nucleo-F401RE.

#![no_std]
#![no_main]

use glue::door::{Adapter, Door, Harness};

#[board_nucleo_f401re::entry]
fn main() -> ! {
    board_nucleo_f401re::run(Harness::new, Adapter(Door::default()))
}
