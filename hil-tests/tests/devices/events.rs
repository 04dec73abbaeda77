//! What a device does by itself: unsolicited lines are its events.

use hil_tests::command::Finished;

use crate::bench;
use crate::shell::{Shell, say};

const BELL: &str = "MACHINE bell VARIABLES wanted
INVARIANT wanted : 0..3
INITIALISATION wanted := 0
OPERATIONS
    press(tone) = PRE tone : 1..3 & wanted = 0 THEN wanted := tone END;
    ring(tone) = SELECT tone : 1..3 & tone = wanted THEN wanted := 0 END
END";

const MAPPING: &str = "format = 1
protocol = 'console'
prompt = '> '
hidden = ['wanted']
identity = { send = 'name', reply = 'bell' }
reset = { send = 'reset' }
operations.press = { send = 'press ${tone}' }
events.ring = { line = '^RING (?<tone>\\d+)' }";

/// The bell prints what `rings` gives for a tone, after its prompt.
fn run(rings: fn(&str) -> String, deadline_ms: u32) -> Finished {
    let shell = Shell::serve(b'\n', move |line, out| {
        say(
            out,
            &format!("bell\n> {}", line.strip_prefix("press ").map(rings).unwrap_or_default()),
        );
    });
    let folder = bench(MAPPING);
    folder.write("bell.mch", BELL);
    let timing =
        format!("events = ['ring']\nhold_ms = 20\noperations.ring.deadline_ms = {deadline_ms}");
    folder.write(
        "hil.toml",
        &format!("[models.bell]\ndeadline_ms = 10000\n[models.bell.binding.timing]\n{timing}"),
    );
    let flags = "--level quick --no-strict --shrink-time 0s --mapping device.toml";
    folder.hil(&format!("run bell.mch {flags} --port {}", shell.address))
}

#[test]
#[ignore = "slow: waits for each event in real time"]
fn an_event_must_come_once_in_time_and_with_the_right_data() {
    run(|tone| format!("RING {tone}\n"), 10_000).exits(0);
    run(|_| String::new(), 100).exits(1).says("FAILED");
    run(|_| "RING 4\n".to_owned(), 10_000).exits(1).says("FAILED");
    run(|tone| format!("RING {tone}\nRING {tone}\n"), 10_000).exits(1).says("FAILED");
}
