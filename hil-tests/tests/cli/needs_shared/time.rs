//! Controllers that were once misjudged: for a timeout, a static, and a timer that is left over.

use hil_tests::corpus::fault;

#[test]
#[ignore = "needs ../shared"]
fn a_timeout_counts_from_the_call_that_started_it() {
    let (folder, glue) = fault("timeout-loop");
    folder.edit("hil.toml", "silence = { ", "silence = { after = ['beat'], ");
    for (timeout, status) in [("1000", 0), ("900", 1), ("1100", 1)] {
        folder.compile("m.mch", &glue.replace(">= 1000", &format!(">= {timeout}")), &[]);
        folder.hil("run m.mch").exits(status);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_static_passes_with_restarts() {
    let (folder, glue) = fault("static-state");
    folder.compile("m.mch", &glue, &[]);
    folder.hil("run m.mch").exits(0).says("the reset leaves state behind");
}

#[test]
#[ignore = "needs ../shared"]
fn a_timer_that_is_left_over_fails() {
    let (folder, glue) = fault("stale-timer");
    folder.compile("m.mch", &glue, &[]);
    folder.hil("run m.mch").exits(1).says("lamp is wrong after tick");
}
