//! The board's clock. Load makes these slower, and must change no verdict.

use super::events::{GLUE, HIDDEN, SENDER, TIMING};
use super::{Bench, RUN, timeouts};

const CLOCK: &str = "#include <time.h>
static uint32_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000000u + (uint32_t)(now.tv_nsec / 1000000) * 1000u;
}";

fn sender() -> Bench {
    let glue = format!("{CLOCK}\n{}", GLUE.replace(".period_us = 1000", ".now_us = now_us"));
    Bench::new(SENDER, HIDDEN, &TIMING.replace("tolerance_ms = 2", "tolerance_ms = 5"), &glue)
}

#[test]
#[ignore = "slow: waits for each timeout in real time"]
fn a_stall_that_does_not_come_again_is_excused() {
    // It counts through all resets, so no two tries stand still at the same step.
    let stall = "cycle(void) { static uint32_t stalled; if (now_us() - stalled > 777000) {
        nanosleep(&(struct timespec){0, 25000000}, NULL); stalled = now_us(); }";
    sender().passes(&[("cycle(void) {", stall)]);
}

#[test]
#[ignore = "slow: waits for each timeout in real time"]
fn a_controller_that_is_late_because_it_blocks_fails() {
    let blocks = ">= 100 && !nanosleep(&(struct timespec){0, 60000000}, NULL))";
    sender().fails(&[(">= 100)", blocks)], "its loop had stood still");
}

#[test]
#[ignore = "slow: waits for each timeout in real time"]
fn a_timeout_that_is_short_or_never_comes_fails() {
    let bench = sender();
    bench.fails(&[(">= 100)", ">= 30)")], "too early");
    bench.fails(&[("mode == 2 &&", "0 &&")], "`give_up` is due");
}

#[test]
#[ignore = "slow: waits for each timeout in real time"]
fn stalls_do_not_hide_a_change_that_never_comes() {
    let glue =
        format!("{CLOCK}\n{}", timeouts::GLUE.replace(".period_us = 1000", ".now_us = now_us"));
    let bench = Bench::new(timeouts::LINK, "'age'", timeouts::TICK, &glue);
    let stalled = "cycle(void) { nanosleep(&(struct timespec){0, 9000000}, NULL); if (0 &&";
    bench.fails(&[("cycle(void) { if (up &&", stalled)], "a change is due");
}

#[test]
#[ignore = "slow: 200 runs in real time"]
fn two_hundred_runs_give_no_false_failure() {
    let bench = sender();
    bench.passes(&[]);
    // They load the machine for one another.
    std::thread::scope(|scope| {
        for _ in 0..8 {
            let own = sender();
            std::fs::copy(bench.folder.path().join("fw"), own.folder.path().join("fw")).unwrap();
            scope.spawn(move || (0..25).for_each(|_| drop(own.folder.hil(RUN).exits(0))));
        }
    });
}
