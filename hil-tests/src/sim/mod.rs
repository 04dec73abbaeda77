//! A hostile bench for the real harness and the real host: a [`Board`] that runs in virtual time,
//! a [`Cable`] that slows and damages any link, and a [`Counter`] to control. A
//! [`LoopBoard`] has the counter as a control loop.

mod application;
mod board;
mod cable;
mod control_loop;
mod counter;

pub use application::{Call, Event};
pub use board::{Board, Hardware};
pub use cable::{Cable, Damage, Plug};
pub use control_loop::{LoopBoard, Ramp};
pub use counter::{Counter, add, reset};

use hil_link::{Client, End, RigError, Step};

/// Runs tests as the runner does: all at once, going on with the next after one that does not
/// pass. Returns for each how many of its steps passed, and how it ended.
pub fn run_tests(target: &mut Client, tests: &[Vec<Step>]) -> Result<Vec<(usize, End)>, RigError> {
    let steps = tests.concat();
    let (mut verdicts, mut start) = (Vec::new(), 0);
    while verdicts.len() < tests.len() {
        let mut ran = target.run(&steps[start..], &mut |_| {})?;
        for test in &tests[verdicts.len()..] {
            start += test.len();
            if ran.passed < test.len() {
                verdicts.push((ran.passed, ran.end));
                break;
            }
            verdicts.push((test.len(), End::Done));
            ran.passed -= test.len();
        }
    }
    Ok(verdicts)
}
