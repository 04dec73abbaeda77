//! Frames and `defmt` logs through a debug probe.

use hil_harness::port::Rtt;
use rtt_target::{ChannelMode::NoBlockSkip, rtt_init, set_defmt_channel};

/// Sets up the channels, which the host finds by name. Call it once.
pub fn open() -> Rtt {
    let channels = rtt_init! {
        up: {
            // Logs that do not fit are dropped: they must never hold up the controller.
            0: { size: 1024, mode: NoBlockSkip, name: "defmt" }
            // A reply for each test of a full window.
            1: { size: 512, name: "hil" }
        }
        down: {
            // A full window of three frames, so that the host never waits for room.
            0: { size: 512, name: "hil" }
        }
    };
    set_defmt_channel(channels.up.0);
    Rtt::new(channels.up.1, channels.down.0)
}
