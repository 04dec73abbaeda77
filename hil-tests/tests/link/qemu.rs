//! Starting, resetting and restarting QEMU, with the emulated micro:bit.

use std::process::Command;

use hil_link::{LinkOptions, QemuLink};
use hil_tests::boards::Board::Microbit;
use hil_tests::script::closing_on_an_obstacle;

use super::*;

#[test]
fn a_hang_with_interrupts_off_is_ended_through_the_monitor() {
    let script = closing_on_an_obstacle();
    let mut target =
        Client::open(&Microbit.settings("door", "locks-up"), script.options()).unwrap();
    assert!(target.info().emulated && !target.info().physical);
    let last = script.steps.len() - 1;
    assert_eq!(verdict(&mut target, &script.steps), (last, End::Hung));
    assert_eq!(verdict(&mut target, &script.steps[..last]), (last, End::Done));
}

#[test]
fn an_emulator_that_is_killed_is_started_again_and_no_step_is_blamed() {
    let (folder, script) = (tempfile::tempdir().unwrap(), closing_on_an_obstacle());
    let mut settings = Microbit.settings("door", "door");
    let noting_its_pid = ["sh", "-c", r#"echo $$ > pid; exec "$@""#, "sh"].map(String::from);
    settings.qemu.as_mut().unwrap().splice(..0, noting_its_pid);
    let options = LinkOptions { base_dir: folder.path().into(), ..script.options() };
    let mut target = Client::open(&settings, options).unwrap();

    let mut kill = Command::new("sh");
    kill.args(["-c", "kill -KILL $(cat pid)"]).current_dir(folder.path());
    assert!(kill.status().unwrap().success());
    assert_interrupted(&run(&mut target, &script.steps).end, "SIGKILL");
    assert_eq!(verdict(&mut target, &script.steps), (script.steps.len(), End::Done));
}

#[test]
fn a_core_that_locks_up_counts_as_crashed() {
    let blank = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&blank, [0; 256]).unwrap();
    let command = Microbit.settings("door", "door").qemu.unwrap();
    // The core may lock up before the monitor has answered, or after.
    let said = match QemuLink::start(&command, blank.path(), &LinkOptions::default()) {
        Err(error) => error.to_string(),
        Ok(mut link) => {
            assert!(link.receive(&mut [0; 16], 20 * SECOND).is_err());
            link.exit().filter(|exit| exit.crashed).unwrap().output
        }
    };
    assert_says(said, "Lockup");
}
