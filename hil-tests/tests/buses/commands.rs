//! `hil init` and `hil doctor`.

use crate::{Peer, bench, bench_with_replies};

#[test]
fn a_skeleton_has_the_names_of_the_dbc_file_on_the_right_side() {
    let folder = bench();
    folder.hil("init . --model heater.mch --dbc heater.dbc").exits(0);
    let skeleton = folder.read("mapping.toml");
    for line in folder.read("heater.can.toml").lines().filter(|it| it.contains("signal = ")) {
        assert!(skeleton.contains(&line.replace("\"Power", "\"State.Power")), "{line}\n{skeleton}");
    }
    folder.hil("init uds --model tank.mch --protocol uds").exits(0);
    for flags in ["heater.mch --mapping mapping.toml", "tank.mch --mapping uds/mapping.toml"] {
        folder.hil(&format!("run {flags} --port ./no-such-port")).exits(3).says("no-such-port");
    }
}

#[test]
fn the_doctor_shows_each_exchange() {
    for (device, mapping, exchange) in
        [("tank", "tank.can.toml", "<- Status 102#"), ("server", "tank.uds.toml", "-> 22 01 00")]
    {
        let folder = bench_with_replies(20_000);
        let peer = Peer::start(&folder, device, "none", None);
        let flags = format!("--port {} --mapping {mapping}", peer.port);
        folder.hil(&format!("doctor tank.mch {flags}")).exits(0).says(exchange).says("level = 0");
    }
}
