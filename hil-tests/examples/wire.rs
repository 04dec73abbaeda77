//! How many door steps a second get through a serial line, against one step at a time.
//!
//! The door runs as a host process behind a cable that is throttled in real time.

use std::error::Error;
use std::time::{Duration, Instant};

use hil_link::{Action, Client, End, Image, LinkOptions, Step, open_link};
use hil_tests::boards::Board;
use hil_tests::script::Script;
use hil_tests::sim::{Cable, Damage};

const BAUD: u32 = 115_200;
const BYTES_PER_SECOND: f64 = BAUD as f64 / 10.0;
/// The latency timer of an FTDI adapter, at its default.
const REPLY_DELAY: Duration = Duration::from_millis(16);

fn main() -> Result<(), Box<dyn Error>> {
    let door = Script::new("door").walk(1, 3000);
    let settings = Board::Native.settings("door", "door");
    let image = Image::build(&settings, &door.options())?;

    let measure = |name: &str, steps: &[Step], lock_step, damaged| -> Result<f64, Box<dyn Error>> {
        let options = LinkOptions { lock_step, ..door.options() };
        let process = open_link(&settings, image.as_ref(), &options)?;
        let cable = Cable::new(process, BAUD, REPLY_DELAY).damaging(damaged, &Damage::ALL, 1);
        let mut target = Client::over(Box::new(cable), options)?;
        let (before, started) = (target.traffic(), Instant::now());
        let ran = target.run(steps, &mut |_| {})?;
        let (seconds, after) = (started.elapsed().as_secs_f64(), target.traffic());
        if ran.end != End::Done {
            return Err(format!("step {} ended as {:?}", ran.passed, ran.end).into());
        }
        // Resets take their time and bytes, but are not counted as steps.
        let calls = steps.iter().filter(|step| step.action != Action::Reset).count() as f64;
        let sent = (after.sent - before.sent) as f64;
        println!(
            "  {name:<34} {:>7.0} {:>10.1} {:>10.1} {:>12.0}%",
            calls / seconds,
            sent / calls,
            (after.received - before.received) as f64 / calls,
            100.0 * sent / seconds / BYTES_PER_SECOND,
        );
        Ok(calls / seconds)
    };

    println!(
        "Random door steps at {BAUD} baud, with replies {REPLY_DELAY:?} late (simulated line):"
    );
    println!("{:37}steps/s  bytes out   bytes in  of the line", "");
    let baseline = measure("one step at a time", &door.steps[..120], true, 0.0)?;
    let pipelined = measure("pipelined", &door.steps, false, 0.0)?;
    measure("pipelined, 1% of frames damaged", &door.steps, false, 0.01)?;
    println!("  Pipelining is {:.1} times as fast.", pipelined / baseline);
    Ok(())
}
