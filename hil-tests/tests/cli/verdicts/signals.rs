//! Signals, as supervisors and terminals send them.

use std::process::{Child, Command, Stdio};

use hil_tests::command::{Finished, HIL};

use super::*;
use crate::rig::eventually;

/// Starts `hil` under `wrapper`, and waits until it drives the pump.
fn driving(folder: &Folder, wrapper: &[&str], words: &str) -> Child {
    folder.write("slow", "");
    folder.write("outputs", "");
    let mut command = Command::new(wrapper[0]);
    command.args(&wrapper[1..]).arg(&*HIL).args(words.split(' ')).current_dir(folder.path());
    let child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually(|| (folder.read("outputs") == "driven").then_some(()));
    child
}

fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("kill")
            .args(["-s", name, &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
}

/// At its time limit, `timeout` gets SIGALRM. It then signals `hil`, and their group.
fn check_timeouts(runs: usize) {
    let folder = pump(&format!("{REFUSE}\nscenarios.long = {:?}", ["pump(1)"; 5_000]));
    for _ in 0..runs {
        let timeout = driving(&folder, &["timeout", "600"], "run m.mch --junit j.xml --json");
        signal(&timeout, "ALRM");
        let run = Finished::from(timeout.wait_with_output().unwrap()).exits(124).json();
        assert_eq!(run["reasons"][0]["kind"], "unfinished", "{}", run["reasons"]);
        assert_eq!(folder.read("outputs"), "safe");
        assert!(is_red(&folder.read("j.xml")));
    }
}

#[test]
fn runs_under_timeout_end_in_the_safe_state() {
    check_timeouts(5);
}

#[test]
#[ignore = "slow"]
fn two_hundred_runs_under_timeout_end_in_the_safe_state() {
    check_timeouts(200);
}

#[test]
fn a_hang_up_ends_a_run_in_good_order_unless_it_is_under_nohup() {
    let folder = pump(REFUSE);
    for (wrapper, status) in [(&["env", "--default-signal=HUP"][..], 3), (&["nohup"], 0)] {
        let soak = driving(&folder, wrapper, "soak m.mch --steps 1500 --seed 1");
        signal(&soak, "HUP");
        Finished::from(soak.wait_with_output().unwrap()).exits(status);
        assert_eq!(folder.read("outputs"), "safe");
    }
}
