//! A correct device passes and a faulty one fails, in a run and in the recording of that run.

use hil_tests::command::{Finished, Folder};

use crate::{Peer, bench, bench_with_replies};

/// So long that no load on this computer makes a reply late.
const PATIENT: u32 = 20_000;
const ARMED: &str = "--allow-invalid --scenario 'fill(20); draw(3); draw(20)'";

/// The recordings that python-can has made must pass if the run does, and only then.
fn run_and_check(
    folder: &Folder,
    device: &str,
    fault: &str,
    mapping: &str,
    flags: &str,
) -> Finished {
    let run = Peer::start(folder, device, fault, None).run(folder, mapping, flags);
    for log in ["bus.log", "bus.asc"] {
        let machine = mapping.split('.').next().unwrap();
        let checked = folder.hil(&format!("check-log {machine}.mch {log} --mapping {mapping}"));
        assert_ne!(checked.status, 2, "{checked:#?}");
        assert_eq!(
            checked.status == 0,
            run.status == 0,
            "{log}: {checked:#?}\n{}\n{}",
            run.stdout,
            run.stderr
        );
    }
    run
}

fn tank(device: &str, mapping: &str) {
    let folder = bench_with_replies(PATIENT);
    run_and_check(&folder, device, "none", mapping, ARMED).exits(0);
    for (fault, words) in [
        ("leaky", "level: expected 20, observed 19"),
        ("generous", "given: expected"),
        ("lax", "expected refused, observed accepted"),
    ] {
        run_and_check(&folder, device, fault, mapping, ARMED).exits(1).says(words);
    }
}

#[test]
fn the_tank_over_can() {
    tank("tank", "tank.can.toml");
}

#[test]
fn the_tank_over_uds() {
    tank("server", "tank.uds.toml");
}

#[test]
#[ignore = "slow: each step waits for the cycles of the bus"]
fn the_heater_is_sent_its_inputs_cyclically_and_read_page_by_page() {
    let folder = bench();
    folder.write(
        "hil.toml",
        "[models.heater]\nlevel = 'quick'\nbinding.timing = { deadline_ms = 2500, hold_ms = 50 }",
    );
    folder.edit("heater.can.toml", "reset =", &format!("timeout_ms = {PATIENT}\nreset ="));
    let flags = "--no-strict --scenario 'set_mode(boost); set_target(-10)' --operation set_target";
    run_and_check(&folder, "heater", "none", "heater.can.toml", flags).exits(0);
    run_and_check(&folder, "heater", "unsigned", "heater.can.toml", flags)
        .exits(1)
        .says("power: expected -20, observed 20");
}

#[test]
fn a_frame_whose_counter_stands_still_is_no_observation() {
    let folder = bench_with_replies(PATIENT);
    folder.edit("tank.can.toml", "Status = {", "Status = { stale_ms = 1500,");
    let run = Peer::start(&folder, "tank", "frozen", None).run(
        &folder,
        "tank.can.toml",
        "--operation fill --json",
    );
    assert!(run.status != 0 && run.json()["passed"] == 0, "{run:#?}");
    run.says("no fresh Status.");
}

#[test]
fn calls_over_uds_and_readings_from_signals_share_one_adapter() {
    let folder = bench_with_replies(PATIENT);
    let mapping = "tank.uds.toml";
    folder.edit(
        mapping,
        "{ did = 0x0100, at = 1, type = \"u16\", scale = 0.1 }",
        "{ via = 'bus', signal = 'Level' }",
    );
    folder.edit(mapping, "reset = { ecu_reset = 1 }", "tester_present_ms = 20\nreset = [{ did = 0x0101, type = 'bytes', write = '%i.(i : 1..20 | i - 1)' }, { wait_ms = 200 }]");
    folder.write(
        mapping,
        &format!("{}[connections.bus]\nprotocol = 'can'\ndbc = 'tank.dbc'\n", folder.read(mapping)),
    );
    run_and_check(&folder, "tank", "none", mapping, ARMED).exits(0);
    assert!(folder.read("bus.log").contains("7E0#023E80CC"), "tester present is sent");
}

#[test]
fn another_device_and_a_mapping_that_it_does_not_understand_pass_nothing() {
    let (folder, mapping) = (bench_with_replies(PATIENT), "tank.uds.toml");
    let peer = Peer::start(&folder, "server", "none", None);
    folder.edit(mapping, "0x0201", "0x0209");
    let run = peer.run(&folder, mapping, "--allow-invalid --operation fill --json");
    assert_eq!(run.json()["passed"], 0);
    run.says("0x11 (service not supported), which is no refusal");
    folder.edit(mapping, "7.0$", "8.0$");
    peer.run(&folder, mapping, "").exits(3).says("is `tank controller 7.0`");
}
