//! Times the `hil` command on the door, beside the enumeration that it does without.

use std::process::Stdio;
use std::time::{Duration, Instant};

use hil_tests::boards::{Board, repository};
use hil_tests::command::{Folder, command, hil};
use hil_tests::ports::DeadPort;
use wait4::Wait4;

/// The median of this many is reported.
const REPEATS: usize = 5;
const COUPLED_MODELS: u64 = 6;
const MEGABYTE: f64 = 1e6;

/// Prints the median time and the greatest resident memory of a command that must succeed.
fn measure(label: &str, arguments: &str, goal: &str) {
    let once = |_| {
        let mut command = command(repository(), arguments);
        let started = Instant::now();
        let used = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .and_then(|mut hil| hil.wait4())
            .expect("hil runs");
        assert!(used.status.success(), "hil {arguments}: {}", used.status);
        (started.elapsed(), used.rusage.maxrss)
    };
    let (mut times, memories): (Vec<Duration>, Vec<u64>) = (0..REPEATS).map(once).unzip();
    times.sort();
    let memory = memories.into_iter().max().unwrap_or(0) as f64 / MEGABYTE;
    println!("{label:<52} {:>6.2} s {memory:>5.0} MB  {goal}", times[REPEATS / 2].as_secs_f64());
}

fn main() {
    let folder = Folder::with_models();
    let generate =
        |out: &str| format!("gen models/door.mch --out '{}'", folder.path().join(out).display());
    measure(
        "baseline: enumerate the first 5,000 states",
        "explore models/door.mch --max-states 5000",
        "",
    );
    measure("generate the suite", &generate("first"), "goal: under 1 s and 100 MB");
    for level in ["quick", "thorough"] {
        measure(
            &format!("generate at --level {level}"),
            &format!("{} --level {level}", generate(level)),
            "",
        );
    }
    let totals = hil(repository(), &format!("{} --json", generate("second"))).exits(0).json();
    for file in ["suite.json", "door_valid.mch", "door_invalid.mch"] {
        assert!(
            folder.read(&format!("first/{file}")) == folder.read(&format!("second/{file}")),
            "{file} differs"
        );
    }
    println!(
        "two generations are byte-identical: {} tests, {} steps, classes {}",
        totals["tests"], totals["steps"], totals["classes"]
    );

    for seed in 0..COUPLED_MODELS {
        let folder = Folder::with_coupled_model(seed);
        let generate = format!("gen '{0}/Coupled.mch' --out '{0}' --json", folder.path().display());
        let classes = &folder.hil(&generate).exits(0).json()["classes"];
        measure(
            &format!("generate for random coupled flags, seed {seed}"),
            &generate,
            &classes.to_string(),
        );
    }

    for board in [Board::Native, Board::Microbit, Board::MicrobitProbe, Board::Hifive1] {
        let run = format!("run models/door.mch --strict --target {}", board.target_name());
        // Builds the firmware, which is not what is measured.
        hil(repository(), &run).exits(0);
        let goal = if board == Board::Microbit { "goal: under 10 s" } else { "" };
        measure(&format!("generate, start and run on {}", board.target_name()), &run, goal);
    }

    let (silent, echoing) = (DeadPort::silent(), DeadPort::echoing());
    let other = Folder::with_target(Board::Microbit, "door", "tank", "");
    let rigs = [
        ("a silent port", format!("--port {}", silent.path)),
        ("a port that echoes", format!("--port {}", echoing.path)),
        ("a missing port", "--port ./ttyNONE".to_owned()),
        ("firmware for another interface", String::new()),
    ];
    for (rig, flags) in rigs {
        let started = Instant::now();
        other.hil(&format!("run door.mch {flags}")).exits(3);
        println!(
            "exit 3 for {rig:<41} {:>6.2} s           goal: under 10 s",
            started.elapsed().as_secs_f64()
        );
    }
}
