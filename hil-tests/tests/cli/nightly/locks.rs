//! Two processes, and one board.

use hil_tests::ports::DeadPort;

use super::*;

#[test]
fn a_run_keeps_others_off_its_board_until_it_is_killed() {
    let folder =
        project("tank", &[("a", native("tank", "tank") + "lock = 'rack'\nbaud = 1200")], "");
    let holder = Running::start(&folder, "rig --store other.sqlite").until("ready").signal("STOP");
    folder.edit("hil.toml", "baud = 1200", "");
    for command in ["run tank.mch", "doctor tank.mch"] {
        Running::start(&folder, command).finish().exits(3).says("`rack` is busy").says("fuser");
    }
    let rig = Running::start(&folder, "rig").until("waiting, as another hil has locked it");
    holder.kill();
    rig.finish().exits(0);
}

#[test]
fn a_port_is_locked_under_any_of_its_names_before_it_is_flashed() {
    let port = DeadPort::silent();
    let keys =
        "port = 'by-id'\nflash = ['touch', 'flashed']\nfirmware.tank.image = 'tank.mch'".to_owned();
    let folder = project("tank", &[("a", keys)], "");
    std::os::unix::fs::symlink(&port.path, folder.path().join("by-id")).unwrap();
    let devices =
        hil_target::probe::devices(&TargetSettings::serial(&port.path, None), folder.path());
    let _other = Claim::take_in(folder.path(), &devices).unwrap();
    Running::start(&folder, "run tank.mch").finish().exits(3).says("another hil has locked it");
    assert!(!folder.path().join("flashed").exists());
}

#[test]
fn a_locked_board_holds_up_no_identical_one_and_is_not_awaited_for_ever() {
    let targets =
        [("locked", native("tank", "tank") + "lock = 'rack'"), ("free", native("tank", "tank"))];
    let folder = project("tank", &targets, "");
    let _other = hold(&folder, "rack");
    Running::start(&folder, "rig").finish().exits(0).says("locked was set aside");
    folder.edit("hil.toml", ", \"free\"", "");
    folder.edit("hil.toml", "[rig]", "[rig]\nlock_wait = '300ms'");
    Running::start(&folder, "rig").finish().exits(3).says("is busy");
}

#[test]
fn targets_of_one_rig_that_share_a_device_take_turns() {
    let shared = || native("tank", "tank") + "lock = 'rack'";
    let folder = project("tank", &[("a", shared()), ("b", shared())], "spread = false");
    folder.edit("hil.toml", "[rig]", "[rig]\nlock_wait = '0s'");
    let job = &Running::start(&folder, "rig --json").finish().exits(0).json()["jobs"][0];
    assert!(job["boards"].as_array().unwrap().iter().all(|board| board["passed"] == job["passed"]));
}
