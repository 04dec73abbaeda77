//! The tank controller as a host process.

use glue::tank::{Adapter, Harness, Tank};

fn main() {
    board_native::run(Harness::new, Adapter(Tank::default()))
}
