//! Generates and runs the tests of a hidden timer of ten ticks, and of a million.

use std::process::Stdio;
use std::time::Instant;

use hil_tests::command::command;
use hil_tests::timer;
use wait4::Wait4;

const MEGABYTE: f64 = 1e6;

fn main() {
    for (label, ticks) in [("baseline", 10), ("long", 1_000_000)] {
        let folder = timer::folder(ticks, "");
        for arguments in ["gen m.mch --out suite", "run m.mch --suite suite/suite.json"] {
            let (mut hil, started) = (command(folder.path(), arguments), Instant::now());
            let hil = hil.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
            let used = hil.and_then(|mut hil| hil.wait4()).expect("hil runs");
            assert!(used.status.success(), "hil {arguments}: {}", used.status);
            println!(
                "{label:<9} {ticks:>8} ticks: hil {} {:>6.2} s {:>4.0} MB",
                &arguments[..3],
                started.elapsed().as_secs_f64(),
                used.rusage.maxrss as f64 / MEGABYTE
            );
        }
        let (calls, bytes) =
            (&folder.hil("report --json").json()["steps"], folder.read("suite/suite.json").len());
        println!("{label:<9} {ticks:>8} ticks: {calls} calls made, from a suite of {bytes} bytes");
    }
}
