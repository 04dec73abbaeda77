//! Door steps a second over RTT, pipelined and one at a time, on the emulated micro:bit.

use std::time::Instant;

use hil_link::{End, LinkOptions};
use hil_tests::boards::Board;
use hil_tests::script::Script;

const ROUNDS: usize = 5;

fn main() {
    let lock_step = measure("one step at a time", true, 500);
    let pipelined = measure("pipelined", false, 10_000);
    println!("RTT (emulated): pipelining is {:.1} times as fast", pipelined / lock_step);
}

/// Prints and returns the median rate.
fn measure(label: &str, lock_step: bool, steps: usize) -> f64 {
    let script = Script::new("door").walk(1, steps);
    let settings = Board::MicrobitProbe.settings("door", "door-rtt");
    let options = LinkOptions { lock_step, ..script.options() };
    let mut target = hil_target::probe::open(&settings, options).expect("the target opens");
    let mut rates = [(); ROUNDS].map(|()| {
        let started = Instant::now();
        let ran = target.run(&script.steps, &mut |_| {}).expect("the rig holds");
        assert_eq!((ran.end, ran.passed), (End::Done, steps));
        steps as f64 / started.elapsed().as_secs_f64()
    });
    rates.sort_by(f64::total_cmp);
    let [least, .., most] = rates;
    let median = rates[ROUNDS / 2];
    println!(
        "RTT (emulated), {label}: {median:.0} steps/s ({least:.0} to {most:.0} in {ROUNDS} runs)"
    );
    median
}
