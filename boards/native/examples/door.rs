//! The door controller as a host process.

use glue::door::{Adapter, Door, Harness};

fn main() {
    board_native::run(Harness::new, Adapter(Door::default()))
}
