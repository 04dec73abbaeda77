//! No board at all: a host process, with standard input and output for a wire.

use hil_harness::{Binding, Firmware, Harness};

/// Serves the host until it hangs up.
pub fn run<const OBSERVATION: usize, const FRAME: usize>(
    new_harness: fn(Firmware) -> Harness<OBSERVATION, FRAME>,
    mut binding: impl Binding,
) -> ! {
    new_harness(Firmware::default()).serve_stdio(&mut binding);
    std::process::exit(0)
}
