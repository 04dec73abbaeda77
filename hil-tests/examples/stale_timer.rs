//! Runs the default suite on a controller whose timer is left over from its last round.

use hil_tests::corpus::{fault, has_shared};

fn main() {
    if !has_shared() {
        return;
    }
    let (folder, glue) = fault("stale-timer");
    folder.compile("m.mch", &glue, &[]);
    for (label, flags) in [("baseline: `--strategy pairs`", "--strategy pairs"), ("default", "")] {
        let run = folder.hil(&format!("run m.mch --json {flags}")).json();
        println!("{label:<29} {} of its tests fail, in {} steps", run["failed"], run["steps"]);
    }
}
